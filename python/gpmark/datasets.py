"""Small tables to try things on. The last column of each is its target."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gpmark._checks import one_of
from gpmark._core import example_table

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["NAMES", "load"]

NAMES = ("braking", "stops", "bends", "oven", "puromycin")


def load(name: str = "braking") -> "pd.DataFrame":
    """One of the example tables. All but the last are made up.

    - `braking`, for regression: a car's stopping distance. `mass` has no effect on it.
    - `stops`, an untidy table for regression: it has dates, a column of text and empty cells.
    - `bends`, for classification: whether a car holds or skids in a bend.
    - `oven`, for system identification: a temperature that follows a heater's current.
    - `puromycin`, for a form: an enzyme's reaction rate by the concentration of its substrate, with
      and without puromycin. Treloar (1974) measured it, and Bates and Watts (1988) published it.
    """
    import pandas as pd

    if one_of("name", name, NAMES) == "puromycin":
        return pd.read_csv(Path(__file__).with_name("puromycin.csv"))[["conc", "state", "rate"]]
    columns = example_table(name)
    if name == "bends":
        columns["outcome"] = np.where(columns["outcome"], "skids", "holds")
    if name == "stops":
        dates = np.datetime64("2025-01-01") + columns.pop("day").astype("m8[D]")
        columns["surface"] = np.array(["dry", "wet", "snow"])[columns["surface"].astype(int)]
        table = pd.DataFrame({"date": dates.astype(str)} | columns)
        return table.sort_values("date", kind="stable", ignore_index=True)
    return pd.DataFrame(columns)
