"""From the training periods to the text models, the ranker's weights and the thresholds."""

import random
from collections import defaultdict
from dataclasses import replace

import numpy as np

from benchmarks.forums import SMALL
from benchmarks.priors import generated, networks
from indexer.retrievers.query import FORMS
from reranker.duplicates.classifier import WEIGHED, Classifier, leads_of
from reranker.duplicates.gate import Gate
from reranker.duplicates.thresholds import quantiles_of
from reranker.features import COLUMNS, NAMES, by_name, text_models, vector_of
from reranker.features.text_models import MonotoneNetwork, TextModels
from reranker.numerics import logistic_fit, sigmoid
from reranker.rankers.fusion import listwise
from reranker.rankers.fusion.listwise import LabelledList
from reranker.rankers.fusion.training import RANKED, time_scale
from reranker.scoring import RELATED, TOP

FORUMS = (
    *("rust", "jquery", "osm", "titanium", "travel", "jquery-titles", "osm-titles"),
    *("beer", "quantumcomputing", "bicycles.meta", "chess.meta"),
)
GROUPS = ("linked", "unlinked", "generated", "foreign", "read")
# The features that the two texts alone decide, whatever the other candidates.
OF_THE_TEXTS = [
    name
    for name in NAMES
    if name.startswith(("information.", "details.", "spelling.", "words.", "encoder."))
    and not name.endswith(("bm25", "log_rank", "contrast", "length"))
]
OF_TEXT_MODELS, OF_THE_ENCODER = (np.char.startswith(NAMES, each) for each in ("text.", "encoder."))
NEAR_COPY = np.array(NAMES) == "text.near_copy"
OF_THE_PAST = ("tags.", "age.", "state.", "authors.", "links.", "position.")
GATE_READS = np.array(
    [not name.startswith((*OF_THE_PAST, "text.same", "text.near")) for name in NAMES]
)
CONTEXT = [name for name in NAMES if WEIGHED[COLUMNS[name]] and name not in OF_THE_TEXTS]
# What a generated case counts for, by its kind, where a linked question counts 1.
COUNTS = defaultdict(
    lambda: 0.5,
    {"read": 4.0, "copy": 1.0, "says nothing": 1.0, "synonym": 2.5, "one stack, two errors": 3.0},
)
SIMILARITY_COUNTS = defaultdict(lambda: 1.0, {"one word": 3.0, "another subject": 6.0})
# So that the large forums do not drown the others in the ranker's weights.
MOST_FROM_ONE_FORUM = 400
# The share of questions from other forums that may be shown a related hit.
FOREIGN_SHOWN = {"whole": 0.04, "title": 0.03}
# The fitted similarity is cautious at both ends, so its log-odds are stretched.
STRETCH = 1.4
# In the gate's fit, what these count for beside an unlinked question's hit.
RETOLD_COUNT, LINKED_COUNT = 2, 0.1


def fit_priors(periods, has_encoder):
    periods = [
        rewritten(period, lambda pool: blanked(pool.features, has_encoder)) for period in periods
    ]
    # The text models learn from the best hits of a ranker that does without them.
    first = fit_fusion(periods)
    inputs = [name for name in OF_THE_TEXTS if has_encoder or not name.startswith("encoder.")]
    same, similarity, classifiers = {}, {}, {}
    for form in FORMS[:2]:
        rows = same_problem_rows(periods, first, form, has_encoder)
        own = [name for name in inputs if form == "whole" or "bod" not in name]
        same[form], classifiers[form] = networks.fit_same_problem(*rows, own, CONTEXT)
        similarity[form] = fit_similarity(periods, first, own, form)
    text = {"same_problem": same, "similarity": similarity}
    periods = with_text_models(periods, text)
    fusion = fit_fusion(periods)
    gates = {form: fit_gate(periods, fusion, form) for form in FORMS[:2]}

    def likeliest(period, pool, form):
        leads = leads_of(scores_of(period, pool, fusion))
        return sigmoid(Classifier(**classifiers[form]).log_odds(pool.features, leads))

    def plausible(period, pool, form):
        return Gate(**gates[form]).plausibilities(pool.features)

    duplicates = {
        "classifiers": classifiers,
        "quantiles": {form: shipped_quantiles(periods, fusion, likeliest, form) for form in FORMS},
        "gates": gates,
        "gate_quantiles": {f: shipped_quantiles(periods, fusion, plausible, f) for f in FORMS},
    }
    return {"text": text, "fusion": fusion, "duplicates": duplicates}


