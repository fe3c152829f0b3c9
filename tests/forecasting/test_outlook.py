"""Paths, totals, groups, and what the user knows."""

import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter
from pandas.testing import assert_frame_equal
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

import footfall
from footfall.distribution.quantiles import Distribution, quantile
from footfall.distribution.sums import summed_paths

GROUPS = {"Small": ["S0", "S1", "S2"], "Large": ["S[345]"], "All": ["Small", "Large"], "Odd": ["S1", "S3", "S5"]}


def outlook(history, **settings):
    return footfall.outlook(history, retrain=False, **settings)


def test_paths_agree_with_the_intervals_at_any_level(made):
    seen = outlook(made())
    table, paths = seen.table([50, 97.5]), seen.paths()[0]
    assert paths.shape == (1000, 12)
    assert ((paths >= table.lo50.values) & (paths <= table.hi50.values)).mean() == pytest.approx(0.5, abs=0.03)
    assert (paths > table["hi97.5"].values).mean() == pytest.approx(0.0125, abs=0.006)


def test_a_totals_interval_lies_between_independent_and_identical_errors(made):
    seen = outlook(made())
    widths, total = seen.table().eval("hi80 - lo80"), seen.total("2020-01", "2020-12").iloc[0]
    assert total.forecast == pytest.approx(seen.table().forecast.sum())
    assert 1.2 * np.sqrt((widths**2).sum()) < total.hi80 - total.lo80 < 0.9 * widths.sum()


def test_paths_do_not_depend_on_the_horizon_or_on_who_is_asked(panel):
    long, short = outlook(panel, horizon=24), outlook(panel)
    assert long.paths(["S4"], 12)[0] == pytest.approx(short.paths()[4], rel=1e-4)


def test_the_financial_years_outturn_is_actual_so_far_plus_forecast(made):
    history = made()
    seen = outlook(history)
    year = seen.totals(year_starts=4).set_index("period").loc["current year"]
    assert (year["first"], year["last"]) == (pd.Timestamp("2019-04"), pd.Timestamp("2020-03"))
    assert year.actual == pytest.approx(history.value[-9:].sum())
    assert year.forecast == pytest.approx(year.actual + seen.table().forecast[:3].sum())
    assert year.actual < year.lo95 < year.forecast < year.hi95


def test_an_outturn_estimates_the_months_that_a_series_has_yet_to_report(made, panel, usual):
    late = made("late", end="2019-10")
    year = outlook(pd.concat([panel, late])).total("2019-01", "2019-12").set_index("series").loc["late"]
    assert year.actual == pytest.approx(late.value[-10:].sum())
    assert year.forecast - year.actual == pytest.approx(usual[10:].sum(), rel=0.07)


def test_nested_and_crossed_groups_add_up_to_the_last_digits(panel):
    seen = outlook(panel.assign(value=panel.value * 1e7), groups=GROUPS)
    median = seen.expected
    assert median.loc["All"].values == pytest.approx(median.iloc[:6].sum().values, rel=1e-14)
    assert median.loc["Odd"].values == pytest.approx(median.loc[GROUPS["Odd"]].sum().values, rel=1e-14)
    assert seen.paths(["All"])[0] == pytest.approx(seen.paths(["Small", "Large"]).sum(0), rel=1e-12)


def test_series_that_err_together_give_their_total_a_wider_interval(made):
    def width(seeds):
        history = pd.concat([made(f"S{n}", noise=0.1, seed=seed) for n, seed in enumerate(seeds)])
        table = outlook(history, groups={"All": ["*"]}).table().assign(width=lambda t: t.hi80 - t.lo80)
        return table.query("series == 'All'").width.sum() / table.query("series != 'All'").width.sum()

    assert width([1] * 9) == pytest.approx(1, abs=0.08)
    assert width(range(9)) < 0.65


def test_the_total_of_many_skewed_parts_is_not_biased_low(made):
    history = pd.concat([made(f"S{n}", noise=0.8, seed=n) for n in range(80)])
    total = outlook(history, groups={"All": ["*"]}).expected.loc["All"].sum()
    assert total == pytest.approx(80 * 12_000 * np.exp(0.8**2 / 2), rel=0.07)  # the medians sum to 27 % less


