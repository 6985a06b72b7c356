"""CPU time and peak memory of each chapter. ``python -m benchmarks.chapters [PAGE.md ...]``

Each page runs in a fresh kernel on one thread, solutions included, as it would on Binder. With no
arguments every page that has code is measured; with some, only their entries are replaced.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient

from benchmarks.timing import RESULTS, record

ROOT = Path(__file__).resolve().parent.parent
TARGETS = {"mean_cpu_seconds": 20, "most_cpu_seconds": 45, "most_peak_mb": 1500}
_REPORT = """\
import json as _json, os as _os, resource as _resource
print(_json.dumps([sum(_os.times()[:4]), _resource.getrusage(_resource.RUSAGE_SELF).ru_maxrss]))
"""


def measure(page: Path) -> dict[str, float]:
    """Return the kernel's CPU seconds, imports and child processes included, and its peak MB."""
    notebook = jupytext.read(page)
    notebook.cells.append(nbformat.v4.new_code_cell(_REPORT))
    with tempfile.TemporaryDirectory() as folder:
        NotebookClient(notebook, timeout=None, kernel_name="python3").execute(cwd=folder)
    seconds, peak = json.loads(notebook.cells[-1].outputs[-1].text)
    unit = 1 if sys.platform == "darwin" else 1024
    return {"cpu_seconds": round(seconds, 1), "peak_mb": round(peak * unit / 1e6)}


def main() -> int:
    """Measure, write ``results/chapters.json``, and fail if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path)
    chosen = [page.resolve() for page in parser.parse_args().pages]
    every = [
        p for p in sorted(ROOT.glob("book/**/*.md")) if "\nkernelspec:" in p.read_text("utf-8")
    ]
    if unknown := set(chosen) - set(every):
        parser.error(f"{min(unknown)} is not a page of the book with code in it")
    for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = "1"
    stored = RESULTS / "chapters.json"
    pages = json.loads(stored.read_text())["pages"] if chosen and stored.exists() else {}
    for page in chosen or every:
        name = page.relative_to(ROOT).as_posix()
        pages[name] = measure(page)
        print(name, pages[name], file=sys.stderr, flush=True)
    seconds = [page["cpu_seconds"] for page in pages.values()]
    summary = {
        "mean_cpu_seconds": sum(seconds) / len(seconds),
        "most_cpu_seconds": max(seconds),
        "most_peak_mb": max(page["peak_mb"] for page in pages.values()),
    }
    record("chapters", {"targets": TARGETS, **summary, "pages": dict(sorted(pages.items()))})
    return int(any(summary[name] > limit for name, limit in TARGETS.items()))


if __name__ == "__main__":
    sys.exit(main())
