"""A question made ready for searching."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from indexer.corpus.corpus import Corpus
from indexer.corpus.history import Past
from indexer.corpus.postings import Floats
from indexer.records import Question
from indexer.storage.columns import ALWAYS, NEVER
from indexer.storage.forum import Forum
from indexer.text.bag import ENTRY, TITLE_WEIGHT
from indexer.text.logs import ending
from indexer.text.spelling import Completion
from indexer.text.vocabulary import Terms, Text
from indexer.vectors.encoder import title_alone
from indexer.vectors.faiss_index import Mask
from indexer.vectors.profile import Profile, Profiler

# How a question is asked. A title is half typed when its last word is clearly unfinished.
Form = Literal["whole", "title", "half typed"]
FORMS: tuple[Form, ...] = ("whole", "title", "half typed")

_TYPED_SHARE = 0.6
# With half as many, the rare words of a stack trace crowd out those that say what failed.
_MOST_KEYWORDS = 128


@dataclass(frozen=True, slots=True)
class Scope:
    """Which questions may be returned: those from `since` until just `before`, less some rows.

    `allowed` says of each row whether it passes the caller's filter.
    """

    since: int = ALWAYS
    before: int = NEVER
    excluded: frozenset[int] = frozenset()
    allowed: Mask | None = field(default=None, compare=False)

    def mask(self, corpus: Corpus) -> Mask:
        """For each row, whether it is stored and within the scope."""
        mask: Mask = corpus.metadata["stored"].copy()
        if self.allowed is not None:
            mask &= self.allowed
        if self.since != ALWAYS:
            mask &= corpus.metadata["time"] >= self.since
        if self.before != NEVER:
            mask &= corpus.metadata["time"] < self.before
        mask[list(self.excluded)] = False
        return mask

    def between(self, since: int, before: int) -> Self:
        return replace(self, since=max(since, self.since), before=min(before, self.before))


class Keywords(NamedTuple):
    """The terms that BM25 searches for, the most telling first, and how much each counts."""

    terms: Terms
    weights: Floats


@dataclass(frozen=True, slots=True)
class Query:
    """`question` has its label leaks hidden.

    `guesses` are words that the asker may have meant: a completion, and corrected typos. The
    `profile` and the `keywords` have them beside what was typed, which may be rare and right.

    It knows what the forum knew before `time`. `row` is set if it is a stored question. With
    `hindsight`, it also trusts no link that a moderator has rejected since. An `ageless` one has no
    place in the forum's order, so the hits' ages say nothing.
    """

    question: Question
    form: Form
    guesses: tuple[str, ...]
    profile: Profile
    keywords: Keywords
    scope: Scope = Scope()
    time: int = NEVER
    row: int | None = None
    hindsight: bool = False
    ageless: bool = False

    def past(self, corpus: Corpus) -> Past:
        return Past(corpus, self.time, self.row, self.hindsight, self.ageless)

    def as_asked(self, time: int, row: int | None = None) -> Self:
        """As if asked at this time, so that it sees only older questions."""
        return replace(self, scope=self.scope.between(ALWAYS, time), time=time, row=row)

    def with_hindsight(self) -> Self:
        """A stored question's query that may find newer questions too."""
        own = frozenset(() if self.row is None else [self.row])
        return replace(self, scope=Scope(excluded=own), hindsight=True)

    def as_stored(self, corpus: Corpus) -> Self:
        """A new query that is the stored question of its id, perhaps edited, with hindsight."""
        [row] = corpus.rows_of([self.question.id]).tolist()
        return self.as_asked(int(corpus.metadata["time"][row]), row).with_hindsight()

    @property
    def text(self) -> str:
        return " ".join([self.question.title, *self.guesses, self.question.body])


def new_queries(profiler: Profiler, questions: Sequence[Question]) -> list[Query]:
    """Questions that are asked now, encoded together."""
    return _queries(profiler, questions, [None] * len(questions))


