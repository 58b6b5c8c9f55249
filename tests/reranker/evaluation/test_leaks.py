"""No model may gain from what was not known when a question was asked."""

import random
from dataclasses import replace
from datetime import timedelta

import pytest

from askalike import Index, Link, Reply
from indexer.retrievers.query import stored_queries
from reranker.candidates import Candidates
from reranker.features import NAMES
from reranker.gold import gold_of, split
from reranker.models import shipped_models
from reranker.rankers.fusion.model import prior
from reranker.rankers.labels import Labels
from reranker.scoring import rank_and_classify
from tests.sample_forum import LINKS, QUESTIONS, forum_of

BY_ID = {question.id: question for question in QUESTIONS}
# Every feature has a weight, so that a leak into any of them would show.
WEIGHTS = replace(prior(False), weights=dict.fromkeys(NAMES, 1.0))


def built(path, questions=QUESTIONS, links=LINKS):
    return Index.build(questions, path, links=links, encoder=None)


def ranking(index, query):
    forum = forum_of(index)
    with forum.snapshot():
        candidates = Candidates.retrieve(forum, stored_queries(forum, [query.id])[0], "pool", 50)
        [scored] = rank_and_classify([candidates], WEIGHTS, shipped_models(forum))
        probabilities = [hit.probability for hit in scored.hits]
        return candidates.ids, WEIGHTS.rank([candidates])[0].values.tolist(), probabilities


@pytest.mark.usefixtures("quick_fits")
def test_links_made_after_a_query_change_nothing_in_its_ranking(tmp_path):
    query, older, newer = QUESTIONS[140], QUESTIONS[:140], QUESTIONS[140:]
    known = [
        k for k in LINKS if max(BY_ID[k.id].created, BY_ID[k.related_id].created) < query.created
    ]
    index = built(tmp_path / "index", links=known)
    before = ranking(index, query)
    later = query.created + timedelta(seconds=1)
    index.add(links=LINKS)
    index.add(links=[Link(one.id, other.id) for one in newer[:3] for other in older])
    # Dating a link that had no date would rightly move it out of the past.
    pairs = [{link.id, link.related_id} for link in known]
    unlinked = [one for one in older if {one.id, older[0].id} not in pairs]
    index.add(links=[Link(one.id, older[0].id, "linked", later) for one in unlinked])
    plain = [link for link in known if link.kind == "linked"]
    index.add(links=[replace(link, kind="duplicate", created=later) for link in plain])
    index.review(older[1].id, older[2].id, duplicate=True)
    assert ranking(index, query) == before
    index.add(links=[Link(one.id, older[1].id) for one in older])
    assert ranking(index, query) != before


@pytest.mark.usefixtures("quick_fits")
def test_closings_replies_and_statuses_after_a_query_change_nothing_in_its_ranking(
    plain_sample, copy_of
):
    query, older = QUESTIONS[140], QUESTIONS[:140:2]
    index = copy_of(plain_sample)
    before = ranking(index, query)

    def after(days, **changes):
        time = query.created + timedelta(days=days)
        news = {"closed": time, "replies": (Reply(time, query.title, accepted=True),)}
        index.add([replace(each, solved=True, **news | changes) for each in older])
        return ranking(index, query)

    assert after(0) == after(0.001) == after(400) == before
    assert after(-0.001, replies=()) != before
    assert after(-0.001, closed=None) != before


@pytest.mark.usefixtures("quick_fits")
def test_planting_the_answer_in_the_queries_changes_no_figure(tmp_path):
    def keyed(question_id):
        return f"BAKE-{question_id}"

    links = [Link(keyed(link.id), keyed(link.related_id), link.kind) for link in LINKS]
    clean = {
        keyed(q.id): replace(q, id=keyed(q.id), body=f"{keyed(q.id)} {q.body}") for q in QUESTIONS
    }
    honest = built(tmp_path / "honest", list(clean.values()), links)
    planted = dict(clean)
    for query, targets in Labels.of(forum_of(honest), "duplicate").gold.items():
        question, target = clean[query], clean[min(targets)]
        planted[query] = replace(
            question,
            title=f"{question.title} [duplicate]",
            body=f"Possible Duplicate:\n{target.title}\n\n{question.body}\n"
            f"{target.id} https://example.org/q/{target.id}/{target.title.replace(' ', '-')}",
            tags=(*question.tags, "duplicate"),
        )
    leaky = built(tmp_path / "leaky", list(planted.values()), links)
    assert (
        leaky.evaluate(["fusion", "svm-avg-4"]).systems
        == honest.evaluate(["fusion", "svm-avg-4"]).systems
    )


@pytest.mark.usefixtures("quick_fits")
def test_tags_that_give_the_answer_away_count_only_when_asked_for(tmp_path):
    gold = gold_of({question.id: at for at, question in enumerate(QUESTIONS)}, LINKS, "duplicate")
    test = split(gold)[1]

    def tagged(queries):
        tags = {id: [f"a{id}", f"b{id}", f"c{id}"] for id in BY_ID}
        tags |= {query: tags[min(gold[query])] for query in queries}
        return [replace(question, tags=tuple(tags[question.id])) for question in QUESTIONS]

    honest = built(tmp_path / "honest", tagged(gold.keys() - test.keys())).evaluate()
    leaky = built(tmp_path / "leaky", tagged(gold))
    assert leaky.evaluate().systems == honest.systems
    assert leaky.evaluate(tags=True).systems["fusion"]["mrr"] > honest.systems["fusion"]["mrr"]


def test_with_the_gold_shuffled_the_gain_over_the_engine_is_gone(plain_sample, tmp_path):
    def gain(index):
        systems = index.evaluate().systems
        return systems["fusion"]["mrr"] - systems["engine"]["mrr"]

    chance = random.Random(0)
    shuffled = [
        Link(q.id, chance.choice(QUESTIONS[:at]).id) for at, q in enumerate(QUESTIONS) if at
    ]
    noise = 0.04
    assert gain(plain_sample) > noise
    assert gain(built(tmp_path / "index", links=shuffled)) == pytest.approx(0, abs=noise)
