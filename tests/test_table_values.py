"""Each column of a table gets the type that a person would give it, or a message."""

from datetime import date, time

import numpy as np
import pandas as pd
import pytest

from gpmark.io._tables import open_table


@pytest.fixture
def column(tmp_path):
    def column(cells, **options):
        path = tmp_path / "table.csv"
        pd.DataFrame({"a": cells, "b": 1}).to_csv(path, index=False)
        return open_table(str(path), **options)

    return column


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "?", "-", " – ", ".", "#N/A"])
def test_gaps_in_each_kind_of_column(column, gap):
    np.testing.assert_equal(column(["1.5", gap, "2"]).values("a"), [1.5, np.nan, 2])
    np.testing.assert_equal(column(["1,5", gap, "2"]).values("a"), [1.5, np.nan, 2])
    np.testing.assert_equal(column([gap, gap]).values("a"), [np.nan, np.nan])
    truths = column(["TRUE", gap, "false"]).values("a")
    assert (truths.dtype, truths.tolist()) == ("boolean", [True, pd.NA, False])
    days = column([gap, "2024-03-01", "2024-03-02"]).values("a")
    assert days.tolist() == [pd.NaT, pd.Timestamp(2024, 3, 1), pd.Timestamp(2024, 3, 2)]


@pytest.mark.parametrize("stray", ["1.2.3", "12 kg", "oops", "#DIV/0!", "<0.1", "3D6"])
@pytest.mark.parametrize("numbers", [[1, 2], [0, 1] * 50, list(range(100))])
def test_stray_text_among_numbers_is_an_error(column, numbers, stray):
    with pytest.raises(ValueError, match=f"row {len(numbers) + 2}: '{stray}' is not a number"):
        column([*numbers, stray]).values("a")


def test_measurements_never_become_categories(column):
    with pytest.raises(ValueError, match="'ND' is not a number"):
        column([*range(40), *["ND"] * 60]).values("a")
    with pytest.raises(ValueError, match="'0 kg' is not a plain number"):
        column([f"{mass} kg" for mass in range(100)]).values("a")


@pytest.mark.parametrize(
    ("cells", "is_noted"),
    [
        (["usa", "japan", "usa"], False),
        (["+", "-", "+"], False),
        (["1. White", "2. Black"], False),
        (["Spring 2024", "Autumn 2024"], False),
        (["2", "3", "4", "5more"] * 5, True),
        (["1st", "2nd", "3rd"] * 5, True),
        (["113803", "A/5 21171", "PC 17599", "373450", "W./C. 6608"], True),
    ],
)
def test_categories(column, cells, is_noted):
    table = column(cells)
    values = table.values("a")
    assert (values.dtype, values.tolist(), bool(table.notes)) == ("category", cells, is_noted)


def test_levels_are_tidied_and_may_be_asked_for(column):
    table = column(["é ", "e\u0301", "NA", ""])
    assert table.values("a").cat.codes.tolist() == [0, 0, -1, -1]
    assert table.notes == ["took 'NA' in column 'a' for a missing value"]
    assert column(["01", "2"]).categories("a").tolist() == ["01", "2"]


MOMENTS = pd.date_range("2024-01-10", periods=40, freq="7h")


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y/%m/%d %H:%M",
        "%Y-%m-%dT%H:%MZ",
        "%d.%m.%Y %H:%M",
        "%d/%m/%y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d %b %Y %H:%M",
        "%d-%b-%y",
        "%B %d, %Y",
    ],
)
def test_dates(column, form):
    cells = MOMENTS.strftime(form).str.removesuffix(" 00:00")
    expected = MOMENTS if "%M" in form else MOMENTS.normalize()
    assert column(cells).values("a").tolist() == expected.tolist()


def test_offsets_and_durations(column):
    moments = column(["2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00"]).values("a")
    assert moments.tolist() == [pd.Timestamp(2024, 3, 31, hour) for hour in (0, 1)]
    spans = {"10:30": 37800, "1:30.5": 90.5, "30:00:01": 108001, "1:30 PM": 48600, "PT2M": 120}
    for cell, seconds in spans.items():
        assert column([cell]).values("a").dt.total_seconds().tolist() == [seconds]


def test_day_and_month_are_never_guessed_in_silence(column):
    cells = ["01/01/2024", "01/02/2024"]
    with pytest.raises(ValueError, match=r"row 3: .* could be 2024-02-01 or 2024-01-02; give --d"):
        column(cells).values("a")
    assert column(cells, dates="mdy").values("a")[1] == pd.Timestamp(2024, 1, 2)
    fitted = column(["13/01/2024"])
    fitted.values("a")
    for table in column(cells, fitted=fitted.notation), column(["01.01.2024", "01.02.2024"]):
        assert table.values("a")[1] == pd.Timestamp(2024, 2, 1)
        assert table.notes[0].endswith("in column 'a' as 2024-02-01")
    with pytest.raises(ValueError, match="row 4: '01/15/2024' is not a date in the order dmy"):
        column(["13/01/2024", "14/01/2024", "01/15/2024"]).values("a")
    with pytest.raises(ValueError, match="row 2: '2024-02-30' is not a date"):
        column(["2024-02-30", "2024-03-01", "2024-03-02"]).values("a")


def test_parquet_keeps_its_types(tmp_path):
    noon = pd.Timestamp(2024, 1, 1, 12)
    columns = {
        "flag": ([True, None], True),
        "day": ([date(2024, 1, 1), None], noon.normalize()),
        "zoned": ([noon.tz_localize("UTC").tz_convert("Asia/Tokyo"), None], noon),
        "hour": ([time(12), None], pd.Timedelta("12h")),
        "span": ([pd.Timedelta("3s"), None], pd.Timedelta("3s")),
        "code": (pd.Categorical(["1", None]), "1"),
        "word": (["x", None], "x"),
    }
    pd.DataFrame({name: pair[0] for name, pair in columns.items()}).to_parquet(tmp_path / "t")
    table = open_table(str(tmp_path / "t"))
    for name, (_, first) in columns.items():
        values = table.values(name)
        assert (values[0], values.isna().tolist()) == (first, [False, True])
        assert values.dtype != object
