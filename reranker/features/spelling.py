"""The titles' runs of three characters, which survive a misspelling in either."""

import numpy as np

from reranker.features.comparison import Comparison, Values

SIGNS = {"title_trigrams": 1}


def measure(comparison: Comparison) -> dict[str, Values]:
    # A byte that UTF-8 never has becomes U+DCFF, which marks where each title ends.
    joined = b" \xff ".join([comparison.query.title, *comparison.candidates.title])
    text = f" {joined.decode(errors='surrogateescape').lower()} "
    letters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)
    owners = (letters == 0xDCFF).cumsum()
    sizes = np.maximum(np.bincount(owners) - 3, 1)
    trigrams = letters[:-2] << 42 | letters[1:-1] << 21 | letters[2:]
    own = max(owners.searchsorted(1) - 2, 0)
    if not own:
        return {}
    asked = np.sort(trigrams[:own])
    places = asked[:-1].searchsorted(trigrams)
    [matched] = (asked[places] == trigrams).nonzero()
    holds = np.zeros((len(sizes), own), bool)
    holds[owners[matched], places[matched]] = True
    return {"title_trigrams": holds[1:].sum(axis=1) / np.sqrt(sizes[1:] * own)}
