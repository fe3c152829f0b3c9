"""Redraws report.png from the demo, with chromium."""

import shutil
from importlib.resources import files
from pathlib import Path

from playwright.sync_api import sync_playwright

import footfall
from footfall import report
from footfall.events import assess
from footfall.history import cut
from footfall.settings import Settings

history = footfall.read(str(files("footfall") / "demo" / "q_city.csv"))
settings = Settings.of(title="Visitors to Q city", unit_size=10_000, events=[{"name": "COVID-19", "start": "2020-01"}])
outlook, previous = footfall.outlook(history), footfall.forecast(cut(history, "2020-11"))
contents = report.Contents(settings, history, outlook, assess(history, settings, outlook), previous)
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1100, "height": 790}, offline=True)
    page.set_content(report.files(contents)["report.html"].decode())
    page.screenshot(path=Path(__file__).with_name("report.png"))
