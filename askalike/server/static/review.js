// The Review page: likely duplicates, one pair at a time, from the newest questions back.

import {
  byId, calibration, call, count, element, isShortcut, linkTo, percent, say,
} from "./page.js";

const SWEPT_AT_ONCE = 200;
const LEAST_PROBABILITY = 0.05;
const LONGEST_BODY = 20_000;
const BUTTONS = ["duplicate", "distinct", "back", "skip"].map(byId);

const pairs = [];
const seen = new Set();
let info;
let swept = 0;
let at = 0;
let busy = false;

/** One action at a time, so that a second key press can't judge a pair that nobody has seen. */
async function act(action) {
  if (busy) return;
  busy = true;
  try {
    await action();
    await sweep();
    show();
  } catch (error) {
    if (error.status === 401) sessionStorage.removeItem("token");
    const cause = error.status === 401 ? "The token is missing or wrong." : error.message;
    say("That did not work.", cause, "bad");
    showControls();
    if (error.status === 401) byId("token").focus();
  } finally {
    busy = false;
  }
}

async function sweep() {
  info ??= await call("info");
  while (at >= pairs.length && swept < info.questions) {
    byId("pair").replaceChildren();
    say("Looking for duplicates…", `${count(swept, "question")} checked so far.`);
    const found = await call(`duplicates?precision=0&newest=${SWEPT_AT_ONCE}&skip=${swept}`);
    // Questions that were added meanwhile push some that were checked into the next batch.
    const unseen = found.pairs.filter((pair) => !seen.has(pair.duplicate.id));
    for (const pair of unseen) seen.add(pair.duplicate.id);
    pairs.push(...unseen.filter((pair) => pair.probability >= LEAST_PROBABILITY));
    swept = Math.min(swept + SWEPT_AT_ONCE, info.questions);
  }
}

async function judge(duplicate) {
  const pair = pairs[at];
  const body = { id: pair.duplicate.id, related_id: pair.keep.id, duplicate };
  await call("reviews", { body, token: sessionStorage.getItem("token") });
  pair.verdict = duplicate ? "duplicate" : "not a duplicate";
  at += 1;
}

function show() {
  const pair = pairs[at];
  const stored = count(pairs.filter((each) => each.verdict).length, "verdict");
  if (pair) {
    const earlier = pair.verdict ? ` You said: ${pair.verdict}.` : "";
    const place = `Pair ${at + 1} of ${pairs.length} found so far.`;
    say(`${percent(pair.probability)} likely to be a duplicate.`, place + earlier);
  } else {
    say("All done.", `No other pair has a probability of ${percent(LEAST_PROBABILITY)}.`, "good");
  }
  const cards = pair ? [card("Older", pair.keep), card("Newer", pair.duplicate)] : [];
  byId("pair").replaceChildren(...cards);
  byId("note").textContent = [
    info.writable
      ? `${stored} stored.`
      : "Verdicts are off: start the server with ASKALIKE_TOKEN set to store them.",
    `Checked the newest ${swept.toLocaleString("en")} of ${count(info.questions, "question")}.`,
    calibration(info.calibrated),
  ].join(" ");
  showControls();
}

function showControls() {
  const [duplicate, distinct, back, skip] = BUTTONS;
  duplicate.disabled = distinct.disabled = !(pairs[at] && info.writable);
  back.disabled = at === 0;
  // After a failed sweep there is no pair, and Skip tries again.
  skip.disabled = !pairs[at] && swept === info?.questions;
  byId("sign-in").hidden = !info?.writable || Boolean(sessionStorage.getItem("token"));
}

function card(age, question) {
  const { id, created, body, tags } = question;
  const title = question.title || "(no title)";
  const text = body.length > LONGEST_BODY ? `${body.slice(0, LONGEST_BODY)}…` : body;
  const chips = tags.map((tag) => element("span", { className: "chip" }, tag));
  const facts = [age, `id ${id}`, created?.slice(0, 10)].filter(Boolean).join(" · ");
  return element(
    "article",
    { className: "card" },
    element("p", { className: "quiet" }, facts),
    element("h2", { dir: "auto" }, linkTo(question, title) ?? title),
    element("p", { className: "body", dir: "auto" }, text),
    element("div", { className: "chips" }, ...chips),
  );
}

byId("duplicate").onclick = () => act(() => judge(true));
byId("distinct").onclick = () => act(() => judge(false));
byId("back").onclick = () => act(() => (at -= 1));
byId("skip").onclick = () => act(() => (at = Math.min(at + 1, pairs.length)));
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.trim());
  byId("sign-in").reset();
  byId("pair").focus();
  act(() => {});
};
addEventListener("keydown", (event) => {
  if (event.repeat || !isShortcut(event)) return;
  const button = BUTTONS.find((each) => each.ariaKeyShortcuts === event.key.toLowerCase());
  button?.click();
});
act(() => {});
