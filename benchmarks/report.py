"""CPU time and size of the report, apart from the forecast and the impact that it shows.

python benchmarks/report.py DATA    measure 39, 304 and 10,000 series
python benchmarks/report.py         redraw docs/report.png from the demo, with chromium
"""

import shutil
import sys
import time
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

import footfall
from footfall import report
from footfall.events import assess
from footfall.forecasting import predict, retrain
from footfall.history import cut, tidy
from footfall.settings import Settings


def contents(history: pd.DataFrame, previous: pd.DataFrame | None = None, **chosen: object) -> report.Contents:
    settings = Settings.of(**chosen)
    outlook = predict(history, retrain(history, settings), settings)
    return report.Contents(settings, history, outlook, assess(history, settings, outlook), previous)


def simulated(count: int) -> pd.DataFrame:
    months, rng = pd.date_range(end="2020-12", periods=48, freq="MS"), np.random.default_rng(0)
    shape = (1 + 0.4 * np.sin(months.month * np.pi / 6)) * np.where(months >= "2020-02", 0.4, 1)
    values = rng.lognormal(8, 2, (count, 1)) * np.asarray(shape) * rng.lognormal(0, 0.05, (count, len(months)))
    index = pd.MultiIndex.from_product([[f"Visitor attraction {n}" for n in range(count)], months])
    return pd.Series(values.ravel().round(), index.set_names(["series", "month"]), name="value").reset_index()


def measure(data: Path) -> None:
    covid = [{"name": "COVID-19", "start": "2020-02"}]
    for table, events in (
        (pd.read_csv(data / "panels" / "japan_arrivals.csv"), covid),
        (pd.read_csv(data / "australia_nights.csv"), []),
        (simulated(10_000), covid),
    ):
        made = contents(tidy(table), retrain=False, events=events)
        _ = made.forecast, made.periods, [impact.recovery for impact in made.impacts]
        start = time.process_time()
        sizes = {name: len(content) / 1e6 for name, content in report.files(made).items()}
        print(
            f"{made.history.series.nunique():>6} series  {time.process_time() - start:.2f} s  "
            f"page {sizes['report.html']:.2f} MB  workbook {sizes['report.xlsx']:.2f} MB"
        )


def draw() -> None:
    from playwright.sync_api import sync_playwright

    history = footfall.read(str(files("footfall") / "demo" / "q_city.csv"))
    chosen = {"title": "Visitors to Q city", "unit_size": 10_000, "events": [{"name": "COVID-19", "start": "2020-01"}]}
    made = contents(history, footfall.forecast(cut(history, "2020-11")), **chosen)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 790}, offline=True)
        page.set_content(report.files(made)["report.html"].decode())
        page.screenshot(path=Path(__file__).parent.parent / "docs" / "report.png")


if __name__ == "__main__":
    measure(Path(sys.argv[1])) if len(sys.argv) > 1 else draw()
