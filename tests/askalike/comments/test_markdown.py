"""Comments as cmark-gfm, GitHub's own parser, and a real Gitea show them."""

import re

import cmarkgfm
import httpx
import pytest
from cmarkgfm import Options
from hypothesis import example, given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from askalike import AskalikeError
from askalike.comments.markdown import MARK, CommentTemplate, Hit, shown, split, withdrawal, without
from indexer.sources.formats.mentions import named_duplicates
from indexer.text.display import one_line

URL = "https://example.org/o/r/issues/7"
ODD_TITLES = [
    "Thanks @owner and @org/team, see #1 and GH-1",
    "![pixel](https://example.org/p.png) <img src=x> <!-- hide",
    "a](https://example.org/other) [b",
    "``` fence\n# heading\n> quote\r- item",
    "**bold** _it_ ~~no~~ $x^2$ :tada: &lt; www.example.org [[wiki]] [/quote]",
    "`` ` `one` two`s `@owner` ` @owner` ends with \\",
    "\u202eevil\x1b[31m\x00",
]
PIECES = st.sampled_from([*"`[]()<>!\\*_@#&:; \n$~|a1", "``", "@x", "http://a.b", "<b>", "&amp;"])


def hit(title, url=URL, id="7", **facts):
    return Hit(id=id, number=id if id.isdecimal() else None, title=title, url=url, **facts)


def comment_on(hits, label=None):
    return CommentTemplate().render(hits, "github", "9", label)


def assert_only_text(html, title, url):
    page = LexborHTMLParser(html).body
    [item] = page.css("li")
    for emoji in page.css("p")[-1].css("span"):
        emoji.decompose()
    assert {node.tag for node in page.css("*")} <= {"body", "p", "ul", "li", "a", "code"}
    assert [link.attributes["href"] for link in page.css("a")] == ([url] if url else [])
    assert "closes nothing" in page.css("p")[-1].text()

    def bare(text):
        return " ".join(text.replace("`", "").split())

    assert bare(item.text()) == bare(f"#7 {one_line(title)} (open)")
    for code in item.css("code"):
        code.decompose()
    # Sites look for these after rendering, in all but code.
    assert not re.search(r"[@#$]|:\S", item.text().removeprefix("#7"))


@given(st.lists(PIECES, max_size=14).map("".join), st.sampled_from([URL, None]))
@example("`a`@x`", URL)
def test_any_title_stays_text(title, url):
    text = comment_on([hit(title, url)])
    html = cmarkgfm.github_flavored_markdown_to_html(text, Options.CMARK_OPT_UNSAFE)
    assert_only_text(html, title, url)


@pytest.mark.parametrize("title", ODD_TITLES)
def test_markup_in_a_title_takes_no_effect_on_github_or_gitea(gitea_server, title):
    text = comment_on([hit(title)])
    html = cmarkgfm.github_flavored_markdown_to_html(text, Options.CMARK_OPT_UNSAFE)
    assert_only_text(html, title, URL)
    asked = {"Text": text, "Mode": "comment"}
    signed = {"Authorization": f"token {gitea_server.token}"}
    shown = httpx.post(
        f"{gitea_server.url}/api/v1/markdown", json=asked, headers=signed, trust_env=False
    )
    assert_only_text(shown.text, title, URL)


def test_a_plain_title_is_written_as_it_is_with_its_state():
    hits = [
        hit("Can't open (3.1.2): why?", state="closed", replies=1, date="2024-03-05"),
        hit("`impl Trait` fails on Vec<T>", solved=True, replies=1200),
    ]
    text = comment_on(hits)
    assert text.startswith(MARK)
    assert f"- [#7 Can't open (3.1.2): why?]({URL}) (closed, 1 reply, from 2024-03-05)\n" in text
    assert f"- [#7 `impl Trait` fails on `Vec<T>`]({URL}) (open, answered, 1,200 replies)\n" in text


