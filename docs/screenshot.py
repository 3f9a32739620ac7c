"""Render the manual's picture of the page: PYTHONPATH=$PWD/benchmarks python docs/screenshot.py"""

import shutil
import tempfile
import time
from contextlib import closing
from pathlib import Path

import sample_site
from playwright.sync_api import sync_playwright
from sample_site import passing
from serving import Served

from platewise.service.store import Store

NOW = time.time()
PASSES = (
    passing("PW27 XKD", NOW - 60, "entry", "red", outcome="match", name="Flat 4"),
    passing("7PWX 042", NOW - 420, "exit", "blue"),
    passing("XY34 ZZZ", NOW - 1100, None, "grey", outcome="denied", name="Former tenant"),
    passing("M 4821 TK", NOW - 1900, "entry", "green", outcome="match", name="Cleaning firm"),
    passing("AB12 CDF", NOW - 2500, "entry", "blue", outcome="near", name="Flat 1", known_plate="AB12CDE"),
)

with tempfile.TemporaryDirectory() as folder, Served(Path(folder)) as served, sync_playwright() as playwright:
    with closing(Store(served.data / "platewise.db")) as store:
        sample_site.keep(store, [*sample_site.traffic(600, NOW - 3000, 600), *PASSES])
    served.client.post("/v1/known", json={"plate": "AB12 CDE", "name": "Flat 1"})
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1024, "height": 796}, locale="en-GB", device_scale_factor=1.25)
    page.goto(served.link)
    page.get_by_role("link", name="Passes").click()
    page.get_by_text("Flat 4").first.wait_for()
    page.wait_for_function("() => [...document.querySelectorAll('.thumbnail')].every((each) => each.naturalWidth)")
    page.screenshot(path=Path(__file__).with_name("page.jpg"), quality=85)
