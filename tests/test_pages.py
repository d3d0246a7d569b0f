"""What a notebook shows of trees and models, and a model's page."""

import base64
import copy
import json
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sklearn
from estimators import quick, record, table
from reference import FUNCTIONS

import gpmark
from gpmark import Node, SymbolicClassifier, SymbolicRegressor, SystemIdentifier, Tree
from gpmark.cli import main
from gpmark.pages._mathml import typeset
from gpmark.plots._rows import HeldOut, Rows

SAMPLES = Path(__file__).parent / "samples"
NAMES = ["<script>a</script>", r"$\frac{$ &amp; 5%", "@0", "_温度\x1b"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.rows, self.marked, self.links = set(), "", [], [], []
        self._is_cell = False
        self.feed(str(html))
        images = [link.split(",")[1] for link in self.links if link.startswith("data:image/svg")]
        self.pictures = [ElementTree.fromstring(base64.b64decode(image)) for image in images]

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += [attributes[name] for name in ("src", "href") if name in attributes]
        if tag == "tr":
            self.rows.append([])
            self.marked += [self.rows[-1]] * ("marked" in attributes.get("class", ""))
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self._is_cell = True

    def handle_endtag(self, tag):
        self._is_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.text += data
        if self._is_cell:
            self.rows[-1][-1] += data

    def row(self, first):
        return next(row[1:] for row in self.rows if row[0] == first)


def read(path):
    return Page(Path(path).read_text(encoding="utf-8"))


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def model():
    return quick(SymbolicRegressor, initial="x0*x1 + x0**2", loss="squared").fit(*table())


def test_a_tree_is_latex_unless_it_is_huge_or_a_name_needs_mathml():
    tree = Tree.from_infix("0.123456789*x/speed")
    assert tree._repr_latex_() == r"$\displaystyle \frac{0.123457 \cdot x}{\mathrm{speed}}$"
    assert tree._repr_html_() is None
    huge = Tree.parse("(+ x " * 5000 + "x" + ")" * 5000)
    assert huge._repr_latex_() is huge._repr_html_() is None
    page = Page(Tree.from_infix('2*"a<b>"')._repr_html_())
    assert "2·a<b>" in page.text and "b" not in page.tags


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_is_typeset(name):
    arguments = ["speed", "x1[-2]", "-1e-9"][: FUNCTIONS[name][0]]
    text = Page(typeset(Tree.parse(f"({name} {' '.join(arguments)})"), 4)).text
    assert "speed" in text and not re.search(r"[\\{}@&]", text)


def test_a_formula_breaks_only_between_terms():
    html = typeset(Tree.from_infix("-a*(b - c) + d[-1] - 2*e"), 4, side="y")
    terms = [Page(term).text for term in html.split("<wbr>")]
    assert terms == ["y=−a·(b−c)", "+d[−1]", "−2·e"]


@pytest.mark.parametrize("name", [*NAMES, "", "x²", "&#60;b&#62;"])
def test_a_name_stays_text_in_mathml(name):
    page = Page(typeset(Tree.from_nodes([Node("variable", name, 1, 0, 0)]), 4, side="left side"))
    assert page.text == f"left side={name}"
    assert page.tags == {"math", "mtext", "mo"}


def test_a_model_shows_what_it_knows(model):
    page = Page(model._repr_mimebundle_()["text/html"])
    assert model.formula_ in page.text and "“squared”" in page.text
    for name, constant in model.constants_.iterrows():
        value, error, _ = page.row(name)
        assert number(value) == pytest.approx(constant["value"], rel=1e-5)
        assert number(error) == pytest.approx(constant["standard_error"], rel=0.06)
    assert list(map(number, page.row("x0")[:2])) == model.domain_.loc["x0", "low":"high"].tolist()
    assert [row[0] for row in page.marked] == [f"{model.tree_.size} ★"]
    # For a notebook that removes MathML, which would leave x2 of a square.
    assert page.marked[0][-1].endswith(model.tree_.to_infix(digits=4))


def test_the_mark_follows_a_selection(model):
    model.save("model.json")
    assert Page(gpmark.load("model.json").select(1)._repr_html_()).marked[0][0] == "1 ★"


def test_scikit_learns_ways_are_kept(model):
    assert "sk-top-container" in SymbolicRegressor()._repr_mimebundle_()["text/html"]
    with sklearn.config_context(display="text"):
        assert model._repr_mimebundle_() == {"text/plain": repr(model)}


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.json")), ids=lambda path: path.stem)
def test_every_stored_model_is_shown(path):
    model = gpmark.load(path)
    for page in Page(model._repr_html_()), read(model.report("page.html")):
        parts = getattr(model, "estimators_", [model])
        assert all(part.formula_ in page.text for part in parts) and len(page.marked) == len(parts)


def test_the_view_does_not_load_matplotlib(fresh_python):
    shown = f"gpmark.load({str(SAMPLES / 'regressor-v2.json')!r})._repr_html_()"
    assert "matplotlib" not in fresh_python(f"import sys, gpmark; {shown}; print(*sys.modules)")


@pytest.mark.parametrize("kind", [SymbolicRegressor, SymbolicClassifier, SystemIdentifier])
def test_a_page_stands_alone_and_names_stay_text(kind):
    X, y = table()
    X, y = pd.DataFrame(X, columns=NAMES[1:]), pd.Series(X @ [1, 2, 3], name=NAMES[0])
    y = (
        y.map(lambda value: NAMES[int(value > 0) + (value > 3)])
        if kind is SymbolicClassifier
        else y
    )
    model = quick(kind, **{"input_lags": [0]} if kind is SystemIdentifier else {}).fit(X, y)
    page = read(model.report("page.html", X, y, held_out=(X[:30], y[:30])))
    assert "script" not in page.tags and all(name in page.text for name in NAMES)
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert len(page.pictures) == 6
    drawn = "".join(text for picture in page.pictures for text in picture.itertext())
    assert NAMES[0] in drawn and NAMES[1] in drawn and "mathdefault" not in drawn


def test_a_large_table_makes_a_small_page(model):
    X, y = table(rows=300_000)
    path = model.report("page.html", X, y, held_out=(X, y))
    assert path.stat().st_size < 1_000_000
    assert "2,000 of the 300,000 rows" in read(path).text


@pytest.mark.parametrize("rows", [1, 2, 30])
def test_a_page_of_few_rows_or_of_a_constant(rows):
    X, y = table(rows)[0].round(), np.ones(rows)
    page = read(quick(SymbolicRegressor).fit(X, y).report("page.html", X, y, held_out=(X, y)))
    assert "no relation" in page.text


@pytest.mark.parametrize(
    ("task", "score"), [("regression", "r2"), ("classification", "accuracy"), ("system", "r2")]
)
def test_the_commands_page_agrees_with_what_it_prints(task, score, capsys):
    u, y = record(noise=0.1)
    y = {"regression": u * u + y / 9, "classification": np.where(u > y, "p", "q"), "system": y}[
        task
    ]
    pd.DataFrame({"u": u, "y": y}).to_csv("table.csv", index=False)
    command = f"fit table.csv --target y --task {task} --max-evaluations 2000 --report page.html"
    assert main([*command.split(), "--json"]) == 0
    summary, page = json.loads(capsys.readouterr().out), read("page.html")
    count, shown = page.row("held-out")
    assert (count, shown) == (str(summary["held_out_rows"]), f"{summary['scores'][score]:.5g}")
    [(size, loss, held_out, _)] = page.marked
    assert size == f"{summary['size']} ★" and number(loss) > 0
    if task == "regression" and summary["noise"] == "squared":
        assert number(held_out) == pytest.approx(summary["scores"]["rmse"] ** 2, rel=1e-3)


@pytest.mark.parametrize(("name", "message"), [("a.csv", ".html"), ("no/a.html", "No such file")])
def test_a_bad_name_for_the_page_is_refused_before_the_search(name, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["fit", "absent.csv", "--target", "y", "--report", name])
    assert message in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore:left out")
@pytest.mark.parametrize("kind", [SymbolicRegressor, SymbolicClassifier])
def test_a_page_of_every_kind_of_cell(kind):
    rng, count = np.random.default_rng(), 600
    level, size = rng.integers(0, 4, count), rng.uniform(0, 1, count)
    X = pd.DataFrame(
        {
            "<i>": np.array([*NAMES[:3], None])[level],
            "size": np.where(rng.random(count) < 0.1, np.nan, size),
            "code": pd.Categorical(rng.integers(0, 60, count)),
            "flag": size > 0.5,
            "when": pd.date_range("2024-01-01", periods=count, freq="h").where(size > 0.1),
            "clock": [f"{hour:02}:30" for hour in rng.integers(0, 24, count)],
            "wait": pd.to_timedelta(rng.integers(0, 999, count), "s"),
            "id": [f"row {row}" for row in range(count)],
            "empty": np.nan,
        }
    )
    y = pd.Series(5.0 * (level % 2) + size + rng.normal(0, 0.1, count))
    y = (y if kind is SymbolicRegressor else y.gt(3).map(str)).mask(y.index == 7)
    model = quick(kind).fit(X, y)
    page = read(model.report("page.html", X, y, held_out=(X[:50], y[:50])))
    assert len(page.pictures) == 7 + 3 and page.tags.isdisjoint({"script", "i"})
    assert page.row("fitted")[0] == "599" and all(note in page.text for note in model.notes_)
    first = model.levels_.query("column == '<i>' and level == '@0'").iloc[0]
    assert number(page.row("@0")[0].split()[0]) == pytest.approx(first["value"], rel=1e-5)


def test_a_refit_that_changes_the_noise_model_changes_the_held_out_loss_too():
    X, y = table()
    before = quick(SymbolicRegressor, loss="squared").fit(X, y)
    after = copy.copy(before).set_params(loss="absolute").refit(X, y)
    losses = HeldOut(before, Rows.of(before, X, y)).losses(after)
    assert losses[after.tree_.size] == pytest.approx(np.abs(before.predict(X) - y).mean())


def test_a_long_bracket_may_break_too():
    terms = " + ".join(f"quantity{index}" for index in range(9))
    assert typeset(Tree.from_infix(f"2*exp({terms})"), 4).count("<wbr>") == 8
