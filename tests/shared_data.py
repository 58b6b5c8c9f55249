"""The public data sets, read in place beside the checkout."""

import pytest

from benchmarks.data import DATA


def shared(name):
    """The path of a data set, or a skip that says it is absent."""
    path = DATA / name
    if not path.exists():
        pytest.skip(f"the public data set {name} is not in {DATA}")
    return path
