import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
# The tools are not part of the installed package.
sys.path.insert(0, str(HERE.parent.parent))

from tools import browser as driver  # noqa: E402


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if HERE in item.path.parents:
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def browser():
    with driver.chromium() as running:
        yield running


@pytest.fixture
def open_page(browser):
    """Open blank pages. The test fails if any of them reports an error."""
    opened = []

    def open_one(**options):
        opened.append(driver.new_page(browser, **options))
        return opened[-1][0]

    yield open_one
    for page, _ in opened:
        page.close()
    assert [error for _, errors in opened for error in errors] == []


@pytest.fixture
def mount(open_page):
    """Show a widget alone, with no kernel, and return its ``tools.browser.LiveFigure``."""

    def mount_one(widget, *, width=1280, dark=False):
        return driver.mount(open_page(width=width, dark=dark), widget, dark=dark)

    return mount_one
