"""The obvious cases as training data, made from a forum's own questions.

`written/` has model-written synonyms, retellings, siblings and opposites of some questions from the
training periods. The rest is made by rule.
"""

import json
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from askalike import Question
from indexer.text.bag import NORMS

EACH = 70
VAGUE = (
    "Help", "Please help", "Issue", "Error", "Problem", "Need help with this", "Bug report",
    "Not working", "Why?", "I have a problem", "Something is wrong", "Strange behaviour", "Broken",
    "Any ideas?", "Quick question", "Urgent", "Doesn't work anymore", "New issue", "Test", "Crash",
    "Something weird is going on", "Trouble since yesterday", "Feature request", "Can't use it",
)  # fmt: skip
EMPTY = (
    "",
    "",
    "image",
    "screenshot",
    "See attached",
    "Thanks",
    "see title",
    "n/a",
    "TODO",
    "test",
)
OPENINGS = ("", "", "Hi all, I am not sure where to start. ", "We hit this today and found that ")
ERRORS = ("KeyError", "TypeError", "IOException", "TimeoutError", "StateException", "SIGSEGV")
NAMES = ("C++", "C#", "R", "F#", "getValue", "setState", "read_all", "openStream", "max_size")
SUBJECTS = (
    "sofa",
    "trombone",
    "parrot",
    "wedding dress",
    "lawn mower",
    "aquarium",
    "passport",
    "tulips",
)
# How alike two texts should be called.
SAME, RETOLD, NEAR, APART, UNRELATED = 1.0, 0.85, 0.7, 0.08, 0.01
# So far that no correction takes a copy below the highest threshold.
COPY_MARGIN = 10


@dataclass(frozen=True)
class Case:
    """`asked` against `stored`, which is a question of the forum if it has an id.

    `same` says whether they are one problem, and is None where that is open. The log-odds should
    lie on that side of 0 by the `margin`. `similarity` is None where it is open too.
    """

    kind: str
    asked: Question
    stored: Question
    same: bool | None
    similarity: float | None
    margin: float = 0.0


