"""A user's own table, read as people really save it, with a note of all that was changed."""

import difflib
import operator
import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from bnn_tutorial.data import _cells, _layout, _numbers
from bnn_tutorial.data._cells import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, key
from bnn_tutorial.data._layout import Columns

__all__ = ["MAX_BYTES", "MAX_CELLS", "MAX_COLUMNS", "MAX_ROWS", "Table", "load"]

_DATE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}|\d{4}-\d\d$|\d{1,2}:\d\d|\d+ days?\b"
    r"|(\d{1,2}[ -])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ .,-]+\d",
    re.IGNORECASE,
)
_DATE_NAME = re.compile(r"(.*[\W_])?(date|datum|datetime|timestamp)([\W_].*)?")
_INDEX_NAME = re.compile(r"|#|unnamed: \d+|level_0|index|idx|row|row[ _]?(no|num|number)|n[or]\.?")
_ID_NAME = re.compile(r"(?i:(.*[\W_])?id)|.*[a-z]I[dD]")
_CODES = (-999, -9999, -99999)


@dataclass(frozen=True, eq=False)
class Table:
    """The numbers of a table, in its own units, with no missing values."""

    x: np.ndarray
    """The inputs, in float64, of shape ``(N, D)``."""
    y: np.ndarray
    """The target, in float64, of shape ``(N,)``."""
    inputs: tuple[str, ...]
    """The name of each column of ``x``."""
    target: str
    """The name of the target, as the table spells it."""
    notes: tuple[str, ...]
    """Sentences that report all that was dropped or converted."""


