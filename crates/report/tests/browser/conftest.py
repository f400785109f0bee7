"""Opens reports in the Chromium on PATH. WIRETIME names the command, by default that of a debug build."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[4]
WIRETIME = Path(os.environ.get("WIRETIME", ROOT / "target/debug/wiretime")).resolve()
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", *OFFLINE])


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page has an error, opens a dialog, or asks for anything but itself."""
    context = browser.new_context(viewport={"width": 1366, "height": 768}, offline=True)
    context.set_default_timeout(20_000)
    faults = []

    def open_page(path):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: faults.append(message.text))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector("main", state="attached")
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        return page

    yield open_page
    context.close()
    assert faults == []


@pytest.fixture
def wiretime(tmp_path):
    """Runs the command in the test's folder, and gives what it prints."""

    def run(*arguments):
        ended = subprocess.run([WIRETIME, *arguments], cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert ended.returncode in (0, 1, 3), ended.stderr
        return ended.stdout

    return run


@pytest.fixture
def report(wiretime, visit, tmp_path):
    """Runs a study, and gives its open report and its results. `scenario` is saved as s.toml."""

    def make(*arguments, scenario=""):
        (tmp_path / "s.toml").write_text(scenario, encoding="utf-8")
        results = json.loads(wiretime(*arguments, "--report", "report.html", "--json", "-"))
        return visit(tmp_path / "report.html"), results

    return make


@pytest.fixture
def root():
    return ROOT
