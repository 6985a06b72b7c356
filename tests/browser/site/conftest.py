"""The built book, served as GitHub Pages serves it: under a sub-path."""

import os
import re
import threading
from dataclasses import dataclass
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import Page

ROOT = Path(__file__).resolve().parents[3]
PREFIX = "/courses/bnn/"
PAGES = sorted(
    p.relative_to(ROOT / "book").with_suffix("").as_posix() for p in ROOT.glob("book/**/*.md")
)


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        metafunc.parametrize("name", PAGES)


@pytest.fixture(scope="session")
def site():
    folder = Path(os.environ.get("BNN_TUTORIAL_SITE", ROOT / "_build/html")).resolve()
    assert (folder / "index.html").exists(), f"No site in {folder}: run `make book` first."
    return folder


@pytest.fixture(scope="session")
def address(site):
    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=site)

        def do_GET(self):
            if self.path.startswith(PREFIX):
                self.path = self.path.removeprefix(PREFIX[:-1])
                super().do_GET()
            else:
                self.send_error(404)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{PREFIX}"
        server.shutdown()


@dataclass
class Visit:
    page: Page
    #: The bytes that each address gave, without compression.
    sizes: dict[str, int]


@pytest.fixture
def visit(open_page, site, address):
    """Open a page of the book. The test fails if it ever asks another host for anything."""
    foreign = []

    def open_one(path, *, served, **options):
        page, sizes = open_page(**options), {}
        elsewhere = re.compile(f"^(?!{re.escape(address.removesuffix(PREFIX))}/)https?:")
        page.route(elsewhere, lambda route: (foreign.append(route.request.url), route.abort()))
        page.on(
            "response",
            lambda reply: sizes.update({reply.url: int(reply.headers.get("content-length", 0))}),
        )
        page.goto(address + path if served else (site / path).as_uri())
        page.evaluate(
            "async () => { await window.MathJax?.startup?.promise; await document.fonts.ready; }"
        )
        return Visit(page, sizes)

    yield open_one
    assert foreign == []
