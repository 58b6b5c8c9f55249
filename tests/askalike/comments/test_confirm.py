"""Comments that a language model has to confirm."""

import json

import pytest
from cmarkgfm import github_flavored_markdown_to_html
from selectolax.lexbor import LexborHTMLParser

from askalike import Confirmation, ConfirmError, Matches
from askalike.comments import policy
from askalike.comments.venue import Venue
from tests.askalike.comments.tracker import REWORDED, numbers_in, rewrite, writes
from tests.askalike.forums import cli
from tests.askalike.server.test_webhook import deliver, hooked
from tests.language_model import completion, reply


@pytest.fixture(autouse=True)
def no_stored_answers(index):
    (index.path / "confirm.sqlite").unlink(missing_ok=True)


def test_the_comment_names_the_models_choice_and_its_reason_is_inert(
    tracker, index, language_model
):
    reason = "Same ` hooch.\n\n@everyone, see [this](//x.example), x.example <img src=x> #2 `"
    language_model.decide = lambda new, candidates: reply(reason=reason)
    text = index.comment(tracker.event(tracker.open(*REWORDED)), confirm=True).text
    page = LexborHTMLParser(github_flavored_markdown_to_html(text))
    assert (numbers_in(text), len(page.css("a")), page.css("img")) == ([1], 1, [])
    assert page.css_first("code").text() == " ".join(reason.replace("#", "").split())


def test_a_reason_is_left_out_if_the_model_read_a_question_that_readers_may_not(index):
    [hit] = index.related(*REWORDED, k=1, false_alarms=100)
    said = Confirmation((hit.id, "2"), hit.id, 0.9, "Unlike the secret one.")
    matches = Matches([hit], model="", verdict="duplicate", calibrated=False, confirmation=said)
    venue, asked = Venue.at(index.sources, None), index.question("20")

    def reason(may_name):
        def suggest(forum):
            return policy.suggest(forum.store, venue, asked, matches, may_name=may_name)

        return index._opened.read(suggest).hits[0].reason

    assert (reason(lambda q: True), reason(lambda q: q.id != "2")) == (said.reason, "")


def test_a_rejection_posts_nothing_and_a_failure_neither_posts_nor_withdraws(
    tracker, index, language_model
):
    event = tracker.event(number := tracker.open(*REWORDED))
    language_model.decide = lambda new, candidates: completion("Hello")
    with pytest.raises(ConfirmError):
        index.comment(event, confirm=True)
    language_model.decide = lambda new, candidates: reply(0)
    assert "language model confirmed none" in index.comment(event, confirm=True).reason
    assert writes(tracker) == []

    assert index.comment(event).action == "posted"
    language_model.decide = lambda new, candidates: completion(None, refusal="No.")
    with pytest.raises(ConfirmError):
        index.comment(rewrite(tracker, number, (REWORDED[0], REWORDED[1] + " Help!")), confirm=True)
    assert writes(tracker) == ["POST"]


def test_a_preview_asks_the_model_too(index, language_model):
    flags = "--last", 10, "--dry-run", "--false-alarms", 100, "--confirm", "--json"
    questions = json.loads(cli("comment", *flags, "--index", index.path).stdout)["questions"]
    comments = [each["comment"] for each in questions if each["comment"]]
    assert len(comments) == len(language_model.requests) > 0
    assert all("One fix would resolve both." in comment for comment in comments)


def test_the_server_confirms_comments_up_to_its_limit_and_no_request_can_ask_for_it(
    github, tmp_path, language_model, monkeypatch
):
    monkeypatch.setattr("askalike.server.routes.webhook.REPLY_SECONDS", 60)
    with hooked(github, tmp_path, confirm=True, daily_limit=1, public=True) as client:
        first, second = github.open(*REWORDED), github.open(REWORDED[0], REWORDED[1] + " Help!")
        for number in first, second:
            deliver(client, github.event(number))
        assert client.post("/related", json={"title": REWORDED[0]}).status_code == 200
        assert client.post("/related", json={"title": "Tea", "confirm": True}).status_code == 422
        client.get("/questions/20/related?confirm=true&false_alarms=100")
    assert [len(github.comments(number)) for number in (first, second)] == [1, 0]
    assert len(language_model.requests) == 1
