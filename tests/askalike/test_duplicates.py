import csv
import json
from dataclasses import replace
from datetime import datetime

from askalike import Index, Link, Question
from tests.askalike.forums import cli
from tests.sample_forum import QUESTIONS


def forum(path, titles, links=()):
    added = [
        Question(f"n{n}", title, created=datetime(2030, 1, n + 1)) for n, title in enumerate(titles)
    ]
    # The sample's 40th question repeats its 5th, and would be found too.
    return Index.build([*QUESTIONS[:39], *added], path, links=list(links), encoder=None)


def groups(index, **options):
    return {g.keep.id: {q.id for q, _ in g.duplicates} for g in index.duplicates(**options)}


def test_repeats_are_grouped_around_the_oldest(tmp_path):
    index = forum(tmp_path / "index", ["Kettle lid rattles loudly"] * 4)
    assert groups(index) == {"n0": {"n1", "n2", "n3"}}
    assert groups(index, newest=2, skip=1) == {"n0": {"n1", "n2"}}


def test_pairs_that_are_linked_or_reviewed_are_not_proposed(tmp_path):
    titles = ["Kettle lid rattles loudly"] * 3 + ["Scale battery drains overnight"] * 2
    index = forum(tmp_path / "index", titles, [Link("n0", "n1"), Link("n1", "n2")])
    assert groups(index) == {"n3": {"n4"}}
    index.review("n4", "n3", duplicate=False)
    assert groups(index) == {}


def test_eighty_identical_reports_are_one_group(tmp_path):
    copies = [
        Question(f"n{n}", "Kettle lid rattles loudly", created=datetime(2030, 1, 1))
        for n in range(80)
    ]
    index = Index.build([*QUESTIONS[:40], *copies], tmp_path / "index", encoder=None)
    assert groups(index, newest=80) == {"n0": {each.id for each in copies[1:]}}


def test_the_open_one_is_kept_and_filters_hold_for_both_and_every_output_has_the_state(tmp_path):
    index = forum(tmp_path / "index", ["Kettle lid rattles loudly"] * 4)
    for id in ("n0", "n3"):
        index.add(
            [replace(index.question(id), closed=datetime(2031, 1, 1), url=f"https://a.b/{id}")]
        )
    assert groups(index, newest=4) == {"n1": {"n0", "n2", "n3"}}
    assert groups(index, newest=4, filter={"state": "open"}) == {"n1": {"n2"}}
    assert groups(index, newest=4, filter={"not_ids": ["n0", "n2"]}) == {"n1": {"n3"}}

    def printed(*flags):
        return cli("duplicates", "--index", index.path, "--newest", 4, *flags).stdout

    [group] = json.loads(printed("--json", "--state", "closed"))["groups"]
    shown = [(q["id"], q["state"], q["url"]) for q in (group["keep"], *group["duplicates"])]
    assert shown == [("n0", "closed", "https://a.b/n0"), ("n3", "closed", "https://a.b/n3")]
    [row] = csv.DictReader(printed("--csv", "--since", "2030-01-03").splitlines())
    assert [row[name] for name in ("keep_id", "keep_state", "id", "state")] == [
        "n2",
        "open",
        "n3",
        "closed",
    ]
    assert "n0  closed  Kettle lid rattles loudly  https://a.b/n0" in printed()


def test_the_queue_has_the_likeliest_first_and_drops_a_pair_once_it_is_reviewed(tmp_path):
    titles = ["Kettle lid rattles", *["Kettle lid rattles loudly when boiling dry"] * 2]
    index = forum(tmp_path / "index", titles)
    first, second = index.queue(newest=2)
    assert [(p.duplicate.id, p.keep.id) for p in (first, second)] == [("n2", "n1"), ("n1", "n0")]
    assert first.probability > second.probability
    index.review("n2", "n1", duplicate=True)
    assert [pair.duplicate.id for pair in index.queue(newest=2)] == ["n1"]


def test_the_queue_pairs_questions_of_the_same_day_once(tmp_path):
    twins = [Question(id, "Kettle lid rattles", created=datetime(2030, 1, 1)) for id in "ab"]
    index = Index.build([*QUESTIONS[:10], *twins], tmp_path / "index", encoder=None)
    assert [(pair.duplicate.id, pair.keep.id) for pair in index.queue(newest=2)] == [("b", "a")]


def test_a_chain_of_overlapping_questions_does_not_become_one_group(tmp_path):
    words = [f"part{one}{other}" for one in "abcde" for other in "abcdef"]
    index = forum(tmp_path / "index", [" ".join(words[n : n + 12]) for n in range(18)])
    found = groups(index, newest=18, precision=0.02)
    for keep, members in found.items():
        for id in members:
            hits = index.related_to(id, precision=0.02, k=60)
            assert keep in [hit.id for hit in hits if hit.duplicate]
    assert len(found) > 1
    assert found.keys().isdisjoint(set.union(*found.values()))


def test_of_known_duplicates_the_most_alike_is_proposed(tmp_path):
    """They share one probability, so the other would be shown as a duplicate for no reason."""
    titles = ["Kettle lid rattles loudly", "Noisy top when boiling", "Kettle lid rattles"]
    index = forum(tmp_path / "index", titles, [Link("n1", "n0")])
    [pair] = index.queue(newest=1)
    assert pair.keep.id == "n0"
