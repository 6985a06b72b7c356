"""What the book needs from Sphinx beyond ``_config.yml``."""

import hashlib
import importlib.util
import os
import shutil
from pathlib import Path
from typing import Any

import jupytext
from docutils import nodes
from PIL import Image
from sphinx.application import Sphinx
from sphinx.config import Config

#: The kernels that run the chapters inherit these: no progress bars, and repeatable sums.
KERNEL_ENVIRONMENT = {
    "BNN_TUTORIAL_PROGRESS": "0",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def digest(folder: Path) -> str:
    """Summarise the names and contents of all files in a folder."""
    summary = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            summary.update(path.relative_to(folder).as_posix().encode())
            summary.update(hashlib.sha256(path.read_bytes()).digest())
    return summary.hexdigest()[:16]


def follow_the_package(app: Sphinx, config: Config) -> None:
    """Run every chapter again once the package's code, JavaScript or stored results change.

    The execution cache looks only at a chapter's cells, so each state of the package has a cache
    of its own. The digest is also a setting, whose change makes Sphinx read every page again.
    """
    if not config.package_digest:
        package = importlib.util.find_spec("bnn_tutorial")
        if package is None or package.origin is None:
            raise ModuleNotFoundError("Install the package first: pip install -r requirements.txt")
        config.package_digest = digest(Path(package.origin).parent)
    cache = Path(app.outdir).parent / ".jupyter_cache" / config.package_digest
    for other in cache.parent.glob("*"):
        if other != cache and other.is_dir():
            shutil.rmtree(other)
    config.nb_execution_cache_path = str(cache)


def choose_buttons(app: Sphinx, config: Config) -> None:
    """Show the buttons that lead to the repository only once it has an address."""
    options = config.html_theme_options
    address = (options.get("repository_url") or "").rstrip("/").removesuffix(".git")
    options["repository_url"] = address
    options["use_repository_button"] = options["use_issues_button"] = bool(address)
    if not address:
        options["launch_buttons"] = {}


def keep_punctuation(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Tie a comma or a full stop to the formula before it, or it may begin the next line."""
    for formula in list(doctree.findall(nodes.math)):
        parent = formula.parent
        index = parent.index(formula)
        after = parent.children[index + 1 : index + 2]
        if after and isinstance(after[0], nodes.Text) and after[0].startswith(tuple(".,:;?)")):
            tied = nodes.inline("", "", formula, nodes.Text(after[0][0]), classes=["unbroken"])
            parent[index : index + 2] = [tied, nodes.Text(after[0][1:])]


def tidy_page(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    """Remove what nothing uses, and a label that hides a button's text from screen readers.

    Thebe's script is added twice, which is an error. The widgets' saved state is a second copy of
    each figure.
    """

    def unused(asset: Any) -> bool:
        if asset.attributes.get("type") == "application/vnd.jupyter.widget-state+json":
            return True
        return "thebe" in f"{asset.filename} {asset.attributes.get('body')}".lower()

    for assets in (context["script_files"], context["css_files"]):
        assets[:] = [asset for asset in assets if not unused(asset)]
    if "body" in context:
        body = context["body"].replace(' aria-label="Toggle hidden content"', "")
        # The bibliography is marked as a list, whose entries must then be list items.
        context["body"] = body.replace('role="doc-biblioentry"', 'role="listitem"')


def drop_icon_script(app: Sphinx, error: Exception | None) -> None:
    """Empty the theme's 1.5 MB script of icons. Its style sheet has the same ones as a font."""
    script = Path(app.outdir) / "_static" / "scripts" / "fontawesome.js"
    if script.exists():
        script.write_text("// The icons come from the theme's font.\n")


def shrink_pictures(app: Sphinx, error: Exception | None) -> None:
    """Give each plot a palette of 256 colours, which more than halves its size."""
    for path in Path(app.outdir).glob("_images/*.png"):
        with Image.open(path) as picture:
            if picture.mode != "P":
                small = picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
                small.save(path, optimize=True)


def offer_notebook(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    """Have the theme list a chapter's notebook among its downloads, with or without Binder."""
    if "kernelspec" in app.env.metadata.get(page, {}):
        context["ipynb_source"] = f"{page}.ipynb"


def write_notebook(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    """Write that notebook without outputs, since a saved widget is dead until its cell is run."""
    if "ipynb_source" in context:
        notebook = jupytext.read(app.env.doc2path(page))
        notebook.metadata.pop("jupytext", None)
        path = Path(app.outdir) / "_sources" / context["ipynb_source"]
        path.parent.mkdir(parents=True, exist_ok=True)
        jupytext.write(notebook, path)


def setup(app: Sphinx) -> dict[str, Any]:
    """Connect the functions above."""
    os.environ.update(KERNEL_ENVIRONMENT)
    # A backend chosen for scripts would leave the chapters without their pictures.
    os.environ.pop("MPLBACKEND", None)
    app.add_config_value("package_digest", "", "env")
    for configure in (follow_the_package, choose_buttons):
        app.connect("config-inited", configure)
    app.connect("doctree-resolved", keep_punctuation)
    # The theme makes its buttons, and may copy an executed notebook, at priority 501.
    app.connect("html-page-context", offer_notebook, priority=500)
    app.connect("html-page-context", write_notebook, priority=502)
    app.connect("html-page-context", tidy_page, priority=900)
    app.connect("build-finished", drop_icon_script)
    app.connect("build-finished", shrink_pictures)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
