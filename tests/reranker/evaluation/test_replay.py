from dataclasses import dataclass, replace
from statistics import fmean
from typing import ClassVar

import ir_measures
import pytest

from askalike import AskalikeError, Evaluation, Index
from reranker.evaluation.replay import Replay, run_replay
from reranker.rankers.baselines import Order
from tests.sample_forum import LINKS, QUESTIONS, forum_of

DATES = {question.id: question.created for question in QUESTIONS}


@pytest.fixture(scope="module")
def experiment(sample):
    return run_replay(forum_of(sample), Replay(["Fusion", "random"], seeds=range(2)))


@pytest.fixture(scope="module")
def runs(experiment, tmp_path_factory):
    evaluation, folder = Evaluation(experiment), tmp_path_factory.mktemp("runs")
    evaluation.write_runs(folder)
    return evaluation, folder


def test_the_engine_comes_first_and_names_stay_as_typed(runs):
    assert list(runs[0].systems) == [
        "engine",
        "embeddings",
        "encoder",
        "encoder+age",
        "Fusion",
        "random",
    ]


def test_ir_measures_gets_the_same_figures_from_the_exported_runs(runs):
    evaluation, folder = runs
    qrels = list(ir_measures.read_trec_qrels(str(folder / "qrels.txt")))
    for name, figures in list(evaluation.systems.items())[:-1]:  # The last has two seeds.
        run = ir_measures.read_trec_run(str(folder / f"{name}.run"))
        theirs = ir_measures.calc_aggregate([ir_measures.AP, ir_measures.RR], qrels, run)
        assert figures["map"] == pytest.approx(theirs[ir_measures.AP])
        assert figures["mrr"] == pytest.approx(theirs[ir_measures.RR])


def test_every_system_gives_ten_strictly_older_questions(runs):
    evaluation, folder = runs
    for name in evaluation.systems:
        hits = list(ir_measures.read_trec_run(str(folder / f"{name}.run")))
        assert len(hits) == 10 * evaluation.queries
        assert all(DATES[hit.doc_id] < DATES[hit.query_id] for hit in hits)


def test_false_alarms_are_counted_over_questions_without_a_duplicate_too(runs):
    alerts = runs[0].to_dict()["systems"]["Fusion"]["alerts"]
    assert alerts["questions"] > runs[0].queries


def test_a_live_query_the_sweep_and_evaluate_give_a_pair_the_same_figures(experiment, tmp_path):
    """The live index knows nothing of later questions, so this also shows that none leaks."""
    [run], start = experiment.runs["Fusion"], min(map(DATES.get, experiment.gold))
    predictions = {each.id: each for each in run.predictions["whole"]}
    rankings = {each.query_id: each for each in run.rankings}

    def links_of(questions):
        newer = {question.created for question in questions}
        return [k for k in LINKS if max(DATES[k.id], DATES[k.related_id]) in newer]

    past = [question for question in QUESTIONS if question.created < start]
    index, swept = Index.build(past, tmp_path / "index", links=links_of(past)), 0
    for number, question in enumerate(QUESTIONS[len(past) :]):
        hits = index.related(question.title, question.body, author=question.author)
        live, replayed = {hit.id: hit.probability for hit in hits}, predictions[question.id]
        assert live[replayed.hit] == max(live.values()) == pytest.approx(replayed.probability)
        if ranking := rankings.get(question.id):
            assert list(live) == list(ranking.ids)
            assert list(live.values()) == pytest.approx(ranking.probabilities)
        # Later, the replay has set its thresholds again, as an index that is kept up would.
        assert hits.verdict == replayed.verdict or number >= 10
        index.add([replace(question, tags=())], rebuild=False)
        for group in index.duplicates(newest=1):
            [(other, probability)] = group.duplicates
            [older] = {group.keep.id, other.id} - {question.id}
            assert (hits.verdict, probability) == ("duplicate", pytest.approx(live[older]))
            swept += 1
        index.add(links=links_of([question]), rebuild=False)
    assert swept


