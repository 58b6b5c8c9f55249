// What the pages share. A forum's text only ever becomes a text node, never markup.

export const byId = (id) => document.getElementById(id);

/** Children that are strings become text. Those that are false or null are left out. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

/** A link to the question's page, or null if it has no address that is safe to follow. */
export function linkTo(question, ...children) {
  if (!/^https?:\/\//i.test(question.url ?? "")) return null;
  return element("a", { href: question.url, target: "_blank", rel: "noopener" }, ...children);
}

/** Paths are relative, so that the pages work below any prefix of a proxy. */
export async function call(path, { body, token, signal } = {}) {
  const request = { signal, headers: token ? { Authorization: `Bearer ${token}` } : {} };
  if (body) {
    Object.assign(request, { method: "POST", body: JSON.stringify(body) });
    request.headers["Content-Type"] = "application/json";
  }
  const reply = await fetch(path, request).catch(() => {
    throw new Error("The server can't be reached.");
  });
  if (reply.ok) return reply.status === 204 ? null : reply.json();
  const { detail } = await reply.json().catch(() => ({}));
  const error = new Error(detail ?? `The server answered ${reply.status}.`);
  throw Object.assign(error, { status: reply.status });
}

/** `tone` is "good", "bad" or nothing. */
export function say(headline, rest = "", tone = "") {
  byId("status").className = `status ${tone}`;
  byId("status").replaceChildren(element("b", {}, headline), ` ${rest}`);
}

export function percent(probability) {
  if (probability < 0.01) return "<1%";
  return probability > 0.99 ? ">99%" : `${Math.round(probability * 100)}%`;
}

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const calibration = (calibrated) =>
  calibrated
    ? "Probabilities are calibrated on this forum's own duplicates."
    : "Probabilities are rough: they are not calibrated on this forum.";

/** Whether a key is the page's to act on, and not text or a shortcut of the browser. */
export const isShortcut = (event) =>
  !(event.ctrlKey || event.metaKey || event.altKey) &&
  !event.target.matches("textarea, input:not([type=checkbox])");
