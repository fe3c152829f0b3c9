from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import footfall
from footfall.events.effects import VERDICTS, compare

impact = partial(footfall.impact, retrain=False)
COUNTERFACTUAL = ["series", "month", "expected", "lo80", "hi80", "lo95", "hi95"]


def only(table, series="A"):
    (row,) = table[table.series == series].itertuples()
    return row


def test_q_city_lost_about_seven_tenths_of_2020(q_city):
    row = only(impact(q_city, "2020-01").summary, "Visitors")
    assert (row.actual, row.pre_event, row.against_pre_event) == (2378, 7227, 2378 - 7227)
    assert row.against_pre_event_percent == pytest.approx(-67.1, abs=0.05)
    assert 7227 < row.expected < 9390
    assert row.percent_lo95 < row.percent < row.percent_hi95 < -50
    assert (row.verdict, row.status, row.months) == ("loss", "ongoing", 12)


def test_the_counterfactual_sees_nothing_from_the_start_onward(visits, times):
    """Not in scaling, not in retraining, and not through a neighbour, hit or not, or one that opens later."""
    history = visits("ABC", first="2016-01")
    other = times(times(history, 1e4, "2020-01", series=["A", "C"]), 0, "2020-01", series=["B"])
    other = pd.concat([other, visits(["new"], first="2020-01")])
    one, two = (footfall.impact(each, "2020-01", "2020-12", series=["A", "B"]) for each in (history, other))
    for table in ("monthly", "cumulative"):
        assert_frame_equal(*(getattr(each, table)[COUNTERFACTUAL] for each in (one, two)), check_exact=True)


def test_the_month_before_the_start_is_seen(visits, times):
    plain, raised = (
        impact(times(visits(), factor, "2019-12"), "2020-01").summary.expected.item() for factor in (1, 1.2)
    )
    assert raised > plain


@pytest.mark.parametrize(("factor", "verdict"), [(0.5, "loss"), (0.8, "loss"), (1, "unclear"), (1.3, "gain")])
def test_a_known_effect_comes_back(visits, times, factor, verdict):
    row = only(impact(times(visits(), factor, "2020-01"), "2020-01").summary)
    assert row.percent == pytest.approx(100 * (factor - 1), abs=3)
    assert row.percent_lo95 < 100 * (factor - 1) < row.percent_hi95
    assert row.verdict == verdict


def test_months_years_and_groups_add_up(visits, times):
    history = times(visits("ABC"), 0.6, "2018-02")
    result = impact(history, "2018-02", "2020-06", groups={"AB": ["A", "B"]}, year_starts=4, levels=(50,))
    columns, summary = ["actual", "expected", "effect"], result.summary.set_index("series")
    assert list(summary.index) == ["A", "B", "C", "AB"]
    assert summary.actual["A"] == pytest.approx(history[history.month.between("2018-02", "2020-06")].value[:29].sum())
    for table in (result.monthly, result.yearly):
        assert_frame_equal(table.groupby("series", sort=False)[columns].sum(), summary[columns])
    columns += ["lo50", "lo95", "hi95"]
    assert_frame_equal(result.cumulative.groupby("series", sort=False)[columns].last(), summary[columns])
    assert summary.expected["AB"] == pytest.approx(summary.expected["A"] + summary.expected["B"], rel=1e-12)
    years = result.yearly[result.yearly.series == "A"]
    assert list(zip(years.year, years.months, strict=True)) == [(2017, 2), (2018, 12), (2019, 12), (2020, 3)]


def test_a_total_has_its_interval_from_summed_paths_and_not_from_summed_bounds(visits):
    result = impact(visits("ABCD", noise=0.1), "2020-01", groups={"all": ["*"]})
    width = result.summary.set_index("series").eval("hi95 - lo95")
    assert width["A"] < 0.9 * result.monthly.query("series == 'A'").eval("hi95 - lo95").sum()
    assert width["D"] < width["all"] < 0.97 * width[list("ABCD")].sum()


def test_a_stated_total_loses_what_its_parts_lose_and_those_that_are_not_listed(visits, times):
    parts = times(times(visits("ABC"), 0.5, "2020-01"), 2, "2020-07", series=["A"])
    total = parts.groupby("month", as_index=False).value.sum().assign(series="Total")
    summary = impact(pd.concat([parts[parts.series != "C"], total]), "2020-01").summary
    lost = (parts.value - visits("ABC").value).groupby(parts.series).sum()
    assert list(summary.series) == ["A", "B", "Total"]
    assert list(summary.effect) == pytest.approx([lost.A, lost.B, lost.sum()], rel=0.1)
    assert only(summary, "Total").actual == pytest.approx(total.value[-12:].sum())


