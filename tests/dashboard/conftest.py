"""Real Chromium. Every test fails on an error in the console, and on a request to another host."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MILLISECONDS = 60_000


@pytest.fixture(scope="session")
def chromium():
    if not (program := shutil.which("chromium")):
        give_up = pytest.fail if os.environ.get("NETLASSO_REQUIRE_BROWSER") else pytest.skip
        give_up("The dashboard's tests need `chromium` on PATH")
    return program


# Playwright keeps an event loop running, which other modules' tests must not meet.
@pytest.fixture(scope="module")
def tab(chromium):
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        # At two pixels to a point, as on most laptops.
        tab = browser.new_page(
            viewport={"width": 1280, "height": 1000}, device_scale_factor=2, has_touch=True
        )
        tab.set_default_timeout(PATIENCE_MILLISECONDS)
        tab.on("dialog", lambda dialog: dialog.accept())
        yield tab
        browser.close()


@pytest.fixture
def refusals():
    """The statuses and network errors that a test means to provoke. Chromium logs each as an error."""
    return set()


@pytest.fixture
def page(tab, refusals):
    """One tab for a module's tests, so that it loads Plotly once."""
    faults = []

    def on_console(message):
        if message.type == "error" and not any(str(status) in message.text for status in refusals):
            faults.append(message.text)

    def on_request(request):
        address = urlsplit(request.url)
        if address.netloc and not request.is_navigation_request() and address[:2] != urlsplit(tab.url)[:2]:
            faults.append(f"A request to {request.url}")

    def on_error(error):
        faults.append(error.stack)

    listeners = {"console": on_console, "request": on_request, "pageerror": on_error}
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.unroute_all()
    # A draft, or a page that still polls, would reach into the next test.
    if tab.url.startswith("http"):
        tab.evaluate("sessionStorage.clear(), location.hash = '#/uploads'")
    assert not faults
