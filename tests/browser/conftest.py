"""Chromium on a live server. A test fails on any console error, or any request to another host.

    def test_something(page, accessible):
        put(RunBuilder()...)
        page.goto("/")
        accessible(page)

`open_page(url, **options)` opens another server, or takes Playwright's context options. A test that
expects an error in the console, such as a 404, clears `page.problems`.
"""

import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from tests.needs import need

ROOT = Path(__file__).parents[2]
_VIOLATIONS = "axe.run({preload: false, resultTypes: ['violations']}).then(found => found.violations)"
_OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="package")
def browser():
    """Closed after this folder's tests, since Playwright's event loop would upset those that follow."""
    # The headless shell is the same engine with no window around it, and costs much less for each page.
    found = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    program = need(found, "neither chromium-headless-shell nor chromium is on PATH")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def open_page(browser):
    problems, contexts = [], []

    def opened(url, **options):
        def keep_to_our_host(route):
            problems.append(f"request to another host: {route.request.url}")
            route.abort()

        context = browser.new_context(base_url=url, **options)
        contexts.append(context)
        context.route(re.compile(f"^(?![a-z]+://{re.escape(urlsplit(url).netloc)}/)"), keep_to_our_host)
        page = context.new_page()
        page.problems = problems
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("dialog", lambda dialog: (problems.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        return page

    yield opened
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def page(live_server, transactional_db, open_page):
    return open_page(live_server.url)


@pytest.fixture(scope="session")
def accessible():
    """`accessible(page)`: no axe-core violation or overflow, light and wide or dark and narrow."""
    places = (ROOT / folder / "node_modules/axe-core/axe.min.js" for folder in (".", ".tools"))
    found = next((place for place in places if place.is_file()), None)
    axe = need(found, "axe-core is absent: run `npm install --prefix .tools axe-core`").read_text("utf-8")

    def check(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(axe)
        for scheme, width in (("dark", 380), ("light", 1280)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            violations = page.evaluate(_VIOLATIONS)
            assert [(each["id"], each["nodes"][0]["html"][:200]) for each in violations] == [], scheme
            assert page.evaluate(_OVERFLOW) == 0, f"the page scrolls sideways at {width} px"

    return check
