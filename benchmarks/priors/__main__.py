"""Fit the models that ship with askalike, on the public forums' training periods.

python -m benchmarks.priors                 # rewrites three JSON files in reranker/
python -m benchmarks.priors --unseen DIR    # also fits without each large forum, into DIR/FORUM

Hadoop is left out, since the plain cases are measured on it. A model without the encoder is fitted
on the same candidates, with the encoder's features at 0.
"""

import argparse
import json
from pathlib import Path

from benchmarks.forums import TITLES
from benchmarks.priors.examples import training_period
from benchmarks.priors.fitting import FORUMS, fit_priors
from reranker import duplicates, models
from reranker.features import text_models
from reranker.rankers.fusion import model

PATHS = {
    "text": Path(text_models.__file__).with_name(text_models.FILE),
    "fusion": Path(model.__file__).with_name(model.PRIORS_FILE),
    "duplicates": Path(duplicates.__file__).with_name(models.PRIORS_FILE),
}


def write(periods, paths=PATHS):
    fits = {key: fit_priors(periods, key == "encoder") for key in ("encoder", "no_encoder")}
    for part, path in paths.items():
        content = {key: fit[part] for key, fit in fits.items()}
        path.write_text(json.dumps(content, indent=None if part == "text" else 1) + "\n")
        print(f"Wrote {path}")


def write_unseen(periods, folder):
    """For `benchmarks.quality --unseen`, which measures a forum with no labels of its own."""
    for name in FORUMS[:4]:
        (folder / name).mkdir(parents=True, exist_ok=True)
        others = [period for period in periods if period.name.removesuffix(TITLES) != name]
        write(others, {part: folder / name / f"{part}.json" for part in PATHS})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unseen", type=Path)
    unseen, periods = parser.parse_args().unseen, list(map(training_period, FORUMS))
    write(periods)
    if unseen:
        write_unseen(periods, unseen)
