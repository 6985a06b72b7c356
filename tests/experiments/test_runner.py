import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import filelock
import pandas as pd
import psutil
import pytest

from bnn_tutorial.experiments import folder, load, random_clusters, reproduce, runner

NAME = "random-clusters"
SMALL = {"datasets": 3, "depths": (2,), "width": 8, "steps": 60, "prediction_samples": 20}


def run(out, **options):
    return reproduce(NAME, out=out, **{"jobs": 1, "changes": SMALL} | options)


def contents(out):
    return {p.relative_to(out): p.read_bytes() for p in out.rglob("*") if p.is_file()}


def numbers(out):
    return (out / NAME / "results.csv").read_bytes()


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    out = tmp_path_factory.mktemp("reference")
    run(out)
    return out


@pytest.fixture
def copy(reference, tmp_path):
    return Path(shutil.copytree(reference, tmp_path / "copy"))


@pytest.fixture
def stages(monkeypatch):
    """The names of the units that are worked on, in this process."""
    calls, original = [], random_clusters.run

    def counted(settings, unit, *rest):
        calls.append(unit.name)
        return original(settings, unit, *rest)

    monkeypatch.setattr(random_clusters, "run", counted)
    return calls


def test_the_folder_says_how_it_was_made(reference):
    results = load(NAME, reference)
    assert results.run["format_version"] == 1 and results.run["complete"]
    assert results.run["settings"]["steps"] == 60 and "'steps': 60" in results.run["command"]
    assert results.run["core_seconds"] > 0 and "torch" in results.run["versions"]
    assert len(results.table) == 3 * 3 * 61
    assert (reference / NAME / "depth-2.png").read_bytes().startswith(b"\x89PNG")


def test_jobs_do_not_change_the_numbers(reference, tmp_path):
    run(tmp_path, jobs=2)
    assert numbers(tmp_path) == numbers(reference)


def test_a_dask_cluster_gives_the_same_numbers(reference, tmp_path):
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster:
        run(tmp_path, scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks == 9
    assert numbers(tmp_path) == numbers(reference)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_run_keeps_its_fits_and_ends_with_the_same_numbers(reference, tmp_path, stages):
    # The child stalls after saving its fourth fit, so that the kill lands in mid-run.
    script = f"""
import itertools, time
from bnn_tutorial.experiments import folder, reproduce
save, count = folder.RunFolder.save, itertools.count(1)
folder.RunFolder.save = lambda *a: (save(*a), time.sleep(600 * (next(count) == 4)))
reproduce({NAME!r}, out={str(tmp_path)!r}, jobs=2, changes={SMALL!r})
"""
    child, deadline = subprocess.Popen([sys.executable, "-c", script]), time.monotonic() + 300
    try:
        while len(list(tmp_path.glob("*/units/*.json"))) < 4:
            assert child.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        workers = psutil.Process(child.pid).children(recursive=True)
    finally:
        child.send_signal(signal.SIGKILL)
        child.wait()
    _, alive = psutil.wait_procs(workers, timeout=60)
    assert workers and all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
    run(tmp_path)
    assert len(stages) == 9 - 4 and numbers(tmp_path) == numbers(reference)


def test_a_damaged_unit_alone_is_redone(reference, copy, stages):
    victim = sorted(copy.glob("*/units/*.json"))[0]
    victim.write_text(victim.read_text()[:50])
    run(copy)
    assert stages == [victim.stem] and numbers(copy) == numbers(reference)


def test_a_finished_run_copied_without_its_units_is_left_as_it_is(reference, copy, stages):
    shutil.rmtree(copy / NAME / "units")
    run(copy)
    assert not stages and numbers(copy) == numbers(reference)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"changes": SMALL | {"steps": 61}}, "steps is 60"), ({"preset": "paper"}, "preset")],
)
def test_other_settings_are_refused(copy, options, cause):
    before = contents(copy)
    with pytest.raises(ValueError, match=cause):
        run(copy, **options)
    assert contents(copy) == before


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / NAME).mkdir()
    (tmp_path / NAME / "results.csv").write_text("mine")
    with pytest.raises(ValueError, match="not a run folder"):
        run(tmp_path)
    assert list(contents(tmp_path).values()) == [b"mine"]


def test_two_runs_cannot_share_a_folder(copy):
    with filelock.FileLock(copy / NAME / ".lock"), pytest.raises(ValueError, match="Another run"):
        run(copy)


def test_a_newer_format_asks_for_an_upgrade(copy):
    file = copy / NAME / "run.json"
    file.write_text(
        json.dumps(json.loads(file.read_text()) | {"format_version": folder.FORMAT_VERSION + 1})
    )
    with pytest.raises(ValueError, match="Upgrade"):
        load(NAME, copy)


def test_progress_shows_the_time_left(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(runner, "_draw", lambda *_: None)
    run(tmp_path, progress=True, changes=SMALL | {"datasets": 1})
    last = capsys.readouterr().err.split("\r")[-1]
    assert "100%" in last and "00:00 left" in last


def test_active_learning_resumes_inside_a_unit(uci_data, tmp_path, monkeypatch):
    from bnn_tutorial.experiments import active_learning

    changes = {"methods": ("mean_field",), "depths": (2,), "seeds": 2, "acquisitions": 3}
    options = {"changes": changes | {"steps": 30, "map_stride": 200, "width": 8}, "jobs": 1}
    monkeypatch.setattr(runner, "_draw", lambda *_: None)
    whole, original = (
        reproduce("active-learning", out=tmp_path / "a", **options),
        active_learning.run,
    )
    seen = []

    def interrupted(settings, unit, stage, *rest):
        seen.append(stage)
        if seen == [0, 0, 0, 1, 2]:
            raise KeyboardInterrupt
        return original(settings, unit, stage, *rest)

    monkeypatch.setattr(active_learning, "run", interrupted)
    with pytest.raises(KeyboardInterrupt):
        reproduce("active-learning", out=tmp_path / "b", **options)
    resumed = reproduce("active-learning", out=tmp_path / "b", **options)
    assert seen[5:] == [2, 3]
    for name, table in whole.tables.items():
        pd.testing.assert_frame_equal(resumed.tables[name], table)


@pytest.mark.gpu
def test_on_a_gpu(reference, tmp_path):
    on_gpu, on_cpu = run(tmp_path, device="cuda").table, load(NAME, reference).table
    exact = on_cpu.method == "gp"
    pd.testing.assert_frame_equal(on_gpu[exact], on_cpu[exact], rtol=1e-3)
    assert (on_gpu["std"] > 0).all()
