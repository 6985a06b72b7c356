"""``bnn-tutorial compare``."""

import argparse
import contextlib
import sys
from pathlib import Path
from typing import Any


def add_parser(commands: Any) -> None:
    """Add the command to the program's subparsers."""
    parser = commands.add_parser(
        "compare",
        help="see which methods are overconfident on your own table",
        description="Fit several methods to a table, and test them on random and gap splits.",
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a text table or a spreadsheet")
    add("--target", required=True, metavar="COLUMN", help="its name, or its number from 0")
    add("--methods", help="default: gp,point,mean_field,dropout,laplace,ensemble")
    add("--out", type=Path, metavar="DIR", help="default: a new folder under runs/")
    add("--json", action="store_true", help="print JSON and nothing else")
    add(
        "--decimal", choices=[".", ","], metavar="MARK", help="'.' or ',', if the file is ambiguous"
    )
    add("--sheet", metavar="NAME", help="which sheet of a workbook to read")
    add("--max-rows", type=int, metavar="N", help="fit to a random N rows at most (default: 2000)")
    add("--jobs", type=int, metavar="N", help="worker processes (default: one a core, up to 8)")
    add("--seed", type=int, default=0, help="default: 0")
    parser.set_defaults(func=_run)


def _run(options: argparse.Namespace) -> None:
    from bnn_tutorial.data import tables

    # The file is read first, so that a bad one is refused before torch has even loaded.
    table = tables.load(options.file, options.target, decimal=options.decimal, sheet=options.sheet)
    from bnn_tutorial.experiments import comparison, report

    out = report.claim(options.out, options.file)
    given = {key: getattr(options, key) for key in ("methods", "max_rows", "jobs", "seed")}
    with contextlib.redirect_stdout(sys.stderr):
        result = comparison.compare_table(
            table,
            progress=False if options.json else None,
            **{key: value for key, value in given.items() if value is not None},
        )
    print(result.to_json() if options.json else result, flush=True)
    result.save(out)
    if not options.json:
        print(f"\nThe plot and the scores are in {out}.")
