"""What the pages' tests set up: hostile questions, and a server that is slow."""

from urllib.parse import quote, urlsplit

from playwright.sync_api import expect

from tests.askalike.server.serving import SIGNED, STARTER

SCREENS = {"desktop": {"width": 1280, "height": 720}, "phone": {"width": 360, "height": 640}}
HOSTILE = "<img src=x onerror=alert(1)> What grind size for a French press?"
FIRM = "My sourdough comes out dense and heavy"
FORM = """<form><label>Title <input name="title" value="{value}"></label><br>
<label>Body <textarea id="body"></textarea></label><br><button type="reset">Reset</button></form>"""


class Held:
    """Keeps the page's requests to a path waiting, as a server that hangs does."""

    def __init__(self, tab, path):
        self._tab, self._waiting, self._holding = tab, [], True
        tab.route(lambda url: urlsplit(url).path == path, self._hold)

    def _hold(self, route):
        if self._holding and route.request.method != "OPTIONS":
            self._waiting.append(route)
        else:
            route.continue_()

    def wait(self):
        for _ in range(400):
            if self._waiting:
                return
            self._tab.wait_for_timeout(50)
        raise AssertionError("the page sent no request")

    def release(self):
        self.wait()
        self._holding = False
        self._waiting.pop().continue_()

    def fail(self):
        self.wait()
        self._holding = False
        self._waiting.pop().fulfill(status=503, json={"detail": "The index can't be used."})


def embed(tab, forum, client, attributes="", value="", form=FORM):
    """Open the forum's own form, with the snippet in it."""
    script = f'<script src="{client.url}/static/suggest.js" {attributes} data-body="#body" defer>'
    (forum.folder / "index.html").write_text(
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>Ask</title>{script}</script>'
        '<meta name="viewport" content="width=device-width">'
        f"<main><h1>Ask</h1>{form.format(value=value)}</main>"
    )
    tab.goto(forum.url)


def put(client, id, title, **fields):
    sent = {"title": title, "url": f"https://example.org/{id}", **fields}
    client.put(f"/questions/{quote(id)}", json=sent, headers=SIGNED).raise_for_status()


SOLVED = {
    "body": "After a week in the fridge.",
    "created": "2024-03-05T10:00:00Z",
    "closed": "2024-03-07T10:00:00Z",
    "solved": True,
    "replies": [
        {"created": "2024-03-05T11:00:00Z", "body": "Same here."},
        {"created": "2024-03-06T11:00:00Z", "body": "Throw them out.", "accepted": True},
    ],
}


def add_hostile_pair(client, tab):
    """The index drops a javascript: URL, so one is put into the replies on their way."""
    body = client.get("/questions/6").json()["body"]
    client.delete("/questions/6", headers=SIGNED)
    for id, year in (("safe", 2021), ("unsafe", 2026)):
        put(client, id, HOSTILE, body=body, tags=[HOSTILE], created=f"{year}-01-01T00:00Z")
    # Not in a route, since Firefox hands Playwright no request's body.
    tab.add_init_script("""{
        const real = fetch;
        window.fetch = async (...request) => {
            const reply = await real(...request), text = await reply.text();
            const unsafe = text.replaceAll("https://example.org/unsafe", "javascript:alert(1)");
            return new Response(unsafe, reply);
        };
    }""")


def assert_inert(place):
    expect(place.get_by_text(HOSTILE).first).to_be_visible()
    expect(place.locator("a")).to_have_attribute("href", "https://example.org/safe")
    expect(place.locator("img")).to_have_count(0)


def hits(client, **asked):
    return client.post("/related", json=STARTER | asked).json()["results"]


def titles(client, **asked):
    return [hit["title"] for hit in hits(client, **asked)]


def is_uncovered(element):
    """Whether its middle is on the screen, with nothing on top."""
    return element.evaluate("""element => {
        const { x, y, width, height } = element.getBoundingClientRect();
        return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }""")


def overflow(tab):
    return tab.evaluate("document.documentElement.scrollWidth - innerWidth")
