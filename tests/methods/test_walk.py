import os
import signal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import footfall
from footfall.errors import FootfallError
from footfall.history import cut
from footfall.history.panel import Panel
from footfall.lightning_module.windowed import Windowed
from footfall.methods import Method, Past, make, walk
from footfall.settings.forecasting import Forecasting


def daily(values):
    return Past.of(pd.Series(values, pd.date_range("2020", periods=len(values)), float))


def walked(method, past, origins, horizon, **more):
    return dict(walk(method, {"": past}, past.values.index[origins], horizon, **more))[""]


class Highest(Method):
    def learn(self, past, horizon):
        return {"highest": past.values.max() + 0 // int(past.values.min() != 13)}

    def predict(self, state, past, horizon):
        return [state["highest"]] * horizon


def test_forecasts_line_up_with_what_followed_and_go_past_the_end():
    one = walked(make("naive"), daily([1, 2, 3, 4, 5]), [1, 3, 4], 2)
    np.testing.assert_array_equal(one.forecasts, [[2, 2], [4, np.nan], [5, 5]])
    np.testing.assert_array_equal(one.actuals, [[3, 4], [5, np.nan], [np.nan, np.nan]])


def test_a_method_is_fitted_again_only_where_asked():
    past = daily([1, 2, 3, 4, 5])
    assert walked(Highest(), past, [1, 2, 3, 4], 1, refit=past.values.index[[3]]).forecasts[:, 0].tolist() == [
        2,
        2,
        4,
        4,
    ]


def test_a_failure_is_recorded_and_stops_no_other_series():
    walks = dict(walk(Highest(), {"unlucky": daily([13, 14]), "fine": daily([1, 2])}, ["2020-01-01"], 1))
    assert walks["unlucky"].failure.startswith("ZeroDivisionError")
    assert (walks["fine"].failure, walks["fine"].forecasts.item()) == (None, 1)


def test_being_told_to_stop_is_not_taken_for_a_failure_of_one_series(monkeypatch, hasty):
    monkeypatch.setattr(Windowed, "on_train_batch_start", lambda *_: os.kill(os.getpid(), signal.SIGTERM))
    before = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with pytest.raises(FootfallError, match="stopped"):
        walked(hasty("bp-1"), daily(range(20)), [15], 1)
    signal.signal(signal.SIGTERM, before)


def test_the_default_model_is_given_all_the_series_at_once(q_city):
    history = pd.concat([q_city[:36], q_city[:36].assign(series="Zoo", value=np.arange(36.0) + 50)])
    pasts = {name: Past.of(rows.set_index("month").value) for name, rows in history.groupby("series")}
    walks = dict(walk(make("default"), pasts | {"debt": Past.of(-pasts["Zoo"].values)}, ["2018-12-01"], 12))
    assert "below zero" in walks.pop("debt").failure
    expected = footfall.forecast(history)
    np.testing.assert_allclose(np.ravel([one.forecasts for one in walks.values()]), expected.forecast)
    np.testing.assert_allclose(np.ravel([one.bounds([0.9]) for one in walks.values()]), expected.hi80)


@pytest.mark.slow
@pytest.mark.parametrize(("count", "steps", "noise"), [(150, 16, "standard_normal"), (2, 900, "laplace")])
def test_intervals_cover_as_often_as_they_say(count, steps, noise):
    rng, inside = np.random.default_rng(0), []
    for _ in range(count):
        one = walked(make("naive"), daily(getattr(rng, noise)(size=steps).cumsum() - 500), np.arange(steps - 2), 2)
        low, high = np.moveaxis(one.bounds([0.1, 0.9]), 2, 0)
        inside += list(((low <= one.actuals) & (one.actuals <= high))[~np.isnan(low)])
    assert np.mean(inside) == pytest.approx(0.8, abs=0.04)


@given(st.lists(st.integers(0, 1000), min_size=8, max_size=20), st.sampled_from([1e-3, 1e6]))
def test_intervals_nest_stay_above_zero_and_keep_to_the_series_unit(values, unit):
    one, other = (walked(make("naive"), daily(np.array(values) * k), np.arange(len(values)), 5) for k in (1, unit))
    bounds = one.bounds([0.025, 0.1, 0.9, 0.975])
    assert np.isnan(bounds[:3]).all()
    ordered = np.c_[np.zeros(5), bounds[-1, :, :2], one.forecasts[-1], bounds[-1, :, 2:]]
    assert (np.diff(ordered) >= -1e-9).all()
    np.testing.assert_allclose(other.bounds([0.025, 0.1, 0.9, 0.975]) / unit, bounds, atol=1e-6)


def test_a_table_a_panel_and_a_past_are_cut_alike_at_an_origin(q_city):
    origin, past = pd.Timestamp("2018-07-01"), Past.of(q_city.set_index("month").value)
    cuts = (
        cut(q_city, origin).value,
        Panel.of(q_city, Forecasting()).until(origin).figures[0],
        past.until(origin).values,
    )
    assert all(list(figures) == q_city.value[:31].tolist() for figures in cuts)
