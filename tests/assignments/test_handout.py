import re
import shutil

import nbformat
import pytest

from bnn_tutorial.assignments import handout, sources
from bnn_tutorial.cli.main import main


def test_list_prints_the_six_names_first(capsys, root):
    assert main(["assignments", "list"]) == 0
    names = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert len(names) == 6
    assert set(names) == {path.stem for path in (root / "assignments").glob("*.md")}


@pytest.mark.parametrize("name", sources.NAMES)
def test_a_released_notebook_holds_no_solution_and_no_hidden_test(name, tmp_path):
    assert main(["assignments", "release", name, "--out", str(tmp_path / "new")]) == 0
    (path,) = (tmp_path / "new").iterdir()
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert notebook.metadata.bnn_tutorial.format == handout.FORMAT

    region = r"(?s)BEGIN (?:SOLUTION|HIDDEN TESTS)(.*?)END (?:SOLUTION|HIDDEN TESTS)"
    source = sources.find(name).read_text("utf-8")
    public = re.sub(region, "", source)
    lines = [line.strip() for part in re.findall(region, source) for line in part.splitlines()]
    secrets = [line for line in lines if len(line) > 20 and line not in public]
    released = "\n".join(cell.source for cell in notebook.cells)
    assert len(secrets) > 25
    assert not [line for line in secrets if line in released]
    assert not re.search("SOLUTION|HIDDEN", path.read_text("utf-8"))


def test_release_never_overwrites_work(tmp_path):
    path = handout.release("kl-elbo", tmp_path)
    blank = path.read_bytes()
    handout.release("kl-elbo", tmp_path)  # the same bytes again
    path.write_text("my work")
    with pytest.raises(ValueError, match="--force"):
        handout.release("kl-elbo", tmp_path)
    assert path.read_text() == "my work"
    assert handout.release("kl-elbo", tmp_path, force=True).read_bytes() == blank


def test_an_unknown_name_gets_one_line(tmp_path, capsys):
    assert main(["assignments", "release", "elbo", "--out", str(tmp_path)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "kl-elbo" in line


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("### END SOLUTION", "", "in pairs"),
        ("### BEGIN HIDDEN TESTS", "### Begin hidden tests", "spelt"),
        (":nbgrader: {grade_id: elbo-answer}", "", "needs grade_id"),
        ("grade_id: elbo, points: 6", "grade_id: elbo", "needs points"),
        ("grade_id: elbo, points: 6", "grade_id: elbo, points: six", "number of points"),
        ("grade_id: elbo,", "grade_id: evidence,", "of its own"),
        ("points: 6}", "points: 6", "not a MyST notebook"),
    ],
)
def test_a_slip_in_a_variant_is_refused_before_it_leaks(tmp_path, old, new, cause):
    source = shutil.copy(sources.find("kl-elbo"), tmp_path / "mine.md")
    source.write_text(source.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(ValueError, match=cause):
        handout.release(source, tmp_path / "out")
    assert not (tmp_path / "out").exists()
