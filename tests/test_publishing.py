"""Facts that are written in two places, and must agree."""

import re

import yaml

import bnn_tutorial as bnn


def test_the_citation_has_the_current_version(root):
    assert yaml.safe_load((root / "CITATION.cff").read_text("utf-8"))["version"] == bnn.__version__


def test_binder_installs_the_cpu_build_of_the_books_torch(root):
    book, binder = (
        re.search(r"(?m)^torch==(\S+)", (folder / "requirements.txt").read_text("utf-8"))[1]
        for folder in (root, root / "binder")
    )
    assert binder == f"{book}+cpu"


def test_the_api_reference_has_every_method_and_top_level_name(root):
    pages = "".join(page.read_text("utf-8") for page in (root / "book" / "api").glob("*.md"))
    listed = set(re.findall(r"\.\. auto\w+:: (\S+)", pages))
    for name in bnn.__all__:
        value = getattr(bnn, name)
        if hasattr(value, "__path__"):
            assert any(entry.startswith(value.__name__) for entry in listed), name
        else:
            module = getattr(value, "__module__", value.__name__)
            assert listed & {module, f"{module}.{name}", f"bnn_tutorial.{name}"}, name
