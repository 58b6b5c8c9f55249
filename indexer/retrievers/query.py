"""A question made ready for searching."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, Self

import numpy as np

from indexer.batches import batched
from indexer.progress import track
from indexer.records import Question
from indexer.storage.forum import ALWAYS, NEVER, Forum
from indexer.storage.history import Past
from indexer.storage.store import Entry
from indexer.text.bag import TITLE_WEIGHT
from indexer.text.completion import Completion
from indexer.text.logs import ending
from indexer.text.spelling import corrections
from indexer.text.vocabulary import terms_of
from indexer.vectors.encoder import title_alone
from indexer.vectors.faiss_file import Mask
from indexer.vectors.profile import Profile, Profiler
from indexer.workers import meanwhile

# How a question is asked. A title is half typed when its last word is clearly unfinished.
Form = Literal["whole", "title", "half typed"]
FORMS: tuple[Form, ...] = ("whole", "title", "half typed")

_TYPED_SHARE = 0.6
_BATCH = 64
_MOST_WORDS = 64
# An engine's time grows with the postings that it reads, and the commonest words tell the least.
_MOST_POSTINGS = 150_000


@dataclass(frozen=True, slots=True)
class Scope:
    """Which questions may be returned: those from `since` until just `before`, less some rows.

    `allowed` says of each row whether it passes the caller's filter. Rows past its end do not.
    """

    since: int = ALWAYS
    before: int = NEVER
    excluded: frozenset[int] = frozenset()
    allowed: Mask | None = field(default=None, compare=False)

    def allows(self, row: int) -> bool:
        """Whatever its time."""
        passes = self.allowed is None or (row < len(self.allowed) and bool(self.allowed[row]))
        return passes and row not in self.excluded

    def between(self, since: int, before: int) -> Self:
        return replace(self, since=max(since, self.since), before=min(before, self.before))


@dataclass(frozen=True, slots=True)
class Query:
    """`question` has its give-aways hidden.

    `words` are its most telling ones, for the plain engine. `pool_words` add corrected spellings
    and, in a large forum, leave out the commonest. `wording` is its profile but for the encoder's
    vectors, for which `encoded` waits. So a search by words can run while they are being made.
    """

    question: Question
    wording: Profile
    encoded: Callable[[], bytes]
    words: Mapping[str, float]
    pool_words: Mapping[str, float]
    scope: Scope
    past: Past
    form: Form

    @property
    def profile(self) -> Profile:
        return replace(self.wording, encoded=self.encoded())


def new_query(forum: Forum, question: Question) -> Query:
    return new_queries(forum, [question])[0]


def new_queries(forum: Forum, questions: Sequence[Question]) -> list[Query]:
    """Asked now, and encoded together."""
    past = forum.history.as_of(NEVER)
    return _queries(forum.profiler, questions, [None] * len(questions), [past] * len(questions))


def stored_query(forum: Forum, question_id: str) -> Query:
    with forum.store.database.transaction():
        return with_hindsight(replayed_queries(forum, [forum.store.question(question_id).id])[0])


def with_hindsight(query: Query) -> Query:
    """A replayed query that may find newer questions too, and trusts no link that was rejected."""
    scope, past = replace(query.scope, before=NEVER), replace(query.past, corrected=True)
    return replace(query, scope=scope, past=past)


def as_stored(forum: Forum, query: Query, entry: Entry) -> Query:
    """A new query that is this stored question, perhaps edited. It sees as `stored_query`."""
    past = forum.history.as_of(entry.time, without=entry.row)
    return with_hindsight(replace(query, scope=Scope(excluded=frozenset([entry.row])), past=past))


def in_form(question: Question, form: Form) -> Question:
    if form == "whole":
        return question
    length = int(_TYPED_SHARE * len(question.title)) if form == "half typed" else None
    return Question(question.id, question.title[:length])


def replayed_queries(forum: Forum, ids: Sequence[str], form: Form = "whole") -> list[Query]:
    """Those of the ids that are stored, each as if it had just been asked in this form."""
    with forum.store.database.transaction():
        stored, by_id = forum.store.questions(ids), forum.store.entries_by_id(ids)
        entries = [by_id[question_id] for question_id in ids if question_id in by_id]
        pasts = [forum.history.as_of(entry.time, without=entry.row) for entry in entries]
    wholes = [entry.profile.encoded for entry in entries]
    known: dict[Form, Sequence[bytes | None]] = {
        "whole": wholes,
        "title": list(map(title_alone, wholes)),
        "half typed": [None] * len(entries),
    }
    questions = [in_form(stored[entry.id], form) for entry in entries]
    return [
        replace(query, scope=Scope(before=entry.time, excluded=frozenset([entry.row])))
        for query, entry in zip(
            _queries(forum.profiler, questions, known[form], pasts), entries, strict=True
        )
    ]


def replayed(
    forum: Forum, ids: Sequence[str], step: str, form: Form = "whole"
) -> Iterator[list[Query]]:
    """`replayed_queries` in batches. Each is to be used at once, as it holds a snapshot."""
    for batch in batched(track(ids, step, len(ids)), _BATCH):
        with forum.snapshot():
            yield replayed_queries(forum, batch, form)


def _queries(
    profiler: Profiler,
    questions: Sequence[Question],
    known: Sequence[bytes | None],
    pasts: Sequence[Past],
) -> list[Query]:
    """`known` are the encoder's vectors, where they are stored."""
    hidden = list(map(profiler.giveaways.hide, questions))
    if not (profiler.encoder and profiler.encoder.is_symmetric):
        known = [None] * len(questions)
    completions = [
        profiler.completion(each) if question.title[-1:].isalpha() else None
        for question, each in zip(questions, hidden, strict=True)
    ]
    new = [at for at, each in enumerate(completions) if known[at] is None or (each and each.sure)]
    encoded: list[Callable[[], bytes]] = [partial(bytes, each or b"") for each in known]
    if profiler.encoder and new:
        typed = [hidden[at] for at in new], [completions[at] for at in new]
        vectors = meanwhile(partial(profiler.encode_typed, *typed))
        for place, at in enumerate(new):
            encoded[at] = partial(lambda place: vectors()[place], place)
    return list(map(partial(_query, profiler), hidden, completions, encoded, pasts))


