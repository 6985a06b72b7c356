import shutil
import subprocess
import sys

import pytest

from bnn_tutorial.inference.native import build

needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("BNN_TUTORIAL_CACHE", str(tmp_path / "a cache"))
    monkeypatch.delenv("BNN_TUTORIAL_NATIVE", raising=False)
    monkeypatch.delenv("CC", raising=False)
    (tmp_path / "answer.h").write_text("#define ANSWER 42\n")
    path = tmp_path / "answer.c"
    path.write_text('#include "answer.h"\nint answer(void) { return ANSWER; }\n')
    return path


def cached(source):
    return list((source.parent / "a cache" / "native").iterdir())


@needs_compiler
def test_compiles_once_and_again_when_a_header_changes(source):
    assert build.load(source).answer() == 42
    (library,) = cached(source)
    written = library.stat().st_mtime_ns
    build._load.cache_clear()
    assert build.load(source).answer() == 42
    assert library.stat().st_mtime_ns == written
    source.with_suffix(".h").write_text("#define ANSWER 43\n")
    build._load.cache_clear()
    assert build.load(source).answer() == 43


@needs_compiler
def test_a_damaged_library_is_rebuilt(source):
    library = source.parent / "a cache/native" / f"answer-{build._fingerprint(source, 'cc')}.so"
    library.parent.mkdir(parents=True)
    library.write_text("not a library")
    assert build.load(source).answer() == 42
    assert library.stat().st_size > 1000


@needs_compiler
def test_a_cache_that_cannot_be_written_is_done_without(source):
    (source.parent / "a cache").write_text("a file in the way")
    assert build.load(source).answer() == 42


@needs_compiler
def test_processes_may_compile_at_once(source):
    code = (
        f"import pathlib, runpy; load = runpy.run_path({build.__file__!r})['load'];"
        f"assert load(pathlib.Path({str(source)!r})).answer() == 42"
    )
    processes = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert len(cached(source)) == 1


@pytest.mark.parametrize(
    ("name", "value"), [("BNN_TUTORIAL_NATIVE", "0"), ("CC", "no-such-compiler"), ("CC", "false")]
)
def test_without_a_working_compiler_there_is_no_library(source, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert build.load(source) is None