def test_an_address_and_an_id_cannot_leave_their_link():
    text = comment_on([hit("Title", "https://example.org/a) ![b](c d>", id="]@x")])
    [link] = LexborHTMLParser(cmarkgfm.github_flavored_markdown_to_html(text)).css("a, img")
    assert link.attributes["href"] == "https://example.org/a%29%20%21%5Bb%5D%28c%20d%3E"
    assert link.css_first("code").text() == "]@x"


def test_a_long_title_is_cut():
    assert len(comment_on([hit("word " * 2000)])) < 700


def test_the_words_never_mark_an_issue_as_a_duplicate():
    assert not list(named_duplicates(comment_on([hit("Crash")]), URL))


@pytest.mark.parametrize(
    ("facts", "advice"),
    [
        ([{}], "If it is the same, please add your details there."),
        ([{}, {"state": "closed"}], "If an open one is the same, please add your details there."),
        ([{"state": "closed", "solved": True, "fixed": True}], "the problem may be back"),
        ([{"state": "closed"}], "please carry on here"),
        ([{"state": "locked"}], "please carry on here"),
    ],
)
def test_the_asker_is_sent_only_to_an_open_question(facts, advice):
    text = comment_on([hit("Crash", **each) for each in facts])
    assert advice in text and ("there" in text) == ({} in facts)


def test_the_hidden_line_keeps_any_label_and_shows_nothing():
    label = "--> @owner <b>#1</b> --- é"
    text = comment_on([hit("Crash")], label)
    assert split(text.replace("\n", "\r\n"))[1].label == label
    html = cmarkgfm.github_flavored_markdown_to_html(text, Options.CMARK_OPT_UNSAFE)
    assert_only_text(html, "Crash", URL)


def test_a_hit_is_taken_out_by_its_link_and_the_last_one_withdraws_the_comment():
    elsewhere = "https://example.org/o/other/issues/7"
    text = comment_on([hit("First"), hit("Like #7 but", id="70"), hit("Third", elsewhere, "o/x#7")])
    assert shown(text) == ["7", "70", elsewhere]
    assert shown(shorter := without(text, ["7"])) == ["70", elsewhere] and "First" not in shorter
    assert shown(without(text, [elsewhere])) == ["7", "70"]
    assert without(shorter, ["70", elsewhere]) == withdrawal(text)


@pytest.mark.parametrize("hidden", ["", '<!-- askalike {"listed": 7} -->', "<!-- askalike {]} -->"])
def test_a_comment_with_no_sound_hidden_line_is_read_by_its_links(hidden):
    text = f"{MARK}\n\n- [#7 Crash]({URL}) (open)\n  - First asked in [#3 Old]({URL})\n\n{hidden}"
    assert shown(text) == ["7", "3"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_template_words_the_comment_and_its_withdrawal(tmp_path, encoding):
    lines = ['{% set withdrawn = "Zurückgezogen." %}', "Schon gefragt?", "{% for hit in hits %}"]
    lines += ['* {{ hit.link }}{{ " (geschlossen)" if hit.state != "open" }}', "{% endfor %}"]
    (path := tmp_path / "de.md").write_text("\n".join(lines), encoding, newline="\r\n")
    text = CommentTemplate(path).render([hit("{{ 1 + 1 }}", state="closed")], "gitea", "9", None)
    assert split(text)[0] == f"Schon gefragt?\n* [#7 `{{{{` 1 + 1 `}}}}`]({URL}) (geschlossen)"
    assert split(withdrawal(text))[0] == "Zurückgezogen."


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"Asked before: {hits}", "names no question"),
        (b"One\n{% for hit in hits %}", "line 2: Unexpected end"),
        (b"{{ hits[0].name }}", "no attribute 'name'"),
        (b"{{ hits.__class__.__mro__ }}", "unsafe"),
        (b"{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}", "recursion"),
        (b"Gr\xfc\xdfe", "not UTF-8"),
        (b"x" * 20_001, "over 20,000 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_template_is_refused_with_its_file_and_the_cause(tmp_path, content, cause):
    (path := tmp_path / "bad.md").write_bytes(content)
    with pytest.raises(AskalikeError, match=f"bad.md.*{cause}"):
        CommentTemplate(path)
