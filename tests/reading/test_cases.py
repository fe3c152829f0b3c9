"""Small made-up files that go wrong as publishers' own sheets do."""

from pathlib import Path

import pandas as pd
import pytest

import footfall
from footfall.comparing import read_table

CASES = Path(__file__).parent / "cases"


def monthly(first, *values):
    months = pd.period_range(first, periods=len(values), freq="M").astype(str)
    return {month: value for month, value in zip(months, values, strict=True) if value is not None}


def read(name, **settings):
    history = footfall.read(CASES / name, **settings)
    return {
        name: dict(zip(rows.month.dt.strftime("%Y-%m"), rows.value, strict=True))
        for name, rows in history.groupby("series")
    }


TWO_YEARS = {
    "Norland": monthly("2023-01", 1000, 1000, 1200) | monthly("2024-01", 1200, 1100, 1500),
    "Sudia": monthly("2023-01", 600, 600, 750) | monthly("2024-01", 660, 720, 900),
}
RIGHT = {
    "change_block_shifts_year.csv": TWO_YEARS,
    "change_block_without_year.csv": TWO_YEARS,
    "row_numbers_as_names.csv": {
        "ALL VISITORS": monthly("2023-01", 5200, 4900, 6100, 7000),
        "Main hall / Adults": monthly("2023-01", 3100, 2900, 3600, 4100),
        "Main hall / Children": monthly("2023-01", 900, 800, 1200, 1500),
        "Annex / Adults": monthly("2023-01", 1000, 950, 1050, 1100),
        "Annex / Children": monthly("2023-01", 200, 250, 250, 300),
    },
    "year_total_column.csv": {
        "Elm": monthly("2022-10", 400, 450, 420, 480, 500, 530),
        "Oak": monthly("2022-10", 210, 230, 220, 240, 250, 260),
    },
    "moving_totals_note_as_name.csv": {
        "Isle / Revenue": monthly("2023-01", 3100, 2900, 3500),
        "Isle / Trips": monthly("2023-01", 40, 38, 44),
        "Isle / Seats": monthly("2023-01", 4100, 3900, 4600),
        "Cape / Revenue": monthly("2023-01", 1500, 1400, 1800),
        "Cape / Trips": monthly("2023-01", 20, 19, 23),
        "Cape / Seats": monthly("2023-01", 2100, 2000, 2400),
    },
    "accents_split_series.csv": {
        "MUSEO DEL LEÓN": monthly("2023-01", 410, 385, 420, 450),
        "FARO": monthly("2023-01", 210, 230, 260, 250),
    },
    "key_column_not_found.csv": {
        "Gull": monthly("2023-01", 4100, 3900),
        "Tern / Gull": monthly("2023-01", 900, 950),
        "Tern / Skua": monthly("2023-01", 300, 310),
    },
    "remark_with_digit.csv": {"Isle": monthly("2020-02", 4100, 2300, None, None, 900)},
    "double_space_in_number.csv": {"Nights": monthly("2023-06", 912400, 1480250, 1602900)},
    "zip_times_differ.xlsx": {"Visitors": monthly("2023-01", 410, 385, 520)},
    "roc_yyymm.csv": {
        "東園人次": monthly("2022-11", 4100, 3900, 4600, 5200),
        "西園人次": monthly("2022-11", 2300, 2150, 2700, 2900),
    },
    "thai_sheet_per_month.xlsx": {
        "สวนเหนือ": monthly("2022-01", 3500, 3570, 3630) | monthly("2023-01", 4100, 4170, 4230),
        "สวนใต้": monthly("2022-01", 1900, 1970, 2030) | monthly("2023-01", 2300, 2370, 2430),
    },
    "Branches_2023_year_in_file_name.csv": {
        "Elm": monthly("2023-01", 410, 385, 520),
        "Oak": monthly("2023-01", 210, 230, 260),
    },
}


@pytest.mark.parametrize("name", RIGHT)
def test_the_file_is_read_with_no_setting(name):
    assert read(name) == RIGHT[name]


def test_the_full_date_wins_over_a_column_of_month_and_day(figures):
    with pytest.raises(footfall.DataError, match="No month has all its days: 2023-01 of 'Besuche', 2023-02"):
        read("month_day_column.csv", sum_days=True)
    rows = [f"{day:%Y-%m-%d,%m-%d},{100 + day.day % 2}" for day in pd.date_range("2023-01-01", "2023-02-28")]
    content = "\n".join(["Datum,Datum Monat Tag,Besuche", *rows])
    assert figures(content, sum_days=True) == {"Besuche": monthly("2023-01", 3116, 2814)}


def test_day_codes_and_flags_are_not_summed():
    visitors = pd.read_csv(CASES / "day_codes_summed.csv").visitors.sum()
    assert read("day_codes_summed.csv", sum_days=True) == {"Visitors": {"2023-02": visitors}}


def test_a_length_of_stay_is_left_out_by_its_unit():
    found = read("rates_beside_decimal_counts.csv")
    assert found["Visitor arrivals / North"] == monthly("2023-01", 12400, 11900, 14200, 15050)
    assert not any("stay" in name for name in found)


def test_remarks_in_place_of_figures_are_reported(delivery):
    left_out = delivery((CASES / "remark_with_digit.csv").read_bytes()).left_out
    assert [(item.what, item.why) for item in left_out] == [
        ("2 cells with 'COVID19 No sailings'", "missing, which is not zero")
    ]


def test_rows_with_the_same_labels_are_added_up_by_the_setting_that_the_refusal_names():
    with pytest.raises(footfall.DataError, match="sum_rows"):
        read("rows_to_be_added.csv")
    meant = {"Norlândia": monthly("2023-01", 410, 385), "Outros países": monthly("2023-01", 35, 47)}
    assert read("rows_to_be_added.csv", sum_rows=True) == meant


@pytest.mark.parametrize(("name", "unit", "rows"), [("quarters.csv", "quarters", 4), ("iso_weeks.csv", "weeks", 22)])
def test_quarters_and_weeks_are_named_as_such_and_can_be_compared(name, unit, rows):
    with pytest.raises(footfall.DataError, match=f"for {unit}, not months.*compare"):
        read(name)
    assert len(read_table(CASES / name)) == rows
