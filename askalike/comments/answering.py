"""Answering a new question where it was asked, and keeping that to one comment."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Protocol

from askalike.comments import markdown, policy
from askalike.comments.conversations import (
    BY_SITE,
    Conversation,
    Conversations,
    Post,
    check_writable,
)
from askalike.comments.events import Event, as_question
from askalike.comments.feedback import correct, our_posts, read_feedback
from askalike.comments.options import CommentOptions
from askalike.comments.venue import Venue
from askalike.open_folder import OpenFolder
from askalike.results import Comment, Matches
from askalike.search.filters import Filter
from askalike.syncing import following
from indexer.errors import AskalikeError
from indexer.fetching import outline_of, understood
from indexer.records import Question
from indexer.sources import sites
from indexer.sources.sites import using
from indexer.sources.sites.client import SiteError
from indexer.sources.sites.interface import Entry, Json, Site
from indexer.storage.store import Store
from indexer.storage.synced import Source
from reranker.duplicates.confirm.settings import Confirm

# An edit to a question older than this is housekeeping, and its asker waits for no answer.
_STILL_NEW = timedelta(days=7)
# Sites give times in whole seconds, and at most so many questions are taken to share one.
_MOST_AT_ONCE = 50
_REMOVED = "A maintainer removed the comment."


class Search(Protocol):
    """`Index.related_to_each`."""

    def __call__(
        self,
        questions: Iterable[Question],
        *,
        filter: Filter,
        false_alarms: float | None,
        confirm: Confirm | bool,
    ) -> dict[str, Matches]: ...


@dataclass(frozen=True)
class Commenter:
    opened: OpenFolder
    search: Search
    options: CommentOptions

    def dry_run(self, event: Event) -> Comment:
        """What a first run would post, going by the event's own text and the last sync."""
        if event.silence or event.question is None:
            return Comment(reason=event.silence or "The event holds no question.")
        venue = self._venue(event)
        question = replace(event.question, id=venue.index_id(event.question.id))
        # Gitea's events do not say who is staff.
        stored = self.opened.read(lambda forum: forum.store.questions([question.id]))
        question = replace(question, staff=question.staff or any(q.staff for q in stored.values()))
        reason = policy.reason_for_silence(question, self.options)
        if reason := reason or _too_late(event, question, event.time, venue.kind):
            return Comment(reason=reason)
        return self._worded(venue, question, event.cited, venue.may_name)

    def answer(self, event: Event, patience: float) -> Comment:
        """Post, update or withdraw. It reads the site, so a late or repeated event is harmless."""
        if event.silence or event.id is None:
            return Comment(reason=event.silence or "The event holds no question.")
        venue = self._venue(event)
        with using(self._site(venue), patience) as site:
            check_writable(site)
            posts = BY_SITE[site.name](site)
            with understood(site):
                content, place = _content(site, event.id), f"Question {event.id} can't be read"
                if not (content and (question := as_question(content, site.format, place))):
                    return Comment(reason="It is deleted or not public.")
                conversation = posts.read(event.id, content)
                ours = _only_one(posts, conversation)
                if ours and (answered := _after_feedback(posts, venue, conversation, ours)):
                    return answered
                question = replace(question, id=venue.index_id(event.id))
                reason = policy.reason_for_silence(question, self.options)
                if not (reason or ours):
                    reason = _too_late(event, question, site.client.now, site.name)
                if reason:
                    return Comment(reason=reason)
            may_name = partial(_may_name_now, venue, cache(partial(self._is_public, patience)))
            wanted = self._worded(venue, question, conversation.cited, may_name)
            with understood(site):
                if ours:
                    return self._update(posts, conversation, ours, wanted.text)
                return self._post(site, posts, conversation, wanted) if wanted.text else wanted

    def _venue(self, event: Event) -> Venue:
        return Venue.at(following.followed(self.opened.folder), event.repository)

    def _site(self, venue: Venue) -> Site:
        path = self.opened.folder.path
        if venue.source:
            return following.connect(path, venue.source)
        if not venue.address:
            raise AskalikeError(
                f"The event names no repository, and {path} follows no site. "
                f"Run `askalike sync URL --index {path}` first, or pass --dry-run."
            )
        return sites.connect(venue.address)

    def _is_public(self, patience: float, source: Source) -> bool:
        """Ask the site now. One that does not answer counts as private."""
        with using(following.connect(self.opened.folder.path, source), patience) as site:
            try:
                return not outline_of(site).private
            except SiteError:
                return False

    def _worded(
        self,
        venue: Venue,
        question: Question,
        cited: Sequence[str],
        may_name: Callable[[Question], bool],
    ) -> Comment:
        label = self.options.label or ""
        tags = tuple(tag for tag in question.tags if tag.casefold() != label.casefold())
        older = self.opened.read(lambda forum: _older_than(forum.store, venue, question))
        found = self.search(
            [replace(question, tags=tags)],
            filter=older,
            false_alarms=self.options.false_alarms,
            confirm=self.options.confirm,
        )
        suggestion = self.opened.read(
            lambda forum: policy.suggest(
                forum.store, venue, question, found[question.id], may_name=may_name, cited=cited
            )
        )
        if not suggestion.hits:
            return Comment(reason=suggestion.reason)
        number = venue.number(question.id) or ""
        return Comment(
            text=self.options.wording().render(suggestion.hits, venue.kind, number, label)
        )

    def _post(
        self, site: Site, posts: Conversations, conversation: Conversation, wanted: Comment
    ) -> Comment:
        number = conversation.number
        if not self.options.answer_staff and posts.staff([conversation.asker]):
            return Comment(reason=policy.BY_STAFF)
        if any(each.author == posts.login for each in posts.deletions([number]).get(number, ())):
            return Comment(reason=_REMOVED)
        # The label goes first, so that a run which fails between the two is completed by the next.
        if (label := self.options.label) and not posts.label_removed(number, label):
            posts.set_label(number, label, True)
        posts.post(number, wanted.text)
        # Another run may have looked before this one posted.
        if content := _content(site, number):
            _only_one(posts, posts.read(number, content))
        return replace(wanted, action="posted")

    def _update(
        self, posts: Conversations, conversation: Conversation, ours: Post, text: str
    ) -> Comment:
        """Reword the comment or, with no `text`, withdraw it. Its label comes and goes with it."""
        number, was_standing = conversation.number, bool(markdown.shown(ours.text))
        said, metadata = markdown.split(ours.text)
        if said == markdown.split(text)[0] or not (text or was_standing):
            return Comment(text=ours.text, reason="The comment is up to date.")
        if not text:
            # Were it deleted, the next edit could notify everybody again.
            posts.update(ours, text := markdown.withdrawal(ours.text))
            if label := metadata.label or self.options.label:
                posts.set_label(number, label, False)
            return Comment(text=text, action="withdrawn")
        if self.options.label and not was_standing:
            posts.set_label(number, self.options.label, True)
        posts.update(ours, text)
        return Comment(text=text, action="updated")


