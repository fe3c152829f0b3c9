import csv
import io
import re
import zipfile
from dataclasses import replace
from datetime import datetime
from html import escape

import openpyxl
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from openpyxl.utils.escape import unescape

from footfall.events import Assessment, measure
from footfall.history import tidy
from footfall.report import Contents, files, markdown, summary, workbook
from footfall.run.inputs import RunInputs
from footfall.run.state import HistoryState
from footfall.settings import Settings

NAMES = [
    "<script>alert(1)</script>",
    "=1+1",
    "故宫",
    "@SUM(A1)",
    'a|b, "c"',
    "[x](http://example.com)",
    "*a*\x1b[2J\nb",
]


@pytest.fixture(scope="module")
def odd(run, panel):
    history = panel(NAMES, shocks=[("2020-01", "2020-12", 0.5)])
    events = [{"name": "=cmd|<i>", "start": "2020-01"}]
    return run(history, {"losses": [0.9, 0.5, 0.25]}, events=events, title="=2+2", unit="<u>guests</u>!A1")


@pytest.fixture(scope="module")
def made(odd):
    return files(odd)


def sheets(made):
    return openpyxl.load_workbook(io.BytesIO(made["report.xlsx"]))


def chart(made):
    return zipfile.ZipFile(io.BytesIO(made["report.xlsx"])).read("xl/charts/chart1.xml")


def test_the_data_files_hold_the_forecast(odd, made):
    table = odd.outlook.table()
    pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(made["forecast.parquet"])), table)
    text = pd.read_csv(io.BytesIO(made["forecast.csv"]))
    assert list(text) == ["series", "month", "forecast", "lo80", "hi80", "lo95", "hi95", "median"]
    assert list(text.forecast) == pytest.approx(list(table.forecast), abs=0.05) and text.month[0] == "2021-01-01"


def test_totals_and_impacts_add_up_from_their_months(odd, made):
    totals, impact = (pd.read_csv(io.BytesIO(made[name])).set_index("series") for name in ("totals.csv", "impact.csv"))
    assert totals.forecast["故宫"].iloc[0] == pytest.approx(odd.outlook.expected.loc["故宫"].sum(), abs=0.6)
    assert impact.actual["故宫"] == pytest.approx(odd.history.query("series == '故宫'").value.tail(12).sum(), abs=0.05)


def test_the_files_have_the_horizon_and_levels_asked_for(run, panel):
    made = files(run(panel(), horizon=3, levels=[50]))
    lines = made["forecast.csv"].decode("ascii").splitlines()
    assert lines[0] == "series,month,forecast,lo50,hi50,median" and len(lines) == 4
    assert pd.read_csv(io.BytesIO(made["impact.csv"])).empty


@pytest.mark.parametrize("name", ["forecast.csv", "totals.csv", "impact.csv"])
def test_a_spreadsheet_would_read_names_in_a_csv_as_text(made, name):
    assert made[name].startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(made[name].decode("utf-8-sig"))))
    assert {row["series"] for row in rows} == {"'" * (name[0] in "=@") + name for name in NAMES}
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in row.values())


def test_the_workbook_has_real_numbers_dates_and_a_chart(odd, made):
    book = sheets(made)
    rows = [row for row in book["Forecast"].values if row[0] == "故宫"]
    assert [row[1] for row in rows] == [datetime(2021, month, 1) for month in range(1, 13)]
    assert [row[2] for row in rows] == pytest.approx(list(odd.outlook.expected.loc["故宫"]))
    assert {"Summary", "Totals", "Impact", "Impact by month", "Impact to date", "Recovery", "Parts"} <= set(
        book.sheetnames
    )
    assert b"'Chart figures'!$B$2:$B$85" in chart(made)


def test_the_workbook_has_the_actuals_with_a_column_a_series(odd, made):
    headings, *rows = sheets(made)["Actuals"].values
    assert [row[0] for row in rows] == list(odd.history.month.unique())
    assert [row[headings.index("=1+1")] for row in rows] == pytest.approx(
        list(odd.history.query("series == '=1+1'").value)
    )


def test_the_workbook_has_this_months_news(museums):
    book = sheets({"report.xlsx": workbook.workbook(museums)})
    assert book["Summary"]["A4"].value.startswith("Tring came in 29% below its forecast")
    headings, *rows = book["This month"].values
    tring, actual = (
        next(dict(zip(headings, row, strict=True)) for row in rows if row[0] == "Tring"),
        museums.actual("Tring"),
    )
    wanted = {"Forecast": 1.4 * actual.iloc[-1], "Against forecast, %": -28.571, "Year to date": actual["2020"].sum()}
    assert {heading: tring[heading] for heading in wanted} == pytest.approx(wanted, rel=1e-4)


