"""From rows of cells to named columns: where the header is, and which rows are data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from bnn_tutorial.data import _numbers
from bnn_tutorial.data._cells import TOP, Grid, check_size, key, label

_SUMMARY = re.compile(r"((grand |sub-?)?totals?|sum|summe|gesamt|mean|average|median|std|count):?")


@dataclass(frozen=True, eq=False)
class Columns:
    """Columns of cells, each ``(N,)``. A column with no header has the name ``""``."""

    names: list[str]
    cells: list[np.ndarray]
    places: np.ndarray
    """Each row's line in the file, or its position in the DataFrame."""
    unit: str
    notes: list[str]

    def where(self, rows: np.ndarray) -> str:
        """Name the rows that a mask picks."""
        return listing(self.unit, self.places[np.flatnonzero(rows)].tolist())


def listing(unit: str, places: Sequence[int]) -> str:
    """Return "line 3", or "lines 3, 4, 5 and 20 more"."""
    more = f" and {len(places) - 3:,} more" if len(places) > 3 else ""
    return f"{unit}{'s' * (len(places) > 1)} {', '.join(map(str, places[:3]))}{more}"


def of_frame(frame: pd.DataFrame) -> Columns:
    """Return copies of a DataFrame's columns. Its index is no input."""
    check_size(*frame.shape)
    cells = []
    for _, series in frame.items():
        if series.dtype.kind in "iuf":
            cells.append(series.to_numpy(np.float64, copy=True, na_value=np.nan))
        else:
            values = zip(series.astype(object), series.isna(), strict=True)
            cells.append(np.array(["" if na else str(v).strip() for v, na in values], object))
    names = [" ".join(map(label, n)) if isinstance(n, tuple) else label(n) for n in frame.columns]
    return Columns([label(name) for name in names], cells, np.arange(len(frame)), "row", [])


def of_grid(grid: Grid, target: str) -> Columns:
    """Find the header and the data among titles, units, totals and footnotes."""
    if not grid.rows:
        raise ValueError("The file is empty. Give a table with a row for each data point.")
    top = dict(islice(grid.rows.items(), 2 * TOP))
    typical = list(top.values())[len(top) // 2 :]
    width = Counter(map(len, typical)).most_common(1)[0][0]
    numeric = [j for j in range(width) if _mostly_numbers([r[j] for r in typical if j < len(r)])]

    def is_data(row: list[Any]) -> bool:
        cells = [row[j] if j < len(row) else "absent" for j in numeric]
        numbers = sum(_numbers.read(cell) is not None for cell in cells)
        text = len(cells) - numbers - sum(map(_numbers.is_missing, cells))
        return numbers > text and not str(row[0]).startswith("# ")

    first = next((line for line, row in top.items() if is_data(row)), None)
    if first is None:
        raise ValueError("The file has no rows of numbers. Give a row for each data point.")
    header = _header(top, first, target, width)
    start = first if header is None else max(first, header + 1)
    heading = [] if header is None else grid.rows[header]
    names = [label(cell) for cell in heading]
    body = {line: row for line, row in grid.rows.items() if line >= start}
    if names[:1] == ["#"] and len(names) == width + 1:  # as numpy.savetxt writes it
        names = names[1:]
    elif names and names[0].startswith("# "):
        names[0] = names[0][2:]
    if len(names) == width - 1 and grid.separator != "," and _labels_rows(list(body.values())):
        names = ["", *names]  # R gives its row names no header
    spaced = grid.separator is not None and grid.separator.startswith(" ")
    if spaced and names and len(names) != width:
        if not _is_position(target, width):
            raise ValueError(
                f"Line {header} has {len(names)} names but the rows have {width} values. Put "
                "quotation marks round names with spaces in them, or give the target's number."
            )
        header, names = None, []  # a title, or names that cannot be told apart
    width = len(names) or width

    skipped = {
        "above the data": [line for line in top if line < start and line != header],
        "repeating the header": [line for line, row in body.items() if row == heading],
        "below the data (totals or notes)": [],
    }
    for line in skipped["repeating the header"]:
        del body[line]
    while body and (not is_data(last := body[next(reversed(body))]) or _is_summary(last, typical)):
        skipped["below the data (totals or notes)"].insert(0, body.popitem()[0])
    if spaced:  # nothing shows which value of a short row is the missing one
        skipped["with too few values"] = [line for line, row in body.items() if len(row) < width]
        for line in skipped["with too few values"]:
            del body[line]
    if not body:
        raise ValueError("The file has no rows of data. Give a row for each data point.")
    check_size(len(body), width)
    cells = np.full((len(body), width), "", dtype=object)
    for i, (line, row) in enumerate(body.items()):
        if any(cell != "" for cell in row[width:]) and not str(row[0]).startswith("#"):
            raise ValueError(
                f"Line {line} has {len(row)} values but the table has {width} columns. Put "
                "quotation marks round any value that holds the separator, such as a decimal comma."
            )
        cells[i, : len(row)] = row[:width]
    notes = [f"Skipped {listing('line', lines)} {why}." for why, lines in skipped.items() if lines]
    if header is None:
        notes.append("Found no header, so columns go by their numbers, counting from 0.")
    places = np.array(list(body))
    return Columns(names or [""] * width, list(cells.T), places, "line", grid.notes + notes)


def _mostly_numbers(cells: list[Any]) -> bool:
    present = [cell for cell in cells[-30:] if not _numbers.is_missing(cell)]
    return sum(_numbers.read(cell) is not None for cell in present) > len(present) / 2


def _header(top: dict[int, list[Any]], first: int, target: str, width: int) -> int | None:
    """Return the line of the header, given the first line that looks like data."""
    names = [name for name in map(label, top[first]) if name]
    counts = len(names) > 1 and names == [str(j) for j in range(len(names))]  # pandas' default
    above = {line: row for line, row in top.items() if line < first}
    filled = {line: len({label(cell) for cell in row} - {""}) for line, row in above.items()}
    full = [line for line, row in above.items() if filled[line] > width / 2 or len(row) == width]
    if not _is_position(target, width):
        # A header may itself be mostly numbers: years, say, or wavelengths.
        for line in sorted([*above, first], key=lambda n: (-filled.get(n, 0), -n)):
            if (line in (*full, first) or filled[line] > 1) and key(target) in map(key, top[line]):
                return line
    full = [line for line in full if filled[line] > 1 or width == 1]
    if full:
        return max(full, key=filled.__getitem__)
    return first if counts else None


def _is_position(target: str, width: int) -> bool:
    return bool(re.fullmatch(r"[-+]?\d+", target)) and -width <= int(target) < width


def _labels_rows(rows: list[list[Any]]) -> bool:
    firsts = [str(row[0]) for row in rows]
    return len(set(firsts)) == len(firsts) and all(
        cell.isdigit() or not _numbers.read(cell) for cell in firsts[:TOP]
    )


def _is_summary(row: list[Any], typical: list[list[Any]]) -> bool:
    """Whether a row is labelled "Total" or the like, where rows of data are not."""
    return any(
        _SUMMARY.fullmatch(key(cell))
        and sum(j < len(other) and other[j] == cell for other in typical) <= 1
        for j, cell in enumerate(row[:3])
    )
