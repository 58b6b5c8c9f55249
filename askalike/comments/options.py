"""What a maintainer chooses about the bot's comments."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from askalike.comments.markdown import DEFAULT_TEMPLATE, CommentTemplate
from askalike.options import StrPath, names
from reranker.duplicates.confirm.settings import Confirm


@dataclass(frozen=True, kw_only=True)
class CommentOptions:
    """`label` is put on each issue that gets a comment, and `false_alarms` is as in a query.

    A question with one of the `skip_labels` gets no comment, and nor does staff's own unless
    `answer_staff`. `template` is a Jinja file with the comment's wording. With `confirm`, only a
    duplicate that a language model confirms gets a comment.
    """

    label: str | None = None
    false_alarms: float | None = None
    skip_labels: Iterable[str] = ()
    answer_staff: bool = False
    template: StrPath | None = None
    confirm: Confirm | bool = False

    def __post_init__(self) -> None:
        skipped = tuple(filter(None, map(str.strip, names(self.skip_labels))))
        object.__setattr__(self, "skip_labels", skipped)
        object.__setattr__(self, "label", (self.label or "").strip() or None)
        self.wording()
        Confirm.of(self.confirm)

    def wording(self) -> CommentTemplate:
        return CommentTemplate(Path(self.template or DEFAULT_TEMPLATE))
