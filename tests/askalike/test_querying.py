import pandas as pd
import pytest

import askalike
from askalike import AskalikeError, Index, Question, UnknownQuestionError
from reranker.rankers.published import feature_model
from tests.sample_forum import LINKS, QUESTIONS
from tests.shared_data import shared

READY = ("fusion", "engine", "embeddings")


@pytest.fixture(scope="module")
def unlabelled(tmp_path_factory):
    return Index.build(QUESTIONS[:60], tmp_path_factory.mktemp("unlabelled") / "index")


def test_every_public_name_loads():
    assert [getattr(askalike, name).__name__ for name in askalike.__all__] == askalike.__all__


@pytest.mark.parametrize("model", READY)
def test_a_question_finds_its_own_text_first_and_never_itself_by_id(sample, model):
    question = QUESTIONS[50]
    matches = sample.related(question.title, question.body, model=model, k=7)
    assert (matches[0].id, len(matches)) == (question.id, 7)
    assert [match.score for match in matches] == sorted((m.score for m in matches), reverse=True)
    assert (matches[0].probability is None) == (model != "fusion")
    assert question.id not in [match.id for match in sample.related_to(question.id, model=model)]


def test_more_hits_than_a_usual_pool_can_be_asked_for(sample):
    assert len({match.id for match in sample.related("sourdough", k=150)}) == 150


@pytest.mark.parametrize("model", READY)
def test_depth_is_only_for_the_published_models(sample, model):
    usual = sample.related("flat loaf", model=model)
    assert [sample.related("flat loaf", model=model, depth=n) for n in (3, 100)] == [usual] * 2


def test_showing_fewer_changes_neither_a_probability_nor_the_verdict(sample):
    for question in QUESTIONS[::8]:
        one, many = (sample.related_to(question.id, k=k) for k in (1, 10))
        assert (one, one.verdict) == (many[:1], many.verdict)


def test_a_pasted_log_does_not_push_the_title_out_of_the_search(tmp_path):
    common = [Question(str(n), f"App crashes {n}") for n in range(9)]
    index = Index.build(common, tmp_path / "index", encoder=None)
    log = " ".join(f"0x{n:08x}" for n in range(200))
    assert len(index.related("App crashes", log, model="engine")) == 9


def test_a_word_that_the_body_repeats_counts_once_in_the_search(sample):
    def hits(body):
        return [(hit.id, hit.score) for hit in sample.related("flat loaf", body, model="engine")]

    assert hits("kettle") == hits("kettle " * 50) != hits("")


def test_none_stands_for_no_body_and_no_tags_and_one_text_for_a_list_of_one(sample):
    assert sample.related("flat loaf", None, None) == sample.related("flat loaf")
    assert sample.rerank("loaf", "Rye bread") == sample.rerank("loaf", ["Rye bread"])


def test_a_negative_count_of_questions_to_sweep_is_refused(sample):
    with pytest.raises(AskalikeError, match="newest must be from 0"):
        sample.duplicates(newest=-1)


@pytest.mark.usefixtures("quick_fits")
def test_what_was_chosen_for_fusion_lasts_until_it_is_named_again(plain_sample, copy_of):
    index = copy_of(plain_sample)
    index.train(relevant="linked", precision=0.2)
    chosen = index.info()["fusion"]
    index.train()
    assert index.info()["fusion"] == chosen
    Index.build(QUESTIONS + LINKS, index.path, encoder=None)
    assert index.info()["fusion"] == chosen
    stored, named, usual = (index.evaluate(precision=p).to_dict() for p in (None, 0.2, 0.5))
    assert stored == named != usual


def test_without_labels_a_repeat_is_a_duplicate_and_another_subject_is_nothing_similar(unlabelled):
    repeat = unlabelled.related(QUESTIONS[20].title)
    assert (repeat.verdict, repeat.calibrated) == ("duplicate", False)
    assert [match.duplicate for match in repeat[:1] + repeat[3:]] == [True] + [False] * 7
    assert unlabelled.related("Renewing a passport from abroad").verdict == "nothing similar"


def test_a_higher_precision_flags_fewer(sample):
    def flags(precision):
        return sum(
            sample.related_to(q.id, precision=precision)[0].duplicate for q in QUESTIONS[-30:]
        )

    assert flags(0) == 30 > flags(0.5) > flags(1) == 0


def test_a_misspelt_title_still_finds_its_match(unlinked_sample):
    for model in ("engine", "fusion"):
        matched = unlinked_sample.related("espersso grindr", model=model)[0].matched_words
        assert {"espresso", "grinder"}.intersection(matched)


