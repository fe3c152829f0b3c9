import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter
from hypothesis import given
from hypothesis import strategies as st

import footfall
from footfall.forecasting.adjustment import Adjustment
from footfall.history.panel import Panel
from footfall.lightning_module.calendar import EFFECTS
from footfall.lightning_module.filters import FADE, FilterConfig
from footfall.lightning_module.smoother import (
    CALENDAR,
    CYCLE,
    LEVEL,
    SEASON,
    SEASONS,
    SLOPE,
    STATES,
    VAGUE,
    loadings,
    smooth,
)
from footfall.settings.forecasting import Forecasting


def adjustment(history, **settings):
    return Adjustment(Panel.of(history, Forecasting.of(**settings)))


def adjusted(history, **settings):
    return adjustment(history, **settings).table(["A"]).set_index("month")


def direction(history):
    return adjustment(history).directions(["A"]).iloc[0]


def scaled(history, factors):
    return history.assign(value=history.value * factors)


def test_the_smoother_agrees_with_statsmodels():
    from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

    rng, config, months = np.random.default_rng(0), FilterConfig(level=0.1, slope=0.004, damping=0.9), 40
    y, noise = rng.normal(size=months).cumsum(), rng.uniform(1, 3, months)
    y[[7, 20, 21]] = np.nan
    weights = loadings(5, rng.normal(0, 0.3, (months, EFFECTS)))
    (ours,) = smooth(y[:, None], noise[:, None], np.zeros((months, 1)), np.ones((EFFECTS, 1)), weights, 6, [config])

    transition = np.eye(STATES)
    transition[LEVEL, SLOPE], transition[SLOPE, SLOPE], transition[CYCLE, CYCLE] = 1, config.damping, FADE
    steps = np.diag([0, config.level, config.slope, config.cycle, *[0] * 12, *[0.002] * EFFECTS])
    start = np.diag([0, VAGUE, 0.02 + config.level / 30, 0, *[0] * 12, *[1] * EFFECTS])
    steps[SEASON:CALENDAR, SEASON:CALENDAR] = config.season * SEASONS
    start[SEASON:CALENDAR, SEASON:CALENDAR] = VAGUE * SEASONS
    model = KalmanSmoother(1, STATES, transition=transition, selection=np.eye(STATES), state_cov=steps)
    model.bind(y)
    model["design"], model["obs_cov"] = weights.T[None].astype(float), noise[None, None]
    model.initialize_known(np.zeros(STATES), transition @ start @ transition.T + steps)
    states = model.smooth().smoothed_state
    assert ours.level[:, 0] == pytest.approx(states[LEVEL], abs=0.01)
    assert ours.season[:, 0] == pytest.approx((weights * states.T)[:, SEASON:].sum(1), abs=0.01)


def test_the_seasons_come_out_and_the_trend_smooths_the_noise(made, usual):
    history = made()
    table = footfall.outlook(history, model="seasonal-naive").adjusted()
    assert list(table) == ["series", "month", "value", "adjusted", "trend"]
    assert table.value.tolist() == history.value.tolist() and table.month.tolist() == history.month.tolist()
    truth = history.value / usual[history.month.dt.month - 1] * 1000
    assert table.adjusted.to_numpy() == pytest.approx(truth, rel=0.04)
    assert table.trend.to_numpy() == pytest.approx(1000, rel=0.02)


def test_easter_moving_between_march_and_april_comes_out(made):
    history = made(months=144)
    holy = np.array(
        [(pd.date_range(end=easter(day.year), periods=8).month == day.month).mean() for day in history.month]
    )
    plain, festive = adjusted(history), adjusted(scaled(history, 1 + 0.4 * holy))
    march = plain.index.month == 3
    assert (festive.adjusted / plain.adjusted)[march].std() < (festive.value / plain.value)[march].std() / 4