def cases(name, forum, ids):
    """`ids` are those of the training period."""
    chance, texts = random.Random(name), Texts(forum, ids, name)
    for make in (
        copies,
        retitled,
        reworded,
        empty,
        one_title,
        changed_details,
        few_words,
        short_bodies,
    ):
        for _ in range(EACH if len(ids) > 2000 else EACH // 3):
            yield from make(texts, chance)
    path = Path(__file__).with_name("written") / f"{name}.jsonl"
    for line in path.read_text("utf-8").splitlines() if path.exists() else ():
        yield from written(texts, chance, json.loads(line))


class Texts:
    """Draws questions that say enough."""

    def __init__(self, forum, ids, seed):
        self.forum, self.chance = forum, random.Random(seed)
        self.ids = self.chance.sample(ids, min(len(ids), 3000))
        with forum.snapshot():
            norms = forum.corpus.columns["norms"].take(forum.corpus.rows_of(self.ids))
        self.norms = np.frombuffer(b"".join(norms), NORMS)

    def draw(self, title=0.0, body=0.0, most=np.inf):
        """With at least so much information in its title and in its body, and at `most` in both."""
        titles, bodies = self.norms["title_information"], self.norms["body_information"]
        fitting = np.flatnonzero((titles >= title) & (bodies >= body) & (titles + bodies <= most))
        return self.stored(self.ids[self.chance.choice(fitting)]) if len(fitting) else self.draw()

    def stored(self, id):
        return self.forum.store.questions([id])[id]

    def sentence(self, question=None):
        """The start of this question's body, or of another's."""
        words = hidden(self.forum, question or self.draw(body=3)).body.split()
        return " ".join(words[: self.chance.randint(8, 25)])

    def echo(self, question):
        """A short body about this question's own subject."""
        restated = f"I noticed that {shuffled(question.title, self.chance)}."
        return self.chance.choice([restated, self.sentence(question)])


def hidden(forum, question):
    return forum.profiler.leaks.hide(question)


def new(title, body="", tags=()):
    return Question("", title, body, tags, plain=True)


def copies(texts, chance):
    whole, short, titled = texts.draw(0.5, 1), texts.draw(1.2, most=5), texts.draw(1.5)
    yield Case("copy", new(whole.title, whole.body, whole.tags), whole, True, SAME, COPY_MARGIN)
    yield Case("copy", new(short.title, short.body), short, True, SAME, COPY_MARGIN)
    yield Case("title copy", new(titled.title), titled, True, SAME, 2)
    yield Case(
        "title copy, empty body", new(titled.title, chance.choice(EMPTY[2:])), titled, True, SAME, 2
    )
    yield Case(
        "title copy, no stored body",
        new(titled.title, titled.body),
        new(titled.title),
        True,
        SAME,
        2,
    )
    bare = new(texts.draw(1.2).title)
    yield Case("copy", bare, bare, True, SAME, COPY_MARGIN)
    brief = new(texts.draw(1.2).title, chance.choice([texts.sentence(), chance.choice(EMPTY)]))
    yield Case("copy", brief, brief, True, SAME, COPY_MARGIN)


def retitled(texts, chance):
    one, other, titled = texts.draw(body=2.5), texts.draw(body=6), texts.draw(1.5)
    yield Case("vague title", new(chance.choice(VAGUE), one.body), one, True, SAME, 4)
    yield Case("other title", new(texts.draw().title, other.body), other, True, RETOLD)
    vague = new(chance.choice(VAGUE), other.body)
    yield Case("vague stored title", new(other.title, other.body), vague, True, SAME, 4)
    asked = new(chance.choice(VAGUE), chance.choice(OPENINGS) + titled.title)
    yield Case("asked in the body", asked, titled, None, RETOLD)


def short_bodies(texts, chance):
    """A sentence or two, which need not repeat a word of the title."""
    for _ in range(2):
        stored = texts.draw(1, 3)
        body = texts.sentence(chance.choice([stored, None]))
        if (
            sum(says for word in {*body.split()} if (says := rarity(texts.forum, word)) < np.inf)
            > 2
        ):
            asked = new(chance.choice(VAGUE), body)
            yield Case("vague title, short body", asked, new(stored.title, body), True, SAME, 6)


def reworded(texts, chance):
    whole, titled, other = texts.draw(1, 3), texts.draw(2.5), texts.draw(1, 3)
    asked = new(shuffled(whole.title, chance), shuffled(hidden(texts.forum, whole).body, chance))
    yield Case("words dropped", asked, whole, True, SAME, 3)
    yield Case("title words dropped", new(shuffled(titled.title, chance)), titled, True, RETOLD)
    body = hidden(texts.forum, other).body
    body = re.sub(r"\d+", lambda _: str(chance.randrange(40)), body[: max(200, len(body) // 2)])
    yield Case("other numbers in the body", new(other.title, body), other, True, SAME, 3)


def shuffled(text, chance):
    """With about one word in seven dropped, and a few swapped with the next."""
    words = text.split()
    kept = set(range(len(words))) - set(chance.sample(range(len(words)), (len(words) + 2) // 7))
    return " ".join(words[at] for at in sorted(kept, key=lambda at: at + chance.uniform(0, 1.3)))


def empty(texts, chance):
    title, body = chance.choice(VAGUE), chance.choice(EMPTY)
    yield Case("says nothing", new(title, body), new(title, body), False, None, 6)
    common = " ".join(chance.sample(["Is", "the", "about", "my", "how", "new"], 2))
    stored = texts.draw()
    fragment = f"{common} {min(stored.title.split(), key=lambda word: rarity(texts.forum, word))}"
    yield Case("says nothing", new(fragment), stored, False, None, 5)
    address, bodies = address_of(chance), (new(chance.choice(VAGUE)) for _ in range(2))
    yield Case("same address", *(replace(each, body=address) for each in bodies), None, NEAR)


def rarity(forum, word):
    terms = np.frombuffer(forum.profiler.language.checksums(word), np.uint32)
    vocabulary = forum.profiler.vocabulary
    return vocabulary.information(terms, vocabulary.idf(terms)).sum() if len(terms) else np.inf


def one_title(texts, chance):
    vague, title = chance.choice(VAGUE), texts.draw(0.5).title
    bodies = [texts.draw(body=2).body for _ in range(2)]
    yield Case("one vague title", *(new(vague, body) for body in bodies), False, UNRELATED, 5)
    yield Case("one title", *(new(title, texts.sentence()) for _ in range(2)), False, None, 3)
    errors = [f"{error}: {texts.sentence()[:60]}" for error in chance.sample(ERRORS, 2)]
    yield Case("one title, two errors", *(new(title, each) for each in errors), False, NEAR, 6)
    names = [word for word in texts.sentence().split() * 3 if word.isalpha()] or ["run"]
    frames = "".join(
        f"\n    at org.{chance.choice(names)}.Main.{name}(Main.java:{chance.randrange(999)})"
        for name in names
    )
    crashes = (new(texts.draw(most=8).title, each + frames) for each in errors)
    yield Case("one stack, two errors", *crashes, False, None, 6)


def few_words(texts, chance):
    """A title's rarest word alone, and its common words around another subject."""
    stored = texts.draw(1)
    words = {word: rarity(texts.forum, word) for word in stored.title.split()}
    telling = [word for word, says in words.items() if 0.4 < says < np.inf]
    if telling:
        rarest = max(telling, key=words.get)
        yield Case("one word", new(rarest), stored, None, NEAR)
        frame = [word for word in words if word not in telling[1:]]
        title = " ".join(frame).replace(rarest if rarest in frame else telling[0], "{}", 1)
        yield Case(
            "another subject",
            new(title.replace("{}", chance.choice(SUBJECTS))),
            stored,
            False,
            APART,
            5,
        )


def changed_details(texts, chance):
    """Two questions in one frame, which each fill with their own identifier."""
    for _ in range(3):
        make = chance.choice([version_of, number_of, address_of, name_of, error_of])
        while len(fillings := {make(chance), make(chance)}) < 2:
            pass
        stored = texts.draw(body=1)
        title = f"{stored.title} {chance.choice(['in', 'with', 'from', 'on'])} {{}}"
        body = chance.choice(["", "", texts.echo(stored), *[f"{texts.echo(stored)} {{}}"] * 2])
        pair = [new(title.replace("{}", x), body.replace("{}", x)) for x in sorted(fillings)]
        yield Case("changed identifier", *pair, False, NEAR, 6)
    yield Case("copy", pair[0], pair[0], True, SAME, COPY_MARGIN)


def version_of(chance):
    return ".".join(str(chance.randrange(12)) for _ in range(chance.choice([2, 3])))


def number_of(chance):
    return f"code {chance.randrange(10_000)}"


def address_of(chance):
    return f"https://site{chance.randrange(10**6)}.example.org/{chance.choice(['', 'guide.html'])}"


def name_of(chance):
    return chance.choice(NAMES)


def error_of(chance):
    return chance.choice(ERRORS)


def written(texts, chance, line):
    stored = texts.stored(line["id"])
    synonym, retold, sibling = (
        swapped(stored.title, line["synonyms"]),
        line["retold"],
        line["sibling"],
    )
    yield Case("synonym", new(synonym), stored, True, RETOLD + 0.1, 5)
    yield Case("new title", new(synonym, stored.body), stored, True, SAME, 5)
    yield Case("same title, retold body", new(stored.title, retold["body"]), stored, True, SAME, 1)
    asked = new(synonym, chance.choice([chance.choice(EMPTY[2:]), retold["body"]]))
    yield Case("synonym with a body", asked, stored, True, RETOLD + 0.1)
    yield Case("retold", new(**retold), stored, True, RETOLD)
    yield Case("retold title", new(retold["title"]), stored, None, NEAR)
    yield Case("retold in the body", new(chance.choice(VAGUE), retold["body"]), stored, None, NEAR)
    yield Case("sibling", new(**sibling), stored, False, NEAR, 1)
    yield Case("sibling title", new(sibling["title"]), stored, False, NEAR)
    if line["opposite"]:
        opposite, start = swapped(stored.title, line["opposite"]), texts.echo(stored)
        yield Case("opposite", new(opposite), stored, False, NEAR, 3)
        ends = (f"{start} {' '.join(texts.sentence().split()[:3])}" for _ in range(2))
        yield Case("opposite", *map(new, (opposite, stored.title), ends), False, NEAR, 5)


def swapped(title, swaps):
    for old, replacement in swaps:
        title = title.replace(old, replacement, 1)
    return title
