"""Exports read the raw columns: text, gaps and dates."""

import datetime
import shutil
import subprocess

import exported
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from estimators import quick
from mixed import cars, model_of

from gpmark import SymbolicRegressor, Tree

ODD = 'it\'s "a" */ ??/ \\\n=1+1 温'
LEVELS = ["usa", "USA", "us*", "t0", "=cmd|x", "two  spaces", ODD, None]
MOMENTS = ["1969-12-31 23:59:59.5", "2000-02-29", "2021-03-10T05:30", "2100-03-01 00:00:01", None]
X = pd.DataFrame(
    {
        "power": np.resize([50, np.nan, 120.5, 90], 40),
        ODD: np.resize(LEVELS, 40),
        "zone": pd.Categorical(np.resize([0, 7, -2.5, np.nan, 7], 40)),
        "hour": np.resize([2.0, 3, 4], 40),
        "sold": pd.to_datetime(np.resize(MOMENTS, 40), format="ISO8601"),
        "at": np.resize(["09:30", "23:59:59", None], 40),
        "lap": pd.to_timedelta(np.resize([90, 3600.25, np.nan, 10], 40), "s"),
    }
)
NEW = X.assign(
    **{ODD: np.resize([*LEVELS, "us", "usaa", " usa ", ""], 40)},
    zone=np.resize([0, 7, -2.5, np.nan, 3, 7], 40),
    hour=np.resize([-9, 2.49, 2.5, 3.5, 99, np.nan, 3], 40),
)
QUOTED = str(Tree.from_nodes([("variable", ODD, 1.0, 0, 0)]))
FORMULAS = [
    "2.5",
    "power + 1000*missing(power)",
    f"a[{QUOTED}]",
    f"a[{QUOTED}]*power - b[{QUOTED}]**2",
    "a[zone] + 100*b[hour]",
    "sold + 1000*missing(sold)",
    "at + lap/at",
]