def test_figures_at_other_rates_are_those_that_would_have_been_served(plain_sample):
    def whole(rate):
        systems = plain_sample.evaluate(false_alarms=rate).to_dict()["systems"]
        return systems["fusion"]["verdicts"]["whole"]

    strict, loose = whole(1), whole(10)
    assert strict["at_dial"] == loose["at_dial"]
    assert [each["false_alarms"] for each in (strict, loose)] == [
        strict["at_dial"][rate] for rate in ("1", "10")
    ]
    for each in (strict, loose):
        gap = each["caught_at_5"] - each["caught"]
        assert gap >= 0 if each["false_alarms"] <= 0.05 else gap <= 0


def test_only_a_flagged_first_hit_catches_a_duplicate(experiment):
    [run], gold = experiment.runs["Fusion"], experiment.gold
    caught = [each.ids[0] in gold[each.query_id] and each.flags[0] for each in run.rankings]
    figures = Evaluation(experiment).to_dict()["systems"]["Fusion"]["verdicts"]["whole"]
    assert 0 < figures["caught"] == fmean(caught) < 1


@dataclass(frozen=True)
class Classified(Order):
    name: str = "mine"
    is_classified: ClassVar[bool] = True


@pytest.mark.usefixtures("quick_fits")
def test_any_classified_ranker_has_verdicts_on_any_retriever(plain_sample):
    replay = Replay(["fusion", "mine"], retriever="embeddings", own={"mine": Classified()})
    systems = Evaluation(run_replay(forum_of(plain_sample), replay)).to_dict()["systems"]
    assert [name for name, system in systems.items() if "verdicts" in system] == ["fusion", "mine"]
    assert list(systems["mine"]["verdicts"]) == ["whole", "title", "half typed", "foreign"]
    # Both order the same ten hits, and a pair's probability is the same for any ranker.
    fusion, mine = (systems[name]["verdicts"]["whole"] for name in ("fusion", "mine"))
    assert fusion["at_dial"] == mine["at_dial"]


def test_each_seed_trains_a_copy_or_the_output_says_that_there_is_no_randomness(runs):
    result = runs[0].to_dict()
    assert result["systems"]["random"]["spread"]["mrr"] > 0
    assert "spread" not in result["systems"]["Fusion"]
    assert [note for note in result["notes"] if "no randomness" in note] == [
        "Fusion has no randomness, so it was run once, and not for each seed."
    ]


def test_the_output_says_when_the_forum_is_too_small_to_set_the_rate(runs):
    assert "takes 100 unlinked questions" in " ".join(runs[0].to_dict()["notes"])


@pytest.mark.usefixtures("quick_fits")
def test_a_cached_past_gives_the_same_evaluation_and_keeps_no_labels(plain_sample, tmp_path):
    def figures(labels, cache):
        return Evaluation(run_replay(forum_of(plain_sample), Replay(labels=labels), cache)).systems

    labelled = figures(True, tmp_path / "past")
    assert labelled != figures(False, tmp_path / "past") == figures(False, None)


@pytest.mark.usefixtures("quick_fits")
def test_reviewed_labels_stay_out_of_the_test_gold(tmp_path):
    index = Index.build(QUESTIONS[:80], tmp_path / "index", links=LINKS, encoder=None)
    before = index.evaluate("engine")
    index.review(QUESTIONS[79].id, QUESTIONS[0].id, duplicate=True)
    evaluation = index.evaluate("engine")
    assert evaluation.systems["engine"] == before.systems["engine"]
    assert "reviewed labels are kept out" in " ".join(str(evaluation).split())


@pytest.mark.parametrize(("prefix", "clock"), [("", "numeric ids"), ("q", "file order")])
@pytest.mark.usefixtures("quick_fits")
def test_without_dates_the_output_says_what_stands_in(tmp_path, prefix, clock):
    questions = [replace(q, id=prefix + q.id, created=None) for q in QUESTIONS[:80]]
    links = [replace(k, id=prefix + k.id, related_id=prefix + k.related_id) for k in LINKS]
    index = Index.build(questions, tmp_path / "index", links=links, encoder=None)
    notes = " ".join(index.evaluate().to_dict()["notes"])
    assert f"replayed by {clock}" in notes
    assert "Too few labels to calibrate" in notes


def test_a_forum_without_links_cannot_be_evaluated_or_trained(tmp_path):
    index = Index.build(QUESTIONS[:9], tmp_path / "index", encoder=None)
    for action in (index.evaluate, index.train):
        with pytest.raises(AskalikeError, match="no duplicate links"):
            action()
