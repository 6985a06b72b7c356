"""Finding an assignment's one source, and reading it as an nbgrader notebook."""

import re
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

NAMES = (
    "map-overfitting",
    "metropolis-hmc",
    "kl-elbo",
    "reparameterisation-svi",
    "variance-theorems",
    "active-learning",
)
"""The assignments that come with the book, in the order of its chapters."""

_HERE = Path(__file__).resolve().parent


def find(name: str | PathLike[str]) -> Path:
    """Return the source of an assignment, given its name or the path of a source of your own."""
    if name in NAMES:
        installed = _HERE / "bundled"  # a wheel has them here, and a checkout at its root
        return (
            installed if installed.is_dir() else _HERE.parents[1] / "assignments"
        ) / f"{name}.md"
    if (path := Path(name)).suffix == ".md" and path.is_file():
        return path
    raise ValueError(
        f"There is no assignment {str(name)!r}. Give one of {', '.join(NAMES)}, or the path of a "
        ".md source."
    )


def title(name: str | PathLike[str]) -> str:
    """Return an assignment's first heading."""
    heading = re.search(r"^# (.+)", find(name).read_text("utf-8-sig"), re.MULTILINE)
    return heading[1] if heading else ""


def require_extra() -> None:
    """Refuse to go on without the libraries that handing out and grading need."""
    if not all(map(find_spec, ("nbgrader", "jupytext", "ipykernel"))):
        raise ValueError(
            'This needs nbgrader and jupytext: pip install "bnn-tutorial[assignments]".'
        )


def read(name: str | PathLike[str]) -> Any:
    """Return the master notebook, with solutions, hidden tests and full nbgrader metadata.

    A source gives a cell only its ``grade_id`` and ``points``. A cell with a solution region is
    an answer, a cell with points is graded, and any other cell with an id is locked.
    """
    require_extra()
    import jupytext

    path = find(name)
    try:
        notebook = jupytext.reads(path.read_text("utf-8-sig"), "md:myst")
    except Exception as error:  # jupytext lets the errors of its parsers through
        raise ValueError(f"{path} is not a MyST notebook: {' '.join(str(error).split())}") from None
    seen: set[str] = set()
    for number, cell in enumerate(notebook.cells):
        marks = cell.metadata.get("nbgrader", {})
        cell.id = str(marks.get("grade_id", f"cell-{number}"))
        if fault := _fault(cell, marks, seen):
            raise ValueError(f"In {path}, the cell that starts {cell.source[:40]!r} {fault}.")
        seen.add(cell.id)
        if marks:
            solution = "BEGIN SOLUTION" in cell.source
            marks.update(schema_version=3, task=False, grade="points" in marks)
            marks.update(grade_id=cell.id, solution=solution, locked=not solution)
    if not any(points(cell) for cell in notebook.cells):
        raise ValueError(f"{path} has no cell with points. Start from a copy of a bundled source.")
    notebook.nbformat_minor = 5
    notebook.metadata = {
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}
    }
    return notebook


def points(cell: Any) -> float:
    """Return what a cell of the master notebook is worth."""
    return cell.metadata.get("nbgrader", {}).get("points", 0)


def _fault(cell: Any, marks: Any, seen: set[str]) -> str | None:
    """Say what is wrong with a cell's markup: a slip here would hand out the answer."""
    if cell.id in seen or not re.fullmatch(r"[\w-]{1,64}", cell.id, re.ASCII):
        return "needs a grade_id of its own, made of letters, digits and hyphens"
    worth = marks.get("points", 1)
    if not isinstance(worth, int | float) or not worth > 0:
        return "needs a positive number of points"
    for region, needs in ("SOLUTION", "grade_id"), ("HIDDEN TESTS", "points"):
        found = re.findall(rf"(?:BEGIN|END) {region}", cell.source)
        loose = re.findall(rf"(?im)^[#= ]+(?:BEGIN|END)\s+{region[:6]}", cell.source)
        if found != [f"BEGIN {region}", f"END {region}"] * (len(found) // 2) or loose[len(found) :]:
            return f"needs BEGIN {region} and END {region} in pairs, spelt just so"
        if found and needs not in marks:
            return f"has BEGIN {region}, so its nbgrader metadata needs {needs}"
    return None
