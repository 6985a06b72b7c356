"""Tools for contributors, run from the repository's root with ``python -m tools.NAME``."""
