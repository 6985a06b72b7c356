import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bnn_tutorial.cli.main import main
from bnn_tutorial.experiments import moment_fit


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.random.default_rng(0).normal(size=(30, 2)).round(4)
    data = pd.DataFrame(
        {"a": x[:, 0], "Price": (np.sin(x[:, 0]) + 0.1 * x[:, 1]).round(4), "same": 1}
    )
    data.to_csv("clean.csv", index=False)
    data.to_csv("german.csv", index=False, sep=";", decimal=",", encoding="utf-16")


def test_json_is_all_that_is_printed_and_the_file_s_form_does_not_matter(table, capsys, tmp_path):
    answers = []
    for name in ("clean.csv", "german.csv"):
        options = ["--target", "price", "--methods", "gp,dropout", "--jobs", "1", "--json"]
        assert main(["compare", name, *options]) == 0
        answers.append(json.loads(capsys.readouterr().out))
    assert answers[0]["results"] == answers[1]["results"]
    assert (answers[0]["rows"], answers[0]["inputs"]) == (30, ["a"])
    assert {"method", "split", "rmse", "log_likelihood", "coverage"} <= set(
        answers[0]["results"][0]
    )
    assert len(list(tmp_path.glob("runs/*/comparison.png"))) == 2


def test_the_report_says_what_was_dropped(table, capsys):
    assert (
        main(["compare", "clean.csv", "--target", "Price", "--methods", "gp", "--jobs", "1"]) == 0
    )
    printed = capsys.readouterr().out
    assert "same" in printed and "in the gaps" in printed


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("compare absent.csv --target a", "absent.csv"),
        ("compare clean.csv --target b", "Price"),
        ("compare clean.csv --target a --out clean.csv/x", "--out"),
        ("reproduce depth --jobs 0", "jobs"),
        ("reproduce depth --device abacus", "abacus"),
        ("reproduce depth --out clean.csv", "--out"),
        ("reproduce uci-gap", "Fetch"),
    ],
)
def test_bad_input_gets_one_line(table, capsys, tmp_path, monkeypatch, command, cause):
    monkeypatch.setenv("BNN_TUTORIAL_DATA", str(tmp_path))
    assert main(command.split()) == 2
    printed = capsys.readouterr()
    assert printed.out == "" and printed.err.count("\n") == 1 and cause in printed.err
    assert not (tmp_path / "runs").exists()


def test_reproduce(tmp_path, monkeypatch, capsys):
    brief = replace(moment_fit.PRESETS["quick"], steps=5, prediction_samples=10)
    monkeypatch.setitem(moment_fit.PRESETS, "quick", brief)
    assert main(["reproduce", "moment-fit", "--out", str(tmp_path), "--jobs", "1"]) == 0
    assert str(tmp_path / "moment-fit") in capsys.readouterr().out
    assert {"results.csv", "run.json", "figure-2.png"} <= {p.name for p in tmp_path.glob("*/*")}


def test_heavy_libraries_load_only_when_they_are_used():
    script = """
import sys
import bnn_tutorial as bnn, bnn_tutorial.cli.main
assert "torch" not in sys.modules
bnn.mean_field.fit(bnn.Model(), [0, 1], [0, 1], steps=2).predict([0.5])
print([name for name in ("pyro", "gpytorch", "matplotlib") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
