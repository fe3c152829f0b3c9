"""Each kind of method does what its name says."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import torch

from footfall.errors import DataError, SettingsError
from footfall.lightning_module.cells import OneStepLstm
from footfall.methods import Method, Past, load, make, save


def series(values, freq="MS"):
    return pd.Series(values, pd.date_range("2018-01-01", periods=len(values), freq=freq), float)


def ahead(method, past, horizon):
    return make(method).fit(past, horizon).forecast(past, horizon).tolist()


def test_the_baselines_repeat_the_latest_figure_that_there_is():
    hours = series(range(200), "h").mask(lambda values: values.isin([177, 199]))
    assert ahead("naive", hours, 2) == [198, 198]
    assert ahead("seasonal-naive", hours, 3) == [176, 153, 178]
    assert ahead("weekly-naive", hours, 2) == [32, 33]


@pytest.mark.parametrize(
    ("freq", "season"), {"15min": 96, "h": 24, "D": 7, "B": 5, "W": 52, "ME": 12, "QS": 4, "YS": 1}.items()
)
def test_the_season_follows_from_the_frequency(freq, season):
    assert Past.of(series([1, 2], freq)).season == season


@pytest.mark.slow
def test_the_q_city_network_forecasts_2019_about_as_well_as_the_study_says(q_city):
    visitors = q_city.set_index("month").value
    errors = ahead("q-city-lstm", visitors[:36], 12) - visitors[36:48]
    assert np.sqrt((errors**2).mean()) < 80  # the seasonal naive forecast has 140


def test_the_one_step_cell_is_an_lstm_given_one_step():
    cell, lstm, windows = OneStepLstm(12, 1, 4), torch.nn.LSTM(12, 4, bias=False), torch.rand(5, 12, 1)
    admit, _, candidate, emit = lstm.weight_ih_l0.chunk(4)
    cell.gates.weight.data = torch.cat([admit, candidate, emit])
    torch.testing.assert_close(cell(windows), lstm(windows.reshape(1, 5, 12))[0][0])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["direct-lstm", "janet", "indrnn", "bilstm", "stacked-lstm"])
def test_a_network_learns_a_cycle_and_carries_it_beyond_its_outputs(name):
    cycle = series(np.resize([10, 50, 90], 120), "h")
    fitted = replace(make(name), rate=0.01, updates=(800 if name == "indrnn" else 150,) * 2).fit(cycle, 2)
    assert fitted.forecast(cycle, 7).tolist() == pytest.approx([10, 50, 90, 10, 50, 90, 10], abs=15)


def test_back_propagation_adds_its_changes_up_and_stops_at_its_goal():
    stairs = series(np.cumsum(np.resize([10, 0], 40)))
    fitted = make("bp-1").fit(stairs)
    assert fitted.forecast(stairs, 4).tolist() == pytest.approx([210, 210, 220, 220], abs=1.5)
    assert fitted.losses[-1] <= 0.001 < min(fitted.losses[:-1])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["linear", "ridge", "relu-network", "arima", "q-city-lstm", "direct-lstm-multi"])
def test_a_known_driver_moves_the_very_step_that_it_belongs_to(name, hasty):
    rain = series(np.r_[np.random.default_rng(0).integers(2, size=300), 1, 0, 0, 1], "D")
    past, method = Past.of(100 - 60 * rain[:300], rain.to_frame("rain")), hasty(name, updates=250)
    method.rate = 0.01
    assert ahead(method, past, 4) == pytest.approx([40, 100, 100, 40], abs=10)


def test_an_observed_driver_foretells_the_next_step():
    load = series(np.random.default_rng(0).integers(2, size=300), "h")
    past = Past.of(10 + 80 * load.shift(), observed=load.to_frame("load"))
    fitted = replace(make("direct-lstm-multi"), rate=0.01, updates=(150, 150)).fit(past)
    for time in load.index[-6:]:
        assert fitted.forecast(past.until(time)).item() == pytest.approx(10 + 80 * load[time], abs=8)


def test_arima_agrees_with_statsmodels_own_forecast():
    from statsmodels.tsa.arima.model import ARIMA

    values = series(500 + np.random.default_rng(0).normal(0, 10, 150).cumsum())
    fitted, span = make("arima").fit(values), np.ptp(values)
    parameters = fitted.state["parameters"] * [1, 1, 1, 1, 1, span**2]
    expected = ARIMA(values, order=(2, 1, 3)).filter(parameters).forecast(5)
    assert fitted.forecast(values, 5).tolist() == pytest.approx(expected.tolist(), rel=1e-4)


def test_arima_without_statsmodels_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "statsmodels", None)
    with pytest.raises(SettingsError, match="pip install statsmodels"):
        make("arima").fit(series(range(40)))


def test_a_forecast_goes_below_zero_only_if_the_series_has():
    falling = series(np.arange(470, -1, -10))
    assert ahead("linear", falling, 2) == [0, 0]
    assert ahead("linear", falling - 5, 2) == pytest.approx([-15, -25], abs=0.5)


def test_a_month_never_met_is_forecast_as_the_average_one():
    assert ahead("linear", series([10] * 31 + [69] * 28, "D"), 1) == pytest.approx([38])


class Mean(Method):
    def learn(self, past, horizon):
        return {"mean": past.values.mean()}

    def predict(self, state, past, horizon):
        return np.full(horizon, state["mean"])


def test_a_method_of_ones_own_is_saved_and_loaded(tmp_path):
    save(Mean().fit(series([1, 2, 6])), tmp_path / "mean")
    assert load(tmp_path / "mean", Mean()).forecast(series([0]), 2).tolist() == [3, 3]
    with pytest.raises(SettingsError, match="of your own"):
        load(tmp_path / "mean")


@pytest.mark.parametrize(("name", "then"), [("ridge", [296.53, 283.05, 378.2]), ("janet", [0.0, 0.0, 24.55])])
def test_a_method_saved_by_release_0_1_forecasts_what_it_did_then(q_city, name, then):
    loaded = load(Path(__file__).with_name(f"{name}-0.1.safetensors"))
    assert loaded.forecast(q_city.set_index("month").value[:48], 3).tolist() == pytest.approx(then, abs=0.01)


def test_a_default_model_with_another_releases_weights_is_fitted_again(q_city, caplog):
    visitors = q_city.set_index("month").value[:48]
    fitted = make("default").fit(visitors)
    expected = fitted.forecast(visitors, 3)
    fitted.state["weights"] = np.frombuffer(safetensors.numpy.save({"old.layer": np.zeros(3)}), np.uint8)
    assert fitted.forecast(visitors, 3).equals(expected) and "fitted again" in caplog.text


def test_a_changed_preset_is_loaded_as_it_was_changed(tmp_path):
    save(replace(make("naive"), repeats="season").fit(series(range(20))), tmp_path / "changed")
    assert load(tmp_path / "changed").forecast(series(range(20))).item() == 8


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: make("lstm"), SettingsError, "no method called 'lstm'. Choose from default, naive"),
        (lambda: make("naive").forecast(series([1])), SettingsError, "not been fitted"),
        (lambda: ahead("naive", series([1]), 0), SettingsError, "horizon"),
        (lambda: ahead("naive", series([np.nan]), 1), DataError, "no figure"),
        (lambda: ahead("naive", series([np.inf]), 1), DataError, "infinite"),
        (lambda: ahead("naive", series(range(9)).iloc[[0, 1, 5, 8]], 1), DataError, "not evenly spaced"),
        (lambda: ahead("q-city-lstm", series(range(12)), 1), DataError, "needs 13 figures"),
        (lambda: ahead("default", series(range(50), "D"), 1), DataError, "monthly figures only"),
        (lambda: make("ridge").fit(series([1, 2])).forecast(series([1, 2], "h")), DataError, "Fit it again"),
        (lambda: load(__file__), DataError, "not a saved method"),
        (lambda: load("no such file"), DataError, "Cannot read"),
    ],
)
def test_a_mistake_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_known_driver_that_ends_too_soon_is_not_made_up():
    known = pd.DataFrame({"long": series(range(30)), "short": series(range(25))})
    with pytest.raises(DataError, match="ends at 2020-01-01"):
        ahead("ridge", Past.of(series(range(24)), known), 2)