@pytest.mark.parametrize("floor", [0, 0.02, 0.4])
def test_a_collapse_stays_in_its_own_months_and_leaves_no_echo(made, floor):
    history = made(months=120, end="2023-12")
    hit = history.month.between("2020-03", "2020-09").to_numpy()
    calm, shaken = adjusted(history), adjusted(scaled(history, np.where(hit, floor, 1)))
    assert shaken.adjusted[~hit].to_numpy() == pytest.approx(calm.adjusted[~hit], rel=0.025)
    assert shaken.trend[hit].to_numpy() == pytest.approx(1000 * floor, rel=0.1)


def test_totals_are_the_sums_of_their_adjusted_parts(panel):
    grids = adjustment(panel, groups={"Both": ["S0", "S3"]}).grids(["Both", "S0", "S3"])
    for grid in grids:
        assert grid.loc["Both"].to_numpy() == pytest.approx(grid.loc[["S0", "S3"]].sum())


def test_the_order_in_which_series_are_asked_for_changes_nothing(panel):
    at_once, piecemeal = (adjustment(panel, groups={"Both": ["S0", "S3"]}) for _ in range(2))
    piecemeal.table(["S3"])
    piecemeal.table(["S1"])
    pd.testing.assert_frame_equal(*(one.directions(["Both", "S1"]) for one in (piecemeal, at_once)), atol=1e-3)


def test_a_series_is_adjusted_the_same_in_any_unit_and_company(panel):
    alone = adjustment(scaled(panel[panel.series == "S2"], 0.001)).table(["S2"])
    among = adjustment(panel).table(["S1", "S2"]).query("series == 'S2'")
    assert 1000 * alone.trend.to_numpy() == pytest.approx(among.trend, rel=1e-3)


def test_a_garden_has_a_level_trend_through_its_closed_season(made):
    history = made()
    garden = history[history.month.dt.month.between(4, 10)]
    table = adjusted(garden)
    assert table.trend.to_numpy() == pytest.approx(garden.value.sum() / 72, rel=0.04)
    assert table.adjusted["2017"].sum() == pytest.approx(table.value["2017"].sum(), rel=0.02)


def test_an_unreported_month_has_a_trend_but_no_value(made):
    table = adjusted(made().drop(index=40))
    assert np.isnan(table.value.iloc[40]) and table.trend.iloc[40] == pytest.approx(1000, rel=0.02)


@pytest.mark.parametrize(("growth", "told"), [(1.01, "up"), (0.99, "down"), (1, "steady")])
def test_the_direction_is_that_of_the_growth(made, growth, told):
    found = direction(scaled(made(noise=0.01), growth ** np.arange(72)))
    assert found.direction == told and found.lo80 < 100 * (growth**6 - 1) < found.hi80


@pytest.mark.parametrize("months", [1, 5, 13, 23])
def test_a_short_history_is_given_no_direction(made, months):
    history = made(months=months)
    assert direction(history).direction == "unknown"
    assert len(table := adjusted(history)) == months and table.notna().all(axis=None)


@pytest.mark.filterwarnings("error")
@given(st.lists(st.tuples(st.sampled_from([0, np.nan, 1e-6, 1, 3, 1e3, 1e12]), st.integers(1, 30)), max_size=8))
def test_any_history_gives_finite_figures_that_are_never_negative(made, runs):
    factors = np.array([0, *(factor for factor, months in runs for _ in range(months))])
    found = adjustment(scaled(made(months=len(factors)), factors))
    figures = found.table(["A"])[["adjusted", "trend"]].to_numpy()
    assert np.isfinite(figures).all() and (figures >= 0).all()
    told = found.directions(["A"]).iloc[0]
    assert told.direction == "unknown" or told.lo80 <= told.change <= told.hi80


def test_an_unknown_name_is_refused(made):
    with pytest.raises(footfall.SettingsError, match="no series 'B'"):
        adjustment(made()).table(["B"])


def test_the_adjustment_is_the_same_on_any_number_of_cores(panel, monkeypatch):
    monkeypatch.setattr("footfall.forecasting.adjustment.SHARD", 1)
    tables = []
    for cores in (1, 3):
        monkeypatch.setattr("footfall.parallel.cores", lambda cores=cores: cores)
        tables.append(adjustment(panel).table(panel.series.unique()))
    pd.testing.assert_frame_equal(*tables, check_exact=True)