def of_form(period, form):
    """A half-typed title counts as a title."""
    return replace(
        period,
        **{
            g: [p for p in getattr(period, g) if (p.form == "whole") == (form == "whole")]
            for g in GROUPS
        },
    )


def rewritten(period, change):
    pools = {g: [replace(p, features=change(p)) for p in getattr(period, g)] for g in GROUPS}
    return replace(period, **pools)


def blanked(features, has_encoder):
    return features * ~(OF_TEXT_MODELS if has_encoder else OF_TEXT_MODELS | OF_THE_ENCODER)


def with_text_models(periods, text):
    models = {has_body: TextModels.from_dict(text, has_body) for has_body in (True, False)}

    def filled(pool):
        features = pool.features.copy()
        for name, values in text_models.measure(
            features, COLUMNS, models[pool.form == "whole"]
        ).items():
            features[:, COLUMNS[name]] = values
        return features

    return [rewritten(period, filled) for period in periods]


def weights_for(period, pool):
    return "no bodies" if not period.has_bodies else "whole" if pool.form == "whole" else "title"


def scores_of(period, pool, fusion):
    weights = vector_of(fusion[weights_for(period, pool)]) * time_scale(period.time_matters)
    return pool.features @ weights


def best_hits(period, pool, fusion, count):
    return np.argsort(-scores_of(period, pool, fusion), kind="stable")[:count]


def aged(pool):
    """With its relevant candidate made older than any forum, and closed ever since."""
    features, names = pool.features.copy(), ("age.log", "state.long_closed", "state.log_quiet")
    for name, value in {**dict.fromkeys(names, 1.8), "age.years": 5, "state.closed": 1}.items():
        features[pool.relevant, COLUMNS[name]] = value
    return replace(pool, features=features)


def fit_fusion(periods):
    """The links set the weights. Generated copies then set `text.near_copy`'s alone."""

    def lists(kind, pools_of):
        for period in periods:
            scale = (time_scale(period.time_matters) * RANKED).astype(np.float32)
            pools = [pool for pool in pools_of(period) if weights_for(period, pool) == kind]
            yield from (
                LabelledList(p.features * scale, p.relevant) for p in pools[-MOST_FROM_ONE_FORUM:]
            )

    def copies(period):
        pools = [p for p in period.generated if p.id and p.case.same and p.case.margin > 1]
        return [
            aged(pool) if at % 2 else pool
            for at, pool in enumerate(pools)
            if pool.case.kind != "synonym"
        ]

    def weights(kind, start):
        linked = list(lists(kind, lambda period: period.linked))
        start = listwise.fit(linked, start, np.where(NEAR_COPY, np.inf, 3.0))
        return listwise.fit(
            [*linked, *lists("whole" if kind == "whole" else "title", copies)],
            start,
            np.where(NEAR_COPY, 0.3, np.inf),
        ).round(3)

    whole, title = (weights(kind, np.zeros(len(NAMES))) for kind in ("whole", "title"))
    # A title is trained on without its tags, and may be asked with them.
    title[COLUMNS["tags.shared"]] = whole[COLUMNS["tags.shared"]]
    # Word vectors are tuned on titles against bodies, so with no bodies all weights differ.
    return {
        "whole": by_name(whole),
        "title": by_name(title),
        "no bodies": by_name(weights("no bodies", title)),
    }


