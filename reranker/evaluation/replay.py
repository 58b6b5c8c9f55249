"""Evaluating on a forum: train on its past, then ask and add each question in date order."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from indexer.errors import AskalikeError
from indexer.progress import track
from indexer.records import Link, LinkKind, Question
from indexer.retrievers.query import FORMS, Form, Query
from indexer.storage.forum import NEVER, Forum
from indexer.workers import Workers
from reranker.evaluation.alerts import DIALS
from reranker.evaluation.life import Life, lived
from reranker.evaluation.systems import answer, copies, rivals_on, saved_among, stage_notes
from reranker.evaluation.trial import Alert, Run, Trial
from reranker.gold import Gold, gold_of, split
from reranker.rankers import catalogue
from reranker.rankers.fusion.model import stored_fusion
from reranker.rankers.fusion.pools import Pools
from reranker.rankers.fusion.signals import COLUMNS, Measured
from reranker.rankers.fusion.training import pools_of
from reranker.rankers.interface import Ranker, Ranking
from reranker.rankers.lessons import EVERYDAY_TITLES, Lessons, no_links_error
from reranker.verdicts import teaching
from reranker.verdicts.dial import Setting
from reranker.verdicts.judge import SAME, Judge, stored_judge, verdict_of

_CUT = 10
# Of a longer test period, an even sample is asked, beside every test query.
_MOST_ASKED = 2000


@dataclass(frozen=True)
class Replay:
    """Each model is trained once for each of the `seeds`. Without `labels`, none sees a link.

    The `foreign` titles should all be told "nothing similar". Those of the `models` that are the
    user's `own` come opened. With a `retriever`, every model reranks its first `depth` hits.
    """

    models: Sequence[str] = (catalogue.FUSION,)
    relevant: LinkKind = "duplicate"
    depth: int = _CUT
    seeds: range = range(1)
    setting: Setting = field(default_factory=Setting)
    device: str = "auto"
    vectors: Path | None = None
    labels: bool = True
    foreign: Sequence[str] = EVERYDAY_TITLES
    retriever: str | None = None
    own: Mapping[str, Ranker] = field(default_factory=dict)


def run_replay(forum: Forum, replay: Replay) -> Trial:
    names = list(dict.fromkeys([*rivals_on(forum), *replay.models]))
    saved = saved_among(names, replay.own)
    times, links = in_order(forum)
    _, test = periods(forum, times, links, replay.relevant)
    past = list(times).index(next(iter(test)))
    with lived(forum, times, past, replay.labels) as life:
        lessons = Lessons.of(life.forum, replay.relevant, replay.depth)
        # The judge is fitted to the pool, so it has no say on another retriever's hits.
        own = [n for n in names if n.lower() == catalogue.FUSION and not replay.retriever]
        notes = [*stage_notes(replay.retriever, replay.depth), *_notes(forum, saved)]
        if own:
            setting = replay.setting.or_else(stored_judge(forum).setting)
            with Workers() as workers:
                pools = pools_of(life.forum, workers)
                judge = teaching.teach(lessons, setting, replay.seeds[0], pools=pools)
            if not judge.calibrated:
                notes.append(teaching.description(stored_fusion(life.forum), judge))
        training = lessons.training(device=replay.device, vectors=replay.vectors)
        systems = {
            n: list(copies(n, training, replay.seeds, replay.own)) for n in names if n not in own
        }
        linked = {question for link in links for question in (link.id, link.related_id)}
        alarms = _Alarms(life, test, linked) if own else None
        runs = _lived_through(
            forum, life, list(times.items())[past:], test, systems, alarms, replay
        )
        if alarms:
            runs |= dict.fromkeys(own, [alarms.run(replay.foreign)] * len(replay.seeds))
    shown = {hit for each in runs.values() for r in each[0].rankings for hit in r.ids}
    return Trial(
        f"Replay of {len(times):,} questions, with {replay.relevant} links as gold: "
        f"{len(lessons.gold):,} training queries and {len(test):,} test queries.",
        "trec_eval",
        test,
        {name: runs[name] for name in names},
        forum.store.titles(shown | test.keys()),
        notes,
    )


def in_order(forum: Forum) -> tuple[dict[str, int], list[Link]]:
    """The questions' times, oldest first, and the links."""
    with forum.store.database.transaction():
        stored, links = forum.store.times(), forum.store.links.all()
    return dict(sorted(stored.items(), key=lambda question: question[::-1])), links


def periods(
    forum: Forum, times: Mapping[str, int], links: Sequence[Link], relevant: LinkKind
) -> tuple[Gold, Gold]:
    """The training queries and the test queries."""
    train, test = split(gold_of(times, links, relevant))
    if test:
        return train, test
    if Lessons.of(forum, relevant).gold:
        raise AskalikeError(
            "The index's only labels were made by reviewing pairs that a model proposed, so "
            "they would flatter it. `train` uses them. To evaluate, add the forum's own links."
        )
    raise no_links_error(relevant)


