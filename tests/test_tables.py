"""A table as people save it reads as the clean one does, or gets a message that names the cause."""

import gzip
import io
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from gpmark.io._tables import NotNumbers, as_text, find_clock, open_table, refuse_summaries

CLEAN = "a,b c,y\n1.5,-2,1234.5\n0.25,3,7\n4,5e-3,8.125\n"
VALUES = {"a": [1.5, 0.25, 4], "b c": [-2, 3, 5e-3], "y": [1234.5, 7, 8.125]}
SPACED = '  a   "b c"  y\n 1.5  -2 \t1234.5 \n0.25   3    7\n 4   5e-3  8.125\n'
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return open_table(str(path), **options)

    return read


def numbers(table):
    return {name: table.numbers(name).tolist() for name in table.names}


SAME = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": '"' + CLEAN.strip().replace(",", '", "').replace("\n", '"\n"') + '"',
    "decimal commas": EUROPEAN,
    "declared separator": "sep=;\n" + EUROPEAN,
    "groups of digits": CLEAN.replace("1234.5", '"1,234.5"'),
    "european groups": EUROPEAN.replace("1234", "1.234"),
    "spaced groups": EUROPEAN.replace("1234", "1\u202f234"),
    "typeset minus": CLEAN.replace("-2", "−2"),
    "title": "Tests, 2024\n\n" + CLEAN,
    "padded title": "Tests;;\nRows;3;\n;;\n" + EUROPEAN,
    "notes as wide as the table": "by,Ann,Lab\n\n" + CLEAN,
    "title of two lines": '"Tests\r\nof 2024"\r\n\r\n' + CLEAN,
    "comments": "# made by, and for, us\n" + CLEAN + "# end\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("\n0", "\n\n  \n,,\n0") + ",,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "the same below the header alone": CLEAN.replace("\n", ",\n").replace("y,", "y"),
    "the same in the header alone": CLEAN.replace("y", "y,"),
    "line break in a name": CLEAN.replace("b c", '"b\nc"'),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "fortran": CLEAN.replace("1234.5", "1.2345D+03").replace("5e-3", "0.5d-2"),
    "runs of spaces": SPACED,
    "the same below a title": "Tests of May\n" + SPACED,
    "the same with decimal commas": SPACED.replace(".", ","),
    "the same with comments": "# one\n" + SPACED.replace("7\n", '7 # odd\n  # "a b\n'),
    "the same, aligned": pd.DataFrame(VALUES).to_string(index=False, col_space=12),
    "the same, with an index": pd.DataFrame(VALUES).to_string(col_space=12).replace("b c", '"b c"'),
    "the same from R": '"a" "b c" "y"\n"1" 1.5 -2 1234.5\n"2" 0.25 3 7\n"3" 4 5e-3 8.125\n',
    "many comments": "# a, b\n#c\n" * 200 + CLEAN,
    "rows commented out": CLEAN.replace("\n0", "\n# 1,2,3\n#4,5,6\n0"),
    "header in a comment": "# Made, by, hand\n#" + CLEAN,
    "units": CLEAN.replace("y\n", "y\nkg,-,m/s^2\n"),
    "no units": CLEAN.replace("y\n", "y\n-,,-\n"),
    "index": pd.DataFrame(VALUES).to_csv(),
}


@pytest.mark.parametrize("case", SAME)
def test_the_same_as_the_clean_file(read, case):
    assert numbers(read(SAME[case])) == VALUES


def test_options_and_containers(read):
    assert numbers(read(CLEAN.encode("utf-16"), encoding="utf-16")) == VALUES
    assert numbers(read(("\ufeff" + CLEAN).encode("utf-16-be"), encoding="utf-16-be")) == VALUES
    assert numbers(read(gzip.compress(CLEAN.encode()), "table.csv.GZ")) == VALUES
    assert numbers(read(CLEAN.replace(",", ":"), sep=":")) == VALUES
    assert numbers(read(pd.DataFrame(VALUES, index=[5, 1, 9]).to_parquet())) == VALUES
    assert numbers(read("a;b\n1,234;5\n", decimal=".")) == {"a": [1234], "b": [5]}
    assert numbers(read("a;b\n1.234;5\n", decimal=",")) == {"a": [1234], "b": [5]}


