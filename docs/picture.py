"""Redraws the tutorial's pictures from the demo's figures, with chromium."""

import shutil
import subprocess
import sys
import time
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pandas as pd
from playwright.sync_api import sync_playwright

SETTINGS = 'title = "Visitors to Q city"\nunit_size = 10000\nevents = [{ name = "COVID-19", start = "2020-01" }]\n'
SHEET = "<style>td,th{font:15px sans-serif;border:1px solid #ccc;padding:3px 24px;text-align:right}</style>"
FOOTFALL, SERVER, HERE = [sys.executable, "-m", "footfall.cli"], "http://127.0.0.1:4200", Path(__file__).parent

city = pd.read_csv(files("footfall.demo") / "q_city.csv")
with TemporaryDirectory() as name, sync_playwright() as playwright:
    office = Path(name)
    (office / "footfall.toml").write_text(SETTINGS + 'inbox = "inbox"\nsettle_seconds = 0\nlag_days = 3650\n')
    (office / "inbox").mkdir()
    city[:-1].to_csv(office / "visitors.csv", index=False)
    city[-1:].to_csv(office / "inbox" / "next-month.csv", index=False)
    subprocess.run([*FOOTFALL, "run", "visitors.csv"], cwd=office, check=True)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1100, "height": 790})
    titled = city[:5].set_axis(pd.MultiIndex.from_product([["Visitors to Q city"], city.columns]), axis=1)
    page.set_content(SHEET + titled.to_html(index=False).replace("<table", '<table style="border-collapse:collapse"'))
    page.locator("table").screenshot(path=HERE / "sheet.png")

    with subprocess.Popen([*FOOTFALL, "serve"], cwd=office, stdout=subprocess.PIPE) as serving:
        try:
            serving.stdout.readline()
            password = (office / ".footfall" / "password").read_text().strip()
            api = httpx.Client(base_url=f"{SERVER}/api", auth=tuple(password.split(":")), timeout=60)
            monthly = next(one for one in api.post("/deployments/filter").json() if one["schedules"])
            run = api.post(f"/deployments/{monthly['id']}/create_flow_run", json={}).json()["id"]
            while not api.get(f"/flow_runs/{run}").json()["end_time"]:
                time.sleep(2)
            page.goto(SERVER)
            page.locator("input[type=password]").fill(password)
            page.keyboard.press("Enter")
            page.get_by_text("Open the report").wait_for()
            page.goto(f"{SERVER}/runs/flow-run/{run}?tab=Artifacts")
            page.get_by_text("footfall-forecast").last.wait_for()
            page.wait_for_timeout(30_000)  # the graph is drawn on a canvas, so there is nothing to wait for
            page.screenshot(path=HERE / "runs.png")
        finally:
            serving.terminate()
    subprocess.run([*FOOTFALL, "demo", "--sites"], cwd=office, check=True)
    page.set_viewport_size({"width": 1240, "height": 900})
    page.goto((office / "footfall-demo" / "sites" / "demo-store" / "latest" / "report.html").as_uri())
    page.screenshot(path=HERE / "report.png")
