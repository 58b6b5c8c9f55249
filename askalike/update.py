"""Adding to an index from sources. The caller holds the folder's lock."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, takewhile
from urllib.parse import urlsplit

from askalike.options import Sources, listed_sources
from askalike.results import Summary
from indexer.batches import batched
from indexer.errors import AskalikeError
from indexer.progress import track
from indexer.records import Question
from indexer.removal import without_removed
from indexer.sources import ReadOptions, Record, Tally, read_sources
from indexer.sources.formats.states import day_of_reading
from indexer.storage.forum import Forum
from indexer.storage.replies import merged
from indexer.storage.staging import Staged, Staging, staged
from indexer.storage.store import Store
from indexer.text.markup import plain_text
from indexer.writer import CHANGES_AT_ONCE, drop, put

# In a question's URL, what comes before one of these names its site, or its repository.
_PAGES = frozenset(["issues", "discussions", "pull", "-", "t", "q", "questions", "browse"])


def add(
    forum: Forum,
    sources: Sources | None,
    links: Sources | None,
    reading: ReadOptions,
    prune: bool = False,
    restore: bool = False,
) -> Summary:
    """Insert or replace. With `restore`, questions that were removed by their ids come back."""
    store, tally = forum.store, Tally()
    counts: Counter[str] = Counter()
    records = read_sources(
        listed_sources(sources), listed_sources(links), reading, tally, with_replies=True
    )
    with staged() as staging:
        records = without_removed(_plain(records, store), store, tally, restore)
        staging.take(track(records, "Reading"), tally, reading.skip_bad)
        absent = check_addition(store, staging, tally, prune)
        unwanted = [*absent, *(id for id in tally.restricted if not staging.has(id))]
        questions = chain(
            track(staging.questions(), "Adding", staging.count), _replied(store, staging)
        )
        # The links go with the last batch, so that an addition of one batch is all or nothing.
        batches = (_keeping_closings(each, store) for each in batched(questions, CHANGES_AT_ONCE))
        batch = next(batches, [])
        for following in batches:
            counts += put(forum, batch)
            batch = following
        counts += put(forum, batch, staging.links(), tally.left_out)
        if staging.reviews:
            store.reviews.add(staging.reviews)
    counts["removed"] = drop(forum, unwanted) if unwanted else 0
    return Summary(**counts, left_out=dict(+tally.left_out), notes=tuple(notes_of(tally)))


def check_addition(store: Store, staging: Staging, tally: Tally, prune: bool) -> list[str]:
    """Refuse what would harm the index. Gives the ids to prune."""
    _refuse_overwriting(store, staging, tally)
    return _absent(store, staging, tally) if prune else []


def _plain(records: Iterable[Record], store: Store) -> Iterator[Record]:
    """Strip markup from a caller's own `Question`s. Stored text is not stripped a second time."""
    for record in records:
        question = record.item
        if not isinstance(question, Question) or question.plain:
            yield record
            continue
        bodies = (question.body, *(reply.body for reply in question.replies))
        plain = {body: plain_text(body) for body in bodies}
        if list(plain) != list(plain.values()):
            for old in _readable(store, [question.id], with_replies=True).values():
                plain |= {body: body for body in (old.body, *(each.body for each in old.replies))}
        replies = tuple(replace(reply, body=plain[reply.body]) for reply in question.replies)
        yield replace(record, item=replace(question, body=plain[question.body], replies=replies))


def _keeping_closings(batch: list[Staged], store: Store) -> list[Staged]:
    """A source that says "closed" but not when leaves a stored closing time as it is."""
    today = day_of_reading()
    stored = _readable(store, [each.question.id for each in batch if each.question.closed == today])
    closed = {id for id, question in stored.items() if question.closed}
    return [
        each._replace(unstated=each.unstated | {"closed"}) if each.question.id in closed else each
        for each in batch
    ]


def _readable(store: Store, ids: list[str], with_replies: bool = False) -> dict[str, Question]:
    if not (ids and (stored := store.places(ids).keys())):
        return {}
    return store.questions(stored - store.damaged_ids("questions", stored), with_replies)


def _replied(store: Store, staging: Staging) -> Iterator[Staged]:
    """The stored questions to which the input holds only replies."""
    for question_id, replies in staging.other_replies():
        for question in store.questions([question_id], with_replies=True).values():
            yield Staged(replace(question, replies=merged(question.replies, replies)))


def _refuse_overwriting(store: Store, staging: Staging, tally: Tally) -> None:
    """Refuse input whose ids would replace unrelated questions.

    That happens with row numbers as ids, and with another site's export. A site that has only
    changed its address is let in, since most of its questions keep their titles or dates.
    """
    numbered = [source.name for source in tally.sources if source.made_up_ids]
    others: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], tuple[Question, Question]] = {}
    for batch in batched(staging.headings(), CHANGES_AT_ONCE):
        stored = _readable(store, [each.id for each in batch if numbered or each.url])
        for new, old in ((each, stored[each.id]) for each in batch if each.id in stored):
            if numbered and new.title != old.title:
                raise AskalikeError(
                    f"{numbered[0]} has no ids, and its row {new.id} would replace another "
                    "question. Give it an id column, or pass --prefix-ids."
                )
            if new.url and old.url and (sites := (_site(new.url), _site(old.url)))[0] != sites[1]:
                is_same = new.title in ("", old.title) or (
                    new.created and new.created == old.created
                )
                others[sites] += -1 if is_same else 1
                if not is_same:
                    examples.setdefault(sites, (new, old))
    for sites, (new, old) in examples.items():
        if others[sites] > 0:
            raise AskalikeError(
                f"Nothing was changed, since {new.url} would replace {old.url}, another site's "
                f"question with the id {new.id!r}. Pass --prefix-ids to keep the sites' ids apart."
            )


def _site(url: str) -> str:
    try:
        parts = urlsplit(url.lower())
    except ValueError:
        return ""
    path = parts.path.split("/")
    place = takewhile(lambda part: part not in _PAGES, path) if _PAGES.intersection(path) else ()
    return parts.netloc.removeprefix("www.") + "/".join(place)


def _absent(store: Store, staging: Staging, tally: Tally) -> list[str]:
    """The stored questions that the input lacks, if it can be the whole forum."""
    stored, given = store.times(), staging.ids()
    absent = [question_id for question_id in stored if question_id not in given]
    if skipped := tally.left_out["bad records"]:
        cause = f"{skipped:,} of the input's records were skipped. Correct them first"
    elif absent and tally.cut_off:
        cause = f"{tally.cut_off[0]} ends just where the site cuts a list off. Export the rest"
    elif len(absent) * 2 > len(stored):
        cause = (
            f"the input lacks {len(absent):,} of the index's {len(stored):,} questions. If it is "
            "the whole forum, run `askalike index` on it"
        )
    else:
        return absent
    raise AskalikeError(f"Nothing was changed, since --prune needs the whole forum, and {cause}.")


def notes_of(tally: Tally) -> Iterator[str]:
    yield from tally.notes
    yield from (f"Skipped {example}" for example in tally.examples)
