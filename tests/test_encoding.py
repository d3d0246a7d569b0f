"""Categories, gaps and dates as inputs of the table estimators."""

import datetime
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from estimators import members, quick
from mixed import EFFECTS, cars, model_of

import gpmark
from gpmark import SymbolicClassifier, SymbolicRegressor, Tree, evaluate

X, y = cars()
SAMPLE = Path(__file__).parent / "samples/mixed-v2.json"


def regressor(**options):
    return quick(SymbolicRegressor, **{"max_evaluations": 1000} | options)


def variable(cells, new=None):
    """What a tree reads for one column, and that column's row of `domain_`."""
    model = model_of(pd.DataFrame({"x": cells}), "x")
    return model.variables({"x": cells if new is None else new})["x"].tolist(), model.domain_.loc[
        "x"
    ]


def test_a_category_is_a_constant_for_each_level():
    model = regressor().fit(X, y)
    assert model.score(*cars(seed=1)) > 0.995
    levels = model.levels_.query("column == 'origin'").drop_duplicates("level").set_index("level")
    assert levels["rows"].to_dict() == X["origin"].value_counts().to_dict() | {"(other)": 0}
    assert model.domain_.loc["origin", ["is_used", "levels"]].tolist() == [True, tuple(EFFECTS)]
    assert "\nwhere " in model.formula_ and "'japan': " in model.formula_
    assert evaluate([model.tree_], model.variables(X))[0] == pytest.approx(model.predict(X))
    low, high = model.predict_interval(X)
    assert 0.75 < y.between(low, high).mean() < 1


def test_categories_alone_can_explain_the_target():
    model = regressor().fit(X[["origin"]], y + 4 * X["weight"])
    expected = [30 + effect for effect in EFFECTS.values()]
    assert model.predict({"origin": list(EFFECTS)}) == pytest.approx(expected, abs=0.2)


FORMS = {
    "polars": pl.from_pandas,
    "polars categories": lambda X: pl.from_pandas(X).cast({"origin": pl.Categorical}),
    "arrow": pa.Table.from_pandas,
    "arrow categories": lambda X: pa.Table.from_pandas(X.astype({"origin": "category"})),
    "arrow in pandas": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "nullable": pd.DataFrame.convert_dtypes,
    "objects": lambda X: X.astype(object),
    "lists": lambda X: X.to_dict("list"),
    "read_csv": lambda X: pd.read_csv(io.StringIO(X.to_csv(index=False))),
    "other order": lambda X: X.astype({"origin": pd.CategoricalDtype([*EFFECTS, "mars"][::-1])}),
    "spaces": lambda X: X.assign(origin=" " + X["origin"]),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_table_does_not_matter(form):
    gappy = X.assign(origin=X["origin"].mask(X.index % 11 == 0), sold=X["sold"].mask(X.index == 4))
    plain, model = (
        regressor(max_evaluations=200).fit(one, y) for one in (gappy, FORMS[form](gappy))
    )
    assert (model.formula_, model._front.encoding) == (plain.formula_, plain._front.encoding)
    assert (plain.predict(FORMS[form](gappy)) == plain.predict(gappy)).all()


@pytest.mark.parametrize("convert", [lambda rows: rows, np.ndarray.tolist])
def test_rows_of_objects(convert):
    rows = convert(X.to_numpy(object))
    model = regressor().fit(rows, y)
    assert model.domain_["levels"].map(len).tolist() == [0, 0, 3, 0, 0]
    assert model.score(rows, y) > 0.99


def test_gaps_take_the_median_and_are_variables_once():
    table = pd.DataFrame({"a": [1, np.nan, 2, 9], "b": [5, None, 6, 7], "c": [1.0, 2, 3, 8]})
    model = model_of(table, "a + c + 100*missing(a)")
    assert list(model.variables(table)) == ["a", "missing(a)", "b", "c"]
    assert model.predict(table.assign(c=[np.nan, 0, 0, 0])).tolist() == [3.5, 102, 2, 9]
    assert model.formula_ == "a + c + 100*missing(a)\nwhere a = 2 if missing"
    assert model.domain_["fill"].tolist() == [2, 6, 2.5]
    with pytest.raises(ValueError, match="column 'b', row 0: inf"):
        model.predict(table.assign(b=np.inf))


def test_being_missing_can_inform():
    model = regressor().fit(X[["weight", "power"]], X["weight"] + 10 * X["power"].isna())
    assert model.predict({"weight": [2, 2], "power": [90, None]}) == pytest.approx([2, 12])


def test_levels():
    model = model_of(pd.DataFrame({"c": ["b", None, "a", " ", 1, "B"] * 4}), "a[c]")
    assert model.levels_["level"].tolist() == ["1", "B", "a", "b", "(missing)", "(other)"]
    cells = [1.0, "1", "B", "a ", np.nan, "", "A"]
    assert model.predict({"c": cells}).tolist() == [1.5, 1.5, 2.5, 5.5, 17.5, 17.5, -7]
    codes = model_of(pd.DataFrame({"c": pd.Categorical([10, 2, 0.5] * 4)}), "a[c]")
    assert codes.formula_ == "a[c]\nwhere a[c] = {0.5: 1.5, 2: 2.5, 10: 5.5, other: -7}"
    assert codes.predict({"c": ["2", "2.0", 10, "new", None]}).tolist() == [2.5, 2.5, 5.5, -7, -7]


def test_whole_numbers_take_the_nearest_level():
    model = model_of(pd.DataFrame({"hour": [2, 3, 4, 4, 4]}), "a[hour]")
    assert model.predict({"hour": [-9, 2.49, 2.5, 1e300, None]}).tolist() == [
        1.5,
        1.5,
        2.5,
        5.5,
        5.5,
    ]
    assert model.levels_["level"].tolist() == ["2", "3", "4"]


@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        (["2021-03-10", "2021-03-11", None], [9, 10, 9.5], "days since 2021-03-01"),
        (["1965-01-01", "1969-01-01"], [0, 4], "years since 1965-01-01"),
        (["2021-03-10T05:30", "2021-03-11"], [5.5, 24], "hours since 2021-03-10"),
        (
            ["2021-03-10 05:30+01:00", "2021-03-10 04:45Z"],
            [30, 45],
            "minutes since 2021-03-10 04:00 UTC",
        ),
        ([datetime.date(2021, 3, 2), datetime.date(2021, 3, 3)], [1, 2], "days since 2021-03-01"),
        (pd.period_range("2021-03", periods=2, freq="M"), [0, 31], "days since 2021-03-01"),
        ([datetime.time(9, 30), "18:00"], [9.5, 18], "hours since midnight"),
        (pd.to_timedelta(["90s", "10min"]), [1.5, 10], "minutes"),
        (["1", " 2.5", ""], [1, 2.5, 1.75], ""),
    ],
)
def test_times_and_numerals(cells, expected, unit):
    values, domain = variable(cells)
    assert (values, domain["unit"]) == (expected, unit)


