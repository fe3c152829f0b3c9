import csv
import io
import runpy
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from babel.dates import format_date
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall import DataError

NAMES = ["Castle", "Musée d'Art", "中国", "NA", "001", "1.0", "North, upper", 'The "Ark"', "Total", "Ely", "May"]
FULL_MONTHS = ["y-MM", "y-MM-dd", "dd/MM/y", "M/d/y", "y'M'MM", "yMM", "MMM-yy", "MMMM y", "y年M月", "y.MM", "y MMM"]
NUMBERS = [("", "."), (",", "."), (".", ","), (" ", ","), ("'", "."), ("\u00a0", ",")]
LAYOUTS = ["long", "series across", "months across", "years across", "years down", "two columns", "a table a year"]


@st.composite
def histories(draw):
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=4, unique=True))
    start = pd.Period("1995-01", "M") + draw(st.integers(0, 350))
    months = [start + step for step in range(draw(st.integers(4, 30)))]
    values = st.one_of(st.integers(0, 3000), st.integers(0, 10**8), st.integers(0, 10**6).map(lambda n: n / 4))
    history = {(name, month): draw(values) for name in names for month in months}
    for key in draw(st.lists(st.sampled_from(list(history)), max_size=3)):
        history[key] = None
    return names, months, history


def laid_out(layout, names, months, cell, label, short):
    years = sorted({month.year for month in months})
    calendar = {year: list(pd.period_range(f"{year}-01", periods=12, freq="M")) for year in years}
    twelve = [short(month) for month in calendar[years[0]]]
    match layout:
        case "long":
            return [["Series", "Month", "Visits"], *([n, label(m), cell(n, m)] for m in months for n in names)]
        case "series across":
            return [["Month", *names], *([label(m), *(cell(n, m) for n in names)] for m in months)]
        case "months across":
            return [["Series", *map(label, months)], *([n, *(cell(n, m) for m in months)] for n in names)]
        case "years across":
            rows = ([n, twelve[i], *(cell(n, calendar[y][i]) for y in years)] for n in names for i in range(12))
            return [["Series", "Month", *years], *rows]
        case "years down":
            rows = ([n, y, *(cell(n, m) for m in calendar[y]), 99] for n in names for y in years)
            return [["Series", "Year", *twelve, "Total"], *rows]
        case "two columns":
            rows = ([m.year if m in (months[0], calendar[m.year][0]) else "", short(m)] for m in months)
            return [
                ["Year", "Month", *names],
                *([*r, *(cell(n, m) for n in names)] for r, m in zip(rows, months, strict=True)),
            ]
    blocks = (
        [[f"Visits in {y}"], ["Series", *twelve], *([n, *(cell(n, m) for m in calendar[y])] for n in names), []]
        for y in years
    )
    return [row for block in blocks for row in block]


@pytest.mark.slow
@settings(max_examples=60)
@given(histories(), st.data())
def test_a_random_history_in_a_random_layout_is_read_back_exactly(figures, drawn, data):
    def pick(*options):
        return data.draw(st.sampled_from(options))

    names, months, history = drawn
    (group, mark), missing, flag = pick(*NUMBERS), pick("", ":", "..", "n/a"), pick("", "", " p", "*")
    pattern, language, delimiter = pick(*FULL_MONTHS), pick("en", "fr", "de", "es", "pl"), pick(",", ";", "\t", "xlsx")
    delimiter = ";" if (delimiter, mark) == (",", ",") else delimiter  # as where decimals have commas
    width = pick("LLL", "LLLL", "M月")

    def cell(name, month):
        if (value := history.get((name, month))) is None:
            return missing
        if delimiter == "xlsx":
            return value
        return f"{value:_}".replace(".", mark).replace("_", group) + flag

    def spelt(pattern):
        return lambda month: format_date(month.start_time, pattern, language)

    rows = laid_out(pick(*LAYOUTS), names, months, cell, spelt(pattern), spelt(width))
    rows = pick([], [["Table 1: visits"], []]) + rows + pick([], [[], ["Source: gate counts, revised 2024"]])
    if delimiter == "xlsx":
        content = {"Data": rows}
    else:
        csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(rows)
        content = file.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16"))
    try:
        read = figures(content)
    except DataError as error:  # the one thing that such a table may leave open
        assert "--decimal" in str(error)
        read = figures(content, decimal=mark)
    found = {(name, pd.Period(month)): value for name, values in read.items() for month, value in values.items()}
    assert found == {key: value for key, value in history.items() if value is not None}


@pytest.mark.slow
def test_derived_figures_helper_columns_and_notes_around_a_history_do_not_change_it():
    outcome = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "layouts.py")["outcome"]
    outcomes = [outcome(seed) for seed in range(60)]
    assert [detail for result, detail in outcomes if result not in ("right", "flag")] == []
    assert sum(result == "right" for result, _ in outcomes) > 50


SCRAPS = ["", "", "", "Month", "Year", "A", "B", "Total", "%", "Jan", "Dec", "2020-01", "Feb 2020", "01/02/20", "2019"]
SCRAPS += ["2020", "2019/20", "2020.1", "1", "12", "500", "1,234", "43831", "202001", ":", "Q1", "id", "Day", "Notes"]


@pytest.mark.slow
@settings(max_examples=300)
@given(st.lists(st.lists(st.sampled_from(SCRAPS), max_size=6), max_size=7), st.booleans())
def test_any_jumble_of_cells_is_read_or_refused_and_never_crashes(delivery, rows, sum_days):
    with suppress(DataError):
        table = delivery("\n".join(map(";".join, rows)), sum_days=sum_days).table
        assert len(table) and table.notna().all(axis=None)
        assert table.month.between("1890", "2110").all()
