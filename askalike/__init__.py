"""Has this been asked before? Related questions for forums, help desks and issue trackers.

The names in `__all__` are the public API. Each loads at first use, so that `--help` is instant.
"""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from askalike.comments.events import Event
    from askalike.comments.options import CommentOptions
    from askalike.comments.preview import Preview
    from askalike.comments.stats import Stats
    from askalike.evaluation.on_collection import evaluate_collection
    from askalike.evaluation.on_files import compare, evaluate_pairs, score, train_pairs
    from askalike.evaluation.result import Evaluation
    from askalike.index import Index
    from askalike.options import Server, Template
    from askalike.results import (
        Comment,
        Confirmation,
        Duplicates,
        Match,
        Matches,
        Original,
        Proposal,
        Summary,
    )
    from askalike.search.filters import Filter
    from askalike.syncing import SyncError, sync
    from askalike.training import Trained
    from askalike.webhooks import Delivered, Webhooks
    from indexer.errors import (
        AskalikeError,
        ConfirmError,
        EngineError,
        IndexBusyError,
        ReviewConflictError,
        StorageError,
        UnknownQuestionError,
    )
    from indexer.records import Link, Question, Reply, Review
    from indexer.sources.options import ReadOptions
    from reranker.duplicates.confirm.settings import Confirm

__all__ = [
    "AskalikeError",
    "Comment",
    "CommentOptions",
    "Confirm",
    "ConfirmError",
    "Confirmation",
    "Delivered",
    "Duplicates",
    "EngineError",
    "Evaluation",
    "Event",
    "Filter",
    "Index",
    "IndexBusyError",
    "Link",
    "Match",
    "Matches",
    "Original",
    "Preview",
    "Proposal",
    "Question",
    "ReadOptions",
    "Reply",
    "Review",
    "ReviewConflictError",
    "Server",
    "Stats",
    "StorageError",
    "Summary",
    "SyncError",
    "Template",
    "Trained",
    "UnknownQuestionError",
    "Webhooks",
    "compare",
    "evaluate_collection",
    "evaluate_pairs",
    "score",
    "sync",
    "train_pairs",
]

# The modules in which a public name is looked for, the quickest to import first.
_HOMES = (
    "indexer.errors",
    "indexer.records",
    "askalike.results",
    "reranker.duplicates.confirm.settings",
    "askalike.options",
    "askalike.search.filters",
    "askalike.index",
    "askalike.training",
    "askalike.syncing",
    "askalike.webhooks",
    "askalike.comments.preview",
    "askalike.comments.stats",
    "askalike.evaluation.on_files",
    "askalike.evaluation.on_collection",
)


def _refuse_namesakes(*packages: str) -> None:
    """Fail clearly if a user's own file, such as `indexer.py`, hides one of our packages."""
    for name in packages:
        found = (spec := find_spec(name)) and spec.origin
        if found and Path(found).resolve().parent != Path(__file__).resolve().parents[1] / name:
            raise ImportError(
                f"{found} hides `{name}`, one of askalike's own packages. Rename it, or move it.",
                name=name,
                path=found,
            )


_refuse_namesakes("indexer", "reranker", "es_mappings")


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'askalike' has no attribute {name!r}")
    return next(getattr(home, name) for home in map(import_module, _HOMES) if hasattr(home, name))


def __dir__() -> list[str]:
    return __all__
