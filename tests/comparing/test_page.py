import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from footfall import compare
from footfall.methods import NAMES, Method
from footfall.report.comparison.charts import ComparisonCharts
from footfall.report.comparison.formatting import Formatter

ODD = "=<img src=x onerror=alert(1)>"


class Trained(Method):
    random = True

    def learn(self, past, horizon):
        return {"losses": 1 / np.arange(1, 300)}

    def predict(self, state, past, horizon):
        return np.full(horizon, past.values.mean() + self.seed)


def footfall(*arguments, cwd):
    command = [sys.executable, "-m", "footfall.cli", "compare", *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


@pytest.mark.parametrize(("language", "width", "height"), [("en", 1280, 800), ("en", 390, 844), ("zh", 390, 844)])
@pytest.mark.slow
def test_the_first_screen_gives_the_answer_and_names_stay_text(browser, daily, tmp_path, language, width, height):
    methods = {"naive": "naive", "ridge": "ridge", "<b>mine": Trained()}
    result = compare(daily.rename(columns={"Mill": ODD}), methods, seeds=3, language=language)
    page, requests = browser.new_page(viewport={"width": width, "height": height}, offline=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(result.save(tmp_path).as_uri())
    assert len(requests) == 1 and page.locator("img").count() == 0
    assert {ODD, "<b>mine"} <= set(page.locator("tbody th").all_text_contents())
    assert page.locator(".points strong").first.inner_text() == "ridge"
    first_row = page.locator(".opening tbody tr").first.bounding_box()
    assert first_row["y"] + first_row["height"] < height
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert set(pd.read_csv(tmp_path / "compare-forecast.csv").series) == {"Castle", f"'{ODD}"}


def test_the_page_has_every_picture(hourly):
    page = compare(hourly, ["naive", Trained()], seeds=2).page()
    assert re.findall("<figcaption><b>(.*?)</b>", page) == [
        *("Ranking", "Visits", "Error through the whole test", "Absolute error: Visits", "Relative error: Visits"),
        *("Error by how far ahead", "Visits", "Training loss", "Error by seed", "Spread over 2 seeds", "The methods"),
    ]


@pytest.mark.parametrize("options", [{}, {"horizon": 2, "step": 9}, {"horizon": 5, "step": 7}])
def test_a_perfect_forecast_is_drawn_on_the_actual_figures(hourly, told, options):
    result = compare(hourly, {"exact": told(hourly.to_frame())}, future=False, **options)
    actual, forecast = (path for _, path in ComparisonCharts(result, Formatter(result)).against(0, ["exact"], "").marks)
    points = [set(re.findall(r"(\d+) (\d+)", path)) for path in (actual, forecast)]
    assert len(points[1]) > 20 and points[1] <= points[0]


@pytest.mark.parametrize("freq", ["30s", "15min", "W-MON", "MS", "QS", "YS"])
@pytest.mark.parametrize("values", [[0] * 40, [5] * 40, [0, 0, 3, -2] * 10, [1e-7, 3e-7, 2e-7], [1e12, 3e12] * 4])
def test_plain_or_tiny_figures_give_a_page_without_a_blank_number(freq, values):
    series = pd.Series(values, pd.date_range("1980", periods=len(values), freq=freq))
    assert not re.search(r"\b(nan|inf)\b", compare(series, ["naive", "seasonal-naive"]).page())


def test_the_methods_and_the_reading_are_described_in_the_pages_language(daily, tmp_path):
    daily.assign(New=daily.Mill[-3:]).to_csv(tmp_path / "gate.csv", sep=";")
    page = compare(tmp_path / "gate.csv", "naive", language="zh").page()
    assert all(words in page for words in ("沿用最近一个数值", "字段以分号分隔", "没有可供学习的数值"))


def test_mape_owns_up_to_the_zeros_that_it_leaves_out():
    series = pd.Series([0, 4, 5, 6] * 30, pd.date_range("2024", periods=120))
    assert "MAPE leaves out the zeros, which are 25% of" in repr(compare(series, "naive", horizon=4))


@pytest.mark.slow
def test_the_command_prints_json_keeps_progress_apart_and_writes_times_of_day(hourly, tmp_path):
    hourly.to_csv(tmp_path / "gate.csv")
    (tmp_path / "footfall.toml").write_text('horizon = 6\nlanguage = "zh"')
    done = footfall("gate.csv", "--methods", "naive,seasonal-naive", "--method", "default", "--json", cwd=tmp_path)
    result = json.loads(done.stdout)
    assert "[2/3] seasonal-naive" in done.stderr and result["horizon"] == 24
    assert [(row["method"], row["rank"]) for row in result["table"]] == [
        *(("seasonal-naive", 1), ("naive", 2), ("default", None))
    ]
    forecast = pd.read_csv(tmp_path / "footfall-compare/compare-forecast.csv")
    assert forecast.loc[1, ["time", "forecast"]].tolist() == ["2024-01-29 01:00:00", hourly.iloc[-23]]
    assert "为什么选这个模型" in (tmp_path / "footfall-compare/compare.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_command_lists_the_methods_and_refuses_in_one_line(hourly, tmp_path):
    assert [line.split()[0] for line in footfall("--list", cwd=tmp_path).stdout.splitlines()] == list(NAMES)
    hourly.to_csv(tmp_path / "gate.csv")
    done = footfall("gate.csv", "--known", "Rain", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and not (tmp_path / "footfall-compare").exists()