def test_the_workbook_draws_the_series_and_the_years_that_an_old_event_hit(panel):
    history = pd.concat([panel(["big"], 200, size=9000), panel(["hit"], 200, [("2008-01", "2008-12", 0.5)])])
    chosen = Settings.of(retrain=False, events=[{"name": "Flood", "start": "2008-01", "series": ["hit"]}])
    impact = measure(history, chosen.events[0], chosen)
    rows = list(sheets(files(Contents(chosen, history, assessment=Assessment((impact,)))))["Chart figures"].values)
    assert rows[1][0] == datetime(2007, 1, 1)
    assert rows[13][1:] == pytest.approx(tuple(impact.monthly.loc[0, ["actual", "expected"]]))


def test_the_workbook_holds_no_formula_or_link(made):
    cells = [cell for sheet in sheets(made) for row in sheet.rows for cell in row]
    assert {"=1+1", "=2+2", "=cmd|<i>"} <= {cell.value for cell in cells}
    assert b"guests" in chart(made) and not re.search(b"<c:f>[^<]*guests", chart(made))
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)


def test_of_very_many_series_the_workbook_keeps_totals_and_the_largest(run, panel, monkeypatch):
    monkeypatch.setattr(workbook, "DETAILED", 3)
    book = sheets(files(run(panel(list("abcdef")), groups={"Small": ["a"]})))
    assert {row[0] for row in book["Forecast"].values} == {"Series", "All series", "Small", "f"}
    assert "Of 8 series, this workbook holds the totals and the largest" in list(book["Summary"].values)[-1][0]


def test_names_stay_text_in_the_artifacts(odd):
    artifacts = markdown(odd)
    assert set(artifacts) == {"forecast", "training-loss", "impact"}
    for key in ("forecast", "impact"):
        page = MarkdownIt("commonmark").enable("table").render(artifacts[key])
        assert all(f">{escape(name)}</td>" in page for name in NAMES[:-1])
        assert not any(tag in page for tag in ("<script", "<a ", "<em>", "<i>", "<u>"))


def test_the_training_loss_is_shown_step_by_step(odd):
    assert f"| 1 | {'█' * 20} | 0.9000 |\n| 2 | {'█' * 11} | 0.5000 |" in markdown(odd)["training-loss"]
    assert "not retrained" in markdown(replace(odd, losses=()))["training-loss"]


def test_the_summary_prints_every_month_and_no_control_character(odd):
    text = summary(odd)
    assert all(f"{month:%b %Y}" in text for month in odd.outlook.months)
    assert "\x1b" not in text and "*a* [2J b" in text


def test_a_sheet_keeps_any_name_and_leaves_a_missing_figure_blank(run, panel):
    names = ["a\x1b[2J\nb", "_x0041_", " <b>&amp; ", "</sheetData>"]
    history = panel(names)
    history = history[(history.series != "_x0041_") | (history.month > "2015-01")]
    book = sheets({"report.xlsx": workbook.workbook(run(history))})
    assert {unescape(row[0]) for row in book["Forecast"].values} == {*names, "Series", "All series"}
    assert [row.count(None) for row in book["Actuals"].values] == [0, 1] + [0] * 71


def test_the_workbooks_chart_has_its_own_copy_of_the_figures(made):
    first = re.search(rb"<c:val>.*?<c:v>(.*?)</c:v>", chart(made))[1]
    assert float(first) == pytest.approx(sheets(made)["Chart figures"]["B2"].value)


def test_of_very_many_series_only_the_largest_have_a_trend(run, panel, monkeypatch):
    monkeypatch.setattr("footfall.report.trend.MAX_LEAVES", 3)
    made = files(run(panel(list("abcdef")), groups={"Small": ["a", "f"], "Large": ["e", "f"]}))
    assert set(pd.read_csv(io.BytesIO(made["trend.csv"])).series) == {"d", "e", "f", "Large"}
    assert b"The underlying trend" not in made["report.html"]


def test_a_packed_history_comes_back_whole_and_its_ends_give_the_same_report(run, panel):
    history = panel(["Abbey", "Castle", "Mill", "Tower"])
    opened, early = (history.series != "Mill") | (history.month >= "2018"), history.series == "Tower"
    history = tidy(history[opened & (early | (history.month < "2020-11"))])
    contents = run(history)
    packed = RunInputs.of(HistoryState(history=history), contents.settings).packed()
    pd.testing.assert_frame_equal(packed.history, history)
    assert len(packed.ends) == 9  # two rows a series, and Tower's November
    assert files(replace(contents, history=packed.ends)) == files(contents)
