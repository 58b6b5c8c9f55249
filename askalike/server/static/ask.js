// The Ask page: related questions as you type.

import { engineHit, likelihood, rerankedHit } from "./hits.js";
import { byId, calibration, call, count, isShortcut, say } from "./page.js";

const PAUSE_MS = 150;
const SHOWN = 10;
const ENGINE_DEPTH = 100;
const VERDICTS = {
  likely: ["Probably, yes.", "The first match is likely to be the same question.", "good"],
  possible: ["Perhaps.", "The first match may be the same question.", "good"],
  related: ["No clear duplicate.", "These questions are related."],
  "nothing similar": ["Nothing similar.", "These are merely the nearest questions."],
};
const KEY =
  " Beside each move is what the strongest signals added to the score, against the average" +
  ` candidate. “New” was not in the engine's top ${ENGINE_DEPTH}.`;

let timer;
let latest = new AbortController();

async function search() {
  clearTimeout(timer);
  latest.abort();
  const { signal } = (latest = new AbortController());
  const tags = byId("tags").value.split(",").filter((tag) => tag.trim());
  const question = { title: byId("title").value, body: byId("body").value, tags };
  const compare = byId("compare").checked;
  const ask = (options) => call("related", { body: { ...question, ...options }, signal });
  try {
    if (!(question.title + question.body).trim()) return await invite(signal);
    const [reranked, engine] = await Promise.all([
      ask({ k: SHOWN, explain: compare }),
      compare ? ask({ k: ENGINE_DEPTH, model: "engine" }) : null,
    ]);
    show(reranked, engine);
  } catch (error) {
    if (signal.aborted) return;
    clear();
    say("No answer.", error.message, "bad");
  }
}

async function invite(signal) {
  clear();
  const { questions } = await call("info", { signal });
  say("", `Matches among ${count(questions, "question")} appear as you type.`);
}

function clear() {
  byId("rankings").hidden = true;
  byId("note").textContent = "";
}

function show({ results, verdict, calibrated }, engine) {
  clear();
  if (!results.length) return say("Nothing similar.");
  say(...VERDICTS[verdict === "duplicate" ? likelihood(results[0]) : verdict]);
  const ids = (matches) => matches.map((match) => match.id);
  const engineIds = engine && ids(engine.results);
  const engineHits = engine?.results.slice(0, SHOWN) ?? [];
  byId("results").replaceChildren(...results.map((hit, at) => rerankedHit(hit, at, engineIds)));
  byId("engine").replaceChildren(...engineHits.map((hit) => engineHit(hit, ids(results))));
  byId("engine-order").hidden = !engine;
  byId("rankings").hidden = false;
  byId("note").textContent = calibration(calibrated) + (engine ? KEY : "");
}

function step(event) {
  const stops = [byId("title"), ...byId("results").querySelectorAll("a, button")];
  const at = stops.indexOf(event.target);
  if (at < 0) return;
  event.preventDefault();
  stops[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
}

byId("question").addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(search, PAUSE_MS);
});
byId("question").addEventListener("submit", (event) => event.preventDefault());
addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "ArrowDown" || event.key === "ArrowUp") step(event);
  if (event.key === "Enter" && event.target.matches("input")) search();
  if (event.key === "/" && isShortcut(event)) {
    event.preventDefault();
    byId("title").focus();
  }
});
search();
