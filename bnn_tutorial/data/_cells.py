"""From a file to rows of cells, whatever its encoding and its separator."""

import codecs
import csv
import gzip
import io
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from bnn_tutorial.data import _numbers

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000
TOP = 200  # the header lies within this many rows, and they show what the rest is like

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_LEGACY = ("cp1252", "mac_roman", "cp1250", "cp1251", "cp932", "gb18030", "cp949")
_ALIGNED = "  "
_SEPARATORS = ("\t", ";", "|", ",", _ALIGNED, " ")
_GLUED = re.compile(r"[-+\d.,eE]*\d([\s;|,]+[-+\d.,eE]*\d)+")


@dataclass(frozen=True, eq=False)
class Grid:
    """The rows that are not blank, by line number. They may differ in length."""

    rows: dict[int, list[Any]]
    separator: str | None = None
    notes: list[str] = field(default_factory=list)


def key(name: Any) -> str:
    """Return what is left of a name when case, spacing and Unicode form are set aside."""
    return " ".join(unicodedata.normalize("NFKC", label(name)).casefold().split())


def label(cell: Any) -> str:
    """Return a cell as a name, on one line."""
    whole = isinstance(cell, float) and cell.is_integer()
    text = "" if cell is None else unicodedata.normalize("NFC", str(int(cell) if whole else cell))
    return " ".join(re.sub(r"[\x00-\x1f\x7f\ufeff]", " ", text).split())


def check_size(rows: int = 0, columns: int = 0, size: int = 0) -> None:
    """Refuse a table that is past a limit."""
    limits = {
        "bytes": (size, MAX_BYTES),
        "rows": (rows, MAX_ROWS),
        "columns": (columns, MAX_COLUMNS),
        "cells": (rows * columns, MAX_CELLS),
    }
    for unit, (amount, limit) in limits.items():
        if amount > limit:
            raise ValueError(
                f"The table is past the limit of {limit:,} {unit}. "
                "Save a random sample of its rows, or fewer columns."
            )