def _lived_through(
    source: Forum,
    life: Life,
    period: Sequence[tuple[str, int]],
    test: Gold,
    systems: Mapping[str, Sequence[Ranker]],
    alarms: "_Alarms | None",
    replay: Replay,
) -> dict[str, list[Run]]:
    """Each test query is asked, and then added together with the questions up to the next."""
    rankings: dict[str, list[list[Ranking]]] = {
        n: [[] for _ in each] for n, each in systems.items()
    }
    starts = [at for at, (question, _) in enumerate(period) if question in test]
    stride = math.ceil(len(period) / _MOST_ASKED)
    for start, end in track(pairwise([*starts, len(period)]), "Replaying", len(starts)):
        ids = [question for question, _ in period[start:end]]
        question = source.store.question(ids[0])
        with life.forum.snapshot():
            query = life.query(question, "whole")
            for name, rankers in systems.items():
                for ranker, ranked in zip(rankers, rankings[name], strict=True):
                    ranked.append(answer(ranker, life.forum, query, replay.retriever, replay.depth))
            if alarms:
                alarms.ask(question)
        life.add(ids, until=period[end][1] if end < len(period) else NEVER)
        if alarms:
            alarms.observe(ids[-start % stride :: stride], stride)
    return {
        name: [Run(each, r.threshold) for each, r in zip(rankings[name], rankers, strict=True)]
        for name, rankers in systems.items()
    }


class _Alarms:
    """What the index's own model and judge say to each question, in each form."""

    def __init__(self, life: Life, test: Gold, linked: Set[str]) -> None:
        self._life, self._forum, self._test, self._linked = life, life.forum, test, linked
        self._fusion = stored_fusion(life.forum)
        self._rankings: list[Ranking] = []
        self._alerts: defaultdict[str, list[Alert]] = defaultdict(list)

    def ask(self, question: Question) -> None:
        judge = stored_judge(self._forum)
        for form in FORMS:
            ranking, alert = self._heard(judge, self._pool(self._life.query(question, form)), _CUT)
            self._alerts[form].append(alert)
            self._rankings += [ranking] if form == "whole" else []

    def observe(self, ids: Sequence[str], weight: float) -> None:
        """Judge these added questions by the dial as it stood, and then move it on."""
        pools, judge = Pools(self._forum, self._fusion.unrelated), stored_judge(self._forum)
        others = [question for question in ids if question not in self._test]
        for form in FORMS:
            for pool in pools.of(others, form, ""):
                self._alerts[form].append(replace(self._heard(judge, pool, 1)[1], weight=weight))
        teaching.observe(self._forum, ids, pools)

    def run(self, foreign: Sequence[str]) -> Run:
        judge = stored_judge(self._forum)
        with self._forum.snapshot():
            queries = (self._life.query(Question("", title), "title") for title in foreign)
            self._alerts["foreign"] = [self._heard(judge, self._pool(q), _CUT)[1] for q in queries]
        return Run(self._rankings, judge.bound("whole"), self._alerts["whole"], dict(self._alerts))

    def _pool(self, query: Query) -> Measured:
        return Pools(self._forum, self._fusion.unrelated).measure(query)

    def _heard(self, judge: Judge, pool: Measured, k: int) -> tuple[Ranking, Alert]:
        form: Form = pool.query.form
        scores, gold = self._fusion.scores(pool.signals, form), self._test.get(pool.id, frozenset())
        rulings = judge.rule(self._forum, pool, scores, k)
        hits = tuple(pool.ids[ruling.place] for ruling in rulings)
        chances = tuple(ruling.probability or 0.0 for ruling in rulings)
        alert = Alert(0.0, False, pool.id in self._test, linked=pool.id in self._linked)
        if rulings:
            cosine = "encoder.cosine" if self._forum.profiler.encoder else "vectors.cosine"
            cosines, chance = (
                pool.signals[:, COLUMNS[cosine]],
                chances[0] * (rulings[0].similarity >= SAME),
            )
            alert = replace(
                alert,
                probability=chances[0],
                pair=(pool.id, hits[0]),
                correct=hits[0] in gold,
                verdict=verdict_of(rulings),
                flagged_at=tuple(n for n in DIALS if chance >= judge.bound(form, Setting(n))),
                rank=next((rank for rank, hit in enumerate(hits, 1) if hit in gold), None),
                cosine=float(cosines.max()),
                cosine_correct=pool.ids[int(cosines.argmax())] in gold,
            )
        return Ranking(pool.id, hits, chances), alert


def _notes(forum: Forum, saved: Sequence[str]) -> Iterator[str]:
    if (clock := forum.store.fact("clock")) != "dates":
        yield f"The questions have no dates, so they were replayed by {clock}."
    if undated := sum(link.created is None for link in forum.store.links.all()):
        yield (
            f"{undated:,} links have no date. Each counts from its newer question's date, which "
            "is earlier than the forum knew of it, and flatters the models that read links."
        )
    if reviews := len(forum.store.reviews.all()):
        yield (
            f"{reviews:,} reviewed labels are kept out of the test gold, because a model proposed "
            "those pairs. Like links, each counts from the day that it was made."
        )
    for name in saved:
        yield f"{name} was loaded, not trained here. Its figures hold if it never saw these links."
