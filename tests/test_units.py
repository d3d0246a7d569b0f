"""Units: consistent formulas, conversions, a table's own units, and dimensionless groups."""

import json
import operator
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pint
import pytest
from estimators import members, quick

import gpmark
from gpmark import SymbolicClassifier, SymbolicRegressor
from gpmark.cli import main

REGISTRY = pint.UnitRegistry()
FALL = {"units": {"g": "m/s^2", "h": "m"}, "target_unit": "m/s"}
IMPOSSIBLE = "the target's unit"


def columns(rows=120, seed=0, **ranges):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({name: rng.uniform(*ends, rows) for name, ends in ranges.items()})


def noisy(y, share):
    return y + share * np.std(y) * np.random.default_rng(1).normal(size=len(y))


def fall():
    X = columns(g=(1, 20), h=(1, 50))
    return X, np.sqrt(2 * X.g * X.h)


def fitted(X, y, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", IMPOSSIBLE)
        return quick(SymbolicRegressor, **options).fit(X, y)


def by_pint(tree, quantities):
    """Pint refuses to add unlike quantities, and converts like ones."""
    root, arguments = tree.nodes[0], [by_pint(child, quantities) for child in tree.children]
    if not arguments:
        [number] = gpmark.evaluate([tree], dict.fromkeys(tree.variables or "x", np.ones(1)))[0]
        return number * quantities[root.name] if root.kind == "variable" else number
    operators = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
    with_units = {"square": np.square, "sqrt": np.sqrt, "abs": abs, "neg": operator.neg}
    with_units |= {"min": np.minimum, "max": np.maximum, "cube": lambda a: a**3}
    if root.name in operators | with_units:
        return (operators | with_units)[root.name](*arguments)
    if root.name in "<>":
        return 1.0 * {"<": operator.lt, ">": operator.gt}[root.name](*arguments)
    if root.name == "pow" and not tree.children[1].variables:
        return arguments[0] ** arguments[1]
    pure = {f"a{at}": [REGISTRY.Quantity(one).m_as("")] for at, one in enumerate(arguments)}
    return gpmark.evaluate([gpmark.Tree.parse(f"({root.name} {' '.join(pure)})")], pure)[0, 0]


def assert_consistent(model, X, units, target_unit):
    for row in members(model):
        quantities = {name: REGISTRY.Quantity(X[name][0], unit) for name, unit in units.items()}
        for name, one in model.constants_.iterrows():
            quantities[name] = REGISTRY.Quantity(one["value"], one["unit"])
        for name, own in model.levels_.groupby("constant"):
            value = model.variables(X)[name][0]
            quantities[name] = REGISTRY.Quantity(value, own["unit"].iloc[0])
        value = REGISTRY.Quantity(by_pint(model.form_, quantities)).m_as(target_unit)
        assert value == pytest.approx(model.predict(X)[0], rel=1e-6), row["formula"]


@pytest.mark.parametrize(
    ("law", "target_unit", "noise"),
    [
        ("d / t * sin(a) + v", "km/h", 0.05),
        ("sin(t) * d", "m", 0),
        ("exp(-t / 3) * v + d**2", "N", 0.1),
        ("3 * d**0.73", "W", 0.01),
        ("d + t", "1", 0),
        ("log(v) / (1 + d)", "%", 0.3),
    ],
)
def test_pint_computes_every_member_of_the_front(law, target_unit, noise):
    X = columns(d=(1, 9), t=(1, 6), v=(2, 30), a=(0.2, 2))
    units = {"d": "km", "t": "min", "v": "m/s", "a": "rad"}
    model = fitted(X, noisy(X.eval(law), noise), units=units, target_unit=target_unit)
    assert len(model.front_) > 1
    assert_consistent(model, X, units, target_unit)


def test_an_average_a_refit_and_levels_are_consistent():
    X, units = columns(40, d=(1, 9), t=(1, 6), v=(2, 30)), {"d": "m", "t": "s", "v": "kg"}
    y = noisy(X.d + X.t - X.v / 4, 1.0)
    model = fitted(X, y, units=units, target_unit="J")
    assert_consistent(model, X, units, "J")
    assert_consistent(model.refit(X, y), X, units, "J")
    X = columns(d=(1, 9), t=(1, 6), v=(2, 30)).assign(kind=list("abc") * 40)
    y = noisy(X.d * X.kind.map({"a": 1, "b": 2, "c": 4}) + X.t, 0.01)
    model = fitted(X, y, units=units, target_unit="s")
    assert "s/m" in set(model.levels_["unit"])
    assert_consistent(model, X, units, "s")


def test_a_law_that_needs_no_dimension_has_pure_constants():
    model = fitted(*fall(), **FALL)
    assert model.score(*fall()) == pytest.approx(1)
    assert set(model.constants_["unit"]) == {"1"}
    assert model.notes_ == []


def test_a_weight_of_one_shows_if_it_has_a_unit():
    X = columns(t=(0, 6))
    model = fitted(X, np.sin(X.t), units={"t": "s"}, target_unit="1")
    assert model.form_.to_infix() == "sin(c0*t)"
    assert model.constants_[["value", "unit"]].to_numpy().tolist() == [[1, "1/s"]]


def test_a_fitted_exponent_gets_a_pure_base():
    X = columns(M=(1, 90))
    model = fitted(X, 3.4 * X.M**0.73, units={"M": "kg"}, target_unit="W")
    assert sorted(model.constants_["unit"]) == ["1", "1/kg", "W"]
    assert np.isfinite(model.predict_interval(X)).all()


def test_a_constant_with_a_dimension_costs_more():
    X = columns(a=(1, 9))
    X["b"] = X.a
    for right, wrong in "ab", "ba":
        model = fitted(X, noisy(3 * X.a, 0.1), units={right: "m", wrong: "s"}, target_unit="m")
        assert model.tree_.variables == (right,)


@pytest.mark.parametrize(
    ("law", "units", "target_unit", "constant"),
    [
        ("a + b / 1000", ("km", "m"), "km", 0.001),
        ("b * sin(a * 0.017453292519943295)", ("deg", "N"), "N", np.pi / 180),
        ("b / (a + 273.15)", ("°C", "J"), "J/K", 273.15),
        ("3.6 * a / b", ("m", "s"), "km/h", 3.6),
    ],
)
def test_conversions_come_out_exactly_despite_noise(law, units, target_unit, constant):
    X = columns(300, a=(5, 170), b=(1e4, 9e4))
    units = dict(zip("ab", units, strict=True))
    model = fitted(X, noisy(X.eval(law), 1e-3), units=units, target_unit=target_unit)
    assert model.predict(X) == pytest.approx(X.eval(law), rel=1e-3)
    assert np.isclose(model.constants_["value"], constant, rtol=1e-12, atol=0).any()


def test_groups_find_a_long_law_in_the_first_restart():
    units = {"q": "C", "E": "V/m", "m": "kg", "w": "1/s", "w0": "1/s"}
    X = columns(300, q=(1, 3), E=(1, 3), m=(1, 3), w=(1, 2), w0=(3, 5))
    y = X.eval("q * E / (m * (w0**2 - w**2))")
    model = fitted(X, y, units=units, target_unit="m", max_evaluations=100_000)
    assert model.predict(X) == pytest.approx(y, rel=1e-9)
    assert model.evaluations_ < 20_000


def test_a_steep_law_is_not_flattened_to_keep_it_in_range():
    X = columns(1000, m=(1, 5), q=(1, 5), h=(1, 5), n=(1, 5), e=(1, 5))
    y, units = X.eval("m * q**4 / (h * n * e)**2"), {"m": "kg", "q": "C", "h": "J*s", "e": "F/m"}
    model = fitted(X, noisy(y, 0.1), units=units, target_unit="J", max_evaluations=30_000)
    assert model.predict(X) == pytest.approx(y, rel=0.03)


def test_a_form_s_constants_get_units():
    X = columns(conc=(0.02, 1.1))
    y, options = noisy(200 * X.conc / (0.06 + X.conc), 0.05), {"units": {"conc": "mg/l"}}
    model = fitted(X, y, form="Vm*conc/(K + conc)", target_unit="1/min", **options)
    assert model.constants_["unit"].to_dict() == {"Vm": "1/min", "K": "mg/l"}
    model = fitted(X, y, form="a*(conc + conc**2)", target_unit="1/min", **options)
    assert "unit" not in model.constants_
    assert "not consistent" in model.notes_[0]


def test_a_target_that_the_inputs_cannot_make_is_named_before_the_search():
    X, y = fall()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(UserWarning, match="unit, kg, cannot be made from the inputs"):
            quick(SymbolicRegressor, max_evaluations=10**12, **FALL | {"target_unit": "kg"}).fit(
                X, noisy(y, 1)
            )


def test_headers_and_attrs_give_units():
    X, y = fall()
    named = X.set_axis(["g (m s-2)", "h [m]"], axis=1), y.rename("v (km/h)")
    X.attrs["units"] = {"g": "m/s2", "h": "m", "v": "km/h"}
    for rows in named, (X, y.rename("v")):
        model = fitted(*rows)
        assert model.notes_[0].startswith("used the table's units: 'g")
        assert "unit" in model.constants_
        assert "unit" not in fitted(*rows, units=False).constants_
    X.attrs = {}
    assert "unit" in model.refit(X, y).constants_


@pytest.mark.parametrize("name", ["h", "h (USD)", "h (log)", "log(h)", "h (9**9**9**9)", "h ((m)"])
def test_a_header_that_is_no_unit_changes_nothing(name):
    X, y = fall()
    rows = X.set_axis(["g (m/s^2)", name], axis=1), noisy(y, 0.1).rename("v (m/s)")
    model = fitted(*rows)
    assert (model.formula_, model.notes_) == (fitted(*rows, units=False).formula_, [])


def test_pint_is_imported_only_for_units(fresh_python):
    code = """import sys, gpmark
gpmark.SymbolicRegressor(max_evaluations=200).fit({"a (m)": [1, 2, 3], "b": [3, 1, 2]}, [1, 2, 3])
print("pint" in sys.modules)"""
    assert fresh_python(code).strip() == "False"


def test_what_is_left_unsaid_is_noted():
    X, y = fall()
    X["when"] = pd.date_range("2020-01-01", periods=len(X))
    model = fitted(X, y + np.arange(len(X)), units={"h": "m"})
    assert model.notes_ == ["took 'g', with no unit, as pure numbers"]
    assert "[target]/d" in set(model.constants_["unit"])


def test_several_targets_and_a_classifier_take_units():
    X, y = fall()
    targets, units = pd.DataFrame({"v": y, "e": 2 * X.g * X.h}), {"v": "m/s", "e": "J/kg"}
    model = fitted(X, targets, units=FALL["units"], target_unit=units)
    assert set(model.constants_["unit"]) == {"1"}
    assert quick(SymbolicClassifier, units=FALL["units"]).fit(X, y > 20).score(X, y > 20) > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"units": {"height": "m"}}, "units names 'height', which is no input"),
        ({"units": {"h": "meeter"}}, "the unit of 'h', 'meeter', is none that pint knows"),
        ({"units": {"h": "m/"}}, "none that pint knows"),
        ({"target_unit": "3 m"}, "none that pint knows"),
        ({"target_unit": "1e3 m"}, "none that pint knows"),
        ({"target_unit": "1e-3 m"}, "none that pint knows"),
        ({"target_unit": "m,s"}, "none that pint knows"),
        ({"units": ["m", "s"]}, "units must be a mapping"),
        ({"units": False, "target_unit": "m"}, "no effect"),
        ({"target_unit": {"speed": "m/s"}}, "no entry for the target 'y'"),
    ],
)
def test_bad_units_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fitted(*fall(), **options)


