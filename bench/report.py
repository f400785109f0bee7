"""A report's size, the memory to write it, and Chromium's time to show it.

python3 bench/report.py target/release/wiretime

It needs the Python package playwright, and chromium on PATH.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from networks import substation
from playwright.sync_api import Browser, sync_playwright
from usage import measure

CASES = [(100, 1.0), (100, 10.0), (1000, 0.1)]  # bays and seconds
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


def seconds_to_show(browser: Browser, report: Path) -> float:
    """The processor time of the page's main thread, until everything is drawn."""
    page = browser.new_page(viewport={"width": 1366, "height": 768}, offline=True)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.goto(report.as_uri(), timeout=0)
    page.wait_for_selector("main")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    metrics = {metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]}
    page.close()
    return float(metrics["ThreadTime"])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        scenario, report = Path(folder, "station.toml"), Path(folder, "report.html")
        print(f"{'bays':>5} {'run':>7} {'memory':>7} {'file':>9} {'to show':>8}")
        for bays, seconds in CASES:
            scenario.write_text(substation(bays, seconds).scenario())
            _, memory = measure(sys.argv[1], "run", scenario, "--report", report)
            size, shown = report.stat().st_size / 1e6, seconds_to_show(browser, report)
            print(f"{bays:5} {seconds:5} s {memory:4.0f} MB {size:6.2f} MB {shown:6.2f} s", flush=True)


if __name__ == "__main__":
    main()
