"""The grader from end to end, with real kernels."""

import copy
import csv
import json

import pytest

from bnn_tutorial.assignments import grading, handout, sources
from bnn_tutorial.cli.main import main

NAME = "kl-elbo"
CODE = ["gaussian-kl", "grid-kl", "elbo", "evidence", "mean-field"]
WRITTEN = ["derive-elbo", "interpret-directions", "interpret-selection"]


def notebooks(name, folder):
    paths = [handout.release(name, folder, solution=solution) for solution in (False, True)]
    return [json.loads(path.read_bytes()) for path in paths]


def edited(notebook, **changes):
    notebook = copy.deepcopy(notebook)
    for name, change in changes.items():
        (cell,) = [cell for cell in notebook["cells"] if cell["id"] == name.replace("_", "-")]
        cell["source"] = change("".join(cell["source"]))
    return notebook


def graded(name, submissions, folder, *options):
    for file, content in submissions.items():
        path = folder / "in" / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    out = folder / "grades.csv"
    command = ["assignments", "grade", str(name), str(folder / "in"), "--out", str(out), *options]
    assert main(command) == 0
    with out.open(encoding="utf-8-sig", newline="") as file:
        return {row["submission"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    blank, solution = notebooks(NAME, folder)
    messy = edited(
        solution,
        gaussian_kl_answer=lambda s: s.replace("each.sum(-1)", "total(each)"),
        grid_kl_answer=lambda s: s + "\ncheck = None\nimport warnings; warnings.warn('harmless')",
        elbo_answer=lambda s: s.replace(" + entropy", ""),
        elbo=lambda _: "pass",
        evidence_answer=lambda _: "def log_evidence(*_):\n    raise SystemExit",
        interpret_selection=lambda _: " ",
    )
    helper = {"cell_type": "code", "metadata": {}, "source": "def total(t): return t.sum(-1)"}
    messy["cells"] = [helper, *(c for c in messy["cells"] if c["id"] not in ("setup", "evidence"))]
    crash = edited(solution, elbo_answer=lambda _: "import os; os._exit(1)")
    newer = copy.deepcopy(solution)
    newer["metadata"]["bnn_tutorial"]["format"] = handout.FORMAT + 1
    submissions = {
        "a-crash.ipynb": crash,
        "blank.ipynb": blank,
        "007/work/kl-elbo.ipynb": solution,
        "007/work/.ipynb_checkpoints/kl-elbo.ipynb": blank,
        "messy.ipynb": messy,
        "newer.ipynb": newer,
        "other.ipynb": notebooks("active-learning", folder)[1],
        "=1+1.ipynb": "not JSON",
        "Zoë.pdf": "%PDF",
        "list.ipynb": "[1]",
        "odd.ipynb": {"cells": [{"source": 3}]},
        "empty.ipynb": {"cells": []},
        "two/a.ipynb": blank,
        "two/b.ipynb": solution,
        ".DS_Store": "",
    }
    return graded(NAME, submissions, folder, "--timeout", "120")


def marks(row, questions=CODE):
    return [row[question] for question in questions]


def test_the_solution_gets_full_marks(rows):
    row = rows["007/"]
    assert (row["score"], row["max_score"], row["status"], row["notes"]) == (
        "30",
        "30",
        "graded",
        "",
    )
    assert row["needs_marking"].split() == WRITTEN


def test_the_blank_gets_none(rows):
    row = rows["blank.ipynb"]
    assert marks(row, ["score", *CODE, *WRITTEN]) == ["0"] * 9
    assert (row["needs_marking"], row["status"]) == ("", "graded")


def test_tests_are_restored_and_the_students_own_cells_run(rows):
    row = rows["messy.ipynb"]
    assert marks(row) == ["6", "6", "0", "0", "6"] and row["score"] == "18"
    assert "entropy of q is missing" in row["notes"]
    assert row["needs_marking"].split() == WRITTEN[:2]


def test_a_crash_keeps_the_marks_before_it(rows):
    assert marks(rows["a-crash.ipynb"]) == ["6", "6", "0", "0", "0"]
    assert rows["a-crash.ipynb"]["status"] == "crashed Python"


@pytest.mark.parametrize(
    ("submission", "cause"),
    [
        ("'=1+1.ipynb", "not a Jupyter notebook"),
        ("Zoë.pdf", "not a Jupyter notebook"),
        ("list.ipynb", "not a Jupyter notebook"),
        ("odd.ipynb", "not a Jupyter notebook"),
        ("empty.ipynb", "none of this assignment's cells"),
        ("other.ipynb", "active-learning"),
        ("newer.ipynb", "upgrade"),
        ("two/", "2 notebooks"),
    ],
)
def test_what_cannot_be_graded_gets_a_row_with_the_cause(rows, submission, cause):
    assert len(rows) == 12
    assert (rows[submission]["score"], rows[submission]["max_score"]) == ("0", "30")
    assert cause in rows[submission]["status"]


def question(name, value):
    return f"""
```{{code-cell}} ipython3
:nbgrader: {{grade_id: {name}-answer}}
def {name}():
    ### BEGIN SOLUTION
    return {value}
    ### END SOLUTION
```
```{{code-cell}} ipython3
:nbgrader: {{grade_id: {name}, points: 1}}
assert {name}() == {value}
```
"""


def small_source(folder, *questions):
    front = sources.find(NAME).read_text("utf-8").split("\n# ")[0]
    (folder / "quiz.md").write_text(front + "\n# Quiz\n" + "".join(questions), "utf-8")
    return folder / "quiz.md"


def test_an_endless_loop_costs_its_own_question(tmp_path):
    source = small_source(tmp_path, question("one", 1), question("two", 2))
    _, solution = notebooks(source, tmp_path)
    loop = edited(solution, one_answer=lambda _: "def one():\n    while True: print('again')")
    deaf = edited(
        solution,
        two_answer=lambda _: (
            "import signal, time\nsignal.signal(2, signal.SIG_IGN)\ntime.sleep(999)"
        ),
    )
    rows = graded(source, {"loop.ipynb": loop, "deaf.ipynb": deaf}, tmp_path, "--timeout", "8")
    assert marks(rows["loop.ipynb"], ["one", "two"]) == ["0", "1"]
    assert "more than 8 s" in rows["loop.ipynb"]["notes"]
    assert marks(rows["deaf.ipynb"], ["one", "two", "status"]) == ["1", "0", "ran out of time"]


def test_a_notebook_from_an_earlier_release_is_graded_by_question(tmp_path):
    earlier = small_source(tmp_path, question("one", 1), question("gone", 0), question("two", 2))
    _, solution = notebooks(earlier, tmp_path)
    solution["metadata"]["bnn_tutorial"] |= {"format": 1, "version": "0.0.1"}
    now = small_source(tmp_path, question("one", 1), question("two", "1 + 1"), question("new", 3))
    row = graded(now, {"old.ipynb": solution}, tmp_path)["old.ipynb"]
    assert marks(row, ["one", "two", "new", "max_score"]) == ["1", "1", "0", "3"]
    assert "released by 0.0.1: two new |" in row["notes"]


def test_earlier_grades_are_kept(tmp_path):
    (tmp_path / "grades.csv").write_text("marks entered by hand")
    graded(NAME, {"a.txt": ""}, tmp_path)
    assert (tmp_path / "grades.csv.1.bak").read_text() == "marks entered by hand"


def test_bad_arguments(tmp_path):
    for folder, options, cause in [
        (tmp_path / "absent", {}, "not a folder"),
        (tmp_path, {}, "is empty"),
        (tmp_path, {"timeout": 0}, "timeout"),
    ]:
        with pytest.raises(ValueError, match=cause):
            grading.grade(NAME, folder, tmp_path / "grades.csv", **options)
