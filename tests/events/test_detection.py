import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.events.detection import disruptions, waves, worth_costing
from footfall.history.table import grid


def spans(history):
    return [(row.series, f"{row.start:%Y-%m}", f"{row.end:%Y-%m}") for row in disruptions(grid(history)).itertuples()]


def test_q_city_collapses_in_january_2020_and_never_before(q_city):
    assert spans(q_city) == [("Visitors", "2020-01", "2020-11")]


@given(st.integers(0, 999), st.floats(0, 0.15), st.floats(-0.2, 0.4))
def test_a_quiet_history_yields_none(visits, seed, noise, growth):
    assert spans(visits(noise=noise, growth=growth, seed=seed)) == []


@given(st.integers(14, 100), st.integers(3, 8), st.floats(0, 0.5), st.sampled_from([1e-6, 1, 1e9]))
def test_a_collapse_is_dated_to_the_month_in_any_unit(visits, times, offset, length, factor, unit):
    history = visits()
    first, last = history.month[offset], history.month[offset + length - 1]
    fallen = times(times(history, factor, first, last), unit, "2000-01")
    assert spans(fallen) == [("A", f"{first:%Y-%m}", f"{last:%Y-%m}")]


def test_the_depth_is_against_the_year_before(visits, times):
    found = disruptions(grid(times(visits(noise=0, growth=0), 0.4, "2018-03", "2018-08")))
    assert found.percent.item() == pytest.approx(-60)


def test_the_year_after_a_boom_is_no_disruption(visits, times):
    assert spans(times(visits(), 2.5, "2017-05", "2017-10")) == []


def test_winter_closures_gaps_zeros_and_constants_are_no_disruptions(visits, times):
    history = times(visits(["winter", "gaps", "zero", "constant"]), np.nan, "2016-01", "2017-06", ["gaps"])
    history.loc[(history.series == "zero") | (history.series == "winter") & (history.month.dt.month < 4), "value"] = 0
    history.loc[history.series == "constant", "value"] = 7
    assert spans(history) == []


def test_a_second_wave_belongs_to_the_first_and_a_later_fall_does_not(visits, times):
    history = visits()
    for months in [("2015-03", "2015-05"), ("2015-10", "2016-01"), ("2019-02", "2019-04")]:
        history = times(history, 0.1, *months)
    assert spans(history) == [("A", "2015-03", "2016-01"), ("A", "2019-02", "2019-04")]


def test_a_collapse_on_top_of_a_slump_is_a_disruption_of_its_own(visits, times):
    history = times(times(visits(), 0.5, "2019-08"), 0.1, "2020-03")
    assert spans(history) == [("A", "2019-08", "2020-02"), ("A", "2020-03", "2020-12")]


def test_a_collapse_is_seen_in_its_first_month(visits, times):
    assert spans(times(visits(last="2020-04"), 0.05, "2020-04")) == [("A", "2020-04", "2020-04")]


def test_series_that_fall_together_share_an_event_and_only_the_largest_and_the_latest_are_costed():
    starts = {"a": "2020-02", "b": "2020-03", "c": "2020-04", "d": "2003-04", "e": "2009-01", "f": "2011-03"}
    starts["g"] = "2023-05"
    found = pd.DataFrame({"series": list(starts), "start": pd.to_datetime(list(starts.values()))})
    sets, months = waves(found.assign(loss=[50, 90, 40, 30, 2, 20, 1])), pd.date_range("2000", "2023-08", freq="MS")

    def costed(count):
        return ["".join(wave.series) for wave in worth_costing(sets, pd.DataFrame(10, range(count), months))]

    assert costed(100) == ["abc", "d", "f", "g"]
    assert costed(200) == ["abc", "d"]  # one series in 200 must lose a thousandth of the year's 24,000


@pytest.mark.parametrize("years", [[1, 1, 0.01, 0.1, 0.3, 1, 1, 1, 1], 1.5 ** np.minimum(np.arange(9), 6)])
def test_years_of_collapse_or_of_boom_do_not_deafen_it_to_the_next_fall(visits, times, years):
    history = visits(noise=0.03)
    history = times(history.assign(value=history.value * np.repeat(years, 12)), 0.5, "2020-10")
    assert spans(history)[-1] == ("A", "2020-10", "2020-12")
