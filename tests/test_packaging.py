"""The package works outside the checkout, and its imports point down its layers."""

import ast
import os
import subprocess
import sys

import pytest

USE = """
import sys
import bnn_tutorial as bnn
from bnn_tutorial.cli.main import main
from bnn_tutorial.inference.native import loop

assert bnn.__file__.startswith(sys.argv[1]), bnn.__file__
assert "in-between" in bnn.widgets.InBetween().to_html()
assert bnn.experiments.load("depth").run["complete"]
assert loop.available()
assert main(["assignments", "list"]) == 0
"""
LAYERS = [
    {"core"},
    {"data"},
    {"inference"},
    {"theory"},
    {"plots", "widgets"},
    {"experiments", "assignments"},
    {"cli"},
]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_has_its_figures_results_kernel_and_assignments(source, root, tmp_path):
    if source == "git":
        if not (root / ".git").exists():
            pytest.skip("needs a git checkout")
        wanted = f"git+{root.as_uri()}"
    else:
        # The wheel is built from the source archive, so this checks both.
        build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, root]
        subprocess.run(build, check=True)
        (wanted,) = tmp_path.glob("*.whl")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--no-index", "--target", tmp_path / "site", wanted], check=True)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    command = [sys.executable, "-c", USE, str(tmp_path)]
    listed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert len(listed.splitlines()) == 6


def test_imports_point_down(root):
    level = {name: height for height, names in enumerate(LAYERS) for name in names}
    for layer, height in level.items():
        for path in (root / "bnn_tutorial" / layer).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.module.startswith("bnn_tutorial"):
                    used = [*node.module.split("."), node.names[0].name][1]
                    assert level.get(used, 0) <= height, f"{path} imports {used}"
