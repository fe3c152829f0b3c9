"""An event's course: when it closes, how it shares months with others, and what controls add."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import footfall
from footfall.events import assess
from footfall.settings.events import Events

impact = partial(footfall.impact, retrain=False)
month = pd.Timestamp


@pytest.mark.parametrize(("factor", "last"), [(0.4, "2016-08"), (1.6, "2016-08"), (0.4, "2015-03")])
def test_an_open_event_closes_at_recovery_but_lasts_a_year(visits, times, factor, last):
    result = impact(times(visits(first="2008-01", noise=0.01), factor, "2015-01", last), "2015-01")
    assert (result.summary.end.item(), result.summary.status.item()) == (
        max(month(last), month("2015-12")),
        "recovered",
    )
    assert result.recovery.state.item() == "recovered"
    assert result.recovery.month.item() == month(last) + pd.DateOffset(months=1)


def test_the_cost_stops_growing_once_an_event_has_closed(visits, times):
    history = times(
        times(visits("AB", first="2006-01"), 0.4, "2014-01", "2015-06", ["A"]), 0.4, "2014-01", series=["B"]
    )
    then, now = (impact(history[history.month <= last], "2014-01").summary for last in ("2018-12", "2020-12"))
    pd.testing.assert_frame_equal(then, now)
    assert (list(now.months), list(now.status)) == ([18, 60], ["recovered", "capped"])


def test_a_recovery_in_the_last_months_of_the_five_years_closes_the_count(visits, times):
    result = impact(times(visits(first="2006-01", noise=0.01), 0.4, "2014-01", "2018-09"), "2014-01")
    assert (result.summary.end.item(), result.summary.status.item()) == (month("2018-09"), "recovered")
    assert result.recovery.month.item() == month("2018-10")


def test_a_series_that_stopped_is_counted_only_until_it_did(visits, times):
    history = times(times(visits("ABC"), 0.4, "2019-01"), np.nan, "2019-07", series=["A"])
    assert list(impact(history, "2019-01").summary.end) == [month("2019-06"), month("2020-12"), month("2020-12")]


def test_a_lull_before_a_relapse_is_no_recovery(visits, times):
    history = times(times(visits(noise=0.01), 0.3, "2018-01", "2019-02"), 0.3, "2019-06", "2019-10")
    assert impact(history, "2018-01").recovery.month.item() == month("2019-11")


def test_recovery_gives_the_latest_level_against_the_pre_event_year_and_the_counterfactual(visits, times):
    row = impact(times(visits(growth=0.1, noise=0.005), 0.5, "2019-01"), "2019-01").recovery.iloc[0]
    assert row.of_pre_event == pytest.approx(50 * 1.1**2, abs=1)
    assert row.of_expected == pytest.approx(50, abs=3)


def test_a_recovery_is_unconfirmed_until_it_has_held(visits, times):
    result = impact(times(visits(noise=0.005), 0.5, "2019-06", "2020-08"), "2019-06")
    assert result.summary.status.item() == "ongoing"
    assert tuple(result.recovery.iloc[0][["state", "month"]]) == ("unconfirmed", month("2020-09"))


def test_a_later_event_is_measured_from_where_things_stood_and_no_visit_is_lost_twice(visits, times):
    quiet = visits(first="2008-01", noise=0.01)
    slump = times(quiet, 0.7, "2017-01")
    both = times(slump, 0.5, "2020-03", "2020-08")
    events = [
        {"name": "flood", "start": "2020-03", "end": "2020-08"},
        {"name": "slump", "start": "2017-01", "end": "2020-12"},
    ]
    first, second = (each.summary.iloc[0] for each in assess(both, Events.of(events=events, retrain=False)).impacts)
    assert second.percent == pytest.approx(-50, abs=4)
    assert first.effect == pytest.approx(slump.value.sum() - quiet.value.sum(), rel=0.15)
    assert first.later_events == pytest.approx(second.effect)
    assert first.effect + second.effect == pytest.approx(impact(both, "2017-01", "2020-12").summary.effect.item())
    assert impact(both, "2017-01", "2020-12", events=events).summary.effect.item() == first.effect


def test_two_events_that_start_together_on_one_series_are_refused(visits):
    events = [{"name": name, "start": "2020-01"} for name in ("one", "two")]
    with pytest.raises(footfall.SettingsError, match="one and two both hit 'A' from 2020-01"):
        assess(visits(), Events.of(events=events))


@pytest.fixture
def shared_swings(visits):
    history = visits("ABCD", noise=0.01)
    swings = np.exp(np.random.default_rng(3).normal(0, 0.05, len(history) // 4).cumsum())
    return history.assign(value=history.value * np.tile(swings, 4))


def test_controls_narrow_the_interval_and_take_out_what_all_series_share(shared_swings, times):
    history = times(times(shared_swings, 0.9, "2020-01", series=["A"]), 1.25, "2020-01")
    without, with_them = (impact(history, "2020-01", series="A", controls=names) for names in ((), ["B", "C", "D"]))
    row = with_them.summary.iloc[0]
    assert row.hi95 - row.lo95 < 0.6 * (without.summary.hi95 - without.summary.lo95).item()
    assert (row.percent, row.verdict) == (pytest.approx(-10, abs=3), "loss")
    assert with_them.controls == ("B", "C", "D")
    assert with_them.sensitivity.query("variant == 'no controls'").expected.item() == pytest.approx(
        without.summary.expected.item()
    )


def test_an_unrelated_control_changes_little(visits, times):
    history = times(pd.concat([visits(), visits("B", seed=5)]), 2, "2020-01", series=["B"])
    assert impact(history, "2020-01", controls="B").summary.percent.item() == pytest.approx(0, abs=4)


def test_a_control_with_gaps_still_serves(shared_swings, times):
    history = times(shared_swings, np.nan, "2020-05", "2020-06", ["B"])
    row = impact(history, "2020-01", series="A", controls=["B", "C"]).summary.iloc[0]
    assert (row.months, row.percent) == (12, pytest.approx(0, abs=3))


def test_one_controls_own_closure_is_not_taken_for_a_general_fall(shared_swings, times):
    closed = times(shared_swings, 0, "2020-04", "2020-09", ["B"])
    usual, then = (
        impact(each, "2020-01", controls=["B", "C", "D"]).summary.expected for each in (shared_swings, closed)
    )
    assert then.item() == pytest.approx(usual.item(), rel=0.1)


def test_with_controls_the_series_that_were_hit_are_still_unseen(shared_swings, times):
    fallen = times(shared_swings, 0.1, "2020-01", series=["A", "B"])
    one, two = (impact(history, "2020-01", controls=["C", "D"]).monthly for history in (shared_swings, fallen))
    assert one[["expected", "lo95"]].equals(two[["expected", "lo95"]])
