"""Where the benchmarks find the public tables: NAME.csv.gz, with the classes in `class`."""

import os
from pathlib import Path

TABLES = Path(os.environ.get("COSTHULL_TABLES", Path(__file__).parents[2] / "shared/data/tables"))
