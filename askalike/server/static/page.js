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

/**
 * The server's answer, or an error with the refusal's `status` and `review`.
 * Paths are relative, so that the pages work below any prefix of a proxy.
 */
export async function call(path, { body, method = body ? "POST" : "GET", signal, seconds = 30 } = {}) {
  const token = sessionStorage.getItem("token");
  const headers = {
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(body && { "Content-Type": "application/json" }),
  };
  const request = new AbortController();
  signal?.addEventListener("abort", () => request.abort());
  const timer = setTimeout(() => request.abort(), seconds * 1000);
  let reply, text;
  try {
    reply = await fetch(path, { method, headers, body: JSON.stringify(body), signal: request.signal });
    text = await reply.text();
  } catch {
    const late = `The server did not answer in ${seconds} seconds.`;
    throw new Error(request.signal.aborted ? late : "The server can't be reached.");
  } finally {
    clearTimeout(timer);
  }
  const content = reply.headers.get("Content-Type")?.includes("json") && text ? JSON.parse(text) : text;
  if (reply.ok) return content;
  const needsToken = reply.headers.has("WWW-Authenticate");
  if (needsToken) askForToken();
  const cause = needsToken ? "The token is missing or wrong." : content.detail;
  const error = new Error(cause ?? `The server answered ${reply.status}.`);
  throw Object.assign(error, { status: reply.status, review: content.review });
}

/** Fill in and show the page's form for the token. The tab keeps what is typed, and gets a "token" event. */
function askForToken() {
  const form = byId("sign-in");
  if (!form.hidden) return;
  const before = document.activeElement;
  const token = element("input", { id: "token", type: "password", autocomplete: "off", pattern: "\\s*[!-~]+\\s*", required: true });
  form.replaceChildren(
    element("label", {}, "This needs the server's token ", token),
    element("button", { className: "primary" }, "Use token"),
  );
  form.hidden = false;
  token.focus();
  form.onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", token.value.trim());
    form.reset();
    form.hidden = true;
    before?.focus({ preventScroll: true });
    dispatchEvent(new Event("token"));
  };
}

/** `tone` is "good", "bad", "waiting" or nothing. */
export function say(headline, rest = "", tone = "") {
  byId("status").className = `status ${tone}`;
  // A screen reader would read it out again.
  if (byId("status").textContent === `${headline} ${rest}`) return;
  byId("status").replaceChildren(element("b", {}, headline), ` ${rest}`);
}

export const chip = (text, tone = "") => element("span", { className: `chip ${tone}` }, text);

export const day = (time) => time?.slice(0, 10);

export const percent = (share) => `${Math.round(share * 100)}%`;

export const CAUTIOUS = "This forum is still too small to count false alarms on, so its threshold is partly a default.";

export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

/** Whether a key is the page's to act on, and not text or a shortcut of the browser. */
export const isShortcut = (event) =>
  !(event.ctrlKey || event.metaKey || event.altKey) &&
  !event.target.matches("textarea, input:not([type=checkbox])");
