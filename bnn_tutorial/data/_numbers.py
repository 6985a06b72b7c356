"""Numbers as people write them: decimal commas, grouped thousands, brackets, units."""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

_MISSING = re.compile(
    r"|[-+]?(nan|inf|infinity|∞)|n\.?/?a\.?|<na>|nat|null|none|nil|missing|\\n|[-–—?.]+"
    r"|#(n/a|nv|[^\W\d]+(/0)?[!?])",
    re.IGNORECASE,
)
_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩])"
_DRESSED = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<currency>{_CURRENCY}?) ?(?P<inner>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?\.?(?:[eE][-+]?\d+)?)(?P<outer>-?)"
    r" ?(?P<unit>(?:[^\W\d_]|[%°$€£¥])[^\d\s]{0,7}(?:(?<=m)[23])?)?"
)
_GRAMMAR = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:[{group}'’ ]\d{{2,3}})*[{group}'’ ]\d{{3}})([{mark}]\d*)?"
        r"([eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class Reading(NamedTuple):
    """A cell's value under each decimal mark (NaN where it has none), and its unit."""

    point: float
    comma: float
    unit: str = ""


def is_missing(cell: Any) -> bool:
    """Return whether a cell is empty or holds a usual mark for "no value"."""
    if isinstance(cell, str):
        return bool(_MISSING.fullmatch(cell))
    return cell is None or (isinstance(cell, Real) and not math.isfinite(cell))


def read(cell: Any) -> Reading | None:
    """Return the readings of a cell, or ``None`` if it is no number."""
    if not isinstance(cell, str):
        numeric = isinstance(cell, Real) and math.isfinite(cell)
        return Reading(float(cell), float(cell)) if numeric else None
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-")
    if text.lower() in _TRUTH:
        return Reading(_TRUTH[text.lower()], _TRUTH[text.lower()])
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    if not (match := _DRESSED.fullmatch(text)):
        return None
    minuses = (match["sign"] + match["inner"] + match["outer"]).count("-")
    values = [math.nan, math.nan]
    for i, grammar in enumerate(_GRAMMAR.values()):
        if minuses < 2 and (parts := grammar.fullmatch(match["digits"])):
            whole, decimals = re.sub(r"\D", "", parts[1]), (parts[2] or "")[1:]
            values[i] = (-1) ** minuses * float(f"0{whole}.{decimals}{parts[3] or ''}")
    if not any(map(math.isfinite, values)):
        return None
    return Reading(values[0], values[1], match["currency"] + (match["unit"] or ""))


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column under both decimal marks. Each array has shape ``(N,)``."""

    point: np.ndarray
    comma: np.ndarray
    missing: np.ndarray
    unit: str = ""
    truth: bool = False

    @property
    def votes(self) -> tuple[int, int]:
        """How many cells are numbers only with a decimal point, and only with a decimal comma."""
        point, comma = np.isfinite(self.point), np.isfinite(self.comma)
        return int((point & ~comma).sum()), int((comma & ~point).sum())

    @property
    def doubtful(self) -> np.ndarray:
        """Where the two marks give different numbers, as they do for ``1,234``."""
        return np.isfinite(self.point) & np.isfinite(self.comma) & (self.point != self.comma)

    @property
    def readable(self) -> int:
        """How many cells are numbers under either mark."""
        return int((np.isfinite(self.point) | np.isfinite(self.comma)).sum())


def column(cells: np.ndarray) -> Numbers:
    """Read a column. A cell with another unit than most have is no number: ``5k`` is not 5."""
    if (plain := _plain(cells)) is not None:
        return plain
    known = {cell: read(cell) for cell in set(cells)}
    absent = {cell for cell, reading in known.items() if reading is None and is_missing(cell)}
    units = Counter(reading.unit for cell in cells if (reading := known[cell]))
    unit = units.most_common(1)[0][0] if units else ""
    pairs = {cell: r[:2] if r and r.unit == unit else (math.nan,) * 2 for cell, r in known.items()}
    point, comma = np.array([pairs[cell] for cell in cells]).T
    truth = any(str(cell).lower() in _TRUTH for cell in known)
    return Numbers(point, comma, np.array([cell in absent for cell in cells]), unit, truth)


def _plain(cells: np.ndarray) -> Numbers | None:
    """The usual column, of bare numbers and blanks with one decimal mark, read quickly."""
    texts = [cell for cell in cells if isinstance(cell, str)] if cells.dtype == object else []
    joined = "".join(texts)
    marks = [mark for mark in ".," if mark in joined]
    if "_" in joined or len(marks) > 1:  # Python would take 2024_01 for a number
        return None
    if marks and all(_EITHER.fullmatch(text) for text in texts if marks[0] in text):
        return None
    bare = [(c.replace(",", ".") or "nan") if isinstance(c, str) else c for c in cells]
    try:
        values = np.array(bare, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        return None
    missing, neither = ~np.isfinite(values), np.full_like(values, math.nan)
    values[missing] = math.nan
    point, comma = (neither if marks == [other] else values for other in ",.")
    return Numbers(point, comma, missing, truth=isinstance(cells[0], bool))
