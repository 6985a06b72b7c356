"""Compile a C file on first use, keep the result, and load it.

Nothing here is required: where there is no compiler, ``load`` returns None and
the caller uses torch.
"""

from __future__ import annotations

import ctypes
import functools
import hashlib
import logging
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import platformdirs

_HEADERS = Path(__file__).parent
_FLAGS = ("-O3", "-std=gnu11", "-ffp-contract=fast", "-fno-math-errno", "-shared", "-fPIC")
# Compilers differ in how they spell "for this processor"; the last choice always works.
_TARGETS = (("-march=native",), ("-mcpu=native",), ())
_log = logging.getLogger(__name__)


def load(source: Path) -> ctypes.CDLL | None:
    """Return the library built from ``source``, or None where it cannot be built.

    The compiler is ``$CC``, or else ``cc``. The library is kept in
    ``$BNN_TUTORIAL_CACHE``, or else the user's cache folder, under a name that
    depends on the source, the headers, the compiler and the processor.
    ``BNN_TUTORIAL_NATIVE=0`` turns all of this off.

    Parameters
    ----------
    source
        A C file. It may include the headers beside it and those of this package.
    """
    if os.environ.get("BNN_TUTORIAL_NATIVE") == "0" or os.name != "posix":
        return None
    cache = os.environ.get("BNN_TUTORIAL_CACHE") or platformdirs.user_cache_dir("bnn-tutorial")
    return _load(source, os.environ.get("CC") or "cc", Path(cache).absolute() / "native")


@functools.cache
def _load(source: Path, compiler: str, cache: Path) -> ctypes.CDLL | None:
    name = f"{source.stem}-{_fingerprint(source, compiler)}.so"
    try:
        return _load_from(cache / name, source, compiler)
    except OSError:
        pass
    # The cache may be read-only, or on a disk that forbids running code.
    try:
        with tempfile.TemporaryDirectory() as folder:
            return _load_from(Path(folder) / name, source, compiler)
    except OSError as error:
        _log.info("%s was not compiled, so torch does its work: %s", source.name, error)
        return None


def _load_from(library: Path, source: Path, compiler: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(library))
    except OSError:
        _compile(library, source, compiler)
        return ctypes.CDLL(str(library))


def _compile(library: Path, source: Path, compiler: str) -> None:
    """Build under a private name and rename, so no process sees half a file."""
    command = shlex.split(compiler)
    if not command or shutil.which(command[0]) is None:
        raise OSError(f"there is no compiler called {compiler!r}")
    library.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=library.parent) as folder:
        draft = Path(folder) / library.name
        for target in _TARGETS:
            arguments = [*_FLAGS, *target, f"-I{_HEADERS}", str(source), "-o", str(draft), "-lm"]
            result = subprocess.run([*command, *arguments], capture_output=True, check=False)
            if result.returncode == 0:
                draft.replace(library)
                return
    raise OSError(result.stderr.decode(errors="replace"))


def _fingerprint(source: Path, compiler: str) -> str:
    digest = hashlib.sha256(repr((compiler, _FLAGS, _TARGETS, _processor())).encode())
    headers = {*_HEADERS.glob("*.h"), *source.parent.glob("*.h")}
    for path in [source, *sorted(headers)]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:20]


def _processor() -> list[str]:
    """Describe the instruction set: a cluster's unlike machines may share one home folder."""
    description = [platform.system(), platform.machine(), *platform.libc_ver()]
    try:
        lines = Path("/proc/cpuinfo").read_text().splitlines()
    except OSError:
        return [*description, platform.node()]
    wanted = ("model name", "flags", "Features", "CPU part")
    return description + sorted({line for line in lines if line.startswith(wanted)})