def load(
    source: str | PathLike[str] | pd.DataFrame,
    target: str | int,
    *,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read a table for regression.

    Columns that cannot be inputs (text, dates, row numbers, constants and copies) are dropped, and
    so are rows with missing values. The limits are 200 MB, 1,000,000 rows, 2,000 columns and
    20,000,000 cells. Whatever is ambiguous raises a one-line ``ValueError``.

    Parameters
    ----------
    source
        A DataFrame, or the path of a delimited text file or a workbook.
    target
        A column's name, in any letter case, or its number: 0 is the first and -1 the last.
    decimal
        ``"."`` or ``","``. Needed only if nothing in the table settles what ``1,234`` means.
    sheet
        The name of a sheet. Needed only if several could be the table.

    Examples
    --------
    >>> frame = pd.DataFrame({"dose": [2, 5, 3], "site": list("abc"), "Yield": [1.5, 4.0, 2.0]})
    >>> table = load(frame, "yield")
    >>> table.inputs, table.target, table.notes
    (('dose',), 'Yield', ("Dropped the column 'site': it holds text.",))
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    if isinstance(target, bool) or not (isinstance(target, str) or hasattr(target, "__index__")):
        raise ValueError(f"target must be a column's name or its number, not {target!r}.")
    wanted = _cells.label(target if isinstance(target, str) else operator.index(target))
    separator = None
    if isinstance(source, pd.DataFrame):
        columns = _layout.of_frame(source)
    elif isinstance(source, str | PathLike):
        grid = _cells.read(Path(source).expanduser(), wanted, sheet)
        columns, separator = _layout.of_grid(grid, wanted), grid.separator
    else:
        raise ValueError(f"source must be a path or a DataFrame, not {type(source).__name__}.")
    if len(columns.places) < 2 or len(columns.names) < 2:
        raise ValueError(
            f"The table has {len(columns.places)} row(s) and {len(columns.names)} column(s). It "
            "needs two of each, with commas, semicolons, tabs or spaces between the columns."
        )
    chosen = _find(columns, wanted)
    names = _unique_names(columns)
    values = _convert(columns, names, chosen, decimal, separator)
    return _select(columns, names, values, chosen)


def _find(columns: Columns, wanted: str) -> int:
    """Return the target's position. A name comes before a number, and its exact spelling first."""
    names = columns.names
    matches = [j for j, name in enumerate(names) if name and name == wanted] or [
        j for j, name in enumerate(names) if name and key(name) == key(wanted)
    ]
    if len({tuple(map(str, columns.cells[j])) for j in matches if len(matches) > 1}) > 1:
        raise ValueError(
            f"Columns {matches} are all called {wanted!r}. Give the target's number, or rename it."
        )
    number = re.fullmatch(r"(?:column )?([-+]?\d+)", wanted)
    if matches:
        if number and int(number[1]) != matches[0]:
            columns.notes.append(f"Took {wanted!r} as the target's name, not as its number.")
        return matches[0]
    if number and -len(names) <= int(number[1]) < len(names):
        chosen = int(number[1]) % len(names)
        if names[chosen]:
            columns.notes.append(f"Column {number[1]}, counting from 0, is {names[chosen]!r}.")
        return chosen
    span = f"a column number from 0 to {len(names) - 1}"
    if number or not any(names):
        cause = f"There is no column {wanted}" if number else "The table has no header"
        raise ValueError(f"{cause}. Give the target as {span}.")
    near = difflib.get_close_matches(wanted, names, 1)
    shown = ", ".join(repr(name[:40]) for name in names[:12]) + ", ..." * (len(names) > 12)
    cure = f"Did you mean {near[0]!r}?" if near else f"Give one of them, or {span}."
    raise ValueError(f"There is no column {wanted!r} among {shown}. {cure}")


def _unique_names(columns: Columns) -> list[str]:
    names: list[str] = []
    for j, name in enumerate(columns.names):
        unique = name or f"column {j}"
        while unique in names:
            unique += f" (column {j})"
        if name and unique != name:
            columns.notes.append(f"Renamed a second {name!r} to {unique!r}.")
        names.append(unique)
    return names


def _convert(
    columns: Columns, names: list[str], chosen: int, decimal: str | None, separator: str | None
) -> dict[int, np.ndarray]:
    """Return the columns of numbers by position, with NaN for what is missing."""
    numeric, values, commas = {}, {}, []
    for j, cells in enumerate(columns.cells):
        numbers = _numbers.column(cells)
        present = cells[~numbers.missing]
        if numbers.readable and len(present) - numbers.readable <= max(1, len(present) / 10):
            numeric[j] = numbers
            continue
        if not len(present):
            cause = "it is empty"
        elif all(_DATE.match(str(cell)) for cell in present[:20]):
            cause = "it holds dates or times"
        elif numbers.readable:
            odd = np.isnan(numbers.point) & np.isnan(numbers.comma) & ~numbers.missing
            cause = f"it mixes numbers with text or units, such as {_example(columns, j, odd)}"
        else:
            cause = "it holds text"
        if j == chosen:
            raise ValueError(f"The target {names[j]!r} must be numbers, but {cause}.")
        if len(present) or columns.names[j]:
            columns.notes.append(f"Dropped the column {names[j]!r}: {cause}.")

    seen = {mark for n in numeric.values() for mark, k in zip(".,", n.votes, strict=True) if k}
    for j, numbers in numeric.items():
        point, comma = numbers.votes
        mark = "." if point > comma else "," if comma > point else decimal
        if mark is None and len(seen) == 1:
            mark = min(seen)
        # 1.234 alone is a decimal, except in a file from a country that writes 1,5.
        doubtful = [str(cell) for cell in columns.cells[j][numbers.doubtful][:1]]
        if mark is None and doubtful and ("," in doubtful[0] or seen or separator == ";"):
            raise ValueError(
                f"In the column {names[j]!r}, {_example(columns, j, numbers.doubtful)} could "
                "have decimals or thousands. Give the decimal mark with --decimal (decimal=)."
            )
        if point and comma:
            odd = np.isnan(numbers.comma if mark == "," else numbers.point) & ~numbers.missing
            raise ValueError(
                f"The column {names[j]!r} has both decimal points and decimal commas: see "
                f"{_example(columns, j, odd)}. Use one mark throughout."
            )
        values[j] = numbers.comma if mark == "," else numbers.point
        if mark == "," and (comma or doubtful):
            commas.append(names[j])
        if doubtful and mark and mark not in doubtful[0]:
            columns.notes.append(f"Read {doubtful[0]!r} in {names[j]!r} as grouped thousands.")
        if numbers.unit or numbers.truth:
            how = f"in {numbers.unit!r}" if numbers.unit else "as 1 for true or yes, otherwise 0"
            columns.notes.append(f"Read the column {names[j]!r} {how}.")
        if (odd := np.isnan(values[j]) & ~numbers.missing).any():
            columns.notes.append(
                f"Took {odd.sum():,} cell(s) of {names[j]!r} as missing, since they are not "
                f"numbers like the rest: the first is {_example(columns, j, odd)}."
            )
    if commas:
        columns.notes.append(f"Read decimal commas in {', '.join(map(repr, commas))}.")
    return values


def _example(columns: Columns, j: int, rows: np.ndarray) -> str:
    first = int(rows.argmax())
    return f"{str(columns.cells[j][first])[:40]!r} in {columns.unit} {columns.places[first]}"


def _useless(name: str, values: np.ndarray, has_header: bool) -> str | None:
    """Say why a column of numbers is no input, if it is not."""
    known = values[~np.isnan(values)]
    if len(known) < len(values) / 2:
        return "more than half of it is missing"
    whole = bool((known == known.round()).all())
    if _DATE_NAME.fullmatch(key(name)) and known.min() > 10_000:  # serial days, or 20240131
        return "it holds dates or times"
    if whole and _ID_NAME.fullmatch(name):
        return "it holds identifiers"
    distinct = whole and len(np.unique(known)) == len(known)
    if distinct and has_header and _INDEX_NAME.fullmatch(key(name)):
        return "it numbers the rows"
    return None


def _select(
    columns: Columns, names: list[str], values: dict[int, np.ndarray], chosen: int
) -> Table:
    """Drop the columns and the rows that a fit cannot use."""
    notes, y = columns.notes, values.pop(chosen)

    def drop(j: int, cause: str | None) -> None:
        if cause:
            notes.append(f"Dropped the column {names[j]!r}: {cause}.")
            del values[j]

    if _ends_in_sums([y, *values.values()]):
        notes.append(f"Skipped {columns.unit} {columns.places[-1]}: it holds the columns' totals.")
        y, values = y[:-1], {j: column[:-1] for j, column in values.items()}
    for j in list(values):
        drop(j, _useless(columns.names[j], values[j], any(columns.names)))
    # A column that is useless already must not cost the rows in which it has gaps.
    for j, cause in _redundant(values, names, y, ~np.isnan(y)).items():
        drop(j, cause)
    for j, column in list(values.items()):
        counts = len(column) > 4 and column[0] in (0, 1) and (np.diff(column) == 1).all()
        drop(j, "it numbers the rows" if counts and len(values) > 1 else None)

    gaps = {j: np.isnan(v) for j, v in {chosen: y, **values}.items() if np.isnan(v).any()}
    keep = ~np.any([np.zeros(len(y), bool), *gaps.values()], axis=0)
    if gaps:
        worst = sorted(gaps, key=lambda j: -gaps[j].sum())
        where = ", ".join(repr(names[j]) for j in worst[:5]) + ", ..." * (len(worst) > 5)
        if keep.sum() < 2:
            raise ValueError(f"Hardly a row is complete. Fill in or remove the columns {where}.")
        notes.append(
            f"Dropped {(~keep).sum():,} of {len(keep):,} rows with missing or infinite values in "
            f"{where} ({columns.where(~keep)})."
        )
        for j, cause in _redundant(values, names, y, keep).items():
            drop(j, cause)
    if np.ptp(y[keep]) == 0:
        raise ValueError(f"The target {names[chosen]!r} is constant. Choose a column that varies.")
    if not values:
        raise ValueError(" ".join(["No column is left to be an input.", *notes[-5:]]))
    for j, column in {**values, chosen: y}.items():
        if (low := column[keep].min()) in _CODES:
            notes.append(f"Kept {low:g} in {names[j]!r}. If it means missing, empty those cells.")
    x = np.column_stack([column[keep] for column in values.values()])
    return Table(x, y[keep], tuple(names[j] for j in values), names[chosen], tuple(notes))


def _ends_in_sums(columns: list[np.ndarray]) -> bool:
    """Whether the last row has no label but holds the totals of the target and of an input."""
    sums = [c[-1] != 0 and np.isclose(np.nansum(c[:-1]), c[-1], 1e-6, 0) for c in columns]
    return len(columns[0]) > 5 and sums[0] and any(sums[1:])


def _redundant(
    values: dict[int, np.ndarray], names: list[str], y: np.ndarray, rows: np.ndarray
) -> dict[int, str]:
    """Return the columns that are constant on ``rows``, or copies, each with the cause."""
    causes, seen = {}, {y[rows].tobytes(): "the target"}
    for j, column in values.items():
        part = column[rows]
        if len(np.unique(part[~np.isnan(part)])) < 2:
            causes[j] = "it is constant"
        elif part.tobytes() in seen:
            causes[j] = f"it duplicates {seen[part.tobytes()]}"
        else:
            seen[part.tobytes()] = repr(names[j])
    return causes
