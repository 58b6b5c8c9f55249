"""Any sequence of changes leaves an index equal to two dicts that underwent the same."""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from askalike import Index, Link, UnknownQuestionError
from tests.askalike import forums
from tests.askalike.forums import found, question, word

pytestmark = pytest.mark.usefixtures("quick_fits")

FIRST = forums.questions(size=6)
numbers = st.integers(0, 9)
ids = numbers.map(str)
versions = st.dictionaries(numbers, st.integers(0, 2), max_size=3)
links = st.lists(st.builds(Link, ids, ids, st.sampled_from(["duplicate", "linked"])), max_size=4)


class LiveIndex(RuleBasedStateMachine):
    """Changes go through one `Index`. Another stays open throughout, and must see the same."""

    def __init__(self, url):
        super().__init__()
        self.stack = ExitStack()
        self.path = Path(tempfile.mkdtemp())
        self.stack.callback(shutil.rmtree, self.path)
        server = url and self.stack.enter_context(forums.place_on(url))
        self.writer = Index.build(FIRST, self.path, encoder=None, elasticsearch=server)
        self.reader = self.stack.enter_context(Index.open(self.path))
        self.questions, self.links = forums.as_contents(FIRST, [])

    def teardown(self):
        self.writer.close()
        self.stack.close()

    @rule(versions=versions, links=links)
    def add(self, versions, links):
        new = [question(*each) for each in versions.items()]
        summary = self.writer.add(new or None, links=links or None, rebuild=False)
        assert summary.added == sum(each.id not in self.questions for each in new)
        assert summary.unchanged == sum(each == self.questions.get(each.id) for each in new)
        assert summary.added + summary.replaced + summary.unchanged == len(new)
        self.questions |= {each.id: each for each in new}
        for link in links:
            pair = frozenset((link.id, link.related_id))
            if len(pair) == 2 and self.links.get(pair) != "duplicate":
                self.links[pair] = link.kind

    # With the last question, a purge would also take the word vectors.
    @precondition(lambda self: len(self.questions) > 2)
    @rule(doomed=st.sets(ids, min_size=1, max_size=2))
    def remove(self, doomed):
        if not doomed <= self.questions.keys():
            with pytest.raises(UnknownQuestionError):
                self.writer.remove(sorted(doomed))
            return
        self.writer.remove(sorted(doomed))
        self.questions = {id: each for id, each in self.questions.items() if id not in doomed}
        self.links = {pair: kind for pair, kind in self.links.items() if pair.isdisjoint(doomed)}

    @rule()
    def reopen(self):
        self.writer.close()
        self.writer = Index.open(self.path)

    # A word needs two questions to get a vector.
    @precondition(lambda self: len(self.questions) > 1 and self.reader.info()["rebuild_advised"])
    @rule()
    def rebuild(self):
        self.writer.rebuild()

    @invariant()
    def it_holds_the_model(self):
        # The other links wait for their questions.
        counting = {pair: k for pair, k in self.links.items() if pair <= self.questions.keys()}
        assert forums.contents(self.path) == (self.questions, counting)
        assert self.reader.info()["questions"] == len(self.questions)
        assert self.reader.check() == []

    @invariant()
    def each_retriever_finds_every_question_once(self):
        for index in (self.reader, self.writer):
            for model in ("engine", "embeddings", "fusion"):
                assert sorted(found(index, "kitchen", model)) == sorted(self.questions)

    @invariant()
    def only_current_text_is_found(self):
        for version in range(3):
            text = " ".join(word(number, version) for number in range(10))
            current = {id for id, each in self.questions.items() if word(id, version) in each.title}
            assert set(found(self.reader, text)) == current
        for each in self.questions.values():
            matches = self.reader.related(each.title, each.body, each.tags, model="embeddings")
            assert {match.id: match.score for match in matches}[each.id] > 0.95


def test_the_embedded_index_follows_the_model():
    limits = settings(max_examples=6, stateful_step_count=15)
    run_state_machine_as_test(lambda: LiveIndex(None), settings=limits)


def test_an_index_on_a_server_follows_the_model(server_url):
    limits = settings(max_examples=3, stateful_step_count=12)
    run_state_machine_as_test(lambda: LiveIndex(server_url), settings=limits)
