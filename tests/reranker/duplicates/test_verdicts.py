from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from askalike import Index, Link, Question
from reranker.scoring import VERDICTS
from tests.reranker.duplicates.everyday import OFF_TOPIC, REWORDINGS
from tests.sample_forum import QUESTIONS

INPUTS = Path(__file__).parents[2] / "indexer" / "text" / "inputs"
NOW = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.fixture(scope="module", params=["default", "none"])
def tricky(request, tmp_path_factory):
    """Titles that differ in one name or code, and errors that share their stack frames."""
    options = {"encoder": None} if request.param == "none" else {}
    folder = tmp_path_factory.mktemp("tricky")
    names = ("tokens", "traces")
    return {name: Index.build(INPUTS / f"{name}.jsonl", folder / name, **options) for name in names}


def test_off_topic_questions_are_like_nothing(sample):
    assert [t for t in OFF_TOPIC if sample.related(t).verdict != "nothing similar"] == []


def test_rewordings_find_their_original_and_are_not_denied(sample):
    def is_found(original, title):
        hits = sample.related(title)
        first = {hit.id: hit.original.id if hit.original else hit.id for hit in hits}
        return first[hits[0].id] == first.get(original, original) and hits[0].similarity >= 0.4

    # These two share no telling word with their originals.
    missed = {"Wet, muddy puck after pulling a shot", REWORDINGS["69"]}
    assert {title for id, title in REWORDINGS.items() if not is_found(id, title)} <= missed


def test_a_new_forum_flags_a_copy_and_says_that_it_is_cautious(tmp_path):
    first = Question("1", "App crashes on save", "It closes when I press save")
    index = Index.build([first], tmp_path / "index")
    copy, other = index.related(first.title, first.body), index.related("App is slow to start")
    assert copy.cautious and copy.verdict == "duplicate" != other.verdict


def test_a_question_s_verdict_is_that_of_its_strongest_hit(sample):
    for title in [*OFF_TOPIC[:3], *REWORDINGS.values()]:
        hits = sample.related(title)
        assert hits.verdict == min((hit.verdict for hit in hits), key=VERDICTS.index)
        assert all(hit.duplicate == (hit.verdict == "duplicate") for hit in hits)


def test_a_higher_rate_flags_more(sample):
    def flagged(rate):
        return {t for t in REWORDINGS.values() if sample.related(t, false_alarms=rate)[0].duplicate}

    assert set() == flagged(0) < flagged(5) < flagged(100)


def test_a_pair_has_the_same_figures_in_the_sweep_the_queue_and_any_query(unlinked_sample):
    index = unlinked_sample
    groups = index.duplicates(false_alarms=20)
    assert len(groups) > 5
    for pair in index.queue(newest=30):
        [hit] = [hit for hit in index.related_to(pair.duplicate.id) if hit.id == pair.keep.id]
        assert (hit.probability, hit.verdict) == (pair.probability, pair.verdict)
    for group in groups:
        for question, probability in group.duplicates:
            [hit] = [hit for hit in index.related_to(question.id) if hit.id == group.keep.id]
            assert (hit.probability, hit.similarity) == (
                probability,
                group.similarities[question.id],
            )
            for other in index.related_to(question.id, model="engine"):
                assert other.id != hit.id or other.similarity == pytest.approx(hit.similarity)
            for other in index.related_to(question.id, retriever="engine", k=40):
                assert other.id != hit.id or other.probability == probability


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("tokens", "cpp", "c"),
        ("tokens", "cs", "cpp"),
        ("tokens", "v2", "v1"),
        ("tokens", "h2", "h1"),
        ("tokens", "e2", "e1"),
        ("traces", "t2", "t1"),
    ],
)
def test_texts_that_differ_in_a_name_a_code_or_their_error_are_no_duplicates(
    tricky, name, one, other
):
    index = tricky[name]
    asked = index.question(one)
    hits = index.related(asked.title, asked.body)
    assert [hit.id for hit in hits if hit.duplicate] == [one]
    assert other in [hit.id for hit in hits]
    assert not any(hit.duplicate for hit in index.related_to(one))


def test_the_sweep_does_not_group_titles_that_share_a_template(tricky):
    assert [index.duplicates() for index in tricky.values()] == [[], []]


@pytest.mark.parametrize(
    "asked", ["cafe", "resume", "wifi", "null pointer exception", "micropho", "remin", "猫"]
)
def test_a_word_in_another_spelling_is_not_denied(tricky, asked):
    assert tricky["tokens"].related(asked)[0].verdict != "nothing similar"


@pytest.mark.parametrize("year", [1900, 2010, 2025, 2999])
def test_no_date_outweighs_the_text(plain_sample, copy_of, year):
    stray = Question("999", "How do I descale a kettle?", "White flakes in the water")
    index = copy_of(plain_sample)
    index.add([replace(stray, created=NOW.replace(year=year))])
    assert [index.related(q.title)[0].id for q in QUESTIONS[::3]] == [q.id for q in QUESTIONS[::3]]


def test_an_old_issue_with_the_same_words_beats_a_fresh_one_that_is_vaguely_alike(sample_copy):
    old = Question("old", "Kettle lid rattles at the boil", created=NOW - timedelta(days=5000))
    sample_copy.add([old, Question("fresh", "Which kettle should I buy?", created=NOW)])
    assert sample_copy.related("My kettle's lid rattles when it boils")[0].id == "old"


def test_a_hit_points_to_the_oldest_of_its_group_even_where_links_run_in_a_circle(sample_copy):
    titles = ["Kettle lid rattles", "Noisy top on a kettle", "Clattering when water boils"]
    sample_copy.add(
        [Question(f"k{n}", t, created=NOW + timedelta(days=n)) for n, t in enumerate(titles)],
        links=[Link("k0", "k1"), Link("k1", "k2"), Link("k2", "k0")],
    )
    originals = [sample_copy.related(title)[0].original for title in titles]
    assert [each and each.id for each in originals] == [None, "k0", "k0"]


def test_a_stored_question_has_the_same_figures_by_its_text_as_by_its_id(sample):
    asked = [sample.question(id) for id in ("31", "150")]
    for question, matches in zip(asked, sample.related_to_each(asked).values(), strict=True):
        assert matches.to_dict() == sample.related_to(question.id).to_dict()
