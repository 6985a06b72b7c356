"""What a student sees after the launch button: JupyterLab, started as Binder starts it."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tools.browser import PATIENCE_MS, LiveFigure, new_page

CHAPTER = "book/part1/07-elbo.md"
# Another environment to test, such as a clean install of binder/requirements.txt.
PYTHON = Path(os.environ.get("BNN_TUTORIAL_BINDER_PYTHON", sys.executable))

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Binder's scripts need bash")


@pytest.fixture(scope="module")
def home(tmp_path_factory, root):
    """A copy of the repository's chapter, and an environment with no settings of the user's."""
    folder = tmp_path_factory.mktemp("binder")
    (folder / "repo" / CHAPTER).parent.mkdir(parents=True)
    shutil.copy(root / CHAPTER, folder / "repo" / CHAPTER)
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    environment["PATH"] = f"{PYTHON.parent}{os.pathsep}{environment['PATH']}"
    for name in ("JUPYTER_CONFIG", "JUPYTER_DATA", "JUPYTER_RUNTIME"):
        environment[f"{name}_DIR"] = str(folder / name)
    return folder / "repo", environment


@pytest.fixture
def lab(home, root):
    """Return a function from a path in the repository to the address that opens it."""
    repo, environment = home
    token, log = secrets.token_hex(), repo.parent / "server.log"
    command = [
        root / "binder" / "start",
        PYTHON,
        "-m",
        "jupyterlab",
        "--no-browser",
        "--allow-root",
    ]
    command += ["--ip=127.0.0.1", "--port=0", "--ServerApp.base_url=/user/student/"]
    command += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]  # stay offline
    with log.open("w") as output:
        environment = environment | {"JUPYTER_TOKEN": token}
        server = subprocess.Popen(command, cwd=repo, env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 3 * PATIENCE_MS / 1000
        while "is running at" not in log.read_text():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        (info,) = Path(environment["JUPYTER_RUNTIME_DIR"]).glob("jpserver-*.json")
        address = json.loads(info.read_text())["url"]
        yield lambda path: f"{address}lab/tree/{path}?token={token}"
    finally:
        server.terminate()
        server.wait()


def test_a_chapter_opens_as_a_notebook_and_runs(lab, browser, root):
    source = (root / CHAPTER).read_text("utf-8")
    page, _ = new_page(browser)  # JupyterLab logs errors of its own
    with page:
        # Tall enough for the whole chapter: JupyterLab draws only the cells that are in view.
        page.set_viewport_size({"width": 1280, "height": 16000})
        page.goto(lab(CHAPTER))
        page.get_by_text(re.compile(r"Python 3.*\| Idle")).wait_for()
        page.locator("#jupyterlab-splash").wait_for(state="detached")
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()

        notebook, cells = page.locator(".jp-Notebook"), source.count("```{code-cell}")
        prompts = notebook.locator(".jp-CodeCell .jp-InputPrompt")
        finished = [f"[{n + 1}]:" for n in range(cells)]
        expect(prompts).to_have_text(finished, timeout=5 * PATIENCE_MS)
        assert not notebook.locator("[data-mime-type='application/vnd.jupyter.stderr']").count()

        prose = "\n".join(notebook.locator(".jp-MarkdownCell .myst").all_inner_texts())
        assert notebook.locator(".katex-display").count() >= source.count("$$") // 4
        assert not notebook.locator(".katex-error").count()
        assert re.search(r"Theorem", prose) and prose.count("Exercise") > 3
        assert not re.search(r"Unknown (Directive|Role)|```|\$\$|:label:", prose, re.IGNORECASE)

        page.set_viewport_size({"width": 1280, "height": 900})
        figure = LiveFigure(page, "elbo")
        before = figure.state
        figure.drag(0, 40, -20)
        assert figure.state != before


def test_post_build_leaves_the_assignments_ready(home, root):
    repo, environment = home
    subprocess.run([root / "binder" / "postBuild"], cwd=repo, env=environment, check=True)
    released = {path.stem for path in (repo / "my-assignments").glob("*.ipynb")}
    assert released == {path.stem for path in (root / "assignments").glob("*.md")}
