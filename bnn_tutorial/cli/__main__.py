"""``python -m bnn_tutorial.cli``, for when the ``bnn-tutorial`` script is not on the path."""

import sys

from bnn_tutorial.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
