"""`footfall inspect`: the ends of the series in the terminal, and the sheet in colours."""

import json
import re
from html import unescape
from pathlib import Path

import pytest
from typer.testing import CliRunner

from footfall.cli import app

pytestmark = pytest.mark.usefixtures("alone", "plain_suites")
LETTERS = {"months": "m", "names": "n", "figures": "f", "totals": "t", "unit": "u", "headings": "h", "left_out": "x"}


def inspect(content, *flags):
    Path("file.csv").write_text(content.replace(" ¶ ", "\n"), encoding="utf-8")
    return CliRunner().invoke(app, ["inspect", "file.csv", *flags])


def page():
    return Path("footfall-inspect.html").read_text(encoding="utf-8")


def colours():
    """A word for each row of the sheet, with a letter for each cell that has something in it: a capital at a fault."""
    rows = re.findall(r"<tr><th>\d+</th>(.*)</tr>", page())
    cells = ([classes.split() for classes in re.findall(r'<td class="([^"]*)"', row)] for row in rows)
    letter = lambda classes: (str.upper if "fault" in classes else str)(LETTERS.get(classes[0], "o"))  # noqa: E731
    return " ".join("".join(map(letter, row)) for row in cells)


def test_each_series_has_its_first_and_last_figure_with_their_cells():
    content = "Visits (000s) ¶ Site,Month,Visits ¶ Mill,2020-02,7.5 ¶ Zoo,2020-02,90 ¶ Mill,2020-01,1200"
    assert "Mill: 2 months, from 2020-01 = 1,200 (cell C5) to 2020-02 = 7.5 (cell C3)" in inspect(content).output
    found = json.loads(inspect(content, "--json").output)
    assert (found["ends"][1]["last"], found["unit_size"]) == (
        {"month": "2020-02", "value": 90, "cell": "cell C4"},
        1000,
    )


@pytest.mark.parametrize(
    ("content", "flags", "expected"),
    [
        (
            "In thousands ¶ Month,A,B,Total,Change % ¶ 2020-01,5,7,12,1 ¶ 2020-02,6,9,15,25 ¶ 2020-03,8,9,17,13 ¶ Note",
            [],
            "u hnnnx mfftx mfftx mfftx x",
        ),
        ("Year,Jan,Feb,Mar,Total ¶ 2019,5,7,9,21 ¶ 2020,6,..,8,14", [], "hmmmx mfffx mfxfx"),
        ("Visits in 2020 ¶ Site,Region,Jan,Feb ¶ Mill,Mill,5,7 ¶ Zoo,East,6,9", [], "m hhmm nxff nxff"),
        ("Month,Visitors,,Month,Visitors ¶ 2019-11,5,,2020-01,7 ¶ 2019-12,6,,2020-02,9", [], "hnhn mfmf mfmf"),
        ("Site,Month,Visits ¶ A,2020-01,5 ¶ A,2020-01,6 ¶ B,2020-01,7", ["--sum-rows"], "hhh nmf nmf nmf"),
        ("Month,A,B ¶ 2020-01,5,7 ¶ 2020-02,6,9", ["--cells", "A1:B"], "hnx mfx mfx"),
        ("Month,A ¶ 2020-01,5 ¶ 2020-02,-6", [], "hn mf mF"),
        ("Month,A ¶ 2020-01,5 ¶ 2020-02,12O4 ¶ 2020-03,7", [], " o O o"),
    ],
)
def test_the_page_colours_each_cell_by_what_it_was_taken_as(content, flags, expected):
    inspect(content, "--html", *flags)
    assert colours() == expected


def test_a_long_sheet_shows_its_ends_and_what_was_left_out_between_them():
    rows = [f"Site {site},{month},{1000 + 7 * site % 90}" for site in range(500) for month in ("2020-01", "2020-02")]
    inspect("\n".join(["Site,Month,Visits", *rows[:600], "Counted by hand from here", *rows[600:]]), "--html")
    numbers = list(map(int, re.findall(r"<tr><th>(\d+)</th>", page())))
    hidden = sum(map(int, re.findall(r"Rows not shown: (\d+)", page())))
    assert {1, 602, 1002} <= set(numbers) and len(numbers) + hidden == 1002 and hidden > 700


def test_a_cell_stays_text_on_the_page_and_the_page_speaks_the_reports_language():
    name = "<img src=x onerror=alert(1)>' \"><script>"
    quoted = name.replace('"', '""')
    inspect(f'Month,"{quoted}",Share % ¶ 2020-01,5,1', "--html", "--language", "zh")
    assert "<img" not in page() and "<script" not in page() and name in unescape(page())
    assert not re.search(r"\b(?:column|row|cell)\b", re.sub(r"(?s)<style>.*</style>|<[^>]*>|--\w+", "", page()))


def test_the_page_never_replaces_a_file_of_figures():
    assert inspect("Month,A ¶ 2020-01,5", "--html", "--out", "file.csv").exit_code
    assert Path("file.csv").read_text() == "Month,A\n2020-01,5"
