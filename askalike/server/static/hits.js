// Drawing one match, with why it stands where it does.

import { call, element, linkTo, percent } from "./page.js";

const FAMILIES = {
  words: "shared words",
  spelling: "spelling",
  vectors: "related words",
  encoder: "meaning",
  answers: "its answers",
  links: "known links",
};
const MOST_REASONS = 3;
const UNSPACED = /[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]/;
const LETTER = "[\\p{L}\\p{N}\\p{M}]";

/** The forum's threshold for a duplicate may lie well below one half. */
export const likelihood = (match) => (match.probability >= 0.5 ? "likely" : "possible");

/** `engineIds` is the engine's order, if the two are being compared. */
export function rerankedHit(match, place, engineIds) {
  const flag = `${likelihood(match)} duplicate`;
  const badge = match.duplicate && element("span", { className: "chip strong" }, flag);
  const why = engineIds ? [move(engineIds, match.id, place), ...reasons(match.reasons)] : [];
  const chance = element(
    "div",
    { className: "chance" },
    percent(match.probability),
    element("progress", { value: match.probability, ariaHidden: "true" }),
  );
  return hit(match, [badge, ...why].filter(Boolean), chance);
}

export function engineHit(match, rerankedIds) {
  const place = rerankedIds.indexOf(match.id);
  const fate = place < 0 ? `out of the top ${rerankedIds.length}` : `reranked to ${place + 1}`;
  return hit(match, [element("span", { className: "quiet" }, fate)]);
}

function hit(match, chips, chance) {
  const title = marked(match.title || "(no title)", match.matched_words);
  const text = element("div", { className: "text" });
  text.append(linkTo(match, ...title) ?? opener(match, title, text));
  if (chips.length) text.append(element("div", { className: "chips" }, ...chips));
  return element("li", {}, text, chance);
}

/** A question with no page of its own opens in place. */
function opener(match, title, parent) {
  const body = element("p", { className: "body" });
  const button = element("button", { className: "link", ariaExpanded: "false" }, ...title);
  button.onclick = async () => {
    button.ariaExpanded = String(!body.isConnected);
    if (body.isConnected) return body.remove();
    parent.append(body);
    body.textContent = await call(`questions/${encodeURIComponent(match.id)}`).then(
      (question) => question.body || "This question has only a title.",
      (error) => error.message,
    );
  };
  return button;
}

/** Matched words hold only letters and digits, so they are safe in a pattern. */
function marked(title, words) {
  if (!words.length) return [title];
  const whole = (word) => (UNSPACED.test(word) ? word : `(?<!${LETTER})${word}(?!${LETTER})`);
  const pattern = new RegExp(`(${words.map(whole).join("|")})`, "iu");
  return title.split(pattern).map((part, at) => (at % 2 ? element("mark", {}, part) : part));
}

function move(engineIds, id, place) {
  const from = engineIds.indexOf(id);
  const shown = (tone, text) => element("b", { className: `move ${tone}` }, text);
  if (from < 0) return shown("good", "▲ new");
  if (from === place) return shown("", "stays");
  return from > place ? shown("good", `▲ from ${from + 1}`) : shown("bad", `▼ from ${from + 1}`);
}

/** The signals of a family overlap, so only their sum means something. */
function reasons(bySignal) {
  const sums = new Map();
  for (const [signal, value] of Object.entries(bySignal)) {
    const [family] = signal.split(".");
    sums.set(family, (sums.get(family) ?? 0) + value);
  }
  return [...sums]
    .filter(([, sum]) => Math.abs(sum) >= 0.05)
    .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a))
    .slice(0, MOST_REASONS)
    .map(([family, sum]) => {
      const amount = `${sum > 0 ? "+" : "−"}${Math.abs(sum).toFixed(1)}`;
      const className = `chip reason ${sum > 0 ? "" : "bad"}`;
      return element("span", { className }, `${FAMILIES[family] ?? family} ${amount}`);
    });
}
