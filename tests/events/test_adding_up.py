"""Forecasts, paths and impacts add up in any hierarchy, under any closures and events."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import footfall
from footfall.events import assess
from footfall.settings.events import Events

SITES = list("abcdef")
some_sites = st.lists(st.sampled_from(SITES), min_size=2, max_size=5, unique=True)


def with_sums(history, **totals):
    sums = [history[history.series.isin(parts)].groupby("month").value.sum() for parts in totals.values()]
    return pd.concat([history, pd.concat(sums, keys=totals, names=["series"]).reset_index()], ignore_index=True)


def spans(years):
    def span(year, month, length, series):
        start = pd.Period(f"{year}-{month}", "M")
        return {"start": str(start), "end": str(start + length), "series": series[1:]}

    return st.builds(span, st.sampled_from(years), st.integers(1, 12), st.integers(0, 8), some_sites)


@settings(max_examples=6)
@given(
    stated=some_sites,
    groups=st.lists(some_sites, max_size=2),
    closures=st.lists(spans([2019, 2020, 2021]), max_size=2),
    events=st.lists(spans([2018, 2019, 2020]), min_size=1, max_size=2, unique_by=lambda span: span["start"]),
    factor=st.sampled_from([0.1, 0.6, 1.5]),
    open_ended=st.booleans(),
)
def test_every_table_adds_up(visits, times, stated, groups, closures, events, factor, open_ended):
    history = visits(SITES, "2015-01", noise=0.08)
    for span, by in [*((event, factor) for event in events), *((closure, 0) for closure in closures)]:
        history = times(history, by, span["start"], span["end"], span["series"])
    history = with_sums(history, Region=stated, Total=SITES)
    groups = {f"Group {place}": parts for place, parts in enumerate(groups)}
    totals = {"Region": stated, "Total": SITES, **groups}
    events = [event | {"name": event["start"]} | ({"end": None} if open_ended else {}) for event in events]
    chosen = {"groups": groups, "closures": closures, "events": events, "retrain": False}
    outlook = footfall.outlook(history, **chosen)

    def adds_up(table, column, *keys):
        grid = table.assign(one=1).pivot_table(column, [*keys, "one"], "series", "sum").reindex(columns=outlook.names)
        for total, parts in totals.items():
            assert grid[total].fillna(0).values == pytest.approx(grid[parts].sum(axis=1).values, rel=1e-9, abs=1e-6)

    months, years = outlook.table(), outlook.totals(year_starts=4)
    adds_up(months, "forecast", "month")
    adds_up(years, "forecast", "period")
    adds_up(outlook.parts(), "season", "month")
    coming = years[years.period == "next 12 months"].set_index("series").forecast
    assert months.groupby("series").forecast.sum()[coming.index].values == pytest.approx(coming.values)
    for total, parts in totals.items():
        np.testing.assert_allclose(outlook.paths(total)[0], outlook.paths(parts).sum(0), rtol=1e-5)
    for impact in assess(history, Events.of(**chosen), outlook).impacts:
        adds_up(impact.summary, "effect")
        adds_up(impact.monthly, "effect", "month")
        adds_up(impact.yearly, "effect", "year")
        by_month = impact.monthly.groupby("series").effect.sum()
        assert by_month[impact.summary.series].values == pytest.approx(impact.summary.effect.values, abs=1e-6)


@pytest.mark.parametrize("unlisted", [[], ["f"]])
def test_a_total_falls_by_the_forecast_of_a_part_that_is_to_close(visits, unlisted):
    history = with_sums(visits(SITES), Total=SITES).query("series not in @unlisted")
    closure = {"start": "2021-01", "end": "2021-12", "series": ["e"]}
    before, after = (footfall.outlook(history, closures=spans, retrain=False).expected for spans in ([], [closure]))
    assert list(before.index) == ["Total", *SITES[: 6 - len(unlisted)]]
    assert (before - after).loc["Total"].values == pytest.approx(before.loc["e"].values)
    assert before.loc["Total"].sum() == pytest.approx(history.query("series == 'Total'").value[-12:].sum(), rel=0.05)


def test_closing_a_total_closes_its_parts(visits):
    closure = {"start": "2021-02", "series": ["Region"]}
    outlook = footfall.outlook(with_sums(visits(SITES), Region=["a", "b"]), closures=[closure], retrain=False)
    assert list(outlook.expected.index[outlook.expected["2021-02-01"] == 0]) == ["Region", "a", "b"]


def test_in_a_lockdown_a_total_is_still_the_sum_of_its_parts(visits, times):
    history = with_sums(times(times(visits("abc"), 0.01, "2020-03"), 5, "2020-10", series=["a"]), Total=list("abc"))
    expected = footfall.outlook(history, retrain=False).expected
    assert expected.loc["Total"].values == pytest.approx(expected.drop("Total").sum().values)


def test_a_stated_total_stands_when_a_part_leaves_it(visits):
    history = with_sums(visits("abc").query("series != 'c' or month < '2020-04'"), Total=list("abc"))
    outlook, stated = footfall.outlook(history, retrain=False), history[history.series == "Total"].value
    assert outlook.panel.actuals(["Total"]).to_numpy()[0] == pytest.approx(stated.to_numpy())
    assert outlook.left_out == ["c"]
    assert outlook.expected.loc["Total"].iloc[-1] == pytest.approx(stated.iloc[-1], rel=0.07)


def test_a_part_that_is_newly_listed_is_not_counted_twice(visits):
    whole = with_sums(visits("abc"), Total=list("abc"))
    outlook = footfall.outlook(whole.query("series != 'c' or month > '2020-06'"), retrain=False)
    assert outlook.expected.loc["Total"].sum() == pytest.approx(whole.value[-12:].sum(), rel=0.08)


def test_a_total_is_as_hard_to_tell_as_its_only_part_that_was_hit(visits):
    history = visits(["A", "B", "C"], "2012-01", "2018-12", noise=0.02)
    walk = np.exp((np.random.default_rng(0).normal(0, 0.25, 84) * (np.arange(84) < 36)).cumsum())
    history.loc[history.series == "A", "value"] *= walk / 10
    result = footfall.impact(history, "2015-01", "2018-12", series="A", groups={"All": ["*"]}, retrain=False)
    assert list(result.summary.verdict) == ["too long"] * 2
