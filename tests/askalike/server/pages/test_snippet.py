"""The snippet, in another site's form, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.askalike.server.pages.scenes import (
    FORM,
    HOSTILE,
    SOLVED,
    Held,
    add_hostile_pair,
    assert_inert,
    embed,
    is_uncovered,
    overflow,
    put,
)
from tests.askalike.server.serving import served
from tests.browser import accessibility_faults

KEFIR, CIDER = "Kefir grains turned pink", "Cider vinegar has no mother"
FIRST = ".askalike li:first-child > a"


@pytest.fixture(scope="module")
def client(sample, forum, tmp_path_factory):
    folder = shutil.copytree(sample, tmp_path_factory.mktemp("snippet") / "index")
    with served(folder, cors_origins=(forum.url,)) as client:
        put(client, "kefir", KEFIR, **SOLVED)
        put(client, "kefir-too", f"{KEFIR} and slimy overnight")
        put(client, "cider", CIDER)
        for number in range(4):
            put(client, f"more{number}", f"Pink kefir grains, part {number}", body="Why? " * 80)
        yield client


def test_the_forms_order_and_layout_stay(tab, forum, client):
    def layout():
        return [each.bounding_box() for each in tab.locator("form, form *").all()]

    embed(tab, forum, client, 'data-k="1" data-heading="Asked before"')
    before = layout()
    tab.fill("[name=title]", KEFIR)
    expect(tab.locator(".askalike a")).to_have_text([KEFIR])
    expect(tab.locator(".askalike strong")).to_have_text("Asked before")
    assert layout() == before
    for following in ("#body", "[type=reset]", FIRST):
        tab.keyboard.press("Tab")
        expect(tab.locator(following)).to_be_focused()
    assert accessibility_faults(tab) == []


def test_it_follows_a_form_that_is_prefilled_set_by_a_script_reset_or_drawn_anew(
    tab, forum, client
):
    embed(tab, forum, client, value=KEFIR)
    expect(tab.locator(FIRST)).to_have_text(KEFIR)
    tab.locator("[name=title]").evaluate("(field, text) => { field.value = text }", CIDER)
    expect(tab.locator(FIRST)).to_have_text(CIDER)
    tab.click("[type=reset]")
    expect(tab.locator(FIRST)).to_have_text(KEFIR)
    tab.locator("main").evaluate(
        "(main, form) => { main.innerHTML = form }", FORM.format(value=CIDER)
    )
    expect(tab.locator(FIRST)).to_have_text(CIDER)
    tab.fill("[name=title]", "")
    expect(tab.locator(".askalike")).to_be_empty()


def test_it_takes_a_filter_and_the_sites_own_words(tab, forum, client):
    chosen = """data-filter='{"solved": true}' data-words='{"solved": "gelöst"}'"""
    embed(tab, forum, client, chosen, f"{KEFIR} and slimy overnight")
    expect(tab.locator(".askalike a")).to_have_text([KEFIR])
    expect(tab.locator(".askalike-facts")).to_contain_text(
        "2024-03-05 · closed · gelöst · 2 replies"
    )
    expect(tab.locator(".askalike-passage")).to_have_text("Answer: Throw them out.")
    tab.locator("script").evaluate("""tag => { tag.dataset.filter = '{"state": "open"}' }""")
    expect(tab.locator(FIRST)).to_contain_text("slimy")


def test_a_slow_answer_marks_the_old_one_as_stale_and_leaves_the_focus(tab, forum, client):
    embed(tab, forum, client, 'data-into="aside"', KEFIR, f"{FORM}<aside></aside>")
    expect(tab.locator(f"aside {FIRST}")).to_have_text(KEFIR)
    held = Held(tab, "/related")
    tab.fill("[name=title]", f"{KEFIR} and slimy overnight")
    for _ in range(3):
        tab.keyboard.press("Tab")
    expect(tab.locator(".askalike[aria-busy=true]")).to_contain_text("Updating…")
    held.release()
    expect(tab.locator(FIRST)).to_contain_text("slimy")
    expect(tab.locator(":focus")).to_have_text(KEFIR)
    expect(tab.locator(".askalike")).not_to_contain_text("Updating…")


FIELDS = "".join(
    f'<label style="display: block; margin: 2em 0">Field {n} <input></label>' for n in range(12)
)
LONG = f"""<form style="{{style}}"><label>Title <input name="title"></label>{FIELDS}
<label>Body <textarea id="body"></textarea></label><button type="button">Post</button></form>"""
LAYOUTS = {
    "plain": LONG.format(style=""),
    "low on the page": f'<div style="height: 80vh"></div>{LONG.format(style="")}',
    "flex parent": f'<div style="display: flex; overflow: hidden">{LONG.format(style="")}</div>',
    "dialog": f"<dialog>{LONG.format(style='display: grid')}</dialog>",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_on_a_long_form_the_list_is_in_view_and_in_nobodys_way(sized_tab, forum, client, layout):
    def widths():
        return [each.bounding_box()["width"] for each in tab.locator("label").all()]

    tab, screen = sized_tab, sized_tab.viewport_size
    embed(tab, forum, client, form=LAYOUTS[layout])
    tab.evaluate("document.querySelector('dialog')?.showModal()")
    box, before = tab.locator(".askalike"), widths()
    tab.fill("[name=title]", KEFIR)
    expect(box.locator("li")).to_have_count(5)
    expect(box).to_be_in_viewport(ratio=0.95)
    assert is_uncovered(tab.locator(FIRST)) and is_uncovered(tab.locator("[name=title]"))
    assert box.bounding_box()["height"] < screen["height"] / 2 and box.bounding_box()["width"] > 200
    assert (widths(), overflow(tab) <= 0) == (before, True)
    for _ in range(14):
        tab.keyboard.press("Tab")
        assert is_uncovered(tab.locator(":focus"))
    expect(tab.locator(":focus")).to_have_text("Post")

    box.get_by_role("button", name="Close").click()
    tab.fill("#body", "It stays closed.")
    expect(box).to_be_empty()
    assert box.get_attribute("aria-busy") == "false"
    tab.fill("[name=title]", CIDER)
    expect(tab.locator(FIRST)).to_have_text(CIDER)
    tab.keyboard.press("Escape")
    expect(box).to_be_empty()
    expect(tab.locator("[name=title]")).to_be_visible()


@pytest.mark.parametrize(
    ("attribute", "said"),
    [
        ('data-title="#none"', "matches nothing"),
        ('data-body="#none"', "matches nothing"),
        ('data-into="#none"', "matches nothing"),
        ('data-title="##"', "is no CSS selector"),
    ],
)
def test_a_wrong_selector_is_named_in_the_console(sized_tab, forum, client, attribute, said):
    tab = sized_tab
    with tab.expect_console_message(lambda note: f"askalike: {attribute} {said}" in note.text):
        embed(tab, forum, client, attribute)


def test_it_works_as_a_module(sized_tab, forum, client):
    embed(sized_tab, forum, client, 'type="module" data-k="1"', CIDER)
    expect(sized_tab.locator(".askalike a")).to_have_text([CIDER])


def test_hostile_questions_stay_text_and_a_dead_server_shows_nothing(tab, forum, folder):
    with served(folder, cors_origins=(forum.url,)) as client:
        add_hostile_pair(client, tab)
        embed(tab, forum, client)
        tab.fill("[name=title]", HOSTILE)
        assert_inert(tab.locator(".askalike"))
    tab.fill("[name=title]", "French press")
    expect(tab.locator(".askalike")).to_be_empty()
