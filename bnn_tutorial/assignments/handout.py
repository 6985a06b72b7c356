"""From an assignment's source to the notebook that students get."""

import copy
import hashlib
from os import PathLike
from pathlib import Path
from typing import Any

from bnn_tutorial import __version__
from bnn_tutorial.assignments import sources
from bnn_tutorial.core.files import write_atomically

FORMAT = 1
"""The version of the stamp and the cell metadata in a handed-out notebook."""

_RULES = """\
**How to work.** Replace each `YOUR CODE HERE`, and the `raise` below it, with your code, and each \
`YOUR ANSWER HERE` with your text (LaTeX works between dollar signs). The cell after a coding \
question checks it at once; grading adds other inputs, so do all that the question says. Write \
answers from plain tensor operations: one that calls `bnn_tutorial`, Pyro, GPyTorch, ArviZ, \
scikit-learn or `torch.distributions` earns nothing. You may add cells, and change the experiments \
as you like. Before handing in, restart the kernel and run all cells. **Binder keeps nothing: \
download the notebook as you go.**"""


def student_notebook(master: Any, name: str) -> Any:
    """Return a copy of ``master`` with no solutions and no hidden tests, and with a stamp."""
    import nbformat
    from nbgrader import preprocessors as steps

    notebook = copy.deepcopy(master)
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell(_RULES, id="how-to-work"))
    for step in (
        steps.LockCells,
        steps.ClearSolutions,
        steps.ClearHiddenTests,
        steps.ComputeChecksums,
        steps.CheckCellMetadata,
    ):
        notebook, _ = step().preprocess(notebook, {})
    notebook.metadata["bnn_tutorial"] = {
        "format": FORMAT,
        "assignment": name,
        "version": __version__,
        "questions": _fingerprints(notebook),
    }
    return nbformat.from_dict(notebook)


def _fingerprints(notebook: Any) -> dict[str, str]:
    """Digest what the student sees of each question: its text, its stub and its visible checks."""
    digests, digest = {}, hashlib.sha256()
    for cell in notebook.cells:
        if cell.id != "how-to-work":
            digest.update(cell.source.encode())
        if sources.points(cell):
            digests[cell.id], digest = digest.hexdigest()[:12], hashlib.sha256()
    return digests


def release(
    name: str | PathLike[str],
    out: str | PathLike[str],
    *,
    solution: bool = False,
    force: bool = False,
) -> Path:
    """Write ``out/NAME.ipynb`` and return its path.

    Parameters
    ----------
    name
        An assignment's name, or the path of a source.
    solution
        Write ``NAME-solution.ipynb`` instead, with the answers and the hidden tests.
    force
        Overwrite a notebook that differs. It may be a student's work.
    """
    master, stem = sources.read(name), sources.find(name).stem
    import nbformat

    notebook = student_notebook(master, stem)
    if solution:
        notebook = nbformat.from_dict(master | {"metadata": notebook.metadata})
    path = Path(out) / f"{stem}{'-solution' * solution}.ipynb"
    content = nbformat.writes(notebook).encode() + b"\n"
    try:
        if path.exists() and not force and path.read_bytes() != content:
            raise ValueError(
                f"{path} exists and may hold someone's work. Use another folder, or --force."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror}. Give another folder.") from None
    return path
