"""What a notebook hands over, and what it is shown."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import footfall
from footfall.history import tidy
from footfall.reading.frames import as_history

QUICK = {"model": "seasonal-naive"}


@pytest.fixture(scope="module")
def long(made):
    return pd.concat([made("Castle"), made("Mill", 60, seed=1, level=300)], ignore_index=True).round({"value": 0})


def wide(long):
    return long.pivot(index="month", columns="series", values="value")


FORMS = {
    "wide": wide,
    "wide, on periods": lambda long: wide(long).to_period("M").rename_axis(None),
    "wide, on the ends of months": lambda long: wide(long).resample("ME").first().tz_localize("Asia/Tokyo"),
    "wide, on text": lambda long: wide(long).rename(index=lambda month: f"{month:%b %Y}"),
    "wide, of nullable integers": lambda long: wide(long).astype("Int64").reset_index(names="Date"),
    "unstacked": lambda long: long.set_index(["month", "series"]).unstack(),
    "months across": lambda long: wide(long).T,
    "other names": lambda long: long.set_axis(["Site", "Date", "Visitors"], axis=1),
    "another name for series": lambda long: long.rename(columns={"series": "site"}),
    "indexed by month": lambda long: long.set_index("month"),
    "indexed by series": lambda long: long.set_index("series"),
    "grouped": lambda long: long.groupby(["series", "month"]).value.sum(),
    "grouped, without names": lambda long: long.groupby(["series", "month"]).value.sum().rename_axis([None, None]),
    "arrow": pa.table,
    "polars": lambda long: pl.DataFrame(long).cast({"series": pl.Categorical, "month": pl.Date, "value": pl.UInt32}),
    "polars, wide": lambda long: pl.DataFrame(long).pivot("series", index="month"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_history(long, form):
    pd.testing.assert_frame_equal(tidy(as_history(FORMS[form](long), {})[0]), tidy(long))


@pytest.mark.parametrize(("name", "called"), [(None, "Visitors"), ("Castle", "Castle"), (2019, "2019")])
def test_a_series_is_forecast_under_its_name(long, name, called):
    table = footfall.forecast(wide(long).Castle.rename(name), **QUICK)
    expected = footfall.forecast(long[long.series == "Castle"], **QUICK)
    pd.testing.assert_frame_equal(table, expected.assign(series=called))


def test_no_column_of_a_wide_frame_is_left_out_for_its_name(long):
    names = ["Growth %", "Share", 2020, "Year"]
    frame = wide(long)[["Castle"] * 4].set_axis(names, axis=1)
    assert set(as_history(frame, {})[0].series) == set(map(str, names))


def test_days_are_added_up_only_when_asked():
    days = pd.Series(10.0, pd.date_range("2019-01-01", "2019-03-31"))
    with pytest.raises(footfall.DataError, match=r"sum.days"):
        footfall.forecast(days)
    assert as_history(days, {"sum_days": True})[0].value.tolist() == [310, 280, 310]


def test_a_path_is_read_with_its_settings_and_its_unit(long, tmp_path):
    table = wide(long).assign(Castle=lambda own: own.Castle * np.where(own.index.year == 2019, 0.5, 1))
    (path := tmp_path / "visits.csv").write_text("Visitors (thousands)\n" + table.to_csv())
    assert footfall.outlook(path, columns="Mill", **QUICK).names == ["Mill"]
    assert footfall.outlook(path, spend=2, **QUICK).in_money().expected.loc["Mill"].sum() == pytest.approx(
        7.2e6, rel=0.03
    )
    cost = footfall.impact(str(path), "2019-01", "2019-12", series="Castle", spend=2, **QUICK).summary.iloc[0]
    assert cost.effect == pytest.approx(-6000, rel=0.1) and cost.money == pytest.approx(2000 * cost.effect)


def test_drivers_may_come_in_the_same_forms(made):
    months = pd.date_range(end="2020-12", periods=84, freq="MS")
    flights = pd.Series(np.random.default_rng(0).uniform(50, 150, 84), months, name="flights")
    history = made().assign(value=lambda table: table.value * flights.to_numpy()[:72])
    frame = flights.rename_axis("month").reset_index()
    first, *others = (
        footfall.forecast(history, drivers=one, model="ridge") for one in (frame, flights, pl.DataFrame(frame))
    )
    assert all(first.equals(other) for other in others) and not first.equals(footfall.forecast(history, model="ridge"))


@pytest.mark.parametrize("given", [[1, 2], np.ones(30), None, pl.Series([1, 2]), pl.LazyFrame({"value": [1]})])
def test_anything_else_is_told_what_to_be(given):
    with pytest.raises(footfall.DataError, match="Give a file's path"):
        footfall.forecast(given)


def test_a_result_shows_its_largest_series_in_a_few_lines(panel):
    outlook = repr(footfall.outlook(panel, **QUICK)).splitlines()
    assert outlook[0] == "Outlook as of 2019-12. The sum of 2020-01 to 2020-12:" and len(outlook) == 8
    name, figure = outlook[2].split()
    assert name == "S5" and float(figure.replace(",", "")) == pytest.approx(7200, rel=0.03)
    impact = repr(footfall.impact(panel, "2019-01", "2019-06", name="Works", **QUICK))
    assert impact.startswith("Impact of 'Works':") and "2019-01 2019-06" in impact and "1 more series" in impact
