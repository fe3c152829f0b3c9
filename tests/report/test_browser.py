import pytest

from footfall import DataError
from footfall.report import refusal
from footfall.report.page import report

EVENTS = [{"name": "<img src=x onerror=alert(1)>", "start": "2020-01"}]
NAMES = ["<script>alert(1)</script>", "Musée d'Orsay", "故宫", "W" * 200, *(f"site {number}" for number in range(56))]


@pytest.fixture(scope="module")
def many(run, panel):
    return run(panel(NAMES, shocks=[("2020-01", "2020-12", 0.5)]), events=EVENTS)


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
        tab.goto(path.as_uri())
        return tab

    yield page
    assert troubles == []


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(("width", "height"), [(390, 844), (1280, 800)])
def test_the_first_screen_holds_the_sentences_and_the_chart(opened, run, q_city, language, width, height):
    contents = run(q_city, events=[{"name": "COVID-19", "start": "2020-01"}], language=language, unit_size=10_000)
    page = opened(report(contents), width, height)
    chart = page.locator(".opening .plot").bounding_box()
    assert chart["y"] + chart["height"] < height and page.locator(".opening .points > div").count() == 3


@pytest.mark.parametrize("width", [320, 1280])
def test_odd_names_stay_text_and_nothing_spills_sideways(opened, many, width):
    page = opened(report(many), width)
    assert page.locator("script").count() == 1 and page.locator("img").count() == 0
    assert set(NAMES) <= set(page.locator("tbody th").all_text_contents())
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_search_finds_series_that_were_not_shown(opened, many):
    table = opened(report(many)).locator("figure", has_text="Effect by series")
    shown = table.locator("tbody tr:visible th")
    assert shown.count() == 40 and "Showing 40 of 61" in table.inner_text()
    table.locator("input").fill("MUSEE")
    assert shown.all_text_contents() == ["Musée d'Orsay"]
    table.locator("input").fill("")
    table.get_by_role("button").click()
    assert shown.count() == 61


def test_without_scripts_every_series_shows(opened, many):
    page = opened(report(many), java_script_enabled=False)
    assert page.locator("figure", has_text="Effect by series").locator("tbody tr:visible").count() == 61


def test_on_paper_no_table_is_cut_off(opened, many):
    page = opened(report(many), width=673)  # A4, less its margins
    page.emulate_media(media="print")
    assert page.evaluate("[...document.querySelectorAll('table')].every(table => table.offsetWidth <= 673)")


def test_a_refusal_opens_offline(opened, many):
    page = opened(refusal(DataError("No months."), "<b>.csv", many.settings).html, 390)
    assert page.locator("h1").inner_text() == "<b>.csv was refused"


def test_a_page_of_ten_thousand_series_stays_under_ten_megabytes(run, panel, monkeypatch):
    # Forecasting so many is slow, so the size is carried on from what rows 501 to 600, which have no small chart, add.
    contents = run(panel([f"A series with a fairly long name {number}" for number in range(600)], 30), events=EVENTS)
    whole = len(report(contents).encode())
    monkeypatch.setattr("footfall.report.contents.LISTED", 2 * 500)
    cut = report(contents)
    assert "The first 500 of 601 are listed" in cut
    assert whole < whole + (whole - len(cut.encode())) * 94 < 10e6
