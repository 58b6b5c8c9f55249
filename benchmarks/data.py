"""Where the benchmarks find the public data sets: beside the checkout, or in ASKALIKE_DATA."""

import os
from pathlib import Path

DATA = Path(os.environ.get("ASKALIKE_DATA", Path(__file__).parents[2] / "shared" / "data"))
