import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import require
from tests.server.serving import serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, its event loop is in the way of async tests."""
    chromium = shutil.which(os.environ.get("BACKSCROLL_TEST_CHROMIUM", "chromium"))
    require(chromium, "install chromium, or give its path in BACKSCROLL_TEST_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(serving(tmp_path / "chat.db", **settings))


@pytest.fixture
def visit(browser, serve):
    """Opens the page. A script error, a blocked resource or a call elsewhere fails the test."""
    faults = []

    def open_page(served, key=None, **options):
        page = stack.enter_context(browser.new_context(locale="en-GB", **options)).new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: served.url in sent.url or faults.append(sent.url))
        page.goto(f"{served.url}/#key={key}" if key else served.url)
        return page

    with ExitStack() as stack:
        yield open_page
    assert faults == []
