"""The public data sets, read in place beside the checkout."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("ASKALIKE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def shared(name):
    """The path of a data set, or a skip that says it is absent."""
    path = DATA / name
    if not path.exists():
        pytest.skip(f"the public data set {name} is not in {DATA}")
    return path
