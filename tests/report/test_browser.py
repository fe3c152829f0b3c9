import io
import os
import re
from dataclasses import replace
from hashlib import md5
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from footfall import DataError
from footfall.report import files, refusal
from footfall.report.charts import HEIGHT
from footfall.report.page import report

EVENTS = [{"name": "<img src=x onerror=alert(1)>", "start": "2020-01"}]
ODD = 6
NAMES = ["</script><img src=x onerror=alert(1)>", "Musée d'Orsay", "故宫", "W" * 200, "A&B + C=1 #1", "__proto__"]
NAMES += [f"site {number}" for number in range(60 - ODD)]


@pytest.fixture(scope="module")
def many(run, panel):
    return report(run(panel(NAMES, shocks=[("2020-01", "2020-12", 0.5)]), events=EVENTS))


@pytest.fixture(scope="module")
def made(museums):
    return files(museums)


@pytest.fixture(scope="module")
def html(made):
    return made["report.html"].decode()


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page from a file, and fails the test on any other request, any message and any dialog."""
    troubles = []

    def page(html, width=1280, height=800, **options):
        path = tmp_path / "report.html"
        path.write_text(html, encoding="utf-8")
        tab = browser.new_page(viewport={"width": width, "height": height}, offline=True, **options)
        tab.on("request", lambda request: request.url == path.as_uri() or troubles.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda trouble: troubles.append(trouble))
        tab.set_default_timeout(15_000)
        tab.goto(path.as_uri())
        return tab

    yield page
    for context in browser.contexts:
        context.close()
    assert troubles == []


def view_of(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()
    expect(page.locator("#view .name")).to_have_text(name)
    return page.locator("#view")


def read_out(chart):
    """The read-out's heading, and its figures by label."""
    heading, *lines = chart.locator(".readout > *").all()
    cells = (line.locator("span").all_text_contents() for line in lines)
    return heading.inner_text(), {label: figures(text) for label, text in cells}


def figures(text):
    return [float(figure.replace(",", "").replace("−", "-")) for figure in re.findall(r"−?\d[\d,.]*", text)]


def names_in(table):
    return [name.strip() for name in table.locator("tbody tr:visible th").all_text_contents()]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_first_screen_holds_the_sentences_and_the_chart_without_scripts(opened, run, q_city, language):
    contents = run(q_city, events=[{"name": "COVID-19", "start": "2020-01"}], language=language, unit_size=10_000)
    page = opened(report(contents), java_script_enabled=False)
    for width, height in [(390, 844), (1280, 800)]:
        page.set_viewport_size({"width": width, "height": height})
        chart = page.locator(".opening .plot").bounding_box()
        assert chart["y"] + chart["height"] < height and page.locator(".opening .points > div").count() == 3


def test_a_small_sites_chart_gives_the_figures_of_the_data_file(opened, museums, made, html):
    rows = pd.read_csv(io.BytesIO(made["forecast.csv"]), index_col=["series", "month"]).loc["Tring"]
    page = opened(html, has_touch=True)
    chart = view_of(page, "Tring").locator(".frame").first
    box = chart.locator(".plot").bounding_box()

    def agrees(heading, month):
        row = rows.loc[month]
        wanted = {"Forecast": [row.forecast], "80% range": [row.lo80, row.hi80], "95% range": [row.lo95, row.hi95]}
        assert read_out(chart) == (heading, {label: pytest.approx(own, abs=0.51) for label, own in wanted.items()})

    page.touchscreen.tap(box["x"] + box["width"] * 38.5 / 48, box["y"] + 50)  # three years, then the forecast
    agrees("March 2021", "2021-03-01")
    page.keyboard.press("ArrowRight")
    agrees("April 2021", "2021-04-01")
    page.mouse.move(box["x"] + box["width"] - 2, box["y"] + 50)
    agrees("December 2021", "2021-12-01")
    page.keyboard.press("PageUp")
    assert read_out(chart) == ("December 2020", {"Actual": [round(museums.actual("Tring").iloc[-1])]})


def test_a_view_draws_its_figures_where_its_axis_says(opened, museums, html):
    plot = view_of(opened(html), "Tring").locator(".plot").first
    top = plot.locator("text.y").last
    value, at = figures(top.text_content())[0] * 1000, float(top.get_attribute("y")[:-1]) / 100
    heights = np.array(figures(plot.locator(".actual").get_attribute("d"))[1::2]) / HEIGHT
    assert value * (1 - heights) / (1 - at) == pytest.approx(museums.actual("Tring").iloc[-36:].to_numpy(), rel=0.005)


def test_a_view_has_the_series_own_years_events_and_track_record(opened, museums, html):
    view, actual = view_of(opened(html), "Tring"), museums.actual("Tring")

    def row(table, name):
        return figures(view.locator("figure", has_text=table).locator("tbody tr", has_text=name).inner_text())

    assert row("By year", "2019")[:2] == [2019, round(actual["2019"].sum())]
    effect = museums.impacts[0].summary.set_index("series").effect["Tring"]
    assert row("What each event cost", "The flood")[1] == pytest.approx(effect, rel=0.005)
    assert row("Published at the time", "1")[:3] == [1, 6, 40]  # months ahead, forecasts, error; the others' is 2
    assert "The underlying trend" in view.inner_text() and not re.search("[\ue000\ue001]|NaN|null", view.inner_text())


