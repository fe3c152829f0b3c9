import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_1samp
from sklearn import metrics as reference

from footfall import compare
from footfall.comparing.result import is_significant
from footfall.history import metrics

PAIRS = st.lists(st.tuples(st.floats(0.1, 1e6), st.floats(-1e6, 1e6)), min_size=1, max_size=30)


def scored(actual, forecast, low=np.nan, high=np.nan):
    actual, *made = np.broadcast_arrays(*(np.array([side], float) for side in (actual, forecast, low, high)))
    return metrics.scores(actual, np.array(made), np.array([1.0]))


@given(PAIRS)
def test_scores_agree_with_scikit_learn(pairs):
    actual, forecast = zip(*pairs, strict=True)
    score = scored(actual, forecast)
    assert score["rmse"] == pytest.approx(reference.root_mean_squared_error(actual, forecast))
    assert score["mae"] == pytest.approx(reference.mean_absolute_error(actual, forecast))
    assert score["mape"] == pytest.approx(100 * reference.mean_absolute_percentage_error(actual, forecast))


def test_a_zero_counts_in_every_score_but_mape_and_a_gap_in_none():
    score = scored([0, 10, np.nan, 20], [6, 11, 500, 14], [0, 11, 0, np.nan], [9, 12, 900, np.nan])
    assert score == pytest.approx(
        {"rmse": (73 / 3) ** 0.5, "mae": 13 / 3, "mape": 20, "mean_error": 1 / 3, "mase": 13 / 3, "coverage": 50}
    )
    assert np.isnan(scored([0, 0], [1, 2])["mape"])


def test_wape_weighs_a_series_months_by_their_size_and_leaves_out_a_series_of_zeros():
    actual, forecast = pd.Series([10, 90, 50, 0, 200.0]), pd.Series([20, 80, 45, 7, 100.0])
    assert metrics.median_wape(actual, forecast, pd.Series(list("aabcd"))) == pytest.approx(20)  # of 20, 10 and 50


def test_the_table_is_the_backtest_scored_by_another_library(daily):
    result = compare(daily, ["naive", "seasonal-naive"])
    before = daily[: result.plan.origins[0]]
    for row in result.table.itertuples():
        own = result.backtest[result.backtest.method == row.method]
        assert own.actual.tolist() == [daily.at[at, name] for at, name in zip(own.time, own.series, strict=True)]
        assert row.rmse == pytest.approx(reference.root_mean_squared_error(own.actual, own.forecast))
        assert row.mean_error == pytest.approx(own.forecast.mean() - own.actual.mean())
        ratios = [
            reference.mean_absolute_error(part.actual, part.forecast)
            / reference.mean_absolute_error(before[name][7:], before[name][:-7])
            for name, part in own.groupby("series")
        ]
        assert row.mase == pytest.approx(np.mean(ratios))
        assert row.coverage == pytest.approx(100 * own.dropna().eval("lo <= actual <= hi").mean())
        assert 70 < row.coverage < 90


@pytest.mark.parametrize(("past", "scale"), [([1, 5, 2, 9], 2.5), ([1, 5, 1, 5], 4), ([1, 5], 4), ([3, 3, 3], np.nan)])
def test_mase_falls_back_to_steps_where_seasons_do_not_differ(past, scale):
    assert metrics.mase_scale(np.array(past, float), 2) == pytest.approx(scale, nan_ok=True)


@given(st.lists(st.integers(-20, 60), min_size=3, max_size=10, unique=True))
def test_a_sure_gain_is_one_that_passes_students_test(gains):
    assert is_significant(np.array(gains)) == (ttest_1samp(gains, 0, alternative="greater").pvalue < 0.025)


@pytest.mark.slow
def test_equally_good_methods_are_seldom_told_apart_though_their_errors_run_in_spells(told):
    times, clear = pd.date_range("2015-01-01", periods=108, freq="MS"), 0
    for seed in range(60):
        draw = np.random.default_rng(seed).normal
        truth = pd.DataFrame({"y": 1000 + draw(0, 30, len(times))}, times)
        noise = [pd.Series(draw(0, 60, len(times)), times).ewm(alpha=0.4).mean() for _ in range(2)]
        rivals = {name: told(truth.add(own, axis=0)) for name, own in zip("ab", noise, strict=True)}
        (lead,) = compare(truth, rivals, future=False).leads.values()
        clear += lead.clear
    assert clear <= 6
