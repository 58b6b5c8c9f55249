"""What the bot would have said on past questions, and whether the tracker later agreed."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from askalike.comments import markdown, policy
from askalike.comments.options import CommentOptions
from askalike.comments.outcomes import KnownDuplicates, Outcome
from askalike.comments.venue import Venue
from askalike.open_folder import OpenFolder
from askalike.results import Matches
from indexer.errors import counted
from indexer.records import Question
from indexer.sources.sites.interface import is_number
from indexer.storage.store import Store
from indexer.storage.synced import Sources

_OUTCOMES = {
    "confirmed": "The tracker agreed: it was later marked as a duplicate.",
    "rejected": "A moderator has since said that it is no duplicate.",
    "unanswered": "The tracker has not said.",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class PreviewedQuestion:
    """`comment` is None where the bot would have stayed silent, and `reason` says why.

    `duplicate_of` is the older question that the tracker has since marked as its original. The
    `outcome` of a silence is "missed" if there is one, and otherwise None.
    """

    id: str
    title: str
    url: str | None
    comment: str | None
    reason: str
    outcome: Outcome | None
    duplicate_of: str | None


class Preview(list[PreviewedQuestion]):
    """The oldest first."""

    def to_dict(self) -> dict[str, Any]:
        return {"questions": list(map(asdict, self))}

    def to_markdown(self) -> str:
        """Each comment, then the duplicates that got none, then the counts."""
        return "\n\n".join(self._paragraphs())

    def _paragraphs(self) -> Iterator[str]:
        commented = [each for each in self if each.comment]
        for each in commented:
            words = markdown.split(each.comment or "")[0]
            yield f"### {_link(each)}"
            yield "\n".join(f"> {line}".rstrip() for line in words.split("\n"))
            if each.outcome == "unanswered" and each.duplicate_of:
                yield f"It was later marked as a duplicate of another, {_name(each.duplicate_of)}."
            else:
                yield _OUTCOMES[each.outcome or ""]
        if missed := [each for each in self if each.outcome == "missed"]:
            yield "### Duplicates that would have got no comment"
            yield "\n".join(
                f"- {_link(each)}, of {_name(each.duplicate_of or '')}. {each.reason}"
                for each in missed
            )
        outcomes = Counter(each.outcome for each in self)
        yield "### Summary"
        yield (
            f"Of {counted(len(self), 'question')}, {len(commented):,} would have got a comment: "
            f"{outcomes['confirmed']:,} confirmed, {outcomes['rejected']:,} rejected and "
            f"{outcomes['unanswered']:,} unanswered. {counted(len(missed), 'duplicate')} got none."
        )
        silences = Counter(
            policy.NO_DUPLICATE if each.reason.startswith(policy.NO_DUPLICATE) else each.reason
            for each in self
            if not each.comment
        )
        if silences:
            yield "\n".join(f"- Silent on {n:,}: {why}" for why, n in silences.most_common())


def preview(
    opened: OpenFolder,
    sources: Sources,
    replay: Callable[[Sequence[str]], Mapping[str, Matches]],
    options: CommentOptions,
    last: int,
) -> Preview:
    """`replay` asks stored questions as the index stood when each was asked."""
    ids = opened.read(lambda forum: forum.store.newest_ids(last, 0))[::-1]
    stored = opened.read(lambda forum: forum.store.questions(ids))
    # Each was open when it was asked.
    asked = [
        replace(stored[id], closed=None, solved=False, locked=False) for id in ids if id in stored
    ]
    silences = {each.id: _reason_for_silence(each, sources, options) for each in asked}
    matches = replay([id for id, reason in silences.items() if not reason])
    template = options.wording()

    def previewed(store: Store) -> Iterator[PreviewedQuestion]:
        reviews = store.reviews.all()
        known = KnownDuplicates(store, [(r.id, r.related_id) for r in reviews if r.duplicate])
        denied = {frozenset((r.id, r.related_id)) for r in reviews if not r.duplicate}
        for question in asked:
            id, venue = question.id, Venue(sources, sources.of_id(question.id))
            suggestion = policy.Suggestion(reason=silences[id] or "")
            if id in matches:
                suggestion = policy.suggest(
                    store,
                    venue,
                    question,
                    matches[id],
                    may_name=venue.may_name,
                    time=question.created,
                )
            comment, original = None, known.original(id)
            outcome: Outcome | None = "missed" if original else None
            if hits := suggestion.hits:
                comment = template.render(hits, venue.kind, venue.number(id) or "", options.label)
                undenied = {hit.id for hit in hits if frozenset((id, hit.id)) not in denied}
                outcome = "unanswered" if undenied else "rejected"
                outcome = "confirmed" if known.joins(id, undenied) else outcome
            yield PreviewedQuestion(
                id=id,
                title=question.title,
                url=question.url,
                comment=comment,
                reason=suggestion.reason,
                outcome=outcome,
                duplicate_of=original,
            )

    return opened.read(lambda forum: Preview(previewed(forum.store)))


def _reason_for_silence(
    question: Question, sources: Sources, options: CommentOptions
) -> str | None:
    if sources and not sources.of_id(question.id):
        return "It is from none of the sites that the index follows."
    return policy.reason_for_silence(question, options)


def _link(question: PreviewedQuestion) -> str:
    number = question.id if is_number(question.id) else None
    hit = markdown.Hit(id=question.id, number=number, title=question.title, url=question.url)
    return markdown.link(hit)


def _name(id: str) -> str:
    number = id if is_number(id) else None
    return markdown.link(markdown.Hit(id=id, number=number, title="", url=None))
