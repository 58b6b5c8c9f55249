"""The pages and the snippet, in a real browser."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.askalike.server.serving import SIGNED, STARTER, TOKEN, served
from tests.browser import browser, page  # noqa: F401

HOSTILE = "<img src=x onerror=alert(1)> What grind size for a French press?"
expect.set_options(timeout=20_000)


@pytest.fixture
def tab(page):  # noqa: F811
    """A page that fails its test on a dialog, a script error or a request to another host."""
    faults = []
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda note: "Content Security" in note.text and faults.append(note.text))
    page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    yield page
    assert faults == []


@pytest.fixture
def forum(tmp_path):
    """Another origin, which serves the files in `tmp_path`."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def add_hostile_pair(client, tab):
    """The index drops a javascript: URL, so one is put into the replies on their way."""
    body = client.get("/questions/6").json()["body"]
    client.delete("/questions/6", headers=SIGNED)
    for id, year in (("safe", 2021), ("unsafe", 2026)):
        posted = {"title": HOSTILE, "body": body, "tags": [HOSTILE]}
        posted |= {"created": f"{year}-01-01T00:00Z", "url": f"https://example.org/{id}"}
        client.put(f"/questions/{id}", json=posted, headers=SIGNED).raise_for_status()

    def tamper(route):
        reply = route.fetch()
        body = reply.text().replace("https://example.org/unsafe", "javascript:alert(1)")
        route.fulfill(response=reply, body=body)

    tab.route(lambda url: "/related" in url or "/duplicates" in url, tamper)


def assert_inert(place):
    expect(place.get_by_text(HOSTILE).first).to_be_visible()
    expect(place.locator("a")).to_have_attribute("href", "https://example.org/safe")
    expect(place.locator("img")).to_have_count(0)


def titles(client, **options):
    results = client.post("/related", json=STARTER | options).json()["results"]
    return [match["title"] for match in results]


def test_ask_shows_matches_as_you_type_and_opens_them_by_keyboard(tab, reader):
    tab.goto(reader.url)
    expect(tab.get_by_role("status")).to_contain_text("192 questions")
    tab.keyboard.type(STARTER["title"])
    expect(tab.locator("#results button")).to_have_text(titles(reader))
    best, first = (
        reader.post("/related", json=STARTER).json()["results"][0],
        tab.locator("li").first,
    )
    assert set(map(str.lower, first.locator("mark").all_inner_texts())) == {*best["matched_words"]}
    assert first.locator("progress").evaluate("bar => bar.value") == best["probability"]
    expect(tab.locator("#note")).to_contain_text("are calibrated")
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(first).to_contain_text(reader.get(f"/questions/{best['id']}").json()["body"])
    tab.keyboard.press("/")
    expect(tab.locator("#title")).to_be_focused()
    tab.fill("#title", "")
    expect(tab.locator("#rankings")).to_be_hidden()


def test_the_switch_shows_the_engines_order_and_why_each_hit_moved(tab, reader):
    tab.goto(reader.url)
    tab.fill("#title", STARTER["title"])
    tab.get_by_role("switch").check()
    engine = titles(reader, model="engine", k=100)
    expect(tab.locator("#engine button")).to_have_text(engine[:10])
    for now, (title, hit) in enumerate(
        zip(titles(reader), tab.locator("#results li").all(), strict=True)
    ):
        was = engine.index(title) if title in engine else None
        move = "▲ new" if was is None else f"{'▲' if was > now else '▼'} from {was + 1}"
        expect(hit.locator(".move")).to_have_text("stays" if was == now else move)
    expect(tab.locator("#results li").first).to_contain_text(re.compile(r"words \+\d"))


def test_ask_says_when_nothing_is_similar_and_when_the_server_is_gone(tab, folder):
    with served(folder) as client:
        tab.goto(client.url)
        tab.fill("#title", "Renewing a Mongolian passport")
        expect(tab.get_by_role("status")).to_contain_text("Nothing similar")
    tab.fill("#title", "starter")
    expect(tab.get_by_role("status")).to_contain_text("can't be reached")
    expect(tab.locator("#rankings")).to_be_hidden()