def test_the_hierarchy_is_walked_down_and_up_and_back_returns_to_the_report(opened, html):
    page = opened(html)
    view = view_of(page, "All series")
    assert names_in(view.locator(".parts")) == ["Tate", "Sir John Soane's Museum", "Tring"]
    assert names_in(view_of(page, "Tate").locator(".parts")) == ["Tate St Ives", "Tate Modern"]
    assert view_of(page, "Tate St Ives").locator(".parts").count() == 0
    assert view.locator(".trail span a").all_text_contents() == ["Tate"]
    page.reload()
    expect(view.locator(".name")).to_have_text("Tate St Ives")
    for _ in range(3):
        page.go_back()
    expect(page.locator(".headline")).to_be_visible()


def test_a_search_passes_over_apostrophes_and_words_left_out(opened, html):
    page = opened(html)
    for sought, name in [("Soane’s", "Sir John Soane's Museum"), ("tate ives", "Tate St Ives")]:
        page.locator(".finder input").fill(sought)
        expect(page.locator(".finder a")).to_have_text([name])
        page.keyboard.press("Enter")
        expect(page.locator(".name")).to_have_text(name)


@pytest.mark.parametrize("number_format", ["en", "de_DE", "fr_FR"])
def test_a_table_sorts_by_its_figures_in_any_number_format(opened, museums, number_format):
    contents = replace(museums, settings=museums.settings.model_copy(update={"number_format": number_format}))
    page = opened(report(contents))
    table = page.locator("figure", has_text="against the forecast and the year before")
    before, ranked = names_in(table), contents.recent.iloc[:, -1].sort_values(ascending=False).index.tolist()
    for wanted in (ranked, ranked[::-1], before):
        table.get_by_role("button", name="Actual").click()
        expect(table.locator("tbody th")).to_have_text(wanted)
    months = page.locator("#part2 figure", has_text="Forecast by month")
    for _ in range(2):
        months.get_by_role("button", name="Month").click()
    expect(months.locator("tbody th").first).to_have_text("Dec 2021")
    assert names_in(months)[-2:] == ["Jan 2021", "12 months"]


def test_a_column_of_money_sorts_millions_above_thousands(opened, run, panel):
    page = opened(report(run(panel(list("abc")), detect=False, spend={"a": 500, "b": 2, "c": 100})))
    table = page.locator("figure", has_text="Revenue in the next 12 months, by series")
    for _ in range(2):
        table.get_by_role("button", name="Revenue").click()
    expect(table.locator("tbody th")).to_have_text(["b", "c", "a", "All series"])


def test_odd_names_stay_text_and_nothing_spills_sideways(opened, many):
    page = opened(many, 320)
    assert set(NAMES) <= set(map(str.strip, page.locator("tbody th").all_text_contents()))
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    for name in NAMES[:ODD]:
        page.locator(".finder input").fill(name)
        view_of(page, name)
        assert page.locator("img").count() == 0 and page.locator("script:not([type])").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_filter_finds_series_that_were_not_shown(opened, many):
    table = opened(many).locator("figure", has_text="Effect by series")
    shown = table.locator("tbody tr:visible th")
    assert shown.count() == 15 and "Showing 15 of 61" in table.inner_text()
    table.locator("input").fill("MUSEE")
    expect(shown).to_have_text(["Musée d'Orsay"])
    table.locator("input").fill("")
    table.get_by_role("button", name="Show all").click()
    expect(shown).to_have_count(61)


def test_without_scripts_every_series_shows(opened, many):
    page = opened(many, java_script_enabled=False)
    assert page.locator("figure", has_text="Effect by series").locator("tbody tr:visible").count() == 61


def test_on_paper_nothing_is_cut_off(opened, many):
    page = opened(many, width=673)  # A4, less its margins
    page.emulate_media(media="print")
    fits = "[...document.querySelectorAll('table, .plot')].every(one => one.getBoundingClientRect().right <= 674)"
    assert page.evaluate(fits)
    view_of(page, "All series")
    assert page.evaluate(fits)


def test_a_refusal_opens_offline(opened, museums):
    page = opened(refusal(DataError("No months."), "<b>.csv", museums.settings).html, 390)
    assert page.locator("h1").inner_text() == "<b>.csv was refused"


def test_a_page_keeps_to_its_limit_and_says_what_it_left_out(opened, run, panel, monkeypatch):
    names = [f"Site {number} {md5(bytes(number)).hexdigest()}" for number in range(300)]
    monkeypatch.setattr("footfall.report.page.LIMIT", 200_000)
    html = report(run(panel(names, 30), detect=False))
    assert 180_000 < len(html.encode()) <= 200_000
    page = opened(html)
    table = page.locator("figure", has_text=", against the year before")
    table.locator("input").fill(names[0])  # the smallest: its row is packed, and it has no view
    assert "no view of that series" in view_of(page, names[0]).inner_text()
    page.locator(".finder input").fill(names[-1])
    assert "Next 12 months" in view_of(page, names[-1]).inner_text()


@pytest.mark.skipif(not os.environ.get("AXE_CORE"), reason="AXE_CORE does not name axe.min.js")
@pytest.mark.parametrize("width", [390, 1280])
def test_axe_finds_nothing_serious(opened, html, width):
    page = opened(html, width)
    page.evaluate(Path(os.environ["AXE_CORE"]).read_text())
    found = page.evaluate("axe.run()")["violations"]
    view_of(page, "Tate").locator(".frame").first.focus()
    found += page.evaluate("axe.run()")["violations"]
    assert [rule["id"] for rule in found if rule["impact"] in ("serious", "critical")] == []
