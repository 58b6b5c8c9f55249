"""`--confirm` in queries, the sweep, calibration and `evaluate`, with a stand-in for the model."""

import json
import shutil
from dataclasses import replace

import pytest

from askalike import AskalikeError, ConfirmError, Index, Question
from tests.askalike.forums import cli
from tests.language_model import completion, error, reply, shown
from tests.sample_forum import QUESTIONS

TITLE = "Grey liquid on top of my sourdough starter"


@pytest.fixture(scope="module")
def built(plain_sample, tmp_path_factory):
    path = shutil.copytree(plain_sample.path, tmp_path_factory.mktemp("confirm") / "index")
    with Index.open(path) as index:
        yield index


@pytest.fixture
def index(built, language_model):
    (built.path / "confirm.sqlite").unlink(missing_ok=True)
    return built


def flagged(matches):
    return [match.id for match in matches if match.verdict == "duplicate"]


def pairs(groups):
    return {(each.id, group.keep.id) for group in groups for each, _ in group.duplicates}


def test_it_is_off_unless_asked_for_and_an_implausible_question_costs_nothing(
    index, language_model
):
    assert index.related(TITLE).verdict == "duplicate"
    matches = index.related("Bicycle chain slips when climbing", confirm=True)
    assert (flagged(matches), matches.confirmation, language_model.requests) == ([], None, [])


def test_the_model_may_choose_any_of_four_hits_which_then_comes_first(index, language_model):
    language_model.decide = lambda new, candidates: reply(3, 85, "Both are about hooch.")
    local, matches = index.related(TITLE), index.related(TITLE, confirm=True)
    [request] = language_model.requests
    assert [c["title"] for c in shown(request.body)["candidates"]] == [m.title for m in local[:4]]
    assert flagged(matches) == [matches[0].id] == [local[2].id]
    assert (matches.verdict, matches[0].probability, len(matches)) == ("duplicate", 0.85, 10)
    assert flagged(index.related(TITLE, k=1, confirm=True)) == [local[2].id]

    command = "query", TITLE, "--confirm", "--index", index.path
    assert f"chose {local[2].id} (85%): Both are about hooch." in cli(*command).output
    assert json.loads(cli(*command, "--json").output)["confirmation"]["choice"] == local[2].id
    assert len(language_model.requests) == 1


def test_likely_questions_are_sent_and_some_that_only_read_like_one_retold(
    sample, language_model, tmp_path
):
    ids = [question.id for question in QUESTIONS[60:]]
    with Index.open(shutil.copytree(sample.path, tmp_path / "index")) as index:
        likely, sent = index.replay(ids, false_alarms=28), index.replay(ids, confirm=True)
    assert all(sent[id].confirmation for id in likely if flagged(likely[id]))
    assert any(sent[id].confirmation for id in likely if not flagged(likely[id]))


@pytest.mark.parametrize("answer", [reply(0, 95), reply(1, 40)], ids=["none", "unsure"])
def test_the_model_overrules_a_local_flag(index, language_model, answer):
    language_model.decide = lambda new, candidates: answer
    matches = index.related(TITLE, confirm=True)
    assert (matches.verdict, flagged(matches), matches[0].duplicate) == ("related", [], False)


def test_the_model_sees_no_filtered_newer_or_rejected_hit_and_no_label_leak(
    language_model, tmp_path
):
    body = "It smells of beer. Do I pour it off or stir it in?"
    titles = [f"{TITLE} {word}" for word in ("kept", "hidden", "rejected", "asked", "newer")]
    questions = [Question(str(n), title, body) for n, title in enumerate(titles)]
    questions[3] = replace(questions[3], body=f"Possible duplicate of #0\n\n{body}")
    with Index.build(questions, tmp_path / "index", encoder=None) as index:
        index.review("3", "2", duplicate=False)
        index.related_to("3", filter={"not_ids": ["1"]}, false_alarms=100, confirm=True)
    sent = shown(language_model.requests[0].body)
    assert [candidate["title"] for candidate in sent["candidates"]] == [titles[0]]
    assert sent["new"]["body"] == body


def test_a_writer_is_not_kept_waiting_while_the_model_thinks(index, language_model):
    def write(request):
        index.review("150", "151", duplicate=False)
        index.withdraw("150", "151")

    language_model.before = write
    assert index.related(TITLE, confirm=True).verdict == "duplicate"


