"""Scenarios, overrides and money: each is a step from one distribution to another."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import footfall
from footfall.forecasting.validation import require_plan
from footfall.settings.planning import Planning

GROUPS = {"Small": ["S0", "S1"], "Large": ["S4", "S5"], "All": ["*"]}
PARTS = GROUPS | {"All": [f"S{number}" for number in range(6)]}
MONTHS = [f"2020-{month:02}" for month in range(1, 13)]
QUICK = {"model": "seasonal-naive"}
KINDS = st.one_of(
    st.fixed_dictionaries({"factor": st.floats(0, 5)}),
    st.fixed_dictionaries({"add": st.floats(-2000, 2000)}),
    st.fixed_dictionaries({"value": st.floats(0, 9000)}),
    st.fixed_dictionaries({"total": st.floats(0, 90_000)}),
    st.just({"closed": True}),
    st.just({"replay": "2018-03"}),
)


@st.composite
def changes(draw, series=(*PARTS, *PARTS["All"]), months=MONTHS, kinds=KINDS):
    start, end = sorted(draw(st.lists(st.sampled_from(months), min_size=2, max_size=2)))
    return {
        "series": draw(st.lists(st.sampled_from(series), min_size=1, max_size=2)),
        "start": start,
        "end": end,
    } | draw(kinds)


@pytest.fixture(scope="module")
def base(panel):
    return footfall.outlook(panel, groups=GROUPS, **QUICK)


def planned(outlook, **plan):
    """The same forecast under other settings, without fitting it again."""
    chosen = Planning.of(**outlook.settings.model_dump() | plan)
    return replace(outlook, panel=replace(outlook.panel, settings=chosen)).overridden()


def months_of(outlook):
    return outlook.table().pivot(index="series", columns="month", values="forecast")


def total_of(outlook, name, first, last):
    return outlook.total(first, last).set_index("series").loc[name]


def assert_adds_up(outlook):
    months, paths = months_of(outlook), dict(zip(outlook.names, outlook.paths(), strict=True))
    for total, parts in PARTS.items():
        np.testing.assert_allclose(months.loc[total], months.loc[parts].sum(), atol=1e-6)
        np.testing.assert_allclose(paths[total], sum(paths[part] for part in parts), atol=1e-6)
    year = outlook.total("2020-01", "2020-12").set_index("series")
    np.testing.assert_allclose(year.forecast[months.index], months.sum(axis=1), atol=1e-6)
    np.testing.assert_allclose(year.hi95["All"], max(np.quantile(paths["All"].sum(1), 0.975), year.forecast["All"]))
    np.testing.assert_allclose(outlook.parts().iloc[:, 2:].sum(axis=1), outlook.table().forecast, atol=1e-6)
    assert min(each.min() for each in paths.values()) >= 0


@settings(max_examples=20)
@given(st.lists(changes(), min_size=1, max_size=3))
def test_every_scenario_adds_up(base, listed):
    assert_adds_up(base.under(listed))


@settings(max_examples=15)
@given(changes())
def test_every_override_adds_up_is_marked_and_keeps_the_model_beside_it(base, change):
    seen = planned(base, overrides=[change | {"reason": "Why"}])
    assert_adds_up(seen)
    table, model = seen.table(), base.table()
    assert table.untouched.tolist() == model.forecast.tolist()
    assert set(table.override[table.forecast != model.forecast]) <= {"Why"}
    leaves = {leaf for name in change["series"] for leaf in PARTS.get(name, [name])}
    reached = leaves | {total for total, parts in PARTS.items() if leaves & set(parts)}
    assert table.override.notna().equals(
        table.series.isin(reached) & table.month.between(change["start"], change["end"])
    )
    pd.testing.assert_frame_equal(seen.untouched.table(), model)


@settings(max_examples=10)
@given(changes(kinds=st.sampled_from([{"factor": 1}, {"add": 0}])))
def test_a_factor_of_one_changes_nothing(base, change):
    same = base.under([change])
    pd.testing.assert_frame_equal(same.table(), base.table(), check_exact=True)
    pd.testing.assert_frame_equal(same.totals(), base.totals(), check_exact=True)


@settings(max_examples=20)
@given(
    st.one_of(
        st.tuples(changes(series=("Small", "S1", "S2")), changes(series=("Large", "S3", "S5"))),
        st.tuples(changes(months=MONTHS[:5]), changes(months=MONTHS[5:])),
    )
)
def test_the_order_of_independent_changes_does_not_matter(base, pair):
    one, other = base.under(pair), base.under(pair[::-1])
    pd.testing.assert_frame_equal(one.table(), other.table(), check_exact=True)
    assert np.array_equal(one.paths(["All"]), other.paths(["All"]))


def test_scenarios_side_by_side_are_each_as_on_its_own(base):
    span = {"start": "2020-03", "end": "2020-08"}
    kinds = {"Less": {"add": -300}, "Half": {"series": ["S1"], "factor": 0.5}}
    scenarios = [{"name": name, "changes": [span | kind]} for name, kind in kinds.items()]
    seen = planned(base, scenarios=scenarios, spend=2, targets=[{"series": "Small", "year": 2020, "value": 3400}])
    periods, months = seen.scenarios(), seen.scenarios(monthly=True)
    for name, kind in kinds.items():
        alone, rows = base.under([span | kind]), periods[periods.scenario == name].reset_index(drop=True)
        pd.testing.assert_frame_equal(rows[list(alone.totals())], alone.totals())
        pd.testing.assert_frame_equal(
            months[months.scenario == name][list(base.table())].reset_index(drop=True), alone.table()
        )
        np.testing.assert_allclose(rows.difference, alone.totals().forecast - base.totals().forecast)
        np.testing.assert_allclose(rows[["money", "money_lo95"]], 2 * rows[["forecast", "lo95"]])
        assert set(rows.chance.dropna()) == {alone.chance("Small", "2020-01", "2020-12", at_least=3400)}
        assert seen.under(name).expected.equals(alone.expected)


def test_a_value_is_each_month_and_keeps_its_relative_range(base):
    before = base.table().query("series == 'Small' and month >= '2020-04'").iloc[0]
    after = base.under([{"series": "Small", "start": "2020-04", "end": "2020-05", "value": 450}]).table()
    after = after.query("series == 'Small' and '2020-04' <= month <= '2020-05'")
    assert after.forecast.tolist() == pytest.approx([450, 450])
    assert after.hi95.iloc[0] / 450 == pytest.approx(before.hi95 / before.forecast)


def test_a_figure_for_a_site_that_the_model_has_shut_gets_no_wild_range(base):
    month = {"series": ["S0"], "start": "2020-04"}
    row = base.under([month | {"factor": 1e-6}, month | {"value": 500}]).table().iloc[3]
    assert (row.lo95, row.forecast, row.hi95) == pytest.approx((500, 500, 500), rel=0.01)


def test_a_total_counts_the_months_that_have_come_and_lapses_once_exceeded(base, panel):
    counted = panel.query("series == 'S2' and month >= '2018-10'").value.sum()
    override = {"series": ["S2"], "start": "2018-10", "end": "2020-02", "reason": "A show"}
    seen = planned(base, overrides=[override | {"total": counted + 700}])
    assert total_of(seen, "S2", "2020-01", "2020-02").forecast == pytest.approx(700)
    assert planned(base, overrides=[override | {"total": counted - 1}]).table().equals(base.table())


def test_an_override_whose_months_have_passed_changes_nothing_and_stops_nothing(base, panel):
    old = {"series": ["Renamed since"], "start": "2019-03", "end": "2019-12", "factor": 2, "reason": "Old"}
    targets = [{"series": "Renamed since", "year": 2019, "value": 5}, {"series": "S0", "year": 2012, "value": 5}]
    seen = footfall.outlook(panel, groups=GROUPS, overrides=[old, old], targets=targets, **QUICK)
    assert seen.table().equals(base.table()) and seen.targets().empty


@pytest.fixture(scope="module")
def shocked(made):
    """From March 2016, A had a fifth for a year and a half for another, and B a half for both. New opened later."""
    old = pd.concat([made("A", noise=0), made("B", noise=0)], ignore_index=True)
    first, second = old.month.between("2016-03", "2017-02"), old.month.between("2017-03", "2018-02")
    old["value"] *= np.select([first & (old.series == "A"), first | second, old.month > "2018-02"], [0.2, 0.5, 1.2], 1)
    events = [{"name": "Flood", "start": "2016-03", "end": "2016-05", "series": ["A"]}]
    return footfall.outlook(pd.concat([old, made("New", 30)]), horizon=36, events=events, **QUICK)


def test_a_replay_repeats_each_series_fall_until_its_recovery(shocked):
    ratios = months_of(shocked.under([{"start": "2020-06", "replay": "2016-03"}])) / months_of(shocked)
    assert ratios.loc["A"].tolist() == pytest.approx([1] * 5 + [0.2] * 12 + [0.5] * 12 + [1] * 7)
    assert ratios.loc["B", "2020-06":"2022-05"].tolist() == pytest.approx([0.5] * 24)
    assert ratios.loc["New", "2020-06"].item() == pytest.approx(0.35)  # as the others together


@pytest.mark.parametrize(
    ("change", "a", "b"),
    [
        ({"start": "2020-02", "end": "2020-04", "replay": 2016}, [1, 1, 0.2, 0.2, 1], [1, 1, 0.5, 0.5, 1]),
        ({"start": "2020-02", "replay": "Flood"}, [1, 0.2, 0.2, 0.2, 1], [1] * 5),
    ],
)
def test_a_replay_takes_a_year_or_an_event(shocked, change, a, b):
    ratios = months_of(shocked.under([change])) / months_of(shocked)
    np.testing.assert_allclose(ratios.loc[["A", "B"]].iloc[:, :5], [a, b])


def test_a_replay_lapses_once_its_first_month_is_reported(shocked):
    begun = {"start": "2019-12", "replay": "2016-03"}
    with pytest.raises(footfall.SettingsError, match="Start it in 2020-01 or later"):
        shocked.under([begun])
    scenarios = [{"name": "Begun", "changes": [begun]}, {"name": "Coming", "changes": [begun | {"start": "2020-01"}]}]
    panel = replace(shocked.panel, settings=Planning.of(scenarios=scenarios))
    require_plan(panel, 12, standing=panel.settings.scenarios[0].changes)
    assert list(replace(shocked, panel=panel).in_scenarios) == ["Coming"]


def test_a_lone_series_replays_a_collapse_to_nothing(made):
    history = made(noise=0)
    history.loc[history.month.between("2016-03", "2016-04"), "value"] *= [0.1, 0]
    seen = footfall.outlook(history, **QUICK)
    ratios = seen.under([{"start": "2020-02", "replay": "2016-03"}]).expected / seen.expected
    assert ratios.iloc[0, :4].tolist() == pytest.approx([1, 0.1, 0, 1])


@pytest.mark.parametrize("model", ["default", "ridge"])
def test_other_driver_values_give_the_forecast_that_those_drivers_would(made, model):
    months = pd.date_range("2014-01", "2020-12", freq="MS")
    flights = pd.DataFrame({"month": months, "flights": np.random.default_rng(0).uniform(70, 130, len(months))})
    history = made().assign(value=lambda table: table.value * flights.flights[:72] / 100)
    seen = footfall.outlook(history, flights, model=model, retrain=False)
    summer = flights.month.between("2020-06", "2020-08")
    direct = footfall.outlook(
        history, flights.assign(flights=flights.flights.mask(summer, 140)), model=model, retrain=False
    )
    changed = seen.under([{"driver": "flights", "start": "2020-06", "end": "2020-08", "value": 140}])
    np.testing.assert_allclose(changed.expected.iloc[:, :8], direct.expected.iloc[:, :8], rtol=1e-6)
    assert (changed.expected / seen.expected).iloc[0, 5:8].min() > 1.03


def test_money_is_each_series_times_its_spend_and_adds_up(base, panel):
    money = planned(base, unit_size=1000).in_money({"Small": 2, "S1": 10, "S4": 3})
    assert money.names == ["S0", "S1", "S4", "Small"]  # the others lack a spend, or have a part that does
    paths, span = base.paths(["S0", "S1"]).sum(2), ("2019-11", "2020-12")
    counted = panel.query("month >= '2019-11'").groupby("series").value.sum()
    row = total_of(money, "Small", *span)
    assert row.actual == pytest.approx(2000 * counted.S0 + 10_000 * counted.S1)
    assert row.forecast == pytest.approx(
        2000 * total_of(base, "S0", *span).forecast + 10_000 * total_of(base, "S1", *span).forecast
    )
    assert row.lo80 == pytest.approx(row.actual + np.quantile(2000 * paths[0] + 10_000 * paths[1], 0.1))
    with pytest.raises(footfall.SettingsError, match="no spend for 'All'"):
        money.chance("All", *span, at_least=1)


@pytest.mark.parametrize("spend", [{"*": 9, "Small": 14, "S1": 20}, {"S1": 20, "S[01]": 14, "All": 9, "*": 9}])
def test_a_series_takes_the_narrowest_spend_that_covers_it(base, spend):
    each = (base.in_money(spend).expected / base.expected).iloc[:, 0]
    assert each[["S0", "S1", "S2"]].tolist() == pytest.approx([14, 20, 9])


def test_five_years_have_a_total_for_each_whole_one(made):
    seen = footfall.outlook(made(), horizon=60, year_starts=4, retrain=False)
    years = seen.totals().query("period == 'later year'")
    assert years["first"].dt.strftime("%Y-%m").tolist() == ["2020-04", "2021-04", "2022-04", "2023-04"]
    assert years.forecast.tolist() == pytest.approx(
        [seen.expected.iloc[0, at : at + 12].sum() for at in (3, 15, 27, 39)]
    )
    assert (years.hi95 - years.lo95).is_monotonic_increasing
    assert seen.totals(year_starts=1)["last"].iloc[-1] == seen.months[-1]


OVERRIDE = {"series": ["S0"], "start": "2020-03", "end": "2020-05", "factor": 2, "reason": "One"}


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ({"overrides": [OVERRIDE | {"reason": " "}]}, "needs a reason"),
        ({"overrides": [OVERRIDE | {"series": ["small"]}]}, "matches no series. Did you mean 'Small'"),
        (
            {"overrides": [OVERRIDE, OVERRIDE | {"series": ["Small"], "start": "2020-05", "reason": "Two"}]},
            "both set 'S0' in 2020-05",
        ),
        ({"overrides": [OVERRIDE | {"factor": None, "total": 5, "end": "2021-02"}]}, "Set horizon = 14"),
        ({"overrides": [OVERRIDE | {"start": "2030-01", "end": None}]}, "No horizon is over 60"),
        ({"scenarios": [{"name": "Old", "changes": [{"start": "2019-12", "factor": 2}]}]}, "'Old' has no month"),
        (
            {"scenarios": [{"name": "A", "changes": [{"start": "2020-02", "replay": "Flood"}]}]},
            "no event called 'Flood'",
        ),
        (
            {"scenarios": [{"name": "A", "changes": [{"start": "2020-02", "replay": "2014"}]}]},
            "needs the year before it",
        ),
        (
            {"scenarios": [{"name": "A", "changes": [{"start": "2020-02", "driver": "x", "add": 1}]}]},
            "no driver called 'x'",
        ),
        ({"scenarios": [{"name": "Baseline", "changes": [{"start": "2020-02", "add": 1}]}]}, "another name"),
        ({"targets": [{"series": "S9", "year": 2020, "value": 5}]}, "matches no series"),
        ({"targets": [{"series": "S*", "year": 2020, "value": 5}]}, "under `groups`"),
        ({"targets": [{"series": "S0", "year": 2021, "value": 5}]}, "Set horizon = 24"),
        ({"targets": [{"year": 2020, "value": 5}, {"series": "All", "year": 2020, "value": 6}]}, "two targets"),
        ({"targets": [{"year": "2020/22", "value": 5}]}, "not a year"),
        ({"targets": "targets.xlsx"}, "`targets_file`"),
        ({"spend": {"S9": 5}}, "spend names 'S9'"),
        ({"overrides": [OVERRIDE | {"factr": 2}]}, "did you mean 'factor'"),
        ({"scenarios": [{"name": "A", "changes": [{"strat": "2020-02", "add": 1}]}]}, "did you mean 'start'"),
        ({"targets": [{"year": 2020, "target": 5}]}, "the keys there are series, year, value"),
        ({"overrides": OVERRIDE}, r"as \[\[overrides\]\]"),
        ({"horizon": 61}, "less than or equal to 60"),
    ],
)
def test_a_wrong_plan_gets_one_line_before_any_training(panel, monkeypatch, plan, words):
    monkeypatch.delattr("footfall.forecasting.retrain")
    with pytest.raises(footfall.SettingsError, match=words) as raised:
        footfall.outlook(panel, groups=GROUPS, **plan)
    assert "\n" not in str(raised.value)


def test_a_plan_in_the_wrong_year_is_left_out_but_not_in_silence(panel, caplog):
    past = OVERRIDE | {"start": "2019-03", "end": "2019-05"}
    targets = [{"year": 2002, "value": 5}, {"series": "S9", "year": 2019, "value": 5}]
    assert footfall.outlook(panel, overrides=[past], targets=targets, **QUICK).targets().empty
    assert all(words in caplog.text for words in ("'One' from 2019-03", "Targets for 2002", "'S9' in 2019"))
