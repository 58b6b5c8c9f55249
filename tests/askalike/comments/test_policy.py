"""Whom the bot answers, and what it names."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

import askalike
from askalike import Index, Match, Matches, Question
from askalike.comments.policy import suggest
from askalike.comments.venue import Venue
from tests.askalike.comments.tracker import (
    ANOTHER,
    OLD_TITLE,
    REWORDED,
    UNRELATED,
    fill,
    numbers_in,
    writes,
)
from tests.askalike.forums import cli
from tests.sample_forum import forum_of


@pytest.mark.parametrize(
    ("words", "is_cited"),
    [
        ("Follow-up to #1, which is about rye.", True),
        ("Unlike owner/widget#1.", True),
        ("See [this one]({url}/issues/1#issuecomment-5).", True),
        ("Not issue 1.", True),
        ("As in #12 and {url}/issues/10.", False),
        ("As in other/project#1.", False),
        ("#0  0x01 in stir ()\n#1  0x02 in main ()", False),
    ],
)
def test_an_issue_that_the_asker_cites_is_not_listed(tracker, index, words, is_cited):
    body = f"{index.question('1').body}\n\n{words.format(url=tracker.url)}"
    made = index.comment(tracker.event(tracker.open(OLD_TITLE, body)))
    assert ("already cites" in made.reason, numbers_in(made.text)) == (
        is_cited,
        [] if is_cited else [1],
    )


def test_a_sub_issue_is_not_told_of_its_parent(tracker, index):
    tracker.edit(number := tracker.open(*REWORDED), parent=tracker.threads[1])
    assert "sub-issue" in index.comment(tracker.event(number)).reason


@pytest.mark.parametrize("author", ["owner", "private-member"])
def test_staff_get_no_comment_unless_that_is_asked_for(tracker, index, author):
    event = tracker.event(tracker.open(*REWORDED, author=author))
    assert (index.comment(event).reason, writes(tracker)) == ("Staff wrote it.", [])
    assert index.comment(event, answer_staff=True).action == "posted"


def test_a_stranger_whose_name_is_part_of_a_maintainers_is_no_staff(tracker, index):
    assert index.comment(tracker.event(tracker.open(*REWORDED, author="own"))).action == "posted"


def test_the_flags_skip_a_label_and_word_the_comment(tracker, index, tmp_path):
    tracker.label(number := tracker.open(*REWORDED, author="owner"), "Release")
    (tmp_path / "event.json").write_text(json.dumps(tracker.event(number)))
    (tmp_path / "de.md").write_text("Siehe {{ hits[0].link }}")
    command = ["comment", "--event", tmp_path / "event.json", "--index", index.path]
    command += ["--answer-staff", "--template", tmp_path / "de.md", "--skip-label", "epic"]
    assert "'release', which is skipped" in cli(*command, "--skip-label", "release").stderr
    assert json.loads(cli(*command, "--json").stdout)["action"] == "posted"
    assert f"\nSiehe [#1 {OLD_TITLE}](" in tracker.comments(number)[0]


def test_nobody_is_sent_to_a_fixed_or_a_locked_issue(github, tmp_path):
    fill(github, 10)
    github.close(1)
    github.edit(2, locked=True)
    askalike.sync(github.url, tmp_path / "index", encoder=None)
    with Index.open(tmp_path / "index") as index:
        copies = [github.open(each.title, each.body) for each in map(index.question, "12")]
        fixed, locked = (index.comment(github.event(number)).text for number in copies)
    assert "(fixed earlier, and perhaps back," in fixed and "(locked," in locked
    assert "there" not in fixed + locked


def test_an_export_of_another_site_is_not_named(tracker, index, tmp_path):
    questions = [index.question(str(id)) for id in range(1, 11)]
    questions[0] = replace(questions[0], url="https://desk.example.org/tickets/1")
    with Index.build(questions, tmp_path / "index", encoder=None) as exported:
        events = [tracker.event(tracker.open(q.title, q.body)) for q in questions[:2]]
        private, own = (exported.comment(event, dry_run=True) for event in events)
    assert "may not see" in private.reason and numbers_in(own.text) == [2]


def test_another_repository_is_named_only_while_anybody_can_read_it(gitea, tmp_path):
    asker = gitea.gitea.new_user(f"asker-{gitea.name[-8:]}")
    public, private = gitea.gitea.new_repository(), gitea.gitea.new_repository(private=True)
    fill(gitea, 1)
    public.open(*ANOTHER)
    private.open(*UNRELATED)
    urls, path = [gitea.url, public.url, private.url], tmp_path / "index"
    askalike.sync(urls, path, encoder=None)

    def answer(text, repository=gitea, token=asker):
        event = repository.event(repository.open(*text, token))
        return index.comment(event, answer_staff=True, false_alarms=50)

    with Index.open(path) as index:
        assert f"[`{public.name}#1` {ANOTHER[0]}]({public.url}/issues/1)" in answer(ANOTHER).text
        assert "may not see" in answer(UNRELATED).reason
        assert f"[#1 {UNRELATED[0]}]" in answer(UNRELATED, private, None).text
        public.api("PATCH", "", {"private": True})
        assert "may not see" in answer(ANOTHER).reason
    askalike.sync(urls, path, encoder=None)
    assert ANOTHER[0] not in gitea.comments(2)[0]


@pytest.mark.parametrize(
    ("days_closed", "probability", "is_named"),
    [(31, 0.8, False), (31, 0.95, True), (29, 0.5, True)],
)
def test_an_issue_that_was_closed_long_ago_is_named_only_if_nearly_certain(
    index, days_closed, probability, is_named
):
    asked = Question("99", "New", created=index.question("1").closed + timedelta(days=days_closed))
    hit = Match(id="1", title="", url=None, score=1, probability=probability, verdict="duplicate")
    matches = Matches([hit], model="fusion", verdict="duplicate", calibrated=True)
    store, venue = forum_of(index).store, Venue.at(index.sources, None)
    assert bool(suggest(store, venue, asked, matches, may_name=venue.may_name).hits) == is_named
