"""What tells "the same problem" from "the nearest question"."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import compress

import numpy as np

from indexer.records import Question
from indexer.storage.forum import Forum
from indexer.text.bag import ENTRY
from indexer.text.marks import Agreement, agreement, marks_of
from indexer.text.vocabulary import terms_of
from indexer.vectors.profile import Profiler
from reranker.numerics import Array
from reranker.rankers.fusion.signals import COLUMNS, NAMES, Measured, likeness

_SIGNALS = (
    "encoder.cosine",
    "encoder.title_cosine",
    "encoder.contrast",
    "vectors.cosine",
    "vectors.contrast",
    "words.cosine",
    "words.title_cosine",
    "words.near_copy",
    "words.asked_title_covered",
    "words.found_title_covered",
    "rarity.shared",
    "rarity.shared_count",
    "rarity.only_asked",
    "rarity.only_found",
    "links.has_duplicates",
    "links.duplicates",
    "state.closed",
    "age.log",
)
# Only a forum's own labels weigh these: fitted across forums, they gained nothing. Tags are left
# out, since triage adds them after it has seen the answer.
OWN_CLUES = tuple(
    name for name in NAMES if name not in _SIGNALS and not name.startswith(("tags.", "position."))
)
CLUES = (
    *("bias", "share", "gap", "lift", "crowd", "nearly_same", "title_weight", "body_length"),
    *("title_clash", "marks_shared", "marks_clash", "template"),
    *_SIGNALS,
    *OWN_CLUES,
)
_SIGNAL_COLUMNS = [COLUMNS[name] for name in (*_SIGNALS, *OWN_CLUES)]
_CROWD = 10
# Bodies are slow to read, and the hits further down are capped by these.
_BODIES_READ, _LONGEST_READ = 3, 4000
# Of a template: the share of words in common, and how rare its filling is.
_FRAME, _FILLING = 0.5, 0.3
_SLIP = 0.8


def clues_of(forum: Forum, pool: Measured, scores: Array, places: Sequence[int]) -> Array:
    """A row of `CLUES` for each of these candidates. None depends on which others are asked for."""
    profiler, asked, at = forum.profiler, pool.query.question, list(places)
    order, alike = np.argsort(-scores, kind="stable"), likeness(pool.signals)
    rivals = np.where(np.arange(len(scores)) == order[0], scores[order[:2][-1]], scores[order[0]])
    bag, leaders = np.frombuffer(pool.query.wording.bag, ENTRY), order[:_BODIES_READ].tolist()
    stored = forum.store.questions([pool.ids[place] for place in at])
    title_marks, all_marks = marks_of(asked.title), marks_of(_start_of(asked))

    def of_texts(place: int) -> list[float]:
        hit, body = stored[pool.ids[place]], place in leaders
        hit = profiler.giveaways.hide(Question(hit.id, hit.title, hit.body if body else ""))
        clash = bool(title_marks) and agreement(title_marks, marks_of(hit.title)).clashing > 0
        marks = Agreement(0, 0)
        if body and all_marks:
            marks = agreement(all_marks, marks_of(_start_of(hit)))
        template = _share_a_template(profiler, asked, hit, clash)
        return [clash, np.log1p(marks.shared) / 2, np.log1p(marks.clashing) / 2, template]

    columns = np.broadcast_arrays(
        1.0,
        scores[at] - np.logaddexp.reduce(scores),
        np.tanh((scores[at] - rivals[at]) / 3),
        (scores[at] - np.median(scores)) / 4,
        np.sort(alike)[-_CROWD:][0] if len(alike) >= _CROWD else 0.0,
        5 * (alike[at] - 0.7).clip(0),
        np.log1p(bag["idf"][bag["title"] > 0].sum() / profiler.vocabulary.highest_idf),
        np.log1p(float(bag["body"].sum())) / 4,
    )
    texts = np.array(list(map(of_texts, at)), float).reshape(len(at), 4)
    return np.column_stack([*columns, texts, pool.signals[np.ix_(at, _SIGNAL_COLUMNS)]])


def _start_of(question: Question) -> str:
    return f"{question.title}\n{question.body[:_LONGEST_READ]}"


def _share_a_template(profiler: Profiler, one: Question, other: Question, clash: bool) -> bool:
    """Whether the titles are one frame, each filled with a name or a rare word of its own."""
    stems, vocabulary = profiler.language.stems, profiler.vocabulary
    ours, theirs = stems(one.title)[:50], stems(other.title)[:50]
    frame = _FRAME * max(len(ours), len(theirs), 1)
    # The first test is quick, and settles most pairs.
    if sum(map(set(theirs).__contains__, ours)) < frame:
        return False
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    if sum(block.size for block in blocks) < frame:
        return False

    def is_filled(own: list[str], others: list[str], body: str) -> bool:
        absent = list(set(own).difference(others))
        are_rare = vocabulary.idf(terms_of(absent)) > _FILLING * vocabulary.highest_idf
        new = {s for s in compress(absent, are_rare) if not any(_is_slip(s, o) for o in others)}
        return bool(new and new.difference(stems(body[:_LONGEST_READ])))

    return clash or (is_filled(ours, theirs, other.body) and is_filled(theirs, ours, one.body))


def _is_slip(one: str, other: str) -> bool:
    if not one.isalpha():
        return False
    one, other = one[:30], other[:30]
    most = 2 * sum(map(other.__contains__, one)) / (len(one) + len(other))
    return most >= _SLIP and SequenceMatcher(None, one, other).ratio() >= _SLIP