def sheet(texts, table, folder):
    """Each formula's values in LibreOffice. Text and dates are typed cells, as in a workbook."""
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    for row, cells in enumerate(table.astype(object).itertuples(index=False), 1):
        for column, value in enumerate(cells, 1):
            cell = book.active.cell(row, column, None if pd.isna(value) else value)
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
        for column, text in enumerate(texts(row), len(cells) + 1):
            book.active.cell(row, column, text).number_format = "0.00000000000000E+00"
    book.save(folder / "in.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "csv", "in.xlsx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    found = pd.read_csv(folder / "in.csv", header=None, encoding="latin1")
    return found.iloc[:, table.shape[1] :].to_numpy().T


def as_given_to(language, table):
    """C takes every time in seconds, and SQL a duration."""
    if language == "python":
        return table
    table = table.assign(lap=table["lap"].dt.total_seconds())
    if language == "sql":
        return table
    at = pd.to_datetime("1970-01-01 " + table["at"], format="ISO8601")
    times = {"at": at, "sold": table["sold"]}
    return table.assign(**{k: (v - pd.Timestamp(0)).dt.total_seconds() for k, v in times.items()})


@pytest.mark.parametrize("language", ["python", "c", "sql"])
def test_exports_read_raw_columns(language):
    for formula in FORMULAS:
        model = model_of(X, formula)
        found = exported.RUNNERS[language](model.export(language), as_given_to(language, NEW))
        np.testing.assert_allclose(found, model.predict(NEW), 1e-12, err_msg=formula)
    model = model_of(X, f"a[{QUOTED}]", "b[zone]", "3", classes=[*"xyz"])
    found = exported.RUNNERS[language](model.export(language), as_given_to(language, NEW))
    assert found.tolist() == model.predict(NEW).tolist() and len(set(found)) == 3


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_a_spreadsheet_reads_raw_cells(tmp_path):
    models = [model_of(X, formula) for formula in FORMULAS]
    table = NEW.assign(at=NEW["at"].map(datetime.time.fromisoformat, na_action="ignore"))
    found = sheet(
        lambda row: [one.export("excel", first_row=row) for one in models], table, tmp_path
    )
    for values, model in zip(found, models, strict=True):
        np.testing.assert_allclose(values.astype(float), model.predict(NEW), 1e-9)


@pytest.mark.parametrize(
    "convert", [pl.from_pandas, pa.Table.from_pandas, pd.DataFrame.convert_dtypes]
)
def test_python_reads_any_frame(convert):
    model = model_of(X, " + ".join(FORMULAS))
    found = exported.python(model.export("python"), convert(X.astype({ODD: "category"})))
    np.testing.assert_allclose(found, model.predict(X), 1e-12)


@pytest.mark.parametrize("language", ["python", "sql"])
def test_text_as_a_csv_file_has_it(language):
    zones = ["2021-03-10T05:30:00+01:00", "2021-03-10 05:30 -0330", "2021-01-01T00:00:00.25Z", ""]
    table = {"sold": zones, "power": ["1.5", "", "2", " "], "zone": ["7", "7.0", "", "0"]}
    table["lap"] = ["0:01:30", "01:00:00.5", "", "10:00:00"]
    model = model_of(
        pd.DataFrame(table)[[]].join(X[list(table)], how="outer"), "sold + power + a[zone] + lap"
    )
    found = exported.RUNNERS[language](model.export(language), pd.DataFrame(table))
    np.testing.assert_allclose(found, model.predict(table), 1e-12)


@pytest.mark.parametrize("language", ["python", "c", "sql"])
@pytest.mark.parametrize("levels", [[1.0, 1e22, 2.5], [1e-7, 1.0, 3e15], ["1e+22", "1e-07", "1"]])
def test_very_large_and_small_numbers_are_codes(levels, language):
    model = model_of(pd.DataFrame({"dose": pd.Categorical(levels * 3)}), "a[dose]")
    table = pd.DataFrame({"dose": [*map(float, levels), 4.0]})
    found = exported.RUNNERS[language](model.export(language), table)
    assert found.tolist() == model.predict(table).tolist() and len(set(found)) == 4


@pytest.mark.parametrize("language", ["python", "c", "sql"])
def test_a_fitted_model_and_a_thousand_levels(language):
    table, y = cars(3000)
    table = table.drop(columns="sold").assign(town=[f"t{row % 1000}" for row in table.index])
    fitted = quick(SymbolicRegressor, max_evaluations=300).fit(
        table[:200].assign(town=table["origin"]), y[:200]
    )
    for model in fitted, model_of(table, "a[town]*weight"):
        found = exported.RUNNERS[language](model.export(language), table[900:1100])
        np.testing.assert_allclose(found, model.predict(table[900:1100]), 1e-12)


def test_infix_and_latex_explain_their_variables():
    model = model_of(X, "a[zone]*power + b[hour] + sold")
    assert (
        model.export("infix").splitlines()[1:]
        == model.formula_.splitlines()[1:]
        == [
            "where a[zone] = {-2.5: 1.5, 0: 2.5, 7: 5.5, missing: 10.5, other: -7}",
            "where b[hour] = {2: 1.5, 3: 2.5, 4: 5.5} at the nearest level",
            "where power = 90 if missing",
            f"where sold = years since 1969-01-01, or {model.domain_['fill']['sold']} if missing",
        ]
    )
    lines = model_of(X, FORMULAS[2]).export("latex").splitlines()
    assert len(lines) == 2 and lines[1].isascii() and r"\begin{cases}" in lines[1]
    assert len(model_of(X, FORMULAS[2]).formula_.splitlines()) == 2


def test_what_a_language_cannot_hold_is_refused():
    model = model_of(pd.DataFrame({"c": ["x" * 300, "a\0b"] * 3}), "a[c]")
    for language in "c", "sql", "excel":
        with pytest.raises(ValueError, match="cannot hold"):
            model.export(language)
