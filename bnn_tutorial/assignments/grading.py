"""Grading a folder of submissions into one CSV. It runs the students' code."""

import csv
import io
import json
import math
from collections.abc import Callable
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from bnn_tutorial.assignments import handout, sources
from bnn_tutorial.core.files import write_atomically

_MAX_BYTES = 50_000_000
# Put back before each test, since a student may well have a variable called `check`.
_IMPORTS = "import math, torch, bnn_tutorial as bnn\nfrom bnn_tutorial.assignments import check\n"


class _Cell(NamedTuple):
    """A submitted cell. ``name`` is its grade_id, if it has one."""

    name: str | None
    source: str
    runs: bool


def grade(
    name: str | PathLike[str],
    submissions: str | PathLike[str],
    out: str | PathLike[str],
    *,
    timeout: float = 30.0,
    report: Callable[[dict[str, Any]], None] | None = None,
) -> list[dict[str, Any]]:
    """Grade each file or subfolder of ``submissions``, write the CSV ``out`` and return its rows.

    This runs the students' code with your permissions: it is no sandbox.

    Parameters
    ----------
    name
        An assignment's name, or the path of a source.
    out
        Rewritten after each submission. A file already there may hold marks entered by hand, so
        it is first renamed, to ``grades.csv.1.bak`` or the like.
    timeout
        Seconds allowed for one cell. A whole submission gets five times as long.
    report
        Called with each row when it is ready.
    """
    if not 0 < timeout < math.inf:
        raise ValueError(f"timeout must be a positive number of seconds, not {timeout!r}.")
    master, folder, out = sources.read(name), Path(submissions), Path(out)
    blank = handout.student_notebook(master, sources.find(name).stem)
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder. Give the folder that holds the submissions.")
    ours = {path.resolve() for path in [out, *out.parent.glob("*.bak")]}
    entries = [p for p in sorted(folder.iterdir()) if _visible(p.name) and p.resolve() not in ours]
    if not entries:
        raise ValueError(f"{folder} is empty. Put a notebook, or a folder, for each student in it.")
    if out.is_dir() or out.suffix == ".ipynb":
        raise ValueError(f"{out} cannot take the grades. Give a file name such as grades.csv.")
    rows: list[dict[str, Any]] = []
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        if out.exists():
            out.rename(next(p for n in count(1) if not (p := Path(f"{out}.{n}.bak")).exists()))
        out.touch()
    except OSError as error:
        raise ValueError(f"Cannot write {out}: {error.strerror}. Is it open elsewhere?") from None
    for entry in entries:
        rows.append(_row(entry, master, blank, timeout))
        write_atomically(out, _csv(rows))
        if report:
            report(rows[-1])
    return rows


def _visible(name: str) -> bool:
    return not name.startswith(".") and name not in ("__MACOSX", "Thumbs.db", "desktop.ini")


def _row(entry: Path, master: Any, blank: Any, timeout: float) -> dict[str, Any]:
    from bnn_tutorial.assignments import _running

    graded = [cell for cell in master.cells if sources.points(cell)]
    tests = [cell for cell in graded if not cell.metadata.nbgrader.solution]
    stubs = {cell.id: cell.source for cell in blank.cells}
    verdicts: dict[str, str | None] = {}
    try:
        cells, notes = _open(entry, blank)
    except ValueError as error:
        cells, notes, status = [], [], f"not graded: {error}"
    else:
        verdicts, ending = _running.run(_program(cells, master), timeout)
        status = ending or "graded"
        outcomes = {test.id: verdicts.get(test.id, "not reached") for test in tests}
        notes += [f"{name}: {why[:200]}" for name, why in outcomes.items() if why is not None]
    marks: dict[str, Any] = {
        test.id: sources.points(test) if verdicts.get(test.id, "") is None else 0 for test in tests
    }
    score = sum(marks.values())
    for question in graded:
        if question not in tests:
            answered = _is_answered(question.id, cells, stubs[question.id])
            marks[question.id] = "" if answered else 0
    return {
        # With its suffix or a slash, a name such as 007 or 1e5 is no number to a spreadsheet.
        "submission": entry.name + "/" * entry.is_dir(),
        "score": score,
        "max_score": sum(map(sources.points, tests)),
        **marks,
        "needs_marking": " ".join(name for name, mark in marks.items() if mark == ""),
        "status": status,
        "notes": " | ".join(notes),
    }