def test_one_moment_in_any_time_zone():
    moments = pd.Series(pd.date_range("2021-03-27", periods=9, freq="6h", tz="Europe/Berlin"))
    values = variable(moments)[0]
    assert set(np.diff(values)) == {6}
    for other in moments.dt.tz_convert("Asia/Tokyo"), moments.astype(str), pl.from_pandas(moments):
        assert variable(moments, other)[0] == values


@pytest.mark.parametrize("kind", [SymbolicRegressor, SymbolicClassifier])
def test_what_is_left_out_is_noted(kind, tmp_path):
    target = y if kind is SymbolicRegressor else pd.Series(np.where(y > 22, "high", "low"))
    table = X.assign(name=[f"car {row}" for row in X.index], blank=None)
    gappy = target.mask(X.index < 3)
    with pytest.warns(UserWarning) as caught:
        model = quick(kind, max_evaluations=500).fit(table, gappy)
    assert (
        model.notes_
        == [str(one.message) for one in caught]
        == [
            "left out 3 row(s) with no target",
            "left out 'name', which has 197 levels in 197 rows",
            "left out 'blank', in which every value is missing",
        ]
    )
    assert model.formula_ == quick(kind, max_evaluations=500).fit(X[3:], target[3:]).formula_
    assert model.score(table, gappy) == model.score(table[3:], target[3:]) > 0.9
    model.save(tmp_path / "model.json")
    assert gpmark.load(tmp_path / "model.json").notes_ == model.notes_


@pytest.mark.filterwarnings("ignore:left out")
def test_outliers_count_the_users_rows():
    target = (
        (30 - 4 * X["weight"] + np.sin(X.index) / 10).mask(X.index < 3).mask(X.index == 50, 900)
    )
    assert regressor().fit(X[["weight"]], target).outliers_.tolist() == [50]