@pytest.mark.parametrize("level", [10, 10_000])
def test_a_lagging_member_does_not_pull_the_others_back(made, level):
    grown = made("grown", level=10_000)
    grown.loc[66:, "value"] *= 2
    history = pd.concat([grown, made("B", seed=1), made("late", end="2019-04", level=level, seed=2)])
    grouped, apart = (outlook(history, groups=groups).expected.loc["grown"] for groups in ({"All": ["*"]}, {}))
    assert (grouped > 0.93 * apart).all()


def test_an_outlooks_tables_follow_its_settings_and_check_their_arguments(made):
    seen = outlook(made(), levels=[50], year_starts=4)
    assert seen.totals().columns[-2:].tolist() == ["lo50", "hi50"]
    assert seen.totals()["first"].iloc[-1] == pd.Timestamp("2019-04")
    for ask in (lambda: seen.table([150]), lambda: seen.total("2020", "2020"), lambda: seen.totals(year_starts=13)):
        with pytest.raises(footfall.SettingsError):
            ask()


def test_the_causes_sum_to_the_forecast_and_name_a_recovery(made):
    history = made()
    history.loc[66:, "value"] *= [0.1, 0.15, 0.2, 0.3, 0.4, 0.5]
    seen = outlook(history)
    parts = seen.parts().set_index(["series", "month"])
    assert parts.sum(axis=1).values == pytest.approx(seen.table().forecast.values)
    assert parts.level.iloc[0] == pytest.approx(500, rel=0.15)
    assert parts.recovery.sum() > 5 * abs(parts.trend.sum())


def test_easter_moves_with_the_calendar(made, usual):
    history = made(months=168, noise=0.02, end="2023-12")
    for year in range(2010, 2024):
        days = pd.date_range(end=easter(year), periods=8)
        for day in days:
            history.loc[history.month == day.replace(day=1), "value"] *= 1.04
    march, april = footfall.forecast(history).forecast[2:4] / usual[2:4]  # Easter 2024 is on 31 March
    assert march > 1.22
    assert april < 1.12


def test_ignored_months_have_no_effect(made):
    history, span = made(), [{"start": "2019-10", "end": "2019-11"}]
    spoiled = history.assign(value=history.value.mask(history.month.between("2019-10", "2019-11"), 9e6))
    assert_frame_equal(footfall.forecast(spoiled, ignore=span), footfall.forecast(history, ignore=span))


def test_a_planned_closure_is_zero_and_demand_returns_after_it(made, panel, usual):
    history = made()
    history.loc[history.month >= "2019-09", "value"] = 0
    closure = {"start": "2019-09", "end": "2020-03", "series": ["A"]}
    seen = outlook(pd.concat([history, panel]), closures=[closure], groups={"All": ["*"]})
    table = seen.table().query("series == 'A'")
    assert table.hi95[:3].tolist() == [0, 0, 0]
    assert table.forecast[3:].values == pytest.approx(usual[3:], rel=0.1)
    assert seen.expected.loc["All"].iloc[0] == pytest.approx(2.1 * usual[0], rel=0.08)


@pytest.fixture
def flights():
    months = pd.date_range("2014-01", "2020-12", freq="MS")
    return pd.DataFrame({"month": months, "flights": 50 * np.exp(np.random.default_rng(5).normal(0, 0.15, 84))})


@pytest.mark.parametrize(
    "given",
    [
        lambda table: table,
        lambda table: table.assign(seats=table.flights * 150),
        lambda table: table.assign(price=(table.index**2).where(table.index > 65)),
        lambda table: table.assign(flights=table.flights.mask(table.index == 71)),
        lambda table: table.assign(flights=table.flights.mask(table.index == 3, 0)),
        lambda table: table.rename(columns={"flights": "EUR / USD"}).assign(value=1),
        lambda table: table.rename(columns={"flights": "value"}).assign(series="EUR / USD"),
        lambda table: pd.concat([table.assign(series="A"), table[:9].assign(series="ended")]),
    ],
    ids=["alone", "with a twin", "with a new one", "with a gap", "with a zero", "odd names", "as read", "another's"],
)
def test_a_driver_answers_what_if(made, flights, usual, given):
    history = made()
    history["value"] *= (flights.flights[:72] / 50) ** 0.5
    history = history.drop(index=3)
    planned = outlook(history, drivers=given(flights)).expected.values[0]
    assert planned == pytest.approx(usual * (flights.flights[72:].values / 50) ** 0.5, rel=0.07)
    flights.loc[72:, "flights"] *= 4
    assert outlook(history, drivers=given(flights)).expected.values[0] == pytest.approx(2 * planned, rel=0.1)