def _is_answered(name: str, cells: list[_Cell], stub: str) -> bool:
    """Whether there is anything to read, in the answer's cell or in a new cell straight below."""
    for cell, below in zip(cells, [*cells[1:], None], strict=False):
        if cell.name == name and (
            cell.source.strip() not in ("", stub) or (below and below.name is None)
        ):
            return True
    return False


def _open(entry: Path, blank: Any) -> tuple[list[_Cell], list[str]]:
    """Return a submission's cells, and notes on how its version differs from this one."""
    ours = blank.metadata.bnn_tutorial
    if entry.is_dir():
        found = [
            p for p in entry.rglob("*.ipynb") if all(map(_visible, p.relative_to(entry).parts))
        ]
        found = [path for path in found if path.stem == ours.assignment] or found
        if len(found) != 1:
            raise ValueError(f"the folder holds {len(found)} notebooks, not one")
        entry = found[0]
    try:
        if not entry.is_file() or entry.stat().st_size > _MAX_BYTES:
            raise OSError
        notebook = json.loads(entry.read_bytes())
        stamp = notebook.get("metadata", {}).get("bnn_tutorial", ours)
        newer = stamp["format"] > handout.FORMAT
        cells = [] if newer else [_cell(cell, blank) for cell in notebook["cells"]]
        theirs = dict(stamp.get("questions", {}))
    except OSError:
        raise ValueError("not a readable file of at most 50 MB") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise ValueError("not a Jupyter notebook") from None
    if newer:
        raise ValueError(f"it has the newer format {stamp['format']}, so upgrade bnn-tutorial")
    if stamp.get("assignment") != ours.assignment:
        raise ValueError(f"it is the assignment {stamp.get('assignment')}")
    if not {cell.name for cell in cells} & set(ours.questions):
        raise ValueError("it has none of this assignment's cells")
    changed = [name for name, digest in ours.questions.items() if theirs.get(name) != digest]
    note = f"new or changed since it was released by {stamp.get('version')}: {' '.join(changed)}"
    return [cell for cell in cells if cell.name or cell.source.strip()], [note] * bool(changed)


def _cell(cell: Any, blank: Any) -> _Cell:
    metadata = cell.get("metadata", {})
    marks = metadata.get("nbgrader", {})
    # Some editors drop a cell's metadata but keep its id.
    name = marks.get("grade_id") or next(
        (c.id for c in blank.cells if c.id == cell.get("id")), None
    )
    skipped = marks.get("locked") or "experiment" in metadata.get("tags", ())
    source = "".join(cell["source"]).encode(errors="replace").decode()
    if name is None and any(source == c.source for c in blank.cells):
        name = "given"
    return _Cell(name and str(name), source, cell["cell_type"] == "code" and not skipped)


def _program(cells: list[_Cell], master: Any) -> dict[str, str]:
    """Return the code to run: our set-up and tests, with the student's cells in their places.

    So editing, deleting or moving a test changes nothing. Experiments are left out.
    """
    marked = {cell.id: cell for cell in master.cells if "nbgrader" in cell.metadata}
    experiments = {c.id for c in master.cells if "experiment" in c.metadata.get("tags", ())}
    theirs: dict[str | None, list[str]] = {name: [] for name in [None, *marked]}
    places = list(theirs)
    anchor = None
    for cell in cells:
        anchor = cell.name if cell.name in marked else anchor
        locked = cell.name in marked and marked[cell.name].metadata.nbgrader.locked
        if cell.runs and not locked and cell.name not in experiments:
            theirs[anchor].append(cell.source)
    program = {}
    for place in places:
        ours = marked.get(place)
        if ours and ours.cell_type == "code" and ours.metadata.nbgrader.locked:
            program[ours.id] = _IMPORTS * ours.metadata.nbgrader.grade + ours.source
        for source in theirs[place]:
            program[f"-student-{len(program)}"] = source
    return program


def _csv(rows: list[dict[str, Any]]) -> bytes:
    """Return the rows as CSV in which no text can pass for a formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in [list(rows[0]), *(row.values() for row in rows)]:
        texts = ["".join(c if c.isprintable() else "?" for c in str(value)) for value in row]
        writer.writerow("'" * t.lstrip().startswith(("=", "+", "-", "@")) + t for t in texts)
    text = buffer.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Excel needs the BOM
