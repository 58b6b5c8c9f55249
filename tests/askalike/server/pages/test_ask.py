"""The Ask page, in a real browser."""

import json
import re

from playwright.sync_api import expect

from reranker import features
from tests.askalike.server.pages.scenes import (
    FIRM,
    HOSTILE,
    SOLVED,
    Held,
    add_hostile_pair,
    assert_inert,
    hits,
    overflow,
    put,
    titles,
)
from tests.askalike.server.serving import SIGNED, STARTER, served
from tests.browser import accessibility_faults

TITLES = "#results .title button"


def ask(tab, client, title=STARTER["title"]):
    tab.goto(client.url)
    tab.fill("#title", title)
    expect(tab.locator(TITLES)).to_have_text(titles(client, title=title))


def test_matches_come_as_you_type_and_open_by_keyboard(tab, reader):
    tab.goto(reader.url)
    expect(tab.get_by_role("status")).to_contain_text("192 questions")
    tab.keyboard.type(STARTER["title"])
    expect(tab.locator(TITLES)).to_have_text(titles(reader))
    best, first = hits(reader)[0], tab.locator("li").first
    assert set(map(str.lower, first.locator("mark").all_inner_texts())) == {*best["matched_words"]}
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    body = reader.get(f"/questions/{best['id']}").json()["body"]
    expect(first.locator(".thread p").first).to_have_text(body)
    tab.keyboard.press("/")
    expect(tab.locator("#title")).to_be_focused()
    tab.fill("#title", "")
    expect(tab.locator("#rankings")).to_be_hidden()


def test_a_hit_shows_what_a_person_can_act_on(tab, writer):
    put(writer, "kefir", "Kefir grains turned pink", **SOLVED)
    tab.goto(f"{writer.url}/#title=Kefir+grains+turned+pink")
    first = tab.locator("#results li").first
    expect(first.locator(".facts")).to_have_text("2024-03-05 · closed · 2 replies")
    expect(first.locator(".passage")).to_have_text("Answer: Throw them out.")
    expect(first).to_contain_text("✓ solved")
    assert accessibility_faults(tab) == []


def test_a_hit_with_no_url_opens_with_its_answer_its_replies_and_its_original(sized_tab, writer):
    tab, answer = sized_tab, f"{'Throw them out, and start anew. ' * 30}Really."
    replies = [SOLVED["replies"][0], SOLVED["replies"][1] | {"body": answer}]
    put(writer, "a/1#", "Rosy culture", body=HOSTILE, url=None, created="2020-01-01")
    put(writer, "kefir", "Kefir grains turned pink", **SOLVED | {"replies": replies, "url": None})
    writer.post("/links", json={"id": "kefir", "related_id": "a/1#"}, headers=SIGNED)
    tab.goto(f"{writer.url}/#title=Kefir+grains+turned+pink")
    hit = tab.locator("#results [data-id=kefir]").first
    hit.get_by_role("button", name="Kefir grains").click()
    posts = [SOLVED["body"], f"✓ Answer · 2024-03-06{answer}", "Reply · 2024-03-05Same here."]
    expect(hit.locator(".thread p")).to_have_text(posts)
    expect(hit.get_by_text("Answer: Throw")).to_be_hidden()
    hit.get_by_role("button", name="Rosy culture").click()
    expect(hit.locator(".thread").last).to_have_text(writer.get("/questions/a/1%23").json()["body"])
    with tab.expect_response("**/related"):
        tab.fill("#title", "Kefir grains turned pink?")
    expect(tab.locator("#rankings")).to_have_attribute("aria-busy", "false")
    expect(hit.locator(".thread")).to_have_count(2)
    assert (overflow(tab) <= 0, accessibility_faults(tab)) == (True, [])


def test_the_switch_shows_the_engines_order_and_explains_every_move(sized_tab, reader):
    tab = sized_tab
    ask(tab, reader)
    tab.get_by_role("switch").check()
    ours = [hit["id"] for hit in hits(reader)]
    engine = [hit["id"] for hit in hits(reader, model="engine", k=100)]
    expect(tab.locator("#engine .title button")).to_have_text(titles(reader, model="engine"))
    expect(tab.locator(TITLES)).to_have_text(titles(reader))
    seen = set()
    for id in {*ours, *engine[:10]}:
        now, was = (order.index(id) if id in order else 100 for order in (ours, engine))
        side = "results" if now < 10 else "engine"
        item = tab.locator(f"#{side} li[data-id='{id}']")
        reasons = item.locator(".reason").all_inner_texts()
        if now == was:
            expect(item.locator(".move")).to_have_text("stays")
            continue
        arrow, sign = ("▲", "+") if now < was else ("▼", "−")
        place = "out of the top 10" if now == 100 else "new" if was == 100 else f"from {was + 1}"
        expect(item.locator(".move")).to_have_text(f"{arrow} {place}")
        assert reasons and all(re.fullmatch(rf"[a-z ]+ \{sign}[\d.]+", r) for r in reasons)
        for reason in reasons:
            expect(tab.locator(f"#{side}-legend")).to_contain_text(f"{reason.rsplit(' ', 1)[0]}: ")
        seen.add(f"{arrow} {place.split()[0]}")
    assert seen >= {"▲ from", "▼ from", "▼ out"}
    for side in ("results", "engine"):
        legend, first = (tab.locator(f"#{side}{part}").bounding_box() for part in ("-legend", ""))
        assert 0 <= first["y"] - legend["y"] - legend["height"] < 20
    assert accessibility_faults(tab) == []