def test_an_unrelated_driver_changes_nothing(made, flights):
    assert_frame_equal(outlook(made(), drivers=flights).table(), outlook(made()).table())


def test_a_driver_of_one_series_leaves_the_others_alone(made, flights):
    history = pd.concat([made(name).assign(value=lambda t: t.value * flights.flights[:72]) for name in "AB"])
    moved = outlook(history, drivers=flights.assign(series="A")).parts().groupby("series").drivers.std()
    assert moved["A"] > 1000
    assert moved["B"] == 0


def test_a_driver_that_stops_short_names_the_month(made, flights):
    with pytest.raises(footfall.DataError, match="'flights' has no value for 2020-11"):
        outlook(made(), drivers=flights[:-2])


def test_paths_are_the_same_to_the_last_digit_on_any_number_of_cores(monkeypatch):
    rng, drawn = np.random.default_rng(0), []
    shape = 300, 14
    spread = Distribution.of(
        rng.random((*shape, 9)).cumsum(2),
        rng.random(shape),
        rng.normal(size=(300, 60)),
        seed=0,
        past=np.ones((300, 24)),
    )
    for threads in (1, 2):
        monkeypatch.setattr("footfall.parallel.cores", lambda threads=threads: threads)
        with threadpool_limits(threads):
            drawn.append(summed_paths(spread, csr_array(np.r_[np.eye(300), np.ones((1, 300))]), np.eye(14, dtype=bool)))
    assert np.array_equal(*drawn)


@pytest.mark.parametrize("chances", [0.3, [], [0, 0.025, 0.5, 1]])
def test_quantiles_of_sorted_paths_are_numpys(chances):
    paths = np.random.default_rng(0).random((3, 1000))
    np.testing.assert_allclose(quantile(np.sort(paths), chances), np.quantile(paths, chances, axis=1).T)


def test_with_no_levels_groups_and_totals_have_a_forecast_and_no_interval(panel):
    seen = footfall.outlook(panel, levels=[], groups={"All": ["*"]}, retrain=False)
    assert list(seen.table()) == ["series", "month", "forecast", "median"]
    assert seen.totals().forecast.tolist() == seen.totals(levels=[80]).forecast.tolist()
    assert seen.paths(months=0).shape == (7, 1000, 0)


def test_a_driver_with_no_history_points_to_scenarios(made, flights, caplog):
    outlook(made(), drivers=flights)
    assert not caplog.text
    outlook(made(), drivers=flights.assign(airline=5.0 * (flights.month > "2020")))
    assert "'airline' has no history" in caplog.text and "scenario" in caplog.text


@pytest.mark.parametrize("kind", ["factor", "add", "total"])
def test_a_change_to_a_total_is_shared_among_its_parts(panel, kind):
    seen = outlook(panel, groups=GROUPS)
    before = seen.total("2020-03", "2020-04").set_index("series").forecast
    size = {"factor": 2, "add": before.Small / 2, "total": 2 * before.Small}[kind]
    changed = seen.under([{"series": ["Small"], "start": "2020-03", "end": "2020-04", kind: size}])
    after = changed.total("2020-03", "2020-04").set_index("series").forecast
    assert list(after[["S1", "S4", "All"]]) == pytest.approx(
        [2 * before.S1, before.S4, before.All + before.Small], 0.01
    )
    assert changed.parts().iloc[:, 2:].sum(axis=1).values == pytest.approx(changed.table().forecast.values)


@pytest.mark.parametrize(
    ("change", "words"),
    [({}, "exactly one"), ({"factor": 2, "series": ["Z"]}, "no series"), ({"add": 1, "start": "2019-01"}, "no month")],
)
def test_a_wrong_change_is_explained(made, change, words):
    with pytest.raises(footfall.SettingsError, match=words):
        outlook(made()).under([{"start": "2020-03"} | change])
