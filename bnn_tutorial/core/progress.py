"""Progress bars that appear only when the wait is long."""

import os
import sys

from tqdm import tqdm


class _Bar(tqdm):
    monitor_interval = 0  # tqdm would otherwise leave a thread behind


def bar(total: int, label: str, progress: bool | None = None) -> tqdm:
    """Return a bar, to be used in a ``with`` block and advanced with ``update(n)``.

    With ``progress=None`` it appears after two seconds, unless the environment variable
    ``BNN_TUTORIAL_PROGRESS`` is ``0``. ``True`` shows it at once, and ``False`` never.
    """
    show = os.environ.get("BNN_TUTORIAL_PROGRESS") != "0" if progress is None else progress
    return _Bar(
        total=total,
        desc=label,
        disable=not show,
        delay=0 if progress else 2,
        leave=bool(progress),
        file=sys.stderr,
    )