def _content(site: Site, number: str) -> Json | None:
    [[thread]] = site.fetch([Entry(number)])
    if thread.is_gone:
        site.outline()  # To a token that has lost its access, every question looks deleted.
    return thread.content


def _only_one(posts: Conversations, conversation: Conversation) -> Post | None:
    """The bot's first comment. Any later ones, from runs that raced, are deleted."""
    ours = our_posts(posts, conversation)
    for extra in ours[1:]:
        if extra.author == ours[0].author == posts.login:
            posts.delete(extra)
    return ours[0] if ours else None


def _after_feedback(
    posts: Conversations, venue: Venue, conversation: Conversation, ours: Post
) -> Comment | None:
    """What to do with a comment that an edit of the question may no longer change."""
    if ours.author != posts.login:
        return Comment(reason="Another account has posted the comment.")
    votes = posts.votes([ours.key]).get(ours.key, [])
    feedback = read_feedback(posts, venue, conversation, ours, votes)
    if not feedback.is_answered:
        return None
    if (text := correct(posts, venue, conversation, ours, feedback)) != ours.text:
        return Comment(text=text, action="updated" if markdown.shown(text) else "withdrawn")
    if feedback.state == "removed":
        return Comment(reason=_REMOVED)
    return Comment(text=text, reason="The comment has had its answer.")


def _may_name_now(venue: Venue, is_public: Callable[[Source], bool], question: Question) -> bool:
    source = venue.sources.of_id(question.id)
    return venue.may_name(question) and (not source or source == venue.source or is_public(source))


def _too_late(event: Event, question: Question, now: datetime | None, kind: str) -> str | None:
    """Why an edit brings no first comment."""
    if event.is_edit and kind == "discourse":
        return "It is an edit, and a moderator may have deleted an earlier comment."
    is_old = now and question.created and now - question.created > _STILL_NEW
    return "It is over a week old." if event.is_edit and is_old else None


def _older_than(store: Store, venue: Venue, question: Question) -> Filter:
    """A filter for the older questions. Within one second, a lower number is older."""
    number = int(venue.number(question.id) or 0)
    later = [venue.index_id(str(number + step)) for step in range(1, _MOST_AT_ONCE)]
    stored = store.questions([question.id, *later])
    created = question.created or stored.get(question.id, question).created
    if created is None or store.metadata("clock") != "dates":
        return Filter(not_ids=[question.id])
    end = created.replace(microsecond=0) + timedelta(seconds=1)
    tied = [other.id for other in stored.values() if created <= (other.created or end) < end]
    return Filter(before=end, not_ids=[question.id, *tied])