@pytest.mark.parametrize("delimiter", [" ", ",", "\t", ", "])
@pytest.mark.parametrize(
    ("header", "names", "units"),
    [
        ("", ["x1", "x2"], {}),
        ("Measured twice", ["x1", "x2"], {}),
        ("t x", ["t", "x"], {}),
        ("t, x", ["t", "x"], {}),
        ("Second run\nt V", ["t", "V"], {}),
        ("t (s) x [m]", ["t (s)", "x [m]"], {}),
        ("t x\ns m", ["t", "x"], {"t": "s", "x": "m"}),
    ],
)
def test_what_savetxt_writes(read, delimiter, header, names, units):
    values, file = np.random.default_rng(0).normal(size=(5, 2)), io.BytesIO()
    np.savetxt(file, values, delimiter=delimiter, header=header, footer="the end")
    table = read(file.getvalue())
    assert numbers(table) == dict(zip(names, values.T.tolist(), strict=True))
    assert table.units == units
    assert table.find(f"# {names[0]}") == names[0]


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1,2\n3,4\n", ["x1", "x2"], [1, 2]),
        ("0 1\n3 4\n", ["x1", "x2"], [1, 2]),
        ("Title\n\n1;2,5\n3;4\n", ["x1", "x2"], [3, 4]),
        ("1,2\n3,oops\n5,6\n", ["x1", "x2"], [1, 2, 3]),
        ("5.1,3.5,setosa\n4.9,3,setosa\n", ["x1", "x2", "x3"], [1, 2]),
        ("2024-01-01,5\n2024-01-02,6\n", ["x1", "x2"], [1, 2]),
        ('18.0   8   307.0\t"a b"\n15.0   8   350.0\t"c"\n', ["x1", "x2", "x3", "x4"], [1, 2]),
        ("Ann,34,170\nBob,28,180\nCy,40,165\n", ["x1", "x2", "x3"], [1, 2, 3]),
        ("who,400,550\nAnn,0.1,0.5\nBob,0.2,0.3\n", ["who", "400", "550"], [2, 3]),
        ("0,1\n3,4\n", ["0", "1"], [2]),
        ("land,2019,2020\nPeru,1.5,2\nChad,3,4\n", ["land", "2019", "2020"], [2, 3]),
        ("#,x\n1,2\n", ["#", "x"], [2]),
        ("# of rooms,x\n1,2\n", ["# of rooms", "x"], [2]),
        ("id,x\n#1,2\n# 2,3\n", ["id", "x"], [2, 3]),
        ("hue,x\nred,2\n#ff0000,3\n", ["hue", "x"], [2, 3]),
        ("Sample ID\ty\nSample 1\t2\nSample 2\t3\n", ["Sample ID", "y"], [2, 3]),
        ("mass\n1 234\n2 500\n", ["mass"], [2, 3]),
        ("full name\nAnn Lee\n", ["full name"], [2]),
        ("size,kind\nm,g\ns,h\n", ["size", "kind"], [2, 3]),
    ],
)
def test_names_are_told_from_data(read, content, names, rows):
    table = read(content)
    assert (table.names, table.rows.tolist()) == (names, rows)
    assert any("no header" in note for note in table.notes) == (names[0] == "x1")


@pytest.mark.parametrize("sep", [",", "\t", "   "])
def test_units_are_kept(read, sep):
    table = read("t,who,v,n,k\n[s],-,km/h,widgets,1\n1,Ann,2,3,4\n".replace(",", sep))
    assert table.units == {"t": "s", "v": "km/h", "n": "widgets", "k": "1"}
    assert (table.rows.tolist(), table.notes) == ([3], ["took row 2 as units"])


def test_single_spaces_may_leave_cells_empty(read):
    table = read("a b c\n1  3\n4 5 6\n", sep=" ")
    np.testing.assert_equal(table.numbers("b"), [np.nan, 5])


def test_decimal_commas_are_not_separators(read):
    assert numbers(read("a;b\n1,5;2,5\n")) == {"a": [1.5], "b": [2.5]}
    assert numbers(read("a, m;b, s\n1,5;2,5\n")) == {"a, m": [1.5], "b, s": [2.5]}
    table = read("a;b\n1.500;2,5\n")
    assert numbers(table) == {"a": [1500], "b": [2.5]}
    assert table.notes == ["read 1.500 in column 'a' as 1500.0"]
    assert numbers(read("a\n1,5\n2,5\n", sep=";")) == {"a": [1.5, 2.5]}


def test_every_digit_is_kept_across_blocks(read, monkeypatch):
    monkeypatch.setattr("gpmark.io._tables._reading.BLOCK_BYTES", 1024)
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(0, 20, (9000, 2)), columns=["é", "b"])
    assert numbers(read(frame.to_csv(index=False))) == frame.to_dict("list")


