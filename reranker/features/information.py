"""How much the two questions say in common, and how much each says that the other does not.

They go by sums of `Vocabulary.information`. So a title such as "Help needed" counts
for nothing, whether it matches or not.
"""

import numpy as np

from reranker.features.comparison import Comparison, Values

SIGNS = {
    "shared": 1,
    "shared_titles": 1,
    "shared_bodies": 1,
    "only_asked_title": -1,
    "only_found_title": -1,
    "only_in_bodies": -1,
    "opposite": -1,
}


def measure(comparison: Comparison) -> dict[str, Values]:
    """`only_in_bodies` is the lesser of what each body says alone. Saying more is no conflict.

    `opposite` is near 1 where one title is negated, and that is all that sets the two apart.
    """
    (asked, found, owners), own, norms = comparison.shared, comparison.asked_norms, comparison.norms
    information = asked["information"] / 255
    titles, bodies = ((asked[field] > 0, found[field] > 0) for field in ("title", "body"))

    def total(where: np.ndarray) -> Values:
        return comparison.totals(owners, information * where)

    sums = {
        "shared": total(titles[0] | bodies[0]),
        "shared_titles": total(titles[0] & titles[1]),
        "shared_bodies": total(bodies[0] & bodies[1]),
        "only_asked_title": own["title_information"] - total(titles[0]),
        "only_found_title": norms["title_information"] - total(titles[1]),
        "only_in_bodies": np.minimum(
            own["body_information"] - total(bodies[0]), norms["body_information"] - total(bodies[1])
        ),
    }
    sums = {name: np.maximum(each, 0) for name, each in sums.items()}
    in_titles = sums["shared_titles"]
    share = in_titles / (in_titles + sums["only_asked_title"] + sums["only_found_title"] + 1e-9)
    opposite = (own["negated"] != norms["negated"]) * share**4 * np.minimum(in_titles, 1)
    return {name: np.log1p(each) / 2 for name, each in sums.items()} | {"opposite": opposite}
