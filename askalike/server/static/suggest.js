// Suggests earlier questions below a forum's own "ask" form:
//
//   <script src="https://askalike.example.org/static/suggest.js" data-title="#title" defer></script>
//
// It stands alone, sets no style and no global, and shows nothing when the server fails.
(() => {
  const { src, dataset } = document.currentScript;
  const { title = "[name=title]", body, into, k = 5, heading = "Similar questions" } = dataset;
  const PAUSE_MS = 250;
  const box = Object.assign(document.createElement("div"), { className: "askalike" });
  box.setAttribute("aria-live", "polite");
  let timer;
  let latest = new AbortController();

  function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  }

  function item(match) {
    if (!/^https?:\/\//i.test(match.url ?? "")) return element("li", match.title);
    // A new tab, so that the draft is not lost.
    const link = { href: match.url, target: "_blank", rel: "noopener" };
    return element("li", Object.assign(element("a", match.title), link));
  }

  async function matches(question, signal) {
    if (!question.title.trim()) return [];
    const reply = await fetch(new URL("../related", src), {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ ...question, k: Number(k) }),
      signal,
    });
    const { results, verdict, detail } = await reply.json();
    if (!reply.ok) throw new Error(detail);
    return verdict === "nothing similar" ? [] : results;
  }

  async function suggest() {
    latest.abort();
    const { signal } = (latest = new AbortController());
    const [field, details, home] = [title, body, into].map((s) => s && document.querySelector(s));
    const text = (input) => (input?.value ?? input?.innerText ?? "").slice(0, 10_000);
    const found = await matches({ title: text(field), body: text(details) }, signal).catch(
      (error) => {
        if (!signal.aborted) console.warn("askalike:", error.message);
        return [];
      },
    );
    if (signal.aborted) return;
    box.replaceChildren();
    if (found.length) box.append(element("strong", heading), element("ul", ...found.map(item)));
    if (home) home.append(box);
    else field?.after(box);
  }

  // On the document, since many forums draw their form after the page has loaded.
  document.addEventListener("input", ({ target }) => {
    if (!target.closest(body ? `${title}, ${body}` : title)) return;
    clearTimeout(timer);
    timer = setTimeout(suggest, PAUSE_MS);
  });
})();
