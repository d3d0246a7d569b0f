"""Whether default formulas can be trusted: blow-ups, fitted noise, laws and intervals.

FOLDER is as in `benches/cases.py`, with `measured/` and `mixed/` for the parts that need them.
"""

import argparse
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import hard_fits
import laws
import pandas as pd
import tables

import gpmark

PARTS = {
    "small": tables.small,
    "whole": tables.whole,
    "messy": tables.messy,
    "noise": tables.noise,
    "measured": laws.measured,
    "constants": laws.constants,
    "hard": hard_fits.run,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--parts", default=",".join(PARTS))
parser.add_argument("--use", default="tune|report", help="which of the tables in pmlb/")
parser.add_argument("--seeds", type=int, default=3)
parser.add_argument("--first-seed", type=int, default=0)
parser.add_argument("--out", type=Path, help="a folder for a CSV file of each part's fits")
parser.add_argument("--config", type=json.loads, default={}, help="changes to the tuned numbers")
options = parser.parse_args()
gpmark.SymbolicRegressor._config = options.config
options.seeds = range(options.first_seed, options.first_seed + options.seeds)
pd.set_option(
    "display.width",
    200,
    "display.max_rows",
    200,
    "display.max_columns",
    20,
    "display.max_colwidth",
    120,
)
for part in options.parts.split(","):
    fits, summary = PARTS[part](options)
    print(f"{part}: {len(fits)} fits", summary.round(3), sep="\n", flush=True)
    if options.out:
        fits.to_csv(options.out / f"{part}.csv", index=False)