@pytest.mark.parametrize("answer", [error(403, "No access"), None], ids=["endpoint", "nonsense"])
def test_a_failure_never_passes_for_no_duplicate(index, language_model, answer):
    language_model.before = lambda request: answer
    language_model.decide = lambda new, candidates: completion("Hello")
    for command in ["query", TITLE], ["duplicates"], ["train"]:
        result = cli(*command, "--confirm", "--index", index.path)
        assert (result.exit_code, result.stdout) == (1, "")
        assert "language model" in result.stderr


def test_a_missing_model_or_classifier_is_named(index, monkeypatch):
    with pytest.raises(AskalikeError, match="engine has none"):
        index.related(TITLE, model="engine", confirm=True)
    monkeypatch.delenv("ASKALIKE_LLM_URL")
    assert "Set ASKALIKE_LLM_URL" in cli("query", "Tax", "--confirm", "--index", index.path).output


def test_the_sweep_keeps_what_the_model_confirms_and_names_what_it_refused(
    index, language_model, caplog
):
    language_model.decide = lambda new, candidates: reply(0)
    assert index.duplicates(confirm=True) == []
    assert f"Sending {len(language_model.requests)} requests" in caplog.text
    first, second, *_ = (shown(request.body) for request in language_model.requests)

    def decide(new, candidates):
        if new == second["new"]:
            return completion(None, refusal="No.")
        return reply(2 if new == first["new"] else 0, 80, "The same cause.")

    (index.path / "confirm.sqlite").unlink()
    language_model.decide = decide
    with pytest.raises(ConfirmError, match=r"Neither confirmed nor ruled out: \d+\. ") as failure:
        index.duplicates(confirm=True)
    [group] = failure.value.results
    [(duplicate, probability)] = group.duplicates
    assert (duplicate.title, probability) == (first["new"]["title"], 0.8)
    assert group.keep.title == first["candidates"][1]["title"]
    result = cli("duplicates", "--confirm", "--index", index.path)
    assert result.exit_code == 1 and "The same cause." in result.stdout


def test_confirmed_copies_form_one_group(language_model, tmp_path):
    copies = [Question(str(n), TITLE, "It smells of beer.") for n in range(6)]
    language_model.decide = lambda new, candidates: reply(len(candidates))
    with Index.build(copies, tmp_path / "index", encoder=None) as index:
        groups = index.duplicates(false_alarms=100, confirm=True)
    assert pairs(groups) == {(str(n), "0") for n in range(1, 6)}


def test_calibration_holds_a_model_that_agrees_with_everything_to_the_false_alarms(
    language_model, unlinked_sample, copy_of
):
    with copy_of(unlinked_sample) as index:
        ids = [str(n) for n in range(1, 193)]

        def rate(**options):
            answers = index.replay(ids, confirm=True, **options).values()
            return 100 * sum(matches.verdict == "duplicate" for matches in answers) / len(ids)

        assert rate() > 20
        language_model.requests.clear()
        assert "Calibrated stand-in on" in cli("train", "--confirm", "--index", index.path).output
        assert language_model.requests == []
        assert 3 < rate() <= 5
        assert 0 < rate(false_alarms=2) <= 2


@pytest.mark.usefixtures("quick_fits")
def test_evaluate_gives_the_same_figures_by_batch_files_as_by_asking(
    index, language_model, tmp_path
):
    requests, answers = tmp_path / "requests.jsonl", tmp_path / "answers.jsonl"

    def evaluate(*flags):
        result = cli("evaluate", "--confirm", *flags, "--json", "--index", index.path)
        return json.loads(result.stdout)["confirm"]

    written = evaluate("--write-requests", requests)
    lines = list(map(json.loads, requests.read_text().splitlines()))
    assert list(written["verdicts"]) == ["local"]
    assert written["requests"] == written["unanswered"] == len(lines) > 0
    output = [{"custom_id": line["custom_id"], "response": {"body": reply()}} for line in lines]
    answers.write_text("\n".join(map(json.dumps, output)))
    read = evaluate("--read-answers", answers)
    assert (read["unanswered"], read["tokens"]) == (0, 730 * len(lines))
    assert language_model.requests == []
    # This model flags whatever passes the gate.
    assert read["verdicts"]["confirmed"]["false_alarms"] == read["sent"]
    assert 0 < read["verdicts"]["confirmed"]["caught"] <= read["reachable"]

    (index.path / "confirm.sqlite").unlink()
    asked = index.evaluate(confirm=True)
    assert (asked.to_dict()["confirm"], len(language_model.requests)) == (read, len(lines))
    assert "With stand-in" in str(asked)