@pytest.mark.parametrize("mark", ".,")
def test_short_numbers_round_as_python_rounds_them(read, mark):
    values = np.random.default_rng(0).normal(0, 10.0 ** (np.arange(7000) % 9))
    cells = [f"{value:.{row % 7}f}" for row, value in enumerate(values)]
    table = read("\n".join(["a", *cells]).replace(".", mark), sep=";", decimal=mark)
    assert table.numbers("a").tobytes() == np.array(list(map(float, cells))).tobytes()


def test_any_text_that_pandas_writes_is_split_as_written(read, monkeypatch):
    monkeypatch.setattr("gpmark.io._tables._reading.BLOCK_BYTES", 64)
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list('abé¬-,"\n '), size)) for size in rng.integers(0, 20, 600)]
    frame = pd.DataFrame({"left": words[:300], "count": range(300), "right": words[300:]})
    table = read(frame.to_csv(index=False), sep=",")
    assert [cells.to_pylist() for cells in table.cells("left", "right")] == [
        words[:300],
        words[300:],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("a,b\n", "no rows"),
        ("a\n1,5\n2,5\n", "--sep"),
        ("a,a\n1,2\n", "two columns are named 'a'"),
        ("Title\n\na,b\n1,2\n \n\n3,oops\n", "column 'b', row 7: 'oops' is not a number"),
        ("a,b\n1,2\n\na,b\n3,4\n", "row 4: 'a' is not a number"),
        ("a,b\nND,ND\n1,2\n", "column 'a', row 2: 'ND'"),
        ("a,b\n5,kg\n1,2\n", "column 'b', row 2: 'kg'"),
        ("a b\n1 2\n3\n4 5\n", "row 3 has 1 cell"),
        ("a b c d\n1 2\n3 4\n", "row 1 has 4 name.* for 2 columns"),
        ("a,b\n1,2\n3,#DIV/0!\n", "row 3: '#DIV/0!'"),
        ("a,b\n1,2\n#DIV/0!\n3,4\n", "row 3 has 1 cell"),
        ("a,b\n1,2\n3,-inf\n", "row 3: '-inf' is not a finite"),
        ("a,b\n1,2\n1,2\n3,4,5\n1,2\n", "row 4 has 3 cell"),
        ("a,b\n1,2.5\n3,4,5\n6,7,5\n", "row 2 has 2 cell|row 3 has 3 cell"),
        ("b,c\nr1,1,2\nr2,3,4\n", "row 2 has 3 cell"),
        ("a;b\n1,234;5\n", "--decimal"),
        ("a;b\n1.234;5\n950;6\n", "--decimal"),
        ("a;b\n1.5;5\n2,5;6\n3.5;7\n", "row 3: '2,5' is not a number with the decimal mark"),
        ("a,b\n12%,1\n", "'12%' is not a plain number"),
        ("a,b\n$5.00,1\n", "not a plain number"),
        ("a;b\n1.250;5\n2.500;6\n", "row 2: '1.250' could be a fraction"),
        ("a\tb\n1.250\t5\n950\t6\n", "--decimal"),
        ("a;b;c\n1.250;2.5;2,5\n", "--decimal"),
        ('a, b\n1, "x, y", 2\n3, 4\n3, 4\n', "row 2 has 3 cell"),
        ("sep=;\na;b\n1;2\n3;x\n", "row 3: 'x'"),
        ('a,b\n1,"x\n2,y\n3,z\n', "never closed"),
        ("é,b\n1,2\n".encode("cp1252"), "--encoding"),
        (("a,b\n" + "1,2\n" * 9000 + "é,1\n").encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (("a,b\n" + "1,2\n" * 9000 + "é\n").encode("cp1252"), "--encoding"),
        ("a,b\n" + "1,2\n" * 300 + "1,x\n", "row 302: 'x' is not a number"),
        (b"PK\x03\x04", "damaged workbook"),
        (b"PAR1 cut short", "table.csv: .*[Pp]arquet"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_messages_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        numbers(read(content))


def test_columns_without_numbers(read):
    table = read(
        "day,time,id,none,ok,x\n13.01.2024,10:30,A1,,TRUE,NA\n14.01.2024,11:00,B2,,false,2\n"
    )
    for name, kind in {"day": "dates", "time": "dates", "id": "text", "none": "no values"}.items():
        with pytest.raises(NotNumbers, match=f"holds {kind}"):
            table.numbers(name)
    assert table.numbers("ok").tolist() == [1, 0]
    np.testing.assert_equal(table.numbers("x"), [np.nan, 2])


def test_parquet_types(read):
    frame = pd.DataFrame(
        {
            "whole": pd.array([2**60 + 1, None], "Int64"),
            "exact": [Decimal("1.5"), Decimal(2)],
            "flag": [True, False],
            "day": [date(2024, 1, 1)] * 2,
            "kind": pd.Categorical(["a", "b"]),
            "list": [[1], [2]],
        }
    )
    table = read(frame.to_parquet())
    np.testing.assert_equal(table.numbers("whole"), [2.0**60, np.nan])
    assert [table.numbers(name).tolist() for name in ("exact", "flag")] == [[1.5, 2], [1, 0]]
    assert table.labels("kind").tolist() == ["a", "b"]
    for name in ("day", "kind", "list"):
        with pytest.raises(NotNumbers):
            table.numbers(name)


def test_names_and_labels(read):
    table = read("Tempe\u0301rature ,t,T,code,n\n1,2,3,01,1.0\n1,2,3, é ,2\n1,2,3,e\u0301,\n")
    assert [table.find(name) for name in ("température", "t", "T")] == ["Température", "t", "T"]
    assert table.labels("code").tolist() == ["01", "é", "é"]
    assert table.labels("n").tolist() == [1, 2, None]
    with pytest.raises(ValueError, match="no column 'x'; the columns are 'Température', 't'"):
        table.find("x")
    assert read(",kind,y\nr1,red,5\n").names == ["kind", "y"]


@pytest.mark.parametrize("late", ["NA", "1 234", "−3", " ", "7"])
def test_a_late_odd_cell_reads_as_an_early_one_does(read, late):
    rows = [f"{row},0.5" for row in range(300)]
    early = numbers(read("\n".join(["a,b", f"1,{late}", ",", *rows])))
    found = numbers(read("\n".join(["a,b", *rows, ",", f"1,{late}"])))
    np.testing.assert_equal(found, {name: np.roll(values, -1) for name, values in early.items()})


def test_cells_stay_as_written_while_a_logger_adds_rows(read, tmp_path):
    table = read("id,x\n007,1.50\n,\n008,2\n")
    with open(tmp_path / "table.csv", "a") as file:
        file.write("009,3\n")
    assert [cells.to_pylist() for cells in table.cells("x", "id")] == [
        ["1.50", "2"],
        ["007", "008"],
    ]


def record(name, times):
    return f"{name},u\n" + "".join(f"{time},1\n" for time in times)


HOURS = pd.date_range("2024-01-01 20:00", periods=30, freq="h")
CLOCKS = {
    "time (s)": np.arange(30) / 10,
    "when": HOURS.strftime("%Y-%m-%dT%H:%M:%S"),
    "european": HOURS.strftime("%d.%m.%Y %H:%M"),
    "american": HOURS.strftime("%m/%d/%Y %H:%M"),
    "day,hour": HOURS.strftime("%d/%m/%Y,%H:%M"),
    "minutes": [f"10:{minute:02}" for minute in range(30)],
    "noon": pd.date_range("2024-01-01 11:50", periods=30, freq="min").strftime("%I:%M %p"),
    "month": pd.period_range("2024-01", periods=30, freq="M"),
    "stopwatch": [f"{minute}:30.5" for minute in range(50, 80)],
    "long run": [f"{hour}:00:00" for hour in range(30)],
    "elapsed": (HOURS - HOURS[0]).map(str),
    "iso": [span.isoformat() for span in HOURS - HOURS[0]],
}


@pytest.mark.parametrize("name", CLOCKS)
def test_a_clock_shows_gaps_and_reversal(read, name):
    def clock(times):
        table = read(record(name, times))
        return find_clock(table)

    times = list(CLOCKS[name])
    assert clock(times) == (name.split(","), None)
    assert "row 12: " in clock(times[:10] + times[12:]).fault
    assert "row 22: " in clock([*times[:20], "," * name.count(","), *times[21:]]).fault
    assert "row 3: " in clock(times[::-1]).fault


def test_a_signal_is_no_clock(read):
    for name, values in [("T", range(9)), ("time", [3, 1, 4, 1, 5, 9, 2, 6])]:
        assert find_clock(read(record(name, values))) == ([], None)


@pytest.mark.parametrize("times", [HOURS - HOURS[0], HOURS, (HOURS + pd.Timedelta("4h")).time[:24]])
def test_a_clock_in_parquet_shows_gaps(read, times):
    frame = pd.DataFrame({"when": times})
    assert find_clock(read(frame.to_parquet())) == (["when"], None)
    assert "row 12: " in find_clock(read(frame.drop(index=10).to_parquet())).fault


@pytest.mark.parametrize("above", [0, 300])
def test_a_quoted_cell_may_follow_a_space(read, above):
    table = read("a, place, b\n" + '5, "z", 6\n' * above + '1, "x, y", 2\n\n3,  "p,  ""q"" r", 4\n')
    assert table.labels("place")[-2:].tolist() == ["x, y", 'p, "q" r']
    assert table.numbers("b")[-2:].tolist() == [2, 4]
    assert table.rows[-1] == above + 4


def test_parquet_decimals_and_truths_read_as_their_text_does(read):
    texts = [f"{value:.6f}" for value in np.random.default_rng(0).uniform(0, 1000, 200)]

    def decimals(values):
        return pd.array(list(map(Decimal, values)), pd.ArrowDtype(pa.decimal128(38, 18)))

    columns = {"x": decimals(texts), "whole": decimals([0, 10] * 100), "flag": [True, False] * 100}
    table = read(pd.DataFrame(columns | {"half": decimals(["0.5", "0"] * 100)}).to_parquet())
    assert table.numbers("x").tolist() == list(map(float, texts))
    assert table.labels("whole")[:2].tolist() == [0, 10]
    assert table.labels("half")[:2].tolist() == ["0.5", "0"]
    assert table.labels("flag")[:2].tolist() == ["True", "False"]
    assert as_text(table.cells("whole")[0])[:2].to_pylist() == ["0", "10"]


@pytest.mark.parametrize("word", ["NA", "Na", "null", "n/a", "?"])
def test_a_word_for_missing_is_a_label_among_words(read, word):
    table = read(f"region,n,ok\nEU,1,true\n{word},{word},{word}\n,2,false\n")
    assert table.labels("region").tolist() == ["EU", word, None]
    assert f"took {word!r} for a class" in table.notes[0]
    assert table.labels("region", classes=["EU", "AS"]).tolist() == ["EU", None, None]
    assert table.labels("n").tolist() == [1, None, 2]
    assert table.labels("ok").tolist() == ["true", None, "false"]


def test_a_dash_is_a_gap_among_numbered_classes(read):
    table = read("n,sign\n1,+\n-,-\n2,+\n")
    assert table.labels("n").tolist() == [1, None, 2]
    assert table.labels("sign").tolist() == table.labels("sign", ["+", "-"]).tolist() == list("+-+")


SAMPLES = pd.DataFrame(
    np.random.default_rng(0).uniform(1, 9, (30, 2)), [f"s{row}" for row in range(30)], ["a", "b"]
)


def with_rows(rows):
    return pd.concat([SAMPLES, pd.DataFrame(rows).T]).round(2)


def check_summaries(table):
    refuse_summaries(table, {name: table.numbers(name) for name in "ab"})


@pytest.mark.parametrize(
    "rows",
    [
        {"Total": SAMPLES.sum(), "Mean": SAMPLES.mean(), "SD": SAMPLES.std()},
        {"Min": SAMPLES.min(), "Max": SAMPLES.max()},
        {"SD": SAMPLES.std()},
        {"Std. Dev.": SAMPLES.std()},
        {"mean (n = 30)": SAMPLES.mean()},
        {"Yhteensä": SAMPLES.sum()},
        {"": SAMPLES.sum()},
        SAMPLES.describe().T,
    ],
    ids=lambda rows: next(iter(rows)),
)
def test_summary_rows_are_refused(read, rows):
    for content in (with_rows(rows).to_csv(), with_rows(rows).to_parquet()):
        with pytest.raises(ValueError, match="row 32 looks like a summary"):
            check_summaries(read(content))


@pytest.mark.parametrize(
    "frame",
    [
        with_rows(dict.fromkeys(("Max", "SD", "Total Recall"), SAMPLES.iloc[0])),
        with_rows({"centre": SAMPLES.mean()}),
        SAMPLES.assign(grade=["poor"] * 25 + ["average"] * 5),
        SAMPLES[:4].assign(grade=["poor", "good", "average", "good"]),
        SAMPLES.assign(a=2.0 ** np.arange(30), b=3 * 2.0 ** np.arange(30)),
    ],
    ids=["names", "centre point", "category", "rare category", "doubling"],
)
def test_rows_that_only_resemble_summaries_are_data(read, frame):
    check_summaries(read(frame.to_csv()))


def test_summaries_may_come_first_or_have_no_label(read):
    with pytest.raises(ValueError, match="row 2 looks like a summary"):
        check_summaries(read(with_rows({"All": SAMPLES.sum()})[::-1].to_csv()))
    means = ",".join(map(str, SAMPLES.mean()))
    with pytest.raises(ValueError, match="row 33 looks like a summary"):
        check_summaries(read(f"{SAMPLES.to_csv(index=False)}\n{means}\n"))
