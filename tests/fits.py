"""Most of a small build's time goes on training, which many tests don't look at."""

from contextlib import contextmanager

import pytest

from indexer.retrievers.query import FORMS
from indexer.vectors import word_vectors
from reranker import fitting
from reranker.rankers.fusion import training

_FEW = 3


@contextmanager
def shortened_fits():
    """Every step of a fit still runs, but on a few questions. All links still train `fusion`.

    It is not for tests of thresholds, or of how good the hits are.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(word_vectors, "_MOST_EPOCHS", _FEW)
        patch.setattr(training, "_NEWEST", _FEW)
        for form in FORMS:
            patch.setitem(fitting.SAMPLES, form, _FEW)
            if form != "whole":
                patch.setitem(training.MOST_QUERIES, form, _FEW)
        yield
