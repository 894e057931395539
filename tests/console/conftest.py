"""Headless Chromium, against the in-process system."""

import shutil

import pytest

from ops.sample import load_sample
from tests.console.tab import Service

OFFLINE = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


@pytest.fixture
def local(tmp_path):
    with Service(tmp_path, partitions=1) as system:
        yield system


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("console"), partitions=1) as system:
        load_sample(system)
        yield system


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not found:
        pytest.skip("there is no Chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=OFFLINE.split())
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A tab that fails its test on a script's error, a dialog, or a request to anywhere but the service."""
    page, faults = browser.new_page(viewport={"width": 1200, "height": 800}), []
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on(
        "console", lambda said: said.type == "error" and "Failed to load" not in said.text and faults.append(said.text)
    )
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    yield page
    page.close()
    assert faults == []
