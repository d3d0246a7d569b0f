"""A sheet reads as the same table in a text file does, and `read_table` gives either as a frame."""

import json
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from gpmark import read_table
from gpmark.cli import main

SAMPLES = Path(__file__).with_name("samples")
KINDS = ["xlsx", "xls", "ods"]
LINE = [["x", "y"], *([x / 4, 2 * x + 1] for x in range(12))]


def as_frame(rows):
    return pd.DataFrame([dict(enumerate(row)) for row in rows], dtype=object)


def save(path, **sheets):
    if path.suffix == ".xls":
        book = xlwt.Workbook()
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    form = "yyyy-mm-dd hh:mm" if isinstance(cell, date) else "General"
                    sheet.write(row, column, cell, xlwt.easyxf(num_format_str=form))
        book.save(path)
    else:
        with pd.ExcelWriter(path) as writer:
            for name, rows in sheets.items():
                frame = as_frame(rows)
                frame.to_excel(writer, sheet_name=name, header=False, index=False)
    return path


@pytest.fixture(params=KINDS)
def path(request, tmp_path):
    return tmp_path / f"book.{request.param}"


UNTIDY = [
    [None, "Tests of May"],
    [],
    [None, "when", "mass", "ok", "note"],
    [None, None, "kg"],
    [None, datetime(2024, 5, 1), 1.234, True, 'a "b"\tc'],
    [None, datetime(2024, 5, 2, 10, 30), "n/a", False, "x"],
    [],
    [None, None, 1 / 3, None, None],
]


def test_a_sheet_reads_as_its_text_does(path):
    text = path.with_suffix(".csv")
    as_frame(UNTIDY).to_csv(text, header=False, index=False)
    frame, expected = read_table(save(path, data=UNTIDY)), read_table(text)
    pd.testing.assert_frame_equal(frame, expected, check_dtype=False)
    assert [dtype.kind for dtype in frame.dtypes] == ["M", "f", "b", "O"]
    np.testing.assert_allclose(frame["mass"], [1.234, np.nan, 1 / 3], 1e-15)
    assert frame["when"][1] == datetime(2024, 5, 2, 10, 30)
    notes = ["took row 3 as the header", "took row 4 as units", "passed over 1 row(s) without data"]
    assert frame.attrs == expected.attrs == {"units": {"mass": "kg"}, "notes": notes}


def test_numbers_stored_as_text_leave_the_others_alone(path):
    save(path, data=[["a", "b"], [1.234, "2,5"], [5.678, "3,5"]])
    for decimal in (None, ","):
        frame = read_table(path, decimal=decimal)
        assert frame.to_dict("list") == {"a": [1.234, 5.678], "b": [2.5, 3.5]}


def test_choosing_a_sheet(path):
    save(path, blank=[], cover=[["version", 2]], first=LINE, Second=[["z"], [5]])
    assert read_table(path).attrs["notes"] == [
        "read sheet 'first'; sheet= chooses another: 'cover', 'Second'"
    ]
    assert read_table(path, sheet="second").to_dict("list") == {"z": [5]}
    with pytest.raises(ValueError, match="no sheet 'x'; the sheets are 'blank', 'cover', 'first'"):
        read_table(path, sheet="x")
    with pytest.raises(ValueError, match="sheet 'blank' is empty"):
        read_table(path, sheet="blank")


def test_totals_are_refused(path):
    save(path, data=[["who", "a"], ["Ann", 1], ["Bob", 2], ["Cy", 4], ["Total", 7]])
    with pytest.raises(ValueError, match="row 5 looks like a summary"):
        read_table(path)


def test_hidden_sheets_times_and_error_cells(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["secret"])
    book.active.sheet_state = "hidden"
    sheet = book.create_sheet("data")
    sheet.append(["hour", "span", "a"])
    sheet.append([time(10, 30), timedelta(hours=30), "#N/A"])
    sheet.append([time(0, 0, 1), timedelta(seconds=1.5), 2])
    book.save(path)
    frame = read_table(path)
    assert frame["hour"].dt.total_seconds().tolist() == [37800, 1]
    assert frame["span"].dt.total_seconds().tolist() == [108000, 1.5]
    np.testing.assert_equal(frame["a"].to_numpy(), [np.nan, 2])
    sheet["C2"] = "#DIV/0!"
    book.save(path)
    with pytest.raises(ValueError, match="column 'a', row 2: '#DIV/0!' is not a number"):
        read_table(path)


def test_a_damaged_workbook_is_one_line(path, capfd):
    whole = save(path, data=LINE).read_bytes()
    for length in (4, 100, len(whole) // 3):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="damaged workbook"):
            read_table(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("kind", KINDS)
def test_an_encrypted_workbook(kind):
    with pytest.raises(ValueError, match="encrypted; save it without a password"):
        read_table(SAMPLES / f"encrypted.{kind}")


def test_limits_of_size(tmp_path, monkeypatch):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active["XFD1048576"] = 1
    for _ in range(2):
        book.save(path)
        with pytest.raises(ValueError, match="spans more than 50,000,000 cells"):
            read_table(path)
        book.active["A1"] = "a"
    monkeypatch.setattr("gpmark.io._tables._workbooks.MAX_UNPACKED_BYTES", 2_000_000)
    with zipfile.ZipFile(save(path, data=LINE), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/large.xml", bytes(2_000_000))
    with pytest.raises(ValueError, match="unpacks to more than 2 MB"):
        read_table(path)


def test_the_commands_read_a_sheet(tmp_path, capsys):
    path = save(tmp_path / "book.xlsx", about=[["run"], [1], [2], [3]], data=LINE)
    model = str(tmp_path / "model.json")
    fit = ["fit", str(path), "--target", "y", "--max-evaluations", "2000", "--out", model]
    with pytest.raises(SystemExit, match="2"):
        main(fit)
    assert "That is sheet 'about'; --sheet chooses another: 'data'" in capsys.readouterr().err
    main([*fit, "--sheet", "data"])
    capsys.readouterr()
    main(["predict", model, str(path), "--sheet", "data", "--json"])
    predicted = json.loads(capsys.readouterr().out)["columns"]["prediction"]
    np.testing.assert_allclose(predicted, [y for _, y in LINE[1:]], atol=1e-3)


def test_messages_of_read_table_name_its_arguments(tmp_path):
    path = tmp_path / "table.csv"
    with pytest.raises(FileNotFoundError):
        read_table(path)
    path.write_text("zip;mass;day\n01234;1.250;01/02/2024\n")
    with pytest.raises(ValueError, match=r'give decimal="," or decimal="."'):
        read_table(path)
    with pytest.raises(ValueError, match='give dates="dmy" or dates="mdy"'):
        read_table(path, decimal=",")
    frame = read_table(path, decimal=",", dates="dmy", text="zip")
    assert frame.iloc[0].tolist() == ["01234", 1250, datetime(2024, 2, 1)]
    for name, value in {"sheet": "a", "sep": "ab", "decimal": ";", "dates": "dym"}.items():
        with pytest.raises(ValueError, match=name):
            read_table(path, **{name: value})
