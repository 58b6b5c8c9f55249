"""Real browsers: the Chromium and the Firefox on PATH, driven by Playwright.

Import the fixtures together: `from tests.browser import launched, new_tab, tab  # noqa: F401`.
ASKALIKE_TEST_BROWSERS chooses among them, as in `ASKALIKE_TEST_BROWSERS=chromium,firefox`.
"""

import os
import shutil
from functools import cache, partial

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

PROGRAMS = {
    "chromium": ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
CHOSEN = os.environ.get("ASKALIKE_TEST_BROWSERS", "chromium").split(",")
# A full Chromium starts two more renderers for each new window, which doubles the cost of a tab.
_UNUSED_FEATURES = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"
expect.set_options(timeout=20_000)


def launch(playwright, name):
    path = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"no {name} on PATH: install one of {', '.join(PROGRAMS[name])}")
    if name == "firefox":
        # This channel drives a stock Firefox, through WebDriver BiDi.
        return playwright.firefox.launch(executable_path=path, channel="moz-firefox")
    flags = ["--disable-gpu", f"--disable-features={_UNUSED_FEATURES}"]
    return playwright.chromium.launch(executable_path=path, args=flags)


def launching():
    with sync_playwright() as playwright:
        yield cache(partial(launch, playwright))


# Playwright's event loop holds the thread while it runs, so it must not outlive its tests.
launched = pytest.fixture(scope="module")(launching)


@pytest.fixture(params=CHOSEN)
def new_tab(request, launched):
    """Opens a page with storage of its own.

    An alert, a script error or a request to another host fails the test.
    """
    faults, contexts = [], []

    def on_dialog(dialog):
        if dialog.type != "beforeunload":
            faults.append(dialog.message)
        dialog.accept()

    def new_tab():
        contexts.append(launched(request.param).new_context())
        page = contexts[-1].new_page()
        page.on("dialog", on_dialog)
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "console", lambda note: "Content Security" in note.text and faults.append(note.text)
        )
        page.on("request", lambda sent: _is_local(sent.url) or faults.append(sent.url))
        return page

    yield new_tab
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def tab(new_tab):
    return new_tab()


def _is_local(url):
    return url.startswith(("http://127.0.0.1:", "blob:http://127.0.0.1:", "file:"))


def accessibility_faults(page):
    """What axe finds, of any weight, as (rule, the markup at fault)."""
    violations = Axe().run(page).response["violations"]
    return [(rule["id"], node["html"]) for rule in violations for node in rule["nodes"]]