def stored_queries(forum: Forum, ids: Sequence[str], form: Form = "whole") -> list[Query]:
    """Those of the ids that are stored, each as it was first asked. Call it in a snapshot."""
    corpus, stored = forum.corpus, forum.store.questions(ids)
    rows = corpus.rows_of(ids)
    questions = [in_form(stored[id], form) for id in corpus.ids(rows)]
    wholes = corpus.columns["encoded"].take(rows)
    known: dict[Form, Sequence[bytes | None]] = {
        "whole": wholes,
        "title": list(map(title_alone, wholes)),
        "half typed": [None] * len(rows),
    }
    queries, times = _queries(forum.profiler, questions, known[form]), corpus.metadata["time"][rows]
    return list(map(Query.as_asked, queries, times.tolist(), rows.tolist()))


def in_form(question: Question, form: Form) -> Question:
    if form == "whole":
        return question
    length = int(_TYPED_SHARE * len(question.title)) if form == "half typed" else None
    return Question(question.id, question.title[:length])


def _queries(
    profiler: Profiler, questions: Sequence[Question], known: Sequence[bytes | None]
) -> list[Query]:
    """`known` are the encoder's vectors, where they are stored."""
    hidden = list(map(profiler.leaks.hide, questions))
    completions = [
        profiler.completion(each) if question.title[-1:].isalpha() else None
        for question, each in zip(questions, hidden, strict=True)
    ]
    if not (profiler.encoder and profiler.encoder.is_symmetric):
        known = [None] * len(questions)
    new = [at for at, each in enumerate(completions) if known[at] is None or (each and each.sure)]
    vectors = profiler.encode_typed([hidden[at] for at in new], [completions[at] for at in new])
    fresh = dict(zip(new, vectors, strict=True))
    encoded = [fresh.get(at, each) for at, each in enumerate(known)]
    texts = [Text.of(question, profiler.language) for question in hidden]
    profiles = profiler.profile(hidden, encoded, texts)
    return [
        _query(profiler, *each) for each in zip(hidden, completions, texts, profiles, strict=True)
    ]


def _query(
    profiler: Profiler, hidden: Question, completion: Completion | None, text: Text, typed: Profile
) -> Query:
    language, vocabulary, profile = profiler.language, profiler.vocabulary, typed
    finished = hidden.title.removesuffix(completion.typed) if completion else hidden.title
    guesses = [completion.word] if completion else []
    guesses += profiler.spellings.corrections(finished, language, vocabulary)
    if guesses:
        guessed = np.frombuffer(language.checksums(" ".join(guesses)), np.uint32)
        text = text._replace(title=np.append(text.title, np.setdiff1d(guessed, text.title)))
        # The norms stay those of what was typed, or a guess would make a copy look less alike.
        profile = profiler.profile([hidden], [typed.encoded], [text])[0]._replace(norms=typed.norms)
    # Where the forum's questions have no bodies, a title with its tags is all there is to ask.
    is_whole = hidden.body or (hidden.tags and not vocabulary.has_bodies)
    form: Form = (
        "whole" if is_whole else "half typed" if completion and completion.sure else "title"
    )
    last = np.frombuffer(language.checksums(ending(hidden.body)), np.uint32)
    return Query(hidden, form, tuple(guesses), profile, _keywords(profile, last))


def _keywords(profile: Profile, last: Terms) -> Keywords:
    """The words with the highest count times IDF.

    Up to half of the places are kept for the title, since a pasted log is full of rare words.
    A quarter are kept for the `last` words of a long log.
    """
    bag = np.frombuffer(profile.bag, ENTRY)
    # What a body repeats is mostly code and logs, so each of its words counts once.
    weights = bag["title"] * np.float32(TITLE_WEIGHT) + (bag["body"] > 0)
    order = np.argsort(-bag["idf"] * weights, kind="stable")[: np.count_nonzero(weights)]
    if len(order) > _MOST_KEYWORDS:
        kept = np.zeros(len(order), bool)
        kept[np.flatnonzero(bag["title"][order])[: _MOST_KEYWORDS // 2]] = True
        if len(last):
            kept[np.flatnonzero(np.isin(bag["term"][order], last))[: _MOST_KEYWORDS // 4]] = True
        kept[np.flatnonzero(~kept)[: _MOST_KEYWORDS - kept.sum()]] = True
        order = order[kept]
    return Keywords(bag["term"][order], weights[order])