def test_a_group_is_whole_when_only_some_members_were_hit(visits, times):
    history = times(visits("AB"), 0.5, "2020-01", series=["A"])
    summary = impact(history, "2020-01", series="A", groups={"AB": ["A", "B"]}).summary
    part, group = only(summary), only(summary, "AB")
    assert group.actual == pytest.approx(history[history.month >= "2020-01"].value.sum())
    assert (group.effect, group.effect_lo95) == pytest.approx((part.effect, part.effect_lo95), rel=1e-4)
    assert group.percent == pytest.approx(-50 / 3, abs=1.5)


def test_an_event_can_name_a_group(visits):
    assert list(impact(visits("ABC"), "2020-01", series="AB", groups={"AB": ["A", "B"]}).summary.series) == [
        "A",
        "B",
        "AB",
    ]


def test_intervals_widen_with_distance_and_a_window_stops_at_60_months(visits):
    result = impact(visits(first="2008-01"), "2014-01", "2020-12")
    row, width = only(result.summary), result.yearly.eval("(hi95 - lo95) / expected")
    assert (row.months, row.status, row.end) == (60, "capped", pd.Timestamp("2018-12"))
    assert width.is_monotonic_increasing
    assert width.iloc[-1] > 1.5 * width.iloc[0]


def test_a_window_can_be_one_month(visits, times):
    row = only(impact(times(visits(), 1.5, "2019-07", "2019-07"), "2019-07", "2019-07").summary)
    assert (row.months, row.status, row.verdict) == (1, "ended", "gain")
    assert row.percent == pytest.approx(50, abs=8)


def test_a_window_too_long_to_judge_says_so(visits):
    history = visits(first="2014-07", noise=0)
    history.loc[:17, "value"] *= np.exp(np.random.default_rng(1).normal(0, 0.4, 18))
    result = impact(history, "2016-01", "2020-12")
    assert result.summary.verdict.item() == "too long"
    assert "too long" not in set(result.cumulative.verdict[:12])


@given(st.integers(0, 999), st.floats(0, 3), st.sampled_from([0, 0.01, 0.3, 2]), st.floats(0, 1))
@settings(max_examples=200)
def test_verdict_interval_and_chance_agree(seed, actual, spread, zeros):
    rng = np.random.default_rng(seed)
    paths = np.exp(rng.normal(0, spread, (1, 200))) * (rng.random((1, 200)) >= zeros)
    near = np.r_[actual, np.sort(paths[0])[[0, 4, 5, 194, 195]]]
    made = compare(near, np.ones(6), paths.repeat(6, axis=0), np.zeros(6), np.ones(6), np.ones(6), (80,))
    for row in pd.DataFrame(made).itertuples():
        verdict = VERDICTS[row.verdict]
        assert row.lo95 <= row.lo80 <= row.expected <= row.hi80 <= row.hi95
        assert (verdict == "loss") == (row.effect_hi95 < 0)
        assert (verdict == "gain") == (row.effect_lo95 > 0)
        low, high = {"loss": (0.975, 1), "gain": (0, 0.025), "unclear": (0.025, 0.975)}[verdict]
        assert low <= row.chance_of_loss <= high


def test_an_expected_total_near_zero_gives_an_effect_and_no_percentage(visits):
    history = visits()
    history.loc[history.month.dt.month < 4, "value"] = 0
    history.loc[history.month == "2020-02", "value"] = 500
    row = only(impact(history, "2020-01", "2020-03").summary)
    assert row.effect == pytest.approx(500, abs=25)
    assert np.isnan([row.percent, row.percent_lo95, row.percent_hi95, row.against_pre_event_percent]).all()


@pytest.mark.parametrize("value", [0, 7.3])
def test_a_constant_shows_no_effect(visits, value):
    result = impact(visits().assign(value=value), "2020-01")
    row = only(result.summary)
    assert (row.effect, row.verdict) == (pytest.approx(0, abs=0.01), "unclear")
    assert result.recovery.state.item() == "unaffected"


@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_the_unit_does_not_matter(q_city, unit):
    plain, scaled = (impact(q_city.assign(value=q_city.value * size), "2020-01").summary for size in (1, unit))
    assert scaled.lo95.item() == pytest.approx(unit * plain.lo95.item(), rel=1e-4)
    assert scaled.percent.item() == pytest.approx(plain.percent.item(), rel=1e-4)


def test_a_missing_month_is_estimated_and_listed(visits, times):
    history = times(visits("AB"), 0.5, "2020-01")
    result, whole = impact(times(history, np.nan, "2020-07", "2020-07", ["A"]), "2020-01"), impact(history, "2020-01")
    assert (only(result.summary).months, len(result.left_out)) == (12, 0)
    assert only(result.summary).effect == pytest.approx(only(whole.summary).effect, rel=0.01)
    assert result.estimated.to_numpy().tolist() == [["A", pd.Timestamp("2020-07")]]


