"""An event is measured from a normal past, and only until a larger one overtakes it."""

import pandas as pd
import pytest

import footfall
from footfall.events import assess
from footfall.settings.events import Events

WORKS = {"name": "Works", "start": "2019-04", "end": "2019-09", "series": ["A"]}


def impact(history, *months, **settings):
    return footfall.impact(history, *months, retrain=False, **settings)


@pytest.mark.parametrize("declared", [None, "with its end", "with no end"])
@pytest.mark.parametrize(
    ("dip", "sites"),
    [
        (("2019-03", "2019-03"), ["A"]),
        (("2018-11", "2019-03"), ["A"]),
        (("2019-02", "2019-03"), []),
        (("2018-05", "2019-01"), []),
    ],
)
def test_an_earlier_dip_does_not_change_a_loss(visits, times, dip, sites, declared):
    history = times(times(visits("ABC"), 0.3, *dip, sites), 0.8, WORKS["start"], WORKS["end"], ["A"])
    end = dip[1] if declared == "with its end" else None
    events = [{"name": "Strike", "start": dip[0], "end": end, "series": sites}] if declared else []
    result = assess(history, Events.of(events=[*events, WORKS], retrain=False)).impacts[-1]
    assert result.summary.percent.item() == pytest.approx(-20, abs=4)


def test_a_declared_closure_is_not_detected_as_a_disruption_of_the_total(visits, times):
    parts = times(visits("ABC"), 0, "2020-07", series=["C"])
    history = pd.concat([parts, parts.groupby("month", as_index=False).value.sum().assign(series="Total")])
    closures = [{"start": "2020-07", "end": "2021-06", "series": ["C"]}]
    assert assess(history, Events.of(closures=closures, retrain=False)).impacts == ()


def test_one_good_month_does_not_end_a_long_closure(visits, times):
    history = times(times(visits(), 0.1, "2019-02"), 10, "2019-08", "2019-08")
    assert impact(history, "2020-01").summary.expected.item() < 0.6 * visits().value[-12:].sum()


def test_an_earlier_declared_gain_is_no_part_of_the_baseline(visits, times):
    show = {"name": "Show", "start": "2018-10", "end": "2019-03"}
    result = impact(times(visits(), 1.4, show["start"], show["end"]), "2019-04", "2019-09", events=[show])
    assert result.summary.percent.item() == pytest.approx(0, abs=4)


@pytest.fixture(scope="module")
def boycott_then_lockdown(visits, times):
    history = times(visits("ABCD", last="2023-12"), 0.4, "2019-08", "2022-09", ["D"])
    return times(history, 0.02, "2020-02", "2022-09")


@pytest.mark.parametrize("how", ["detected", "both declared", "the first declared"])
def test_an_overtaken_event_is_counted_no_further_and_never_recovers(boycott_then_lockdown, how):
    events = [{"name": "Boycott", "start": "2019-08", "series": ["D"]}, {"name": "Lockdown", "start": "2020-02"}]
    chosen = Events.of(events=events[: {"detected": 0, "both declared": 2}.get(how, 1)], retrain=False)
    (boycott,) = (one for one in assess(boycott_then_lockdown, chosen).impacts if one.event.start == "2019-08")
    row, recovery = boycott.summary.iloc[0], boycott.recovery.iloc[0]
    assert (row.status, row.end, row.percent) == ("overtaken", pd.Timestamp("2020-01"), pytest.approx(-60, abs=3))
    assert (recovery.state, recovery.month) == ("overtaken", pd.Timestamp("2020-02"))


def test_a_collapse_overtakes_a_site_that_was_further_down_and_takes_in_one_too_noisy_to_show_it(visits, times):
    history = pd.concat([visits("ABCD", last="2021-12"), visits("E", last="2021-12", noise=0.7)], ignore_index=True)
    history = times(times(history, 0.1, "2019-06", series=["A"]), 0.4, "2020-03")
    collapse, works = assess(history, Events.of(retrain=False)).impacts[:2]
    assert list(collapse.summary.series) == list("ABCDE")
    assert works.summary.set_index("series").status["A"] == "overtaken"


def test_an_events_own_deepening_and_relapse_do_not_overtake_it(visits, times):
    history = times(times(visits("ABC", last="2022-12"), 0.05, "2020-03", "2020-06"), 0, "2021-02", "2021-04")
    history = times(times(history, 0.9, "2020-01", "2020-02"), 0.75, "2020-07", "2021-06")
    assert set(impact(history, "2020-01", series="A").summary.status) == {"recovered"}


@pytest.mark.parametrize("factor", [0, 0.5])
def test_the_only_controls_own_closure_does_not_move_the_effect(visits, times, factor):
    control = visits(["control"], noise=0.1)
    site = times(control.assign(series="site", value=control.value * visits(noise=0.01, seed=1).value), 0.8, "2020-01")
    history = times(pd.concat([control, site], ignore_index=True), factor, "2020-03", "2020-05", ["control"])
    assert impact(history, "2020-01", controls="control").summary.percent.item() == pytest.approx(-20, abs=5)
