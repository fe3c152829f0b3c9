import io
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest

from footfall.report import files, trend
from footfall.settings import Settings


@pytest.fixture(scope="module")
def grown(run, panel):
    """One site that stepped up by half in September, and one that has only just opened."""
    old = panel(["Old"], shocks=[("2020-09", "2020-12", 1.5)])
    return run(pd.concat([old, panel(["New"], 10)], ignore_index=True), model="seasonal-naive")


def test_the_sentence_says_which_way_how_far_and_how_sure(grown):
    old, new = trend.sentences(grown, ["Old", "New"])
    assert "is up: in December 2020 it was about 5" in old and old.endswith("really rose is >95%.")
    assert "too few figures" in new
    chinese = replace(grown, settings=Settings.of(language="zh"))
    assert "趋势向上：2020年12月" in trend.sentences(chinese, ["Old"]).iloc[0]


def test_the_data_file_and_the_workbook_hold_the_notebooks_figures(grown):
    made, table = files(grown), grown.outlook.adjusted()
    text = pd.read_csv(io.BytesIO(made["trend.csv"]))
    assert list(text) == list(table) and text.trend.to_numpy() == pytest.approx(table.trend, rel=1e-4)
    book = openpyxl.load_workbook(io.BytesIO(made["report.xlsx"]))
    assert ("Old", "Up") in [row[:2] for row in book["Trend"].values]
    rows = [row for row in book["Adjusted for season"].values if row[0] == "Old"]
    assert [row[3] for row in rows] == pytest.approx(table[table.series == "Old"].adjusted.tolist(), rel=1e-4)