def test_units_reach_workers_and_belong_to_a_checkpoint(tmp_path):
    X, y = fall()
    rows, options = (X, noisy(y, 0.1)), FALL | {"max_evaluations": 60_000}
    model = fitted(*rows, **options, checkpoint=tmp_path / "fit")
    with ThreadPoolExecutor(2) as pool:
        assert fitted(*rows, **options, executor=pool).front_.equals(model.front_)
    with pytest.raises(ValueError, match=r"another fit.*units"):
        fitted(*rows, **options | {"target_unit": "km/h"}, checkpoint=tmp_path / "fit")


def test_the_command_reads_a_row_of_units_and_saves_them(tmp_path, capsys):
    X, path, out = columns(t=(1, 5)), tmp_path / "drops.csv", str(tmp_path / "model.json")
    path.write_text("t,h\ns,m\n" + X.assign(h=4.9 * X.t**2).to_csv(index=False, header=False))
    command = ["fit", str(path), "--target=h", "--max-evaluations=2000", "--seed=0"]
    assert main([*command, "--out", out]) == 0
    printed = capsys.readouterr()
    assert " m/s^2 (standard errors)" in printed.out
    assert "note: used the table's units: 't' in second, 'h' in meter" in printed.err
    assert gpmark.load(out).constants_["unit"].tolist() == ["m/s^2"]
    for more, unit in (["--units", "t=min", "h=ft"], "ft/min^2"), (["--no-units"], None):
        assert main([*command, "--json", *more]) == 0
        assert json.loads(capsys.readouterr().out)["constants"]["c0"].get("unit") == unit


def test_a_stored_model_keeps_its_units_and_limits():
    model = gpmark.load(Path(__file__).parent / "samples" / "units-v2.json")
    assert model.constants_["unit"].tolist() == ["m/s^2"]
    assert (model.units, model.monotone) == ({"t": "s"}, {"t": 1})
    assert model.predict({"t": [-10, 10]}) == pytest.approx([0, 490])
