"""Updating an index from sources. The caller holds the folder's lock."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from askalike.options import Sources, listed_sources
from askalike.results import Summary
from indexer.batches import batched
from indexer.errors import AskalikeError
from indexer.progress import track
from indexer.records import Question
from indexer.sources import ReadOptions, Record, Tally, read_sources
from indexer.storage.files import flush
from indexer.storage.folder import Folder
from indexer.storage.forum import Forum
from indexer.storage.replies import merged
from indexer.storage.staging import Staged, Staging, staged
from indexer.storage.store import Store
from indexer.text.markup import plain_text
from indexer.update import CHANGES_AT_ONCE, put, remove_stored
from reranker.rankers.interface import Ranker
from reranker.rankers.saved import save_model
from reranker.verdicts import teaching


def add(
    folder: Folder,
    forum: Forum,
    sources: Sources | None,
    links: Sources | None,
    reading: ReadOptions,
    prune: bool = False,
) -> Summary:
    tally = Tally()
    counts: Counter[str] = Counter()
    first_row = forum.store.fact("next_row")
    records = read_sources(
        listed_sources(sources), listed_sources(links), reading, tally, with_answers=True
    )
    with staged(folder.staging) as staging:
        staging.take(track(_plain(records, forum.store), "Reading"), tally, reading.skip_bad)
        absent = check_addition(forum, staging, tally, prune)
        questions = chain(
            track(staging.questions(), "Adding", staging.count), _replied(forum.store, staging)
        )
        # The links go with the last batch, so that an addition of one batch is all or nothing.
        batches = batched(questions, CHANGES_AT_ONCE)
        batch = next(batches, [])
        for following in batches:
            counts += put(forum, batch, (), tally.left_out)
            batch = following
        counts += put(forum, batch, staging.links(), tally.left_out)
        forum.store.reviews.add(staging.reviews)
    counts["removed"] = remove_stored(forum, absent)
    if counts["added"] or counts["links"]:
        teaching.observe_added(forum, first_row)
    return Summary(**counts, left_out=dict(+tally.left_out), notes=tuple(notes_of(tally)))


def check_addition(forum: Forum, staging: Staging, tally: Tally, prune: bool) -> list[str]:
    """Refuse what would harm the index. Gives the ids to prune."""
    _refuse_overwriting_by_row_number(forum, staging, tally)
    return _absent(forum.store, staging, tally) if prune else []


def keep_model(folder: Folder, name: str, model: Ranker) -> None:
    """A model's folder appears whole, so that `check` can tell damage from an interrupted save."""
    if (folder.models / name).exists():
        save_model(model, folder.models / name)
        return
    draft = folder.new_generation()
    save_model(model, draft)
    folder.models.mkdir(exist_ok=True)
    draft.rename(folder.models / name)
    flush(folder.models)
    flush(folder.path)


def _plain(records: Iterable[Record], store: Store) -> Iterator[Record]:
    """Strip the markup of a caller's own `Question`s, unless it is what the store holds."""
    for record in records:
        question = record.item
        if not isinstance(question, Question) or question.plain:
            yield record
            continue
        stripped: set[str] = set()
        if not store.damaged_questions([question.id]):
            for old in store.questions([question.id], with_replies=True).values():
                stripped = {old.body, *(reply.body for reply in old.replies)}
        bodies = (question.body, *(reply.body for reply in question.replies))
        plain = {body: body if body in stripped else plain_text(body) for body in bodies}
        replies = tuple(replace(reply, body=plain[reply.body]) for reply in question.replies)
        yield replace(record, item=replace(question, body=plain[question.body], replies=replies))


def _replied(store: Store, staging: Staging) -> Iterator[Staged]:
    """The stored questions to which the input holds only replies."""
    for question_id, replies in staging.other_replies():
        for question in store.questions([question_id], with_replies=True).values():
            yield Staged(replace(question, replies=merged(question.replies, replies)))


def _refuse_overwriting_by_row_number(forum: Forum, staging: Staging, tally: Tally) -> None:
    numbered = [source.name for source in tally.sources if source.made_up_ids]
    for question, _, _ in staging.questions() if numbered else ():
        stored = forum.store.questions([question.id]).get(question.id, question)
        if stored.title != question.title:
            raise AskalikeError(
                f"{numbered[0]} has no ids, and its row {question.id} would replace another "
                "question. Give it an id column, or pass --prefix-ids."
            )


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
