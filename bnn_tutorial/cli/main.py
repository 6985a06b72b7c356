"""The ``bnn-tutorial`` command."""

import argparse
import sys
from collections.abc import Sequence

from bnn_tutorial import __version__
from bnn_tutorial.cli import assignments, compare, reproduce


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status. Bad input gets one line and no traceback."""
    parser = argparse.ArgumentParser(
        prog="bnn-tutorial", description="Experiments and assignments on Bayesian neural networks."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (reproduce, compare, assignments):
        command.add_parser(commands)
    options = parser.parse_args(arguments)
    # A column's or a student's name may not fit the terminal's encoding.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    try:
        return options.func(options) or 0
    except (ValueError, OSError) as error:
        print(f"bnn-tutorial: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("bnn-tutorial: stopped.", file=sys.stderr)
        return 130
