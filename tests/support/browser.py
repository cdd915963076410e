"""Real Chromium for page tests. Import both fixtures: `from support.browser import browser, tab`."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

DESKTOP = {"width": 1360, "height": 900}
PHONE = {"width": 390, "height": 844}
PATIENCE = 60_000  # milliseconds, for a loaded machine

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def find_chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_QUIET)


@pytest.fixture(scope="module")
def browser():
    # Playwright holds the thread's event loop, so it must not outlive the module that uses it.
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def tab(browser):
    """A Playwright page that lists console errors and exceptions in `.errors`, and URLs in `.requested`."""
    page = browser.new_page(viewport=DESKTOP)
    page.set_default_timeout(PATIENCE)
    expect.set_options(timeout=PATIENCE)
    page.errors, page.requested = [], []
    page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("request", lambda request: page.requested.append(request.url))
    yield page
    page.close()


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def window(tab, request):
    tab.set_viewport_size(request.param)
    return tab


def wait_for_playing(page, since=0.2):
    page.wait_for_function(
        f"() => (v => v.currentTime > {since} && v.videoWidth > 0)(document.querySelector('video'))"
    )


def open_filters(page):
    """On a phone they are folded away."""
    page.locator("#filters label").first.wait_for(state="attached")
    if page.locator("#filters").is_hidden():
        page.click("#filter-toggle")


def _on_view(page, x, y):
    """Where a point of the camera's view, in fractions, is on the screen."""
    page.locator("dialog .canvas").scroll_into_view_if_needed()
    box = page.locator("dialog .canvas image").bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def tap_corners(page, corners):
    for corner in corners:
        page.mouse.click(*_on_view(page, *corner))


def drag(page, area):
    x, y, w, h = area
    page.mouse.move(*_on_view(page, x, y))
    page.mouse.down()
    page.mouse.move(*_on_view(page, x + w, y + h))
    page.mouse.up()
