"""What a moderator's verdicts change: flags, features, training, and the report of the gain."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from askalike import Index, Link, Review
from reranker import fitting
from reranker.evaluation import review_gain
from reranker.models import stored_models
from reranker.rankers.labels import Labels
from tests.askalike.forums import cli
from tests.sample_forum import LINKS, QUESTIONS, forum_of

LINKED = {question for link in LINKS for question in (link.id, link.related_id)}
LONERS = [question for question in QUESTIONS if question.id not in LINKED]
OLD = LONERS[0]
COPY = replace(OLD, id="copy", created=datetime(2025, 1, 1, tzinfo=UTC))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("learning") / "index"
    Index.build([*QUESTIONS, COPY], path, links=LINKS, encoder=None).close()
    return path


def test_a_rejected_pair_is_flagged_nowhere(index):
    def flags():
        answers = [index.related_to(COPY.id)]
        answers += index.related_to_each([COPY]).values()
        return [
            *(any(hit.duplicate for hit in hits if hit.title == OLD.title) for hits in answers),
            any(group.keep.id == OLD.id for group in index.duplicates(newest=1, precision=0)),
            any(pair.keep.id == OLD.id for pair in index.queue(newest=1)),
        ]

    assert all(flags())
    index.review(OLD.id, COPY.id, duplicate=False)
    assert not any(flags())
    index.withdraw(OLD.id, COPY.id)
    assert all(flags())


def test_a_rejected_link_feeds_no_feature_even_for_a_question_from_before_the_review(index):
    def reasons():
        answers = index.related_to(COPY.id, explain=True), index.related(OLD.title, explain=True)
        hits = [next(hit for hit in hits if hit.id == OLD.id) for hits in answers]
        return [{k: v for k, v in hit.reasons.items() if k.startswith("links.")} for hit in hits]

    before = reasons()
    index.add([Link(OLD.id, LONERS[1].id)])
    assert all(now != then for now, then in zip(reasons(), before, strict=True))
    index.review(OLD.id, LONERS[1].id, duplicate=False)
    assert reasons() == before


def test_a_rejected_pair_is_a_negative_example_even_where_links_join_it(index):
    first, second, third, fourth = (question.id for question in LONERS[:4])
    index.add([Link(first, second), Link(second, third)])
    index.add([Review(first, third, False), Review(fourth, second, False)])
    labels = Labels.of(forum_of(index), "duplicate")
    given = {
        each.candidates.asked.id: dict(zip(each.candidates.ids, each.relevant, strict=True))
        for each in labels.training().train
    }
    assert labels.gold[third] == labels.linked[third] == {second}
    assert (given[third][first], given[third][second]) == (False, True)
    assert given[fourth] == {second: False}


def test_rejections_make_such_pairs_less_probable_and_still_count_as_false_alarms(index):
    def sample():
        forum = forum_of(index)
        labels = Labels.of(forum, "duplicate")
        sample = fitting.calibration_sample(labels, stored_models(forum), "whole")
        return [scored.probability for scored in sample]

    before, pairs = sample(), index.queue()[:10]
    index.add([Review(pair.duplicate.id, pair.keep.id, False) for pair in pairs])
    assert sample() == before
    index.train()
    assert sum(sorted(sample())[-10:]) < sum(sorted(before)[-10:])


def test_the_gain_is_measured_on_own_links_that_neither_training_saw(index, monkeypatch):
    def noted(labels):
        seen.append(labels)
        return fitting.fit(labels)

    seen = []
    monkeypatch.setattr(review_gain, "fit", noted)
    monkeypatch.setattr(review_gain, "FEWEST_UNLINKED", 20)
    index.review(COPY.id, OLD.id, duplicate=True)
    trained = index.train()
    without, reviewed = seen
    held_out = Labels.of(forum_of(index), "duplicate").linked.keys() - without.gold.keys()
    assert trained.gain.queries == len(held_out) >= 20
    assert held_out.isdisjoint([*without.times, *reviewed.gold, *reviewed.reviewed])
    assert reviewed.gold.keys() - without.gold.keys() == {COPY.id}
    assert 0.5 < trained.gain.mrr.before == pytest.approx(trained.gain.mrr.after, abs=0.05)
    assert f"{trained.gain.mrr.after:.1%} with them" in trained.summary
    assert "no clear change" in trained.summary
    assert 0 < trained.gain.caught.before <= trained.gain.mrr.before


def test_with_no_links_of_its_own_a_forum_is_told_that_nothing_can_be_measured(tmp_path):
    with Index.build(QUESTIONS[:30], tmp_path / "index", encoder=None) as index:
        index.review(QUESTIONS[1].id, QUESTIONS[0].id, duplicate=False)
        assert index.train().gain is None
    output = cli("train", "--index", index.path).output
    assert "0 linked questions and 1 review." in output
    assert "What the reviews changed can't be measured" in output
