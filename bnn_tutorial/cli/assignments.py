"""``bnn-tutorial assignments list | release | grade``."""

import argparse
from typing import Any

from bnn_tutorial.assignments import grading, handout, sources

_NAME = "a name from `assignments list`, or the path of a .md source of your own"


def add_parser(subparsers: Any) -> None:
    """Add the ``assignments`` command."""
    parser = subparsers.add_parser("assignments", help="list, hand out and grade assignments")
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("list", help="print the assignments, one a line").set_defaults(func=_list)

    release = actions.add_parser("release", help="write the notebook that students get")
    release.add_argument("name", metavar="NAME", help=f"{_NAME}, or `all`")
    release.add_argument("--out", metavar="DIR", required=True, help="the folder to write to")
    release.add_argument("--solution", action="store_true", help="write the model answers instead")
    release.add_argument("--force", action="store_true", help="overwrite a notebook that differs")
    release.set_defaults(func=_release)

    grade = actions.add_parser(
        "grade",
        help="grade a folder of submissions",
        description="Grade a folder. This runs the students' code with your permissions.",
    )
    grade.add_argument("name", metavar="NAME", help=_NAME)
    grade.add_argument("folder", metavar="SUBMISSIONS_DIR", help="a notebook or a folder a student")
    grade.add_argument("--out", metavar="FILE", default="grades.csv", help="default: grades.csv")
    grade.add_argument(
        "--timeout", metavar="SECONDS", type=float, default=30, help="for one cell (default: 30)"
    )
    grade.set_defaults(func=_grade)


def _list(_: argparse.Namespace) -> None:
    for name in sources.NAMES:
        print(f"{name:<24}{sources.title(name)}")


def _release(arguments: argparse.Namespace) -> None:
    options = {"solution": arguments.solution, "force": arguments.force}
    for name in sources.NAMES if arguments.name == "all" else [arguments.name]:
        print(handout.release(name, arguments.out, **options))


def _grade(arguments: argparse.Namespace) -> None:
    def report(row: dict[str, Any]) -> None:
        line = f"{row['submission']!r}: {row['score']:g}/{row['max_score']:g}"
        if row["status"] != "graded":
            line += f" ({row['status']!r})"
        if row["needs_marking"]:
            line += f"; written answers to mark: {row['needs_marking']}"
        print(line, flush=True)

    rows = grading.grade(
        arguments.name, arguments.folder, arguments.out, timeout=arguments.timeout, report=report
    )
    print(f"Wrote {len(rows)} row(s) to {arguments.out}.")
