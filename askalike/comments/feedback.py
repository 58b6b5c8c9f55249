"""What became of a comment: who agreed with it, who did not, and whether it is still there."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from typing import Literal, NamedTuple
from zlib import crc32

from askalike.comments import markdown
from askalike.comments.conversations import Conversation, Conversations, Post, Vote
from askalike.comments.venue import Venue
from indexer.sources.formats.mentions import mentions


class Means(IntEnum):
    """Ways to give a verdict on a pair, from the least explicit to the most."""

    WITHDRAWAL = 0
    LABEL = 1
    THUMB = 2
    WORDS = 3
    CLOSING = 4


class _Statement(NamedTuple):
    """A verdict on a pair. Staff's overrules others, then the more explicit, then the later."""

    by_staff: bool
    means: Means
    created: datetime
    other: str
    duplicate: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Feedback:
    """One comment's record. Ids are the index's.

    `listed` are the questions that it suggested, and `shown` those that its words still name.
    `verdicts` has, by the other question's id, whether it is the asked one's duplicate and when
    that was said. `votes` is a digest of the comment's thumbs, and `key` asks for those.
    """

    posted: datetime
    author: str
    state: Literal["standing", "withdrawn", "removed"]
    key: str = ""
    listed: Sequence[str] = ()
    shown: Sequence[str] = ()
    verdicts: dict[str, tuple[bool, datetime]] = field(default_factory=dict)
    votes: int = 0

    @property
    def denied(self) -> set[str]:
        return {id for id in self.listed if id in self.verdicts and not self.verdicts[id][0]}

    @property
    def is_rejected(self) -> bool:
        return self.state == "removed" or bool(self.listed and self.denied == set(self.listed))

    @property
    def is_answered(self) -> bool:
        """Whether anybody has judged it. Its list must then stay, as that is what they judged."""
        return self.is_rejected or any(id in self.verdicts for id in self.listed)


def our_posts(
    site: Conversations, conversation: Conversation, accounts: Collection[str] = ()
) -> list[Post]:
    """The bot's comments, oldest first.

    Anybody can copy the mark, so it counts only from an app, staff, the token's own account, or
    one of the `accounts` that are known to be the bot's.
    """
    return [
        post
        for post in sorted(conversation.posts, key=lambda post: post.id)
        if post.text.startswith(markdown.MARK)
        if post.author.endswith("[bot]")
        or post.staff
        or post.author in accounts
        or post.author == site.login
    ]


def read_feedback(
    site: Conversations, venue: Venue, conversation: Conversation, post: Post, votes: list[Vote]
) -> Feedback:
    """A comment's record, from thumbs, replies and labels. Only staff and the asker count."""
    metadata = markdown.split(post.text)[1]
    shown = list(map(venue.resolve, markdown.shown(post.text)))
    own = venue.index_id(conversation.number)
    statements = sorted(_statements(site, venue, conversation, post, votes))
    return Feedback(
        posted=post.created,
        author=post.author,
        state="removed" if post.hidden else "standing" if shown else "withdrawn",
        key=post.key,
        listed=list(map(venue.resolve, metadata.listed)),
        shown=shown,
        verdicts={s.other: (s.duplicate, s.created) for s in statements if s.other != own},
        votes=digest(votes),
    )


def digest(votes: Sequence[Vote]) -> int:
    return crc32(ascii(sorted((vote.author, vote.agrees) for vote in votes)).encode())


def correct(
    site: Conversations,
    venue: Venue,
    conversation: Conversation,
    post: Post,
    feedback: Feedback,
    is_gone: Callable[[str], bool] = lambda id: False,
) -> str:
    """Withdraw a rejected comment, or take out the hits that were denied or are gone.

    Returns its text as it then is.
    """
    metadata, text = markdown.split(post.text)[1], post.text
    unwanted = {id for id in feedback.shown if id in feedback.denied or is_gone(id)}
    if feedback.state != "standing" or not unwanted:
        return text
    if feedback.is_rejected:
        text = markdown.withdrawal(text, rejected=True)
    else:
        text = markdown.without(text, [r for r in metadata.listed if venue.resolve(r) in unwanted])
    site.update(post, text)
    if not markdown.shown(text) and has_label(conversation, metadata.label):
        site.set_label(conversation.number, metadata.label, False)
    return text


def has_label(conversation: Conversation, name: str) -> bool:
    return name.casefold() in map(str.casefold, conversation.labels)


def _statements(
    site: Conversations, venue: Venue, conversation: Conversation, post: Post, votes: list[Vote]
) -> Iterator[_Statement]:
    metadata = markdown.split(post.text)[1]
    listed = list(map(venue.resolve, metadata.listed))
    said: list[tuple[str, Means, datetime, str, bool]] = []
    for author, agrees, created in votes:
        # A thumbs-up says that one is right, and the first is the likeliest. On a withdrawal, it
        # may be for the withdrawal.
        about = listed if not agrees else [] if metadata.rejected else listed[:1]
        said += [(author, Means.THUMB, created, other, agrees) for other in about]
    for reply in conversation.posts:
        for found in () if reply.text.startswith(markdown.MARK) else mentions(reply.text):
            named = venue.mentioned(found.repository, found.number)
            if named and (found.denied or found.kind == "duplicate"):
                said.append((reply.author, Means.WORDS, reply.created, named, not found.denied))
    staff = {reply.author for reply in conversation.posts if reply.staff}
    staff |= site.staff({author for author, *_ in said if author} - staff)
    for author, means, created, other, duplicate in said:
        if author and (author in staff or author == conversation.asker):
            yield _Statement(author in staff, means, created, other, duplicate)
    if conversation.closed and conversation.closed_as:
        closed_as = venue.resolve(conversation.closed_as)
        yield _Statement(True, Means.CLOSING, conversation.closed, closed_as, True)
    # The bot takes its own label off only after it has withdrawn the comment.
    label = metadata.label
    is_unlabelled = label and markdown.shown(post.text) and not has_label(conversation, label)
    if is_unlabelled and (time := site.label_removed(conversation.number, label)):
        yield from (_Statement(True, Means.LABEL, time, other, False) for other in listed)
    if metadata.rejected:
        # So a rejection lasts, even if its thumbs-down is taken back.
        time = post.created
        yield from (_Statement(False, Means.WITHDRAWAL, time, other, False) for other in listed)
