"""A table as people save it reads as the clean one does, or gets a message that names the cause."""

import gzip
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from gpmark.io._tables import NotNumbers, find_clock, read_table

CLEAN = "a,b c,y\n1.5,-2,1234.5\n0.25,3,7\n4,5e-3,8.125\n"
VALUES = {"a": [1.5, 0.25, 4], "b c": [-2, 3, 5e-3], "y": [1234.5, 7, 8.125]}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(str(path), **options)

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


def test_decimal_commas_are_not_separators(read):
    assert numbers(read("a;b\n1,5;2,5\n")) == {"a": [1.5], "b": [2.5]}
    assert numbers(read("a, m;b, s\n1,5;2,5\n")) == {"a, m": [1.5], "b, s": [2.5]}
    table = read("a;b\n1.500;2,5\n")
    assert numbers(table) == {"a": [1500], "b": [2.5]}
    assert table.notes == ["read 1.500 in column 'a' as 1500.0"]
    assert numbers(read("a\n1,5\n2,5\n", sep=";")) == {"a": [1.5, 2.5]}


def test_every_digit_is_kept_across_blocks(read, monkeypatch):
    monkeypatch.setattr("gpmark.io._tables._text.BLOCK_BYTES", 1024)
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(0, 20, (900, 2)), columns=["é", "b"])
    assert numbers(read(frame.to_csv(index=False))) == frame.to_dict("list")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("a,b\n", "no rows"),
        ("1,2\n3,4\n", "no row of column names"),
        ("a\n1,5\n2,5\n", "--sep"),
        ("a,a\n1,2\n", "two columns are named 'a'"),
        ("Title\n\na,b\n1,2\n \n\n3,oops\n", "column 'b', row 7: 'oops' is not a number"),
        ("a,b\n1,2\n\na,b\n3,4\n", "row 4: 'a' is not a number"),
        ("a,b\nkg,m\n1,2\n", "column 'a', row 2: 'kg'"),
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
        ("id,b\nx,1\ny,2\nTotal,3\n", "row 4 .* summary"),
        ('a,b\n1,"x\n2,y\n3,z\n', "never closed"),
        ("é,b\n1,2\n".encode("cp1252"), "--encoding"),
        (("a,b\n" + "1,2\n" * 9000 + "é,1\n").encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (("a,b\n" + "1,2\n" * 9000 + "é\n").encode("cp1252"), "--encoding"),
        ("a,b\n" + "1,2\n" * 300 + "1,x\n", "row 302: 'x' is not a number"),
        (b"PK\x03\x04", "save the table as CSV"),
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
}


@pytest.mark.parametrize("name", CLOCKS)
def test_a_clock_shows_gaps_and_reversal(read, name):
    def clock(times):
        table = read(record(name, times))
        return find_clock(table, table.names)

    times = list(CLOCKS[name])
    assert clock(times) == (name.split(","), None)
    assert "row 12: " in clock(times[:10] + times[12:]).fault
    assert "row 22: " in clock([*times[:20], "," * name.count(","), *times[21:]]).fault
    assert "row 3: " in clock(times[::-1]).fault


def test_a_signal_is_no_clock(read):
    for name, values in [("T", range(9)), ("time", [3, 1, 4, 1, 5, 9, 2, 6])]:
        assert find_clock(read(record(name, values)), [name]) == ([], None)
