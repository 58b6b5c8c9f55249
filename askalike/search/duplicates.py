"""The sweep's groups and the review queue, as the API's results."""

from askalike.options import in_range
from askalike.results import Duplicates, Proposal, one_to_keep
from askalike.search.confirmation import Decisions
from askalike.search.filters import Filter, narrowed
from askalike.search.matches import original_of
from indexer.corpus.history import Past
from indexer.records import Question
from indexer.retrievers.query import Scope
from indexer.storage.forum import Forum
from reranker import sweep
from reranker.duplicates.confirm.settings import Confirm
from reranker.scoring import Hit, Request


def groups(
    forum: Forum,
    newest: int | None,
    skip: int,
    request: Request,
    wanted: Filter,
    confirm: Confirm | None,
) -> list[Duplicates]:
    def narrow(scope: Scope) -> Scope:
        return narrowed(wanted, forum)(scope)

    ids = _passing(forum, _newest(forum, newest, skip), narrow)
    if not confirm:
        return _shown(forum, sweep.sweep(forum, ids, request, narrow), {})
    asked = sweep.plausible_among(forum, ids, request, narrow)
    decisions = Decisions(forum, confirm, request.setting, asked)
    hits = {id: each.duplicate for id, each in decisions.made.items() if each.duplicate}
    reasons = {id: decisions.made[id].answer.reason for id in hits}
    results = _shown(forum, sweep.grouped(forum, hits), reasons)
    decisions.raise_failures(results)
    return results


def _passing(forum: Forum, ids: list[str], narrow: sweep.Narrowing) -> list[str]:
    """Both questions of a pair must pass the filter."""
    with forum.snapshot():
        scope, rows = narrow(Scope()), forum.corpus.rows_of(ids)
        rows = rows if scope.allowed is None else rows[scope.allowed[rows]]
        return forum.corpus.ids([row for row in rows.tolist() if row not in scope.excluded])


def _shown(forum: Forum, found: sweep.Proposals, reasons: dict[str, str]) -> list[Duplicates]:
    """Leaves out the questions that were removed during the sweep."""
    with forum.snapshot():
        stored = forum.store.questions([*found, *(id for each in found.values() for id, _ in each)])
        ids = list(stored)
        times = dict(
            zip(ids, forum.corpus.metadata["time"][forum.corpus.rows_of(ids)], strict=True)
        )
    shown = []
    for oldest, members in found.items():
        hits = {id: hit for id, hit in members if id in stored}
        if oldest in stored and hits:
            group = [stored[id] for id in sorted([oldest, *hits], key=times.__getitem__)]
            shown.append(_group(group, hits, reasons))
    return shown


def _group(
    oldest_first: list[Question], hits: dict[str, Hit], reasons: dict[str, str]
) -> Duplicates:
    """`hits` are on the oldest. Where another is kept, the oldest takes that one's figures."""
    keep, questions = one_to_keep(oldest_first), {each.id: each for each in oldest_first}
    asked = {oldest_first[0].id if id == keep.id else id: id for id in hits}
    return Duplicates(
        keep=keep,
        duplicates=tuple(
            (questions[id], hits[own].probability or 0.0) for id, own in asked.items()
        ),
        similarities={id: hits[own].similarity for id, own in asked.items()},
        reasons={id: reasons[own] for id, own in asked.items() if own in reasons},
    )


def queue(forum: Forum, newest: int | None, skip: int) -> list[Proposal]:
    """Leaves out the questions that were removed meanwhile."""
    pairs = sweep.queue(forum, _newest(forum, newest, skip))
    with forum.snapshot():
        corpus = forum.corpus
        rows = Past(corpus).originals(corpus.rows_of({hit.id for _, hit in pairs}))
        originals = dict(zip(*(corpus.ids(each) for each in (rows, rows.values())), strict=True))
        ends = [id for newer, hit in pairs for id in (newer, hit.id)]
        stored = forum.store.questions([*ends, *originals.values()])
    return [
        Proposal(
            keep=stored[hit.id],
            duplicate=stored[newer],
            probability=hit.probability or 0.0,
            similarity=hit.similarity,
            verdict=hit.verdict,
            original=original_of(stored.get(originals.get(hit.id, ""))),
        )
        for newer, hit in pairs
        if newer in stored and hit.id in stored
    ]


def _newest(forum: Forum, count: int | None, skip: int) -> list[str]:
    """Oldest first."""
    for name, number in (("newest", count or 0), ("skip", skip)):
        in_range(name, number, 0, 10**9)
    return forum.store.newest_ids(count, skip)[::-1]