def test_a_closed_month_is_left_out_of_both_sides_and_listed(visits, times):
    history, closures = times(visits("AB"), 0, "2020-07", "2020-07", ["A"]), [{"start": "2020-07", "series": ["A"]}]
    result = impact(history, "2020-01", closures=closures, groups={"AB": ["A", "B"]})
    row, whole = only(result.summary), impact(visits("AB"), "2020-01", groups={"AB": ["A", "B"]}).monthly
    whole = whole.query("series == 'A' and month.dt.month != 7")
    assert (row.months, row.months_left_out, row.verdict) == (11, 1, "unclear")
    assert (row.actual, row.expected) == pytest.approx((whole.actual.sum(), whole.expected.sum()))
    assert result.left_out.to_numpy().tolist() == [["A", pd.Timestamp("2020-07"), "closure"]]
    assert only(result.summary, "AB").effect == pytest.approx(row.effect + only(result.summary, "B").effect)


def test_series_that_cannot_be_measured_are_listed_and_short_ones_marked(visits):
    parts = [visits("AB"), visits(["new"], "2020-03"), visits(["gone"], last="2019-12"), visits(["young"], "2019-08")]
    result = impact(pd.concat(parts), "2020-01")
    assert dict(zip(result.summary.series, result.summary.short, strict=True)) == {
        "A": False,
        "B": False,
        "young": True,
    }
    assert result.left_out[["series", "reason"]].to_numpy().tolist() == [["gone", "no figures"], ["new", "no history"]]


def test_a_gap_just_before_the_event_keeps_the_calendar(visits, times):
    monthly = impact(times(visits(noise=0.005), np.nan, "2019-10", "2019-12"), "2020-01").monthly
    assert monthly.percent.abs().max() < 5


@pytest.mark.parametrize("start", ["2010-05", "2016-01", "2016-12", "2021-01"])
def test_an_event_outside_the_figures_is_refused_with_the_dates_available(q_city, start):
    with pytest.raises(footfall.DataError, match=r"from 2016-01 to 2020-12.*start from 2017-01 to 2020-12"):
        impact(q_city, start)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start": "soon"}, "YYYY-MM"),
        ({"end": "2019-01"}, "before it starts"),
        ({"series": "Z"}, "'Z', which matches no series"),
        ({"controls": "Z"}, "'Z', which matches no series"),
        ({"spend": {"Z": 3}}, "'Z', which matches no series"),
        ({"series": "A", "controls": "A"}, "both among its series and as a control"),
        ({"controls": "*"}, "both among its series and as a control"),
    ],
)
def test_wrong_arguments_are_explained(visits, arguments, message):
    with pytest.raises(footfall.SettingsError, match=message):
        impact(visits("AB"), **{"start": "2020-01"} | arguments)


def test_money_is_the_effect_times_the_spend_of_each_visitor(visits, times):
    history, groups = times(visits("ABC"), 0.5, "2020-01"), {"AB": ["A", "B"], "BC": ["B", "C"]}
    summary = impact(history, "2020-01", spend={"A": 10, "B": 30}, unit_size=1000, groups=groups).summary
    a, b, c, both, unpriced = summary.itertuples()
    assert (a.money, b.money_lo95) == pytest.approx((10_000 * a.effect, 30_000 * b.effect_lo95))
    assert both.money == pytest.approx(a.money + b.money)
    assert a.money_lo95 + b.money_lo95 < both.money_lo95 < both.money < both.money_hi95 < 0
    assert np.isnan([c.money, unpriced.money]).all()


def test_a_totals_money_is_its_parts_although_a_pattern_matches_its_name(visits, times):
    history, groups = times(visits("ABC"), 0.5, "2020-01"), {"AB": ["A", "B"], "BC": ["B", "C"]}
    a, b, c, mixed, even = impact(history, "2020-01", spend={"*": 10, "A": 30}, groups=groups).summary.itertuples()
    assert mixed.money == pytest.approx(30 * a.effect + 10 * b.effect)
    assert (even.money, even.money_lo95) == pytest.approx((b.money + c.money, 10 * even.effect_lo95))


def test_a_large_constant_series_has_no_effect_to_the_visitor(visits):
    history = visits().assign(value=123_456_789.0)
    assert footfall.impact(history, "2020-01", retrain=False).summary.effect[0] == pytest.approx(0, abs=0.01)


def test_the_single_precision_of_very_many_series_changes_no_finding(visits, times, monkeypatch):
    history = times(visits(list("ABC")), 0.5, "2020-01", series=["A"])
    exact = footfall.impact(history, "2020-01", retrain=False).summary
    monkeypatch.setattr("footfall.lightning_module.model.VERY_MANY", 2)
    rounded = footfall.impact(history, "2020-01", retrain=False).summary
    pd.testing.assert_frame_equal(rounded, exact, atol=0.01)
