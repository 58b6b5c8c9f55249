"""Following up the bot's comments after a sync.

Feedback becomes reviews, and a comment is corrected if it was rejected or names a deleted question.
The site holds the whole record. What is kept here only saves asking for it again.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from askalike.comments.conversations import BY_SITE, Conversation, Deletion, Post, Vote
from askalike.comments.feedback import Feedback, correct, digest, our_posts, read_feedback
from askalike.comments.venue import Venue
from askalike.open_folder import OpenFolder
from indexer.fetching import understood
from indexer.records import Review
from indexer.sources.sites import using
from indexer.sources.sites.client import SiteError
from indexer.sources.sites.interface import Entry, Site
from indexer.storage.comment_records import CommentRecords
from indexer.storage.forum import Forum
from indexer.storage.synced import Source, Sources

# A deleted comment leaves no mark, so its trace is looked for on each question that was asked
# since this long before the first one that has a comment.
_BEFORE_THE_FIRST = timedelta(days=7)
Poll = Literal["all", "newest", "none"]
Connect = Callable[[Source], Site]


class FollowUp:
    """For one source, in one run. `feedback` is its record, by the asked question's id."""

    def __init__(
        self, site: Site, sources: Sources, source: Source, records: CommentRecords
    ) -> None:
        self._site, self._source, self._records = site, source, records
        self._venue, self._posts = Venue(sources, source), BY_SITE[site.name](site)
        self.feedback = {id: _loaded(record) for id, record in records.all().items()}
        self._before = dict(self.feedback)
        self._found: dict[str, tuple[Conversation, Post]] = {}
        self._votes: dict[str, list[Vote]] = {}
        self._read: dict[str, int] = {}

    def read(self, poll: Poll) -> None:
        """Read the comments on the questions that have changed, and those with new thumbs.

        `poll` says of which other comments to ask for the thumbs.
        """
        polled = {"all": None, "newest": self._posts.polled, "none": 0}[poll]
        with understood(self._site):
            marked = self._records.unread(marked=True)
            self._read_comments([*marked, *self._with_new_votes(polled, marked)])
            unmarked = {}
            if first := self._records.first_asked(self.feedback):
                unmarked = self._records.unread(marked=False, since=first - _BEFORE_THE_FIRST)
            self._read_deletions([id for id in {*marked, *unmarked} if id not in self._found])
        self._read = marked | unmarked

    def save(self, writing: Callable[[], AbstractContextManager[Forum]]) -> None:
        """Store the verdicts that are new as reviews, and then the record.

        A moderator's own review of a pair stays, unless the site's verdict is later.
        """
        changed = {id: new for id, new in self.feedback.items() if new != self._before.get(id)}
        old = {r for id in changed for r in self._reviews(id, self._before.get(id))}
        new = {r for id in changed for r in self._reviews(id, changed[id])}
        if old != new:
            with writing() as forum, forum.store.database.transaction(write=True):
                table = forum.store.reviews
                retracted = [r for r in old - new if table.of_pair(r.id, r.related_id) == r]
                table.delete_pairs([(r.id, r.related_id) for r in retracted])
                # A number that is neither listed nor stored may be a pull request's.
                stored = forum.store.titles({r.related_id for r in new})
                table.add(r for r in new - old if r.related_id in {*stored, *changed[r.id].listed})
        self._records.put({id: _dumped(each) for id, each in changed.items()}, self._read)
        self._before = dict(self.feedback)

    def correct(self, opened: OpenFolder, connect: Connect) -> None:
        """Edit those of the token's own comments that need it."""
        standing = {id: each for id, each in self.feedback.items() if each.state == "standing"}
        with understood(self._site):
            shown = {id for each in standing.values() for id in each.shown}
            gone = self._gone(opened, shown, connect)
            due = [
                id
                for id, each in standing.items()
                if (each.denied | gone).intersection(each.shown)
                if each.author == self._posts.login
            ]
            self._read_comments([id for id in due if id not in self._found])
            for id in filter(self._found.__contains__, due):
                (conversation, post), feedback = self._found[id], self.feedback[id]
                text = correct(
                    self._posts, self._venue, conversation, post, feedback, gone.__contains__
                )
                self._note(conversation, replace(post, text=text))

    def _with_new_votes(self, polled: int | None, besides: Collection[str]) -> list[str]:
        standing = [
            (id, each)
            for id, each in self.feedback.items()
            if each.state == "standing" and id not in besides
        ]
        standing.sort(key=lambda pair: (not pair[1].is_answered, pair[1].posted), reverse=True)
        votes = self._posts.votes([each.key for _, each in standing[:polled]])
        return [id for id, e in standing if e.key in votes and digest(votes[e.key]) != e.votes]

    def _read_comments(self, ids: Sequence[str]) -> None:
        entries = [Entry(number) for id in ids if (number := self._source.site_id(id))]
        accounts = {each.author for each in self.feedback.values()}
        for threads in self._site.fetch(entries) if entries else ():
            read = [self._posts.read(each.id, each.content) for each in threads if each.content]
            ours = [
                (each, found[0])
                for each in read
                if (found := our_posts(self._posts, each, accounts))
            ]
            votes = self._posts.votes([post.key for _, post in ours])
            for conversation, post in ours:
                self._votes[post.key] = votes.get(post.key, [])
                self._note(conversation, post)

    def _note(self, conversation: Conversation, post: Post) -> None:
        id, votes = self._source.index_id(conversation.number), self._votes[post.key]
        self.feedback[id] = read_feedback(self._posts, self._venue, conversation, post, votes)
        self._found[id] = conversation, post

    def _read_deletions(self, ids: Collection[str]) -> None:
        """Record which comments were deleted. The verdicts on them are kept."""
        numbers = {number: id for id in ids if (number := self._source.site_id(id))}
        accounts = {each.author for each in self.feedback.values()}
        traces = self._posts.deletions(list(numbers)) if accounts else {}
        for number, id in numbers.items():
            trace = next((each for each in traces.get(number, ()) if each.author in accounts), None)
            known = self.feedback.get(id)
            if trace := trace or (Deletion(known.author, known.posted) if known else None):
                self.feedback[id] = Feedback(
                    posted=trace.created,
                    author=trace.author,
                    state="removed",
                    verdicts=known.verdicts if known else {},
                )

    def _gone(self, opened: OpenFolder, ids: Collection[str], connect: Connect) -> set[str]:
        """Those of the questions that the comments' readers can no longer see.

        The index may merely lack one, as during a first sync, so its site is asked.
        """
        sources = self._venue.sources
        visible = sources.visible_to(self._source)
        stored = opened.read(lambda forum: forum.store.titles(ids))
        gone = set()
        for source in sources:
            doubted = [
                id for id in ids if source.owns(id) and not (source in visible and id in stored)
            ]
            if doubted:
                with using(connect(source), self._site.client.patience) as site:
                    gone.update(set(doubted) - self._readable(site, source, doubted))
        return gone

    def _readable(self, site: Site, source: Source, ids: Sequence[str]) -> set[str]:
        is_own = source.stem == self._source.stem
        try:
            if site.outline().private and not is_own:
                return set()
        except SiteError as error:
            # A repository that has turned private is not found.
            if is_own or error.status != 404:
                raise
            return set()
        batches = site.fetch([Entry(source.site_id(id) or "") for id in ids])
        return {source.index_id(each.id) for batch in batches for each in batch if each.content}

    def _reviews(self, id: str, feedback: Feedback | None) -> list[Review]:
        verdicts = feedback.verdicts.items() if feedback else ()
        return [
            Review(id, other, duplicate, created)
            for other, (duplicate, created) in verdicts
            if self._venue.sources.of_id(other)
        ]


def _dumped(feedback: Feedback) -> dict[str, Any]:
    verdicts = {id: [said, time.isoformat()] for id, (said, time) in feedback.verdicts.items()}
    return asdict(feedback) | {"posted": feedback.posted.isoformat(), "verdicts": verdicts}


def _loaded(record: Mapping[str, Any]) -> Feedback:
    parse = datetime.fromisoformat
    verdicts = {id: (said, parse(time)) for id, (said, time) in record["verdicts"].items()}
    return Feedback(**{**record, "posted": parse(record["posted"]), "verdicts": verdicts})
