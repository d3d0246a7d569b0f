"""CPU seconds to read a large table as `gpmark fit` does, beside pandas."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from gpmark.io._tables import open_table


def ours(path):
    table = open_table(str(path))
    return [table.numbers(name) for name in table.names]


def seconds(read, path):
    started = time.process_time()
    read(path)
    return time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    values = np.random.default_rng(0).normal(size=(10, parser.parse_args().rows))
    table = pa.table({f"x{index}": column for index, column in enumerate(values)})
    with tempfile.TemporaryDirectory() as folder:
        points, commas, parquet = (Path(folder, name) for name in ("a.csv", "b.csv", "c.parquet"))
        pyarrow.csv.write_csv(table, points)
        commas.write_bytes(points.read_bytes().replace(b",", b";").replace(b".", b","))
        table.to_pandas().to_parquet(parquet)
        for label, path, peer in [
            ("CSV", points, pd.read_csv),
            ("CSV with decimal commas", commas, partial(pd.read_csv, sep=";", decimal=",")),
            ("Parquet", parquet, pd.read_parquet),
        ]:
            best = [min(seconds(read, path) for _ in range(2)) for read in (ours, peer)]
            print(f"{label}: gpmark {best[0]:.2f} s, pandas {best[1]:.2f} s")


if __name__ == "__main__":
    main()
