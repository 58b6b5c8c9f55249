"""Forums of any size, spliced from Titanium's text. They show cost, and say nothing of quality."""

import random
from datetime import UTC, datetime, timedelta
from itertools import count
from string import ascii_lowercase

from benchmarks.forums import files_of
from indexer.sources import ReadOptions, Tally, read_sources

START = datetime(2010, 1, 1, tzinfo=UTC)
LONGEST_BODY = 40
NEW_WORDS = 0.04
# Ranks with this Pareto tail make the vocabulary grow as n^0.6, which is Heaps' law for real text.
TAIL = 2 / 3
DUPLICATES = 0.03


def questions(seed=0):
    """An endless forum. Each question has half of one real body and half of another, and some
    of its words are replaced by new ones. No two are the same.
    """
    records = read_sources([files_of("titanium")[0]], [], ReadOptions(), Tally())
    real = [
        (q.title.split(), q.body.split()[:LONGEST_BODY], q.tags) for q in (r.item for r in records)
    ]
    chance, seen, latest = random.Random(seed), set(), {}
    for number in count():
        while True:
            first, second = chance.randrange(len(real)), chance.randrange(len(real))
            title = _varied(real[first][0], chance)
            body = _varied(_half(real[first][1], chance) + _half(real[second][1], chance), chance)
            if (digest := hash((title, body))) not in seen:
                break
        seen.add(digest)
        yield {
            "id": str(number),
            "title": title,
            "body": body,
            "tags": real[first][2],
            "created": (START + timedelta(minutes=5 * number)).isoformat(),
            "duplicate_of": latest.get(first) if chance.random() < DUPLICATES else None,
        }
        latest[first] = str(number)


def _half(words, chance):
    start = chance.randint(0, len(words) // 2)
    return words[start : start + (len(words) + 1) // 2]


def _varied(words, chance):
    words = list(words) or ["question"]
    for _ in range(1 + int(NEW_WORDS * len(words))):
        words[chance.randrange(len(words))] = _word(int(chance.paretovariate(TAIL) * 200))
    return " ".join(words)


def _word(rank):
    letters = ""
    while rank:
        rank, letter = divmod(rank, 26)
        letters += ascii_lowercase[letter]
    return f"zq{letters}k"
