"""What the links that were known at the time say about a candidate."""

import numpy as np

from reranker.features.comparison import Comparison, Values

SIGNS = {"duplicates": 1, "duplicates_vote": 1, "linked_vote": 1}
_INVERSE_TEMPERATURE = 15


def measure(comparison: Comparison) -> dict[str, Values]:
    """The closer that a candidate is to the query, the more its vote for its neighbours counts."""
    rows, count, neighbours = comparison.rows, len(comparison), comparison.neighbours
    if not (neighbours and len(neighbours.links.places)):
        return {}
    links, groups = neighbours.links, neighbours.groups
    closeness: Values = comparison.embeddings[1:] @ comparison.embeddings[0]
    if (encoded := comparison.encoded) is not None:
        closeness = (closeness + encoded[1:].reshape(count, -1) @ encoded[0].ravel()) / 3
    votes = np.exp(_INVERSE_TEMPERATURE * (closeness - closeness.max()))
    votes /= votes.sum()
    places, others = links.places[~links.duplicate], links.others[~links.duplicate]
    order = rows.argsort()
    voters = order.take(rows.searchsorted(others, sorter=order), mode="clip")
    return {
        "duplicates": np.log1p(np.bincount(links.places[links.duplicate], minlength=count)),
        "duplicates_vote": np.sqrt((comparison.totals(groups, votes)[groups] - votes).clip(0)),
        "linked_vote": np.sqrt(comparison.totals(places, votes[voters] * (rows[voters] == others))),
    }