def test_the_reasons_add_up_to_the_score(sample):
    for match in sample.related("flat loaf", tags=["sourdough"], explain=True):
        assert sum(match.reasons.values()) == pytest.approx(match.score, abs=1e-4)


@pytest.mark.parametrize("title", ['C++ / C#: "a" AND (b', "*", "the of and", "\x00\ud800 x", "🙂"])
@pytest.mark.parametrize("model", READY)
def test_any_text_is_a_question(sample, title, model):
    assert all(abs(match.score) < 1e3 for match in sample.related(title, model=model))


@pytest.mark.parametrize("titles", [["Only one"], ["", "?"], ["red", "green", "blue"]])
@pytest.mark.parametrize("encoder", [{"encoder": None}, {}])
def test_a_tiny_forum_answers_with_no_more_than_it_has(tmp_path, titles, encoder):
    questions = [Question(str(n), title) for n, title in enumerate(titles)]
    index = Index.build(questions, tmp_path / "index", **encoder)
    for model in READY:
        assert len(index.related("red one", model=model)) <= len(titles)
        assert len(index.related_to("0", model=model)) < len(titles)
    assert index.duplicates() == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"title": " "}, "empty"),
        ({"title": "x" * 10_001}, "limit is 10,000"),
        ({"title": "x", "body": "x" * 2_000_001}, "limit is 2,000,000"),
        ({"title": "x", "k": 0}, "k must be from 1"),
        ({"title": "x", "precision": 80}, "from 0 to 1"),
        ({"title": "x", "model": "bert"}, "Unknown model"),
        ({"title": "x", "model": "lstm"}, "askalike train"),
    ],
)
def test_a_bad_query_is_refused_with_its_cause(sample, arguments, cause):
    with pytest.raises(AskalikeError, match=cause):
        sample.related(**arguments)


def test_an_unknown_id_is_refused(sample):
    with pytest.raises(UnknownQuestionError, match="'nope'"):
        sample.related_to("nope")


@pytest.mark.parametrize("model", ["nn", "rf-avg-30", "lstm-attention"])
def test_a_published_model_reorders_the_engines_hits(sample_copy, model, monkeypatch):
    monkeypatch.setitem(feature_model._PUBLISHED_FOREST, "n_estimators", 10)
    monkeypatch.setattr("reranker.rankers.published.word_learning._EPOCHS", 2)
    monkeypatch.setattr("reranker.rankers.published.networks.lstm_model._MOST_EPOCHS", 1)
    monkeypatch.setattr("reranker.rankers.neural.training._MOST_EPOCHS", 1)
    sample_copy.train(model)
    matches = Index.open(sample_copy.path).related("sour espresso", model=model, explain=True)
    hits = sample_copy.related("sour espresso", model="engine")
    assert {match.id for match in matches} == {hit.id for hit in hits}
    assert all(0 <= match.probability <= 1 for match in matches)
    assert (matches[0].attention is not None) == (model == "lstm-attention")
    assert sample_copy.related("zzzz", model=model) == []


@pytest.mark.usefixtures("quick_fits")
def test_reviews_are_labels_for_the_next_training(unlinked_sample, copy_of):
    index = copy_of(unlinked_sample)
    for link in LINKS:
        index.review(link.id, link.related_id, duplicate=link.kind == "duplicate")
    index.train(precision=0.7)
    fusion = index.info()["fusion"]
    assert (fusion["queries"], fusion["calibrated"], fusion["precision"]) == (59, True, 0.7)


def test_own_texts_are_scored_in_the_order_given(sample):
    scores = sample.rerank("reset my password", ["Rye bread.", "", "I forgot my password. Help!"])
    assert 1 > scores[2] > max(scores[:2]) > 0


def test_an_index_is_built_from_a_data_frame_or_a_generator(tmp_path):
    rows = [{"Key": "a", "Subject": "Oven is cold"}, {"Key": "b", "Subject": "Flour went off"}]
    for name, source in (("frame", pd.DataFrame(rows)), ("generator", iter(rows))):
        assert Index.build(source, tmp_path / name, encoder=None).related("oven")[0].id == "a"


@pytest.mark.parametrize(
    ("dump", "counts"),
    [("se-eosio.meta-2020", (23, 1, 4)), ("se-raspberrypi.meta-2019", (382, 13, 150))],
)
@pytest.mark.usefixtures("quick_fits")
def test_a_real_dump_is_indexed_with_its_known_counts(tmp_path, dump, counts):
    info = Index.build(shared(f"forums/{dump}"), tmp_path / "index", encoder=None).info()
    assert (info["questions"], *info["links"].values()) == counts