def same_problem_rows(periods, fusion, form, has_encoder):
    linked, certain = [], []
    for number, period in enumerate(of_form(each, form) for each in periods):
        for pool in period.linked + period.unlinked if period.name not in SMALL else ():
            leads = leads_of(scores_of(period, pool, fusion))
            for at in best_hits(period, pool, fusion, 3):
                linked.append((pool.features[at], leads[at], pool.relevant[at], pool.count, number))
        for pool in period.generated + period.read:
            if (case := pool.case).same is not None:
                # Without the encoder, nothing tells a synonym from another word.
                count = COUNTS[case.kind if has_encoder or case.kind != "synonym" else ""]
                # The pairs were read with their bodies, so they say less of titles.
                count /= 4 if (case.kind, form) == ("read", "title") else 1
                certain.append((pool.features[pool.relevant][0], case.same, count, case.margin))
        for pool in period.foreign:
            [best] = best_hits(period, pool, fusion, 1)
            certain.append((pool.features[best], False, COUNTS[""], 5))
    return linked, certain


def fit_similarity(periods, fusion, inputs, form):
    """Its bias is then moved, so that `FOREIGN_SHOWN` holds."""
    rows, chance = [], random.Random(0)
    # Shared letters say nothing of the subject.
    inputs = [name for name in inputs if not name.startswith("spelling.")]
    periods = [of_form(period, form) for period in periods]
    for period in periods:
        target = generated.NEAR if period.name in SMALL else generated.RETOLD
        for pool in period.linked:
            rows += [(row, target, 1) for row in pool.features[pool.relevant][:1]]
        for pool in period.foreign:
            best = best_hits(period, pool, fusion, TOP)
            rows += [(pool.features[at], generated.APART, 2) for at in best[:3]]
            rows.append((chance.choice(pool.features), generated.UNRELATED, 2))
        cases = [pool for pool in period.generated if pool.case.similarity is not None]
        rows += [
            (
                pool.features[pool.relevant][0],
                pool.case.similarity,
                SIMILARITY_COUNTS[pool.case.kind],
            )
            for pool in cases
        ]
    stored = networks.fit_similarity(rows, inputs)
    network, columns = MonotoneNetwork.from_dict(stored), [COLUMNS[n] for n in stored["inputs"]]
    best = [
        network(pool.features[best_hits(period, pool, fusion, TOP)][:, columns]).max()
        for period in periods
        for pool in period.foreign
    ]
    bias = STRETCH * (stored["bias"] - np.quantile(best, 1 - FOREIGN_SHOWN[form]))
    stretched = {
        part: (STRETCH * np.array(stored[part])).round(3).tolist() for part in ("direct", "output")
    }
    return stored | stretched | {"bias": round(bias + np.log(RELATED / (1 - RELATED)), 3)}


def fit_gate(periods, fusion, form):
    """The originals of retold and linked questions, against the hits of unlinked ones."""
    rows = []
    for period in (of_form(each, form) for each in periods if each.name not in SMALL):
        retold = [p for p in period.generated if p.case.kind in ("retold", "retold title")]
        for pools, count in ((retold, RETOLD_COUNT), (period.linked, LINKED_COUNT)):
            for pool in pools:
                best = best_hits(period, pool, fusion, TOP)
                rows += [(pool.features[at], 1, count) for at in best[pool.relevant[best]][:1]]
        for pool in period.unlinked:
            rows += [(pool.features[at], 0, 1) for at in best_hits(period, pool, fusion, TOP)]
    features, labels, counts = map(np.array, zip(*rows, strict=True))
    inputs = np.column_stack([features, np.ones(len(rows))])
    l2 = np.append(np.where(GATE_READS, 1, np.inf), 0)
    weights = logistic_fit(inputs, labels, np.zeros(len(l2)), l2, counts).round(3)
    return {"weights": by_name(weights[:-1]), "bias": float(weights[-1])}


def shipped_quantiles(periods, fusion, values_of, form):
    """For a forum too small to have its own: the median over the large forums."""

    def highest(period, pool):
        values = values_of(period, pool, "whole" if form == "whole" else "title")
        return values[best_hits(period, pool, fusion, TOP)].max()

    samples = [
        [highest(period, pool) for pool in period.unlinked if pool.form == form]
        for period in periods
        if period.name not in SMALL
    ]
    return np.median([quantiles_of(each) for each in samples if each], axis=0).round(5).tolist()
