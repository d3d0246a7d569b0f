"""Turns a sheet of a workbook into text, which is then read as any table is."""

import csv
import io
import re
import zipfile
import zlib
from typing import Any, NamedTuple

import python_calamine as calamine

from gpmark._messages import joined

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_CELLS = 50_000_000
SAMPLE_ROWS = 100
SEPARATOR = "\t"
LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
# The library reports a password only if a file's name tells it the format. These are the stream
# that holds an encrypted .xlsx, and the record FilePass at the start of an .xls.
LOCK = re.compile(
    "EncryptedPackage".encode("utf-16-le") + rb"|\x09\x08\x10\0.{16}(\x86\0\0\0)?\x2f\0", re.DOTALL
)
DAMAGED = "this is a damaged workbook, or an archive of another kind"
ENCRYPTED = "the workbook is encrypted; save it without a password"
REMEDY = "save the table as CSV or Parquet"
TOO_WIDE = f"a sheet spans more than {MAX_CELLS:,} cells; {REMEDY}"


class Sheet(NamedTuple):
    name: str
    text: str
    others: list[str]
    """The other sheets that the user might have meant."""


def read_sheet(data: bytes, name: str | None, decimal: str | None) -> Sheet:
    """The sheet with this name, or else the first visible one that has rows of numbers."""
    try:
        if data.startswith(b"PK"):
            _check_archive(data)
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheet, others = _choose(book, name)
            return Sheet(sheet.name, _text(sheet, decimal or "."), others)
    except BaseException as error:
        # A panic in the library is no `Exception`, and its class cannot be imported.
        is_panic = type(error).__name__ == "PanicException"
        if "limit exceeded" in str(error):
            raise ValueError(TOO_WIDE) from None
        if is_panic or isinstance(error, calamine.CalamineError):
            raise ValueError(ENCRYPTED if LOCK.search(data) else DAMAGED) from None
        raise


def _check_archive(data: bytes) -> None:
    """Unpacks each part in pieces, since an archive may understate their sizes."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = archive.infolist()
            if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
                limit = f"{MAX_UNPACKED_BYTES / 1e6:,.0f} MB"
                raise ValueError(f"the workbook unpacks to more than {limit}; {REMEDY}")
            if any(part.flag_bits & 1 for part in parts) or (
                "META-INF/manifest.xml" in archive.namelist()
                and b":encryption-data" in archive.read("META-INF/manifest.xml")
            ):
                raise ValueError(ENCRYPTED)
            if archive.testzip() is not None:
                raise ValueError(DAMAGED)
    except (zipfile.BadZipFile, RuntimeError, EOFError, UnicodeError, zlib.error):
        raise ValueError(DAMAGED) from None


def _choose(book: calamine.CalamineWorkbook, name: str | None) -> tuple[Any, list[str]]:
    sheets = [one for one in book.sheets_metadata if one.typ == calamine.SheetTypeEnum.WorkSheet]
    if name is None:
        names = [one.name for one in sheets if one.visible == calamine.SheetVisibleEnum.Visible]
        return _first_table(book, names)
    names = [one.name for one in sheets]
    alike = (one for one in names if one.strip().casefold() == name.strip().casefold())
    if (found := name if name in names else next(alike, None)) is None:
        raise ValueError(f"there is no sheet {name!r}; the sheets are {joined(map(repr, names))}")
    if not (sheet := book.get_sheet_by_name(found, load_merged_cells=False)).height:
        raise ValueError(f"sheet {found!r} is empty")
    return sheet, []


def _first_table(book: calamine.CalamineWorkbook, names: list[str]) -> tuple[Any, list[str]]:
    """A cover sheet has hardly any numbers."""
    filled: list[str] = []
    for place, name in enumerate(names):
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = sheet.to_python(nrows=SAMPLE_ROWS)
        if sum(any(type(cell) in (int, float) for cell in row) for row in rows) > 2:
            return sheet, filled + names[place + 1 :]
        filled += [name] * bool(rows)
    if not filled:
        raise ValueError("every visible sheet is empty")
    return book.get_sheet_by_name(filled[0], load_merged_cells=False), filled[1:]


def _text(sheet: calamine.CalamineSheet, mark: str) -> str:
    """Every cell keeps its row and its column."""
    (_, left), (bottom, right) = sheet.start or (0, 0), sheet.end or (0, 0)
    if (bottom + 1) * (right + 1) > MAX_CELLS:
        raise ValueError(TOO_WIDE)

    def written(cell: Any) -> Any:
        if type(cell) is not float:
            return cell.value if type(cell) is calamine.CellError else cell
        text = repr(cell).removesuffix(".0")
        # Text in other cells must not make 1.234 pass for over a thousand.
        if len(text) < 9 and LIKE_THOUSANDS.fullmatch(text):
            text += "0"
        return text.replace(".", mark)

    out, margin = io.StringIO(), [""] * left
    rows = (margin + list(map(written, row)) for row in sheet.iter_rows(preserve_errors=True))
    csv.writer(out, delimiter=SEPARATOR).writerows(rows)
    return out.getvalue()
