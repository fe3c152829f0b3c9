"""Histories that break forecasters."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import footfall
from footfall.errors import DataError

ORDER = ["lo95", "lo80", "forecast", "hi80", "hi95"]


def sound(table):
    values = table[ORDER].to_numpy()
    return np.isfinite(values).all() and (values >= 0).all() and (np.diff(values) >= 0).all()


def test_a_seasonal_series_is_forecast_near_its_true_values(made, usual):
    table = footfall.forecast(made())
    assert table.columns.tolist() == ["series", "month", "forecast", "lo80", "hi80", "lo95", "hi95", "median"]
    assert table.month.tolist() == pd.date_range("2020-01", "2020-12", freq="MS").tolist()
    assert table.forecast.to_numpy() == pytest.approx(usual, rel=0.07)
    assert (table.hi80 / table.lo80).between(1.04, 1.3).all()


@pytest.mark.parametrize("months", [1, 5, 13])
@pytest.mark.parametrize("company", [False, True])
def test_a_short_series_gets_wide_intervals_and_is_marked(made, panel, months, company):
    short = made("new", months)
    outlook = footfall.outlook(pd.concat([panel, short]) if company else short)
    table = outlook.table().query("series == 'new'")
    assert outlook.short == ["new"]
    assert len(table) == 12
    assert sound(table)
    assert (table.hi95 / table.lo95).median() > (1.3 if months > 12 else 2)


@pytest.mark.parametrize(("level", "noise"), [(0, 0), (250, 0), (250, 1e-9)])
def test_a_flat_series_is_forecast_as_its_value(made, panel, level, noise):
    flat = made("flat").assign(value=level + noise * np.random.default_rng(0).random(72))
    for history in (flat, pd.concat([panel, flat])):
        table = footfall.forecast(history)
        assert sound(table)
        assert table.query("series == 'flat'").forecast.tolist() == pytest.approx([level] * 12)


def test_a_short_flat_series_keeps_its_value_with_room_for_doubt(made):
    table = footfall.forecast(made(months=5).assign(value=50), retrain=False)
    assert table.forecast.tolist() == pytest.approx([50] * 12)
    assert (table.hi80 > 55).all()


def test_a_site_shut_for_years_is_not_expected_to_reopen(made, usual):
    history = made()
    history.loc[42:, "value"] = 0
    table = footfall.forecast(history, retrain=False)
    assert table.forecast.tolist() == [0] * 12
    assert table.hi95.iloc[-1] > usual[-1] / 10  # but it may


def test_a_closure_does_not_revive_a_series_that_had_ended(made, panel):
    history = pd.concat([panel, made("gone", end="2016-12")])
    assert footfall.outlook(history, closures=[{"start": "2019-08"}], retrain=False).left_out == ["gone"]


def test_a_site_closed_every_winter_keeps_its_summer(made, usual):
    history = made()
    history.loc[history.month.dt.month.isin([11, 12, 1, 2]), "value"] = 0
    table = footfall.forecast(history)
    assert sound(table)
    assert table.forecast.iloc[[0, 1, 10, 11]].max() < 10
    assert table.forecast[2:10].to_numpy() == pytest.approx(usual[2:10], rel=0.1)


def test_a_steep_decline_stays_low_and_never_goes_below_zero(made):
    table = footfall.forecast(made(months=36).assign(value=np.linspace(3600, 20, 36)), horizon=36)
    assert len(table) == 36
    assert sound(table)
    assert table.forecast[0] < 200


def test_a_past_collapse_has_no_echo_in_later_springs(made, usual):
    history = made(months=108, end="2022-12")
    history.loc[history.month.between("2020-03", "2020-08"), "value"] *= [0.5, 0.01, 0.01, 0.1, 0.4, 0.7]
    assert footfall.forecast(history).forecast.to_numpy() == pytest.approx(usual, rel=0.1)


@pytest.mark.parametrize("odd", [0.02, 8])
def test_an_odd_month_during_a_recovery_does_not_explode(made, usual, odd):
    history = made(months=96, end="2021-02")
    history.loc[history.month >= "2020-03", "value"] *= [0.4, 0, 0, 0.1, 0.3, 0.4, 0.5, 0.5, 0.1, 0.1, 0.1, 0.1 * odd]
    assert footfall.forecast(history).forecast.max() < 1.2 * usual.max()


def test_an_ended_series_is_listed_and_a_lagging_one_shares_the_months(made, panel, usual):
    outlook = footfall.outlook(pd.concat([panel, made("gone", end="2016-12"), made("late", end="2019-10")]))
    assert outlook.left_out == ["gone"]
    assert outlook.months[0] == pd.Timestamp("2020-01")
    assert outlook.expected.loc["late"].to_numpy() == pytest.approx(usual, rel=0.08)


def test_a_missing_month_is_not_a_zero_and_shifts_nothing(made, usual):
    assert footfall.forecast(made().drop([40, 65, 70])).forecast.to_numpy() == pytest.approx(usual, rel=0.08)


@pytest.mark.parametrize("factor", [1e-6, 1e9])
def test_units_row_order_and_names_do_not_matter(panel, factor):
    names = dict(zip(panel.series.unique(), "zyxwvu", strict=True))
    other = panel.assign(series=panel.series.map(names), value=panel.value * factor).sample(frac=1, random_state=0)
    expected = footfall.forecast(panel).assign(series=lambda table: table.series.map(names))
    table = footfall.forecast(other).set_index(["series", "month"]) / factor
    assert_frame_equal(table, expected.set_index(["series", "month"]).sort_index(), rtol=1e-4)


def test_months_after_the_as_of_month_change_nothing(made, panel):
    early = pd.concat([made("S0", 2, end="2020-02", level=1e7), made("newcomer", 1, end="2020-01")])
    assert_frame_equal(footfall.forecast(pd.concat([panel, early])), footfall.forecast(panel), check_exact=True)


def test_nixtla_names_and_month_ends_give_the_same_forecast(made):
    history = made()
    other = pd.DataFrame({"unique_id": "A", "ds": history.month + pd.offsets.MonthEnd(), "y": history.value})
    assert_frame_equal(footfall.forecast(other, retrain=False), footfall.forecast(history, retrain=False))


@given(st.lists(st.none() | st.just(0.0) | st.floats(1e-3, 1e12), max_size=60), st.floats(0, 1e6), st.integers(1, 36))
def test_any_history_gets_a_finite_ordered_forecast(values, last, horizon):
    history = pd.DataFrame(
        {"month": pd.date_range("2015-01", periods=len(values) + 1, freq="MS"), "value": [*values, last]}
    )
    table = footfall.forecast(history, horizon=horizon, retrain=False)
    assert len(table) == horizon
    assert sound(table)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda table: table.value, "no months"),
        (lambda table: table.iloc[:0], "no figures"),
        (lambda table: table.drop(columns="value"), "no figures beside them"),
        (lambda table: table.assign(value=-table.value), "negative"),
        (lambda table: table.assign(value="many"), "values as numbers"),
        (lambda table: pd.concat([table, table.tail(1).assign(value=7)]), "second for that month"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(made, spoil, words):
    with pytest.raises(footfall.DataError, match=words):
        footfall.forecast(spoil(made()))


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"horizon": 61}, "60"),
        ({"levels": (100,)}, "levels"),
        ({"sead": 1}, "did you mean 'seed'"),
        ({"groups": {"All": ["B"]}}, "'B', which matches no series"),
        ({"groups": {"R1": ["A"], "All": ["R*"]}}, "matches no series"),
        ({"groups": {"X": ["Y"], "Y": ["X"]}}, "contains itself"),
        ({"groups": {"A": ["A"]}}, "name of a series"),
        ({"closures": [{"start": "2020-05", "end": "2020-01"}]}, "before it starts"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(made, setting, words):
    with pytest.raises(footfall.SettingsError, match=words):
        footfall.forecast(made(), **setting)


def test_sites_that_are_declared_closed_do_not_hold_the_month_back(panel):
    shut = ["S0", "S1", "S2", "S3"]
    history = panel[~panel.series.isin(shut) | (panel.month < "2019-10")]
    closures = [{"start": "2019-10", "end": "2020-02", "series": shut}]
    assert footfall.outlook(history, retrain=False).as_of == pd.Timestamp("2019-09")
    assert footfall.outlook(history, retrain=False, closures=closures).as_of == pd.Timestamp("2019-12")
    impact = footfall.impact(history, "2019-11", retrain=False, closures=closures)
    assert impact.summary.end.tolist() == [pd.Timestamp("2019-12")] * 2


def test_closed_sites_do_not_speak_for_open_ones_that_are_late(panel):
    history = panel[(panel.series == "S5") | (panel.month < "2019-12")]
    closures = [{"start": "2019-12", "series": ["S0", "S1", "S2"]}]
    assert footfall.outlook(history, retrain=False, closures=closures).as_of == pd.Timestamp("2019-11")


@pytest.mark.parametrize("stray", ["2021-06", "2091-12"])
def test_one_stray_date_does_not_move_a_panels_forecast(panel, made, stray):
    history = pd.concat([panel, made("S0", 1, end=stray)])
    assert_frame_equal(footfall.forecast(history, retrain=False), footfall.forecast(panel, retrain=False))


def test_a_lone_series_with_a_date_far_in_the_future_is_refused(made):
    with pytest.raises(DataError, match="2091-12 has not begun"):
        footfall.forecast(pd.concat([made(), made(months=1, end="2091-12")]))


def test_zeros_before_a_site_opens_are_no_part_of_its_past(made, panel):
    opened = made("new", 2).assign(value=[450, 6010])
    zeros = pd.concat([made("new", 40, end="2019-10").assign(value=0), opened])
    with_zeros, without = (footfall.outlook(pd.concat([panel, site]), retrain=False) for site in (zeros, opened))
    assert_frame_equal(with_zeros.table(), without.table())
    assert with_zeros.short == ["new"]
    assert 4 * 6010 < with_zeros.expected.loc["new"].sum() < 15 * 6010


@pytest.mark.parametrize("company", [False, True])
def test_a_season_that_has_ended_is_the_years_outturn(made, company):
    gardens = pd.concat([made(name, 55, end="2019-10") for name in "AB"]).query("4 <= month.dt.month <= 10")
    history = pd.concat([gardens, made("Hall")]) if company else gardens
    outlook = footfall.outlook(history, retrain=False)
    year = outlook.total("2019-01", "2019-12").set_index("series").loc["A"]
    assert outlook.as_of == history.month.max()
    assert [year.forecast, year.lo95, year.hi95] == pytest.approx([gardens.value[-7:].sum()] * 3)


@pytest.mark.parametrize("factor", [0, 0.05])
def test_a_lone_series_forecast_holds_in_a_lockdowns_first_month_and_falls_in_its_second(made, usual, factor):
    history = made(end="2020-04")
    history.loc[history.month >= "2020-03", "value"] *= factor
    first, second = (footfall.forecast(history[:months], retrain=False).forecast[0] for months in (-1, None))
    assert first == pytest.approx(usual[3], rel=0.1)
    assert second < 0.5 * usual[4]


def test_small_counts_add_up_to_their_expectation():
    counts = np.random.default_rng(0).poisson(0.5, (96, 30))
    wide = pd.DataFrame(counts, pd.date_range("2012-01", periods=96, freq="MS", name="month"))
    table = footfall.forecast(wide.melt(var_name="series", ignore_index=False).reset_index())
    assert table.forecast.mean() == pytest.approx(0.5, rel=0.25)
    assert table["median"].mean() < 0.25
