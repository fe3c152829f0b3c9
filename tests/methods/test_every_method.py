"""What holds for every method that has a name."""

import numpy as np
import pandas as pd
import pytest

from footfall import DataError
from footfall.methods import NAMES, Past, load, make, save, walk

OTHERS = [name for name in NAMES if name != "default"]


@pytest.mark.parametrize("name", NAMES)
def test_changing_the_held_out_values_changes_no_forecast_and_no_interval(name, hasty, driven):
    past = driven()
    origins = past.values.index[[43, 44, 45, 46, 47, 53]]  # the figure at the fifth is missing

    def walked(changed_after):
        later = past.values.index > changed_after
        known = past.known.mul(np.where(past.known.index > changed_after + pd.DateOffset(months=3), 9, 1), axis=0)
        changed = Past.of(past.values.mask(later, 9000), known, past.observed.mul(np.where(later, -50, 1), axis=0))
        (_, one), *_ = walk(
            hasty(name), {"a": changed, "b": changed} if name == "default" else {"a": changed}, origins, 3
        )
        assert one.failure is None
        return np.concatenate([one.forecasts[..., None], one.bounds([0.1, 0.9])], axis=2)

    true = walked(past.known.index[-1])
    assert np.isfinite(true[..., 0]).all() and np.isfinite(true[4, 0]).all()
    np.testing.assert_array_equal(walked(origins[0])[0], true[0])
    changed = walked(origins[4])
    np.testing.assert_array_equal(changed[:5], true[:5])
    assert not np.array_equal(changed[5], true[5])


@pytest.mark.parametrize("name", NAMES)
def test_a_loaded_method_forecasts_past_the_end_as_the_saved_one_did(name, hasty, driven, tmp_path):
    past = driven()
    fitted = hasty(name, seed=3).fit(past.until(past.values.index[50]), 4)
    save(fitted, tmp_path / "method.safetensors")
    loaded = load(tmp_path / "method.safetensors")
    forecast = loaded.forecast(past, 10)
    pd.testing.assert_series_equal(forecast, fitted.forecast(past, 10), check_exact=True)
    assert list(forecast.index) == list(pd.date_range("2020-01", "2020-10", freq="MS"))
    assert (loaded.name, loaded.seed, loaded.losses) == (name, 3, fitted.losses)


@pytest.mark.parametrize("freq", ["15min", "h", "D", "B", "W", "QS", "YE"])
@pytest.mark.parametrize("name", ["weekly-naive", "bp-3", "arima", "janet", "ridge"])
def test_each_kind_of_method_works_at_any_frequency(name, freq, hasty, driven):
    past = driven(freq)
    forecast = hasty(name).fit(past, 3).forecast(past, 3)
    assert list(forecast.index) == list(past.known.index[60:63])
    assert forecast.between(30, 250).all()


@pytest.mark.parametrize("name", OTHERS)
def test_a_series_that_never_varied_stays_where_it_is(name, hasty):
    flat = pd.Series(7.0, pd.date_range("2020", periods=40, freq="D"))
    assert hasty(name).fit(flat, 2).forecast(flat, 5).tolist() == pytest.approx([7] * 5)


@pytest.mark.parametrize("name", ["q-city-lstm", "stacked-lstm", "relu-network"])
def test_the_seed_alone_decides_a_network(name, hasty, driven):
    first, again, other = (hasty(name, seed).fit(driven()).forecast(driven(), 3).tolist() for seed in (1, 1, 2))
    assert first == again != other
    assert make(name).random


def test_one_driver_may_be_a_series_and_must_agree_about_time_zones(driven):
    past = driven()
    assert Past.of(past.values, past.known.flights).known.equals(past.known)
    with pytest.raises(DataError, match="both a time zone, or neither"):
        Past.of(past.values.tz_localize("UTC"), past.known)


@pytest.mark.slow
def test_a_direct_network_learns_a_week_that_always_has_a_gap(hasty):
    days = pd.date_range("2024-01-01", periods=140)  # from a Monday
    visits = pd.Series(100.0 * days.day_of_week, days).where(days.day_of_week > 0)
    forecast = hasty("direct-lstm", updates=500).fit(visits, 7).forecast(visits, 7)
    assert forecast.tolist()[1:] == pytest.approx([100, 200, 300, 400, 500, 600], abs=30)