def test_ask_keeps_hostile_questions_inert(tab, writer):
    add_hostile_pair(writer, tab)
    tab.goto(writer.url)
    tab.fill("#title", HOSTILE)
    tab.get_by_role("switch").check()
    assert_inert(tab.locator("#engine"))
    assert_inert(tab.locator("#results"))


def test_review_stores_verdicts_once_it_has_the_token_and_keeps_text_inert(tab, writer):
    add_hostile_pair(writer, tab)
    tab.goto(f"{writer.url}/review")
    status = tab.get_by_role("status")
    expect(status).to_contain_text("Pair 1 of")
    tab.keyboard.press("s")
    expect(status).not_to_contain_text("Pair 1 of")
    tab.keyboard.press("b")
    for _ in range(194):
        if "id unsafe" in tab.inner_text("#pair"):
            break
        tab.keyboard.press("s")
    assert_inert(tab.locator("#pair"))
    tab.keyboard.press("d")
    expect(status).to_contain_text("token is missing or wrong")
    tab.keyboard.type(f"{TOKEN}\n")
    expect(tab.locator("#sign-in")).to_be_hidden()
    tab.keyboard.press("n")
    expect(tab.locator("#note")).to_contain_text("1 verdict stored")
    assert writer.get("/info").json()["reviews"] == {"duplicate": 0, "distinct": 1}
    tab.keyboard.press("b")
    expect(status).to_contain_text("You said: not a duplicate")
    with tab.expect_response("**/reviews"):
        tab.click("#duplicate")
    assert writer.get("/info").json()["reviews"] == {"duplicate": 1, "distinct": 0}


def test_review_says_when_verdicts_are_off(tab, reader):
    tab.goto(f"{reader.url}/review")
    expect(tab.locator("#note")).to_contain_text("Verdicts are off")
    expect(tab.locator("#duplicate")).to_be_disabled()


def test_the_snippet_suggests_on_another_site_and_keeps_text_inert(tab, folder, forum, tmp_path):
    with served(folder, cors_origins=(forum,)) as client:
        (tmp_path / "index.html").write_text(
            f'<script src="{client.url}/static/suggest.js" data-title="#subject" data-k="3" defer>'
            '</script><form><input id="subject"></form>'
        )
        tab.goto(forum)
        tab.fill("#subject", STARTER["title"])
        expect(tab.locator("#subject + .askalike li")).to_have_text(titles(client, k=3))
        add_hostile_pair(client, tab)
        tab.fill("#subject", HOSTILE)
        assert_inert(tab.locator(".askalike"))
        tab.fill("#subject", "")
        expect(tab.locator(".askalike")).to_be_empty()


def test_the_api_page_draws_every_route(tab, reader):
    paths = reader.get("/openapi.json").json()["paths"]
    reply = tab.goto(f"{reader.url}/docs")
    assert "default-src 'none'" in reply.headers["content-security-policy"]
    routes = [f"{method.upper()} {path}" for path in paths for method in paths[path]]
    expect(tab.locator("summary code")).to_have_count(len(routes))
    assert sorted(tab.locator("summary code").all_inner_texts()) == sorted(routes)


def test_no_page_is_wider_than_a_phone(tab, writer):
    for id in ("a", "b"):
        writer.put(f"/questions/{id}", json={"title": f"kefir {'W' * 90}"}, headers=SIGNED)
    tab.set_viewport_size({"width": 340, "height": 700})

    def overflow(once):
        tab.wait_for_selector(once)
        return tab.evaluate("document.documentElement.scrollWidth - innerWidth")

    tab.goto(writer.url)
    tab.fill("#title", "kefir")
    tab.get_by_role("switch").check()
    assert overflow("#engine li") <= 0
    tab.goto(f"{writer.url}/review")
    assert overflow("article") <= 0
    tab.goto(f"{writer.url}/docs")
    tab.locator("summary").first.click()
    assert overflow("table") <= 0