def read(path: Path, target: str, sheet: str | None) -> Grid:
    """Read a text file or a workbook. ``target`` helps to choose the encoding and the sheet."""
    try:
        check_size(size=path.stat().st_size)
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if content.startswith(b"\x1f\x8b"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise ValueError(f"Cannot read {str(path)!r}: {cause}. Give a CSV or Excel file.") from None
    check_size(size=len(content))
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook(content, target, sheet)
    if sheet is not None:
        raise ValueError(f"{path.name!r} is a text file and has no sheets. Leave sheet out.")
    text, notes = _decode(content, target)
    text = re.sub(r"\r\n?", "\n", text).replace("\0", "").replace("\ufeff", "").rstrip("\x1a")
    if re.match(r'\s*(\[\s*[\[{]|\{\s*"|<[?!]|<html|<table|%PDF)', text) or re.search(
        r"[\x01-\x08]", text[:4096]
    ):
        raise ValueError(
            f"{path.name!r} is neither delimited text nor a workbook. Save it as CSV, or read it "
            "with pandas and pass the DataFrame."
        )
    separator = _separator(text)
    # Blank lines and titles are no rows of the table, so only a clear excess is refused here.
    lines = sum(1 for _ in islice(re.finditer(r"(?m)^[^\w\n]*\w", text), MAX_ROWS + TOP + 1))
    check_size(lines - TOP, max((len(row) for _, row in _sample(text, separator)), default=0))
    return Grid(dict(_split(text, separator, strict=True)), separator, notes)


def _decode(content: bytes, target: str) -> tuple[str, list[str]]:
    encoding = next((name for mark, name in _MARKS.items() if content.startswith(mark)), "utf-8")
    start = content[:4096]
    for name, half in ("utf-16-le", start[1::2]), ("utf-16-be", start[::2]):
        if encoding == "utf-8" and half.count(0) > 0.6 * len(half):
            encoding = name
    try:
        return content.decode(encoding), []
    except UnicodeDecodeError:
        if encoding == "utf-8":  # an old code page: digits are the same in all, names are not
            fits = (e for e in _LEGACY if key(target) in key(content[:65536].decode(e, "replace")))
            encoding = next(fits, _LEGACY[0])
    note = f"Read the file as {encoding}: if a name looks wrong, save it as UTF-8."
    return content.decode(encoding, "replace"), [note]


def _split(text: str, separator: str, *, strict: bool) -> Iterator[tuple[int, list[Any]]]:
    lines: Iterator[str] = (match[0] for match in re.finditer(r".*\n|.+", text))
    if separator == _ALIGNED:
        lines, separator = (re.sub(r"\s{2,}|\t", "\t", line.strip()) for line in lines), "\t"
    elif separator == " ":
        lines = (re.sub(r"\t|\xa0(?!\d)", " ", line.strip()) for line in lines)
    elif '" ' in text:
        lines = (re.sub(rf'" +(?=[{separator}]|$)', '"', line) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        if strict:
            raise ValueError(
                f"Line {line} has a stray quotation mark. Close it or remove it."
            ) from None


def _sample(text: str, separator: str) -> list[tuple[int, list[Any]]]:
    return list(islice(_split(text[:2_000_000], separator, strict=False), TOP))


def _separator(text: str) -> str:
    """Choose the separator that gives rows of one length, with each number in its own cell."""
    if hint := re.match(r'"?sep=([,;|\t])', text):
        return hint[1]

    def merit(separator: str) -> tuple[bool, float]:
        rows = [row for _, row in _sample(text, separator)]
        rows = rows[len(rows) // 2 :]  # clear of any title
        width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        cells = [cell for row in rows[-20:] for cell in row[:100]]
        numbers = {cell for cell in cells if _numbers.read(cell) and not re.search(r"\d \d", cell)}
        if width < 2 or not numbers:
            return False, -1
        glued = sum(cell not in numbers and bool(_GLUED.fullmatch(cell)) for cell in cells)
        if count >= 0.8 * len(rows) and glued < min(len(rows), 20) / 2 and separator != _ALIGNED:
            return True, 0
        if separator == _ALIGNED and count == len(rows) and not glued:
            # Only worth it where names hold spaces, so the header must split the same way.
            top = [len(row) for _, row in _sample(text, separator)]
            return top.count(width) == len(top) - (top[0] == 1), -1
        return False, count / len(rows) * sum(cell in numbers for cell in cells) / len(cells)

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    return best if merits[best] > (False, -1) else max(",;\t|", key=text[:65536].count)


def _workbook(content: bytes, target: str, sheet: str | None) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(b"PK"):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).filelist)
            check_size(size=unpacked // 4)  # its XML is about four times as long as a CSV
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [name for name in book.sheet_names if sheet is None or key(name) == key(sheet)]
        if not book.sheet_names:
            raise CalamineError("no sheets")
        if not names:
            raise ValueError(f"There is no sheet {sheet!r}. Choose from {book.sheet_names}.")
        sheets = {name: book.get_sheet_by_name(name) for name in names}
    except (CalamineError, zipfile.BadZipFile):
        raise ValueError(
            "The file is an archive, or a damaged or locked workbook. Unpack it, or save it again "
            "as CSV or Excel with no password."
        ) from None
    tops = {name: page.to_python(nrows=TOP) for name, page in sheets.items() if page.height}
    tables = [n for n, top in tops.items() if sum(any(map(_numbers.read, r)) for r in top) > 1]
    named = [n for n in tables if any(key(c) == key(target) for row in tops[n] for c in row)]
    if len(candidates := named or tables or names[:1]) > 1:
        raise ValueError(
            f"The sheets {candidates} could each be the table. Choose one with --sheet (sheet=)."
        )
    page = sheets[candidates[0]]
    check_size(page.height - TOP, page.width)
    first = page.start[0] + 1 if page.start else 1
    rows = ([c.strip() if isinstance(c, str) else c for c in row] for row in page.to_python())
    notes = [f"Read the sheet {page.name!r}."] if len(book.sheet_names) > 1 else []
    return Grid({n: r for n, r in enumerate(rows, first) if any(c != "" for c in r)}, None, notes)