def _query(
    profiler: Profiler,
    hidden: Question,
    completion: Completion | None,
    encoded: Callable[[], bytes],
    past: Past,
) -> Query:
    # A completion or correction replaces nothing, since the typed word may be rare and right.
    completed = _with_words(hidden, [completion.word] if completion else [])
    words = pool_words = _telling_words(profiler, completed)
    finished = hidden.title.removesuffix(completion.typed) if completion else hidden.title
    corrected = completed
    if meant := corrections(finished, profiler.language, profiler.vocabulary):
        corrected = _with_words(completed, meant)
        pool_words = _telling_words(profiler, corrected)
    wording = replace(profiler.profile([corrected], [b""])[0], title=hidden.title)
    # Where the forum's questions have no bodies, a title with its tags is all there is to ask.
    is_whole = hidden.body.strip() or (hidden.tags and not profiler.vocabulary.has_bodies)
    unfinished = completion and completion.sure
    form: Form = "whole" if is_whole else "half typed" if unfinished else "title"
    weights = _weights(words), _weights(_affordable(pool_words))
    return Query(hidden, wording, encoded, *weights, Scope(), past, form)


def _with_words(question: Question, words: Sequence[str]) -> Question:
    return replace(question, title=" ".join([question.title, *words]))


@dataclass(frozen=True, slots=True)
class _Word:
    text: str
    count: int
    holders: int


def _telling_words(profiler: Profiler, question: Question) -> list[_Word]:
    """One word for each of the stems with the highest count times IDF, in that order.

    Up to half of the places are kept for the title, since a pasted log is full of rare words.
    So is a quarter for the end of a long log.
    """
    language, vocabulary = profiler.language, profiler.vocabulary
    title, body = language.stems(question.title), language.stems(question.body)
    # What a body repeats is mostly code and logs, so each of its words counts once.
    counts = Counter([*title * TITLE_WEIGHT, *dict.fromkeys(body)])
    words = language.words(question.title) + language.words(question.body)
    spelling = dict(zip(title + body, words, strict=True))
    stems = list(counts)
    terms = terms_of(stems)
    holders = vocabulary.holding(terms).tolist()
    order = np.argsort(-vocabulary.idf(terms) * list(counts.values()), kind="stable")
    kept = np.zeros(len(order), bool)
    kept[np.flatnonzero(order < len(set(title)))[: _MOST_WORDS // 2]] = True
    last = np.isin(terms[order], terms_of(language.stems(ending(question.body))))
    kept[np.flatnonzero(last)[: _MOST_WORDS // 4]] = True
    kept[np.flatnonzero(~kept)[: _MOST_WORDS - kept.sum()]] = True
    best = order[kept].tolist()
    return [_Word(spelling[stems[at]], counts[stems[at]], holders[at]) for at in best]


def _affordable(words: list[_Word]) -> list[_Word]:
    kept, postings = [], 0
    for word in words:
        if postings + word.holders <= _MOST_POSTINGS:
            kept.append(word)
            postings += word.holders
    return kept or words[:1]


def _weights(words: list[_Word]) -> dict[str, float]:
    return {word.text: word.count for word in words}