def test_the_largest_falls_have_a_reason_too(sized_tab, reader):
    """The reranked list is asked for without any of the engine's hits, as if all had fallen."""
    tab = sized_tab
    not_ids = [hit["id"] for hit in hits(reader, model="engine", k=100)]
    tab.add_init_script(f"""{{
        const real = fetch, filter = {json.dumps({"not_ids": not_ids})};
        window.fetch = (path, options) => {{
            const asked = JSON.parse(options.body ?? "{{}}");
            const body = asked.k === 10 ? JSON.stringify({{ ...asked, filter }}) : options.body;
            return real(path, {{ ...options, body }});
        }};
    }}""")
    tab.goto(f"{reader.url}/#title={STARTER['title']}&compare=1")
    expect(tab.locator("#engine .reason")).to_have_text(["new matches"] * 10)
    expect(tab.locator("#engine-legend")).to_contain_text("new matches: it made way")


def test_every_family_of_features_has_its_words_on_the_page(reader):
    script = reader.get("/static/moves.js").text
    # The first is never in a reply, and the second is only for labelled pairs.
    families = {name.partition(".")[0] for name in features.NAMES} - {"authors", "position"}
    assert set(re.findall(r"^  (\w+): \[", script, re.MULTILINE)) == families


def test_the_focus_stays_in_the_hits_while_results_arrive(tab, reader):
    ask(tab, reader)
    before, longer = titles(reader), f"{STARTER['title']} smells"
    after = titles(reader, title=longer)
    place, title = next((n, t) for n, t in enumerate(before) if t in after and t != after[n])
    held = Held(tab, "/related")
    tab.fill("#title", longer)
    held.wait()
    for _ in range(place + 1):
        tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    held.release()
    expect(tab.locator(TITLES)).to_have_text(after)
    expect(tab.locator(":focus")).to_have_text(title)
    expect(tab.locator("li:focus-within .thread")).to_be_visible()


def test_the_focus_keeps_its_place_when_its_question_is_no_hit_any_more(tab, reader):
    ask(tab, reader)
    held, other = Held(tab, "/related"), "Which grinder for espresso"
    tab.fill("#title", other)
    tab.keyboard.press("ArrowDown")
    held.release()
    expect(tab.locator(":focus")).to_have_text(titles(reader, title=other)[0])


def test_an_old_answer_is_marked_as_stale_while_the_server_hangs(tab, reader):
    ask(tab, reader)
    held = Held(tab, "/related")
    tab.fill("#title", FIRM)
    expect(tab.get_by_role("status")).to_contain_text("are stale")
    expect(tab.locator("#rankings.stale")).to_have_attribute("aria-busy", "true")
    held.release()
    expect(tab.locator(TITLES)).to_have_text(titles(reader, title=FIRM))
    expect(tab.get_by_role("status")).not_to_contain_text("stale")
    expect(tab.locator(".stale")).to_have_count(0)


def test_the_question_is_in_the_address(new_tab, reader):
    tab, other = new_tab(), new_tab()
    typed = {"title": "Grey liquid & 100% #hooch?", "body": "It smells\nof beer", "tags": "a, b"}
    tab.goto(reader.url)
    tab.click("summary")
    for name, text in typed.items():
        tab.fill(f"#{name}", text)
    tab.get_by_role("switch").check()
    expect(tab.locator("#engine li").first).to_be_visible()
    other.goto(tab.url)
    tab.reload()
    for each in (tab, other):
        expect(each.locator(TITLES)).to_have_text(titles(reader, **typed | {"tags": ["a", "b"]}))
        expect(each.locator("#body")).to_be_visible()
        assert {name: each.input_value(f"#{name}") for name in typed} == typed
        assert each.get_by_role("switch").is_checked()


def test_it_says_when_nothing_is_similar_and_when_the_server_is_gone(tab, folder):
    with served(folder) as client:
        tab.goto(client.url)
        tab.fill("#title", "Renewing a Mongolian passport")
        expect(tab.get_by_role("status")).to_contain_text("Nothing similar")
    tab.fill("#title", "starter")
    expect(tab.get_by_role("status")).to_contain_text("can't be reached")
    expect(tab.locator("#rankings")).to_be_hidden()


def test_odd_and_hostile_titles_stay_text_and_fit_a_phone(tab, writer):
    add_hostile_pair(writer, tab)
    tab.set_viewport_size({"width": 340, "height": 700})
    tab.goto(writer.url)
    tab.fill("#title", HOSTILE)
    tab.get_by_role("switch").check()
    assert_inert(tab.locator("#engine"))
    assert_inert(tab.locator("#results"))
    put(writer, "long", f"C++ kefir {'W' * 90}")
    tab.fill("#title", "c++ kefir")
    expect(tab.locator("#results li[data-id=long] mark").first).to_have_text("C++")
    assert overflow(tab) <= 0


def test_a_closed_server_asks_for_its_token(tab, sample):
    with served(sample, read_token="members") as client:
        tab.goto(f"{client.url}/#title=Grey+liquid")
        expect(tab.locator("#token")).to_be_focused()
        tab.keyboard.type("members\n")
        expect(tab.locator(TITLES).first).to_have_text(STARTER["title"])
        expect(tab.locator("#title")).to_be_focused()