@pytest.mark.filterwarnings("ignore:left out")
@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (
            X.assign(power=["?"] * 30 + list(range(170))),
            {},
            "'power', row 0: '\\?' is not a number",
        ),
        (
            X.assign(sold=["2021-02-30"] + ["2021-03-01"] * 199),
            {},
            "row 0: '2021-02-30' is not a date",
        ),
        (X.assign(sold=["2021-03-01"] * 199 + ["soon"]), {}, "row 199: 'soon' is not a date"),
        (X[["power"]] * np.nan, {}, "no column is left.*'power', in which every value is missing"),
        (X.assign(power=np.nan), {"initial": "power"}, "'power', in which every value is missing"),
        (X, {"initial": "2*origin"}, "'origin' is a category"),
    ],
)
def test_bad_columns_are_named(table, options, message):
    with pytest.raises(ValueError, match=message):
        regressor(**options).fit(table, y)


def test_refit_learns_new_levels_and_keeps_the_origin():
    is_early = X["origin"] != "europe"
    model = regressor().fit(X[is_early], y[is_early])
    unit = model.domain_.loc["sold", "unit"]
    assert model.refit(X.assign(sold=X["sold"] + pd.Timedelta(days=900)), y).score(X, y) > 0.99
    assert model.domain_.loc["origin", "levels"] == tuple(EFFECTS)
    assert model.domain_.loc["sold", "unit"] == unit


def test_refit_takes_a_word_among_codes():
    zones = pd.Categorical(X["origin"].map({"europe": "10", "japan": "2", "usa": "far"}))
    table, is_early = X.assign(origin=zones), X["origin"] != "usa"
    model = regressor().fit(table[is_early], y[is_early]).refit(table, y)
    assert model.domain_.loc["origin", "levels"] == ("10", "2", "far")
    assert model.score(table, y) > 0.99


@pytest.mark.parametrize("kind", [SymbolicRegressor, SymbolicClassifier])
def test_the_model_file_keeps_it_all(kind, tmp_path):
    target = y if kind is SymbolicRegressor else np.digitize(y, [19, 25])
    model = quick(kind, max_evaluations=1000).fit(X, target)
    model.save(tmp_path / "model.json")
    for copy in gpmark.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        for _ in zip(members(model), members(copy), strict=True):
            assert copy.levels_.equals(model.levels_) and copy.domain_.equals(model.domain_)
            assert (copy.predict(X) == model.predict(X)).all()
    assert len(model.levels_)


ROW = {"weight": [2, 2], "power": [None, 100], "origin": ["japan", "mars"]}
ROW |= {"sold": ["2021-03-11", "2021-03-02"], "turbo": [True, False]}


def test_a_stored_model_still_opens():
    """Its formula is a[origin]*weight + power + 1000*missing(power) + sold."""
    assert gpmark.load(SAMPLE).predict(ROW).tolist() == [5 + 120 + 1000 + 10, -14 + 100 + 1]


def test_damage_to_the_encoding_is_refused_or_harmless(tmp_path):
    text, path = SAMPLE.read_text(), tmp_path / "model.json"
    entries = [lambda content: content["front"][0]["tables"][0]]
    entries += [lambda content, name=name: content["encoding"][name] for name in ROW]
    keys = ["kind", "fill", "indicator", "unit", "origin", "levels"]
    keys += ["name", "column", "values", "pooled", "first", "rows"]
    for entry, key in ((entry, key) for entry in entries for key in keys):
        for junk in None, -1, np.nan, "", "weight", "code", "NaT", [], [1], ["a", "a"]:
            content = json.loads(text)
            entry(content)[key] = junk
            path.write_text(json.dumps(content))
            try:
                model = gpmark.load(path)
            except ValueError as error:
                assert "not a usable gpmark model" in str(error)
                continue
            assert np.isfinite(model.predict(ROW)).all() and model.export("sql")


@pytest.mark.parametrize(
    ("name", "infix", "latex"),
    [
        ("a[origin]", "a[origin]", r"a_{\mathrm{origin}}"),
        ("b2[fuel type]", 'b2["fuel type"]', r"{b_{2}}_{\mathrm{fuel\ type}}"),
        ("a[-1]", 'a["-1"]', r"a_{\text{-1}}"),
        ("missing(hp)", "missing(hp)", r"\operatorname{missing}(\mathrm{hp})"),
        ('missing(")")', r'missing("\")\"")', r'\operatorname{missing}(\text{")"})'),
        ("speed[m/s]", '"speed[m/s]"', r"\text{speed[m/s]}"),
    ],
)
def test_names_that_come_from_a_column(name, infix, latex):
    tree = Tree.from_nodes([gpmark.Node("variable", name, 2.0, 0, 0)])
    assert tree.to_infix() == f"2*{infix}" and tree.to_latex().endswith(latex)
    assert Tree.from_infix(tree.to_infix()) == tree
