"""Training, the weights, and what the network may see."""

import json
from dataclasses import asdict

import numpy as np
import pytest
import safetensors
import torch
from pandas.testing import assert_frame_equal

import footfall
from footfall.forecasting import predict, restore, retrain
from footfall.lightning_module import WEIGHTS
from footfall.lightning_module.calendar import LEAP, calendar
from footfall.lightning_module.inputs import describe, normalise
from footfall.lightning_module.pretraining import Recipe, pretrain
from footfall.lightning_module.simulate import simulate
from footfall.lightning_module.standing import Standing
from footfall.settings.forecasting import Forecasting


def test_the_seed_decides_the_forecast(panel):
    first = footfall.forecast(panel, seed=1)
    assert_frame_equal(footfall.forecast(panel, seed=1), first, check_exact=True)
    assert not footfall.forecast(panel, seed=2).equals(first)


def test_retraining_changes_the_forecast_and_leaves_no_trace(made, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    state = torch.get_rng_state()
    assert not footfall.forecast(made()).equals(footfall.forecast(made(), retrain=False))
    assert torch.equal(torch.get_rng_state(), state)
    assert list(tmp_path.iterdir()) == []
    assert capfd.readouterr() == ("", "")


def test_stored_weights_give_the_same_forecast(panel):
    model, settings = retrain(panel, Forecasting()), Forecasting()
    again = predict(panel, restore(model.weights()), settings)
    assert_frame_equal(again.table(), predict(panel, model, settings).table(), check_exact=True)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_asking_for_an_absent_gpu_is_a_clear_error(made):
    with pytest.raises(footfall.SettingsError, match="no CUDA device"):
        footfall.forecast(made(), accelerator="gpu")


def test_nothing_after_an_origin_reaches_its_inputs():
    panel = np.zeros(8, int)
    values = normalise(simulate(np.random.default_rng(0), panel, 500, 90))[0]
    changed = np.c_[values[:, :61], values[::-1, 61:] * 3]
    asked = 500, np.array([30, 60]), np.array([[1, 12], [5, 24]]), panel
    one, other = describe(Standing(values, *asked)), describe(Standing(changed, *asked))
    assert torch.equal(one.past[:, :61], other.past[:, :61])
    for name in ("asked", "candidates", "terms", "anchor", "unit"):
        assert torch.equal(getattr(one, name), getattr(other, name))
    assert not torch.equal(one.truth.nan_to_num(), other.truth.nan_to_num())


@pytest.mark.parametrize(
    ("column", "month"),
    [(0, 3), (2, 5), (5, 2), (6, 3), (7, 4), (8, 6), (LEAP, 2)],
    ids=["Easter", "Whitsun", "Lunar New Year", "Ramadan", "Eid al-Fitr", "Eid al-Adha", "leap day"],
)
def test_the_calendar_finds_the_holidays_of_2024(column, month):
    assert calendar((2024 - 1970) * 12, 12)[:, column].argmax() + 1 == month


def test_pretraining_is_repeatable(tmp_path):
    for name in "ab":
        pretrain(tmp_path / name, steps=3)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert restore((tmp_path / "a").read_bytes()).weights() != restore(WEIGHTS.read_bytes()).weights()


def test_the_shipped_weights_are_small_and_record_todays_recipe():
    assert len(WEIGHTS.read_bytes()) < 5_000_000
    with safetensors.safe_open(WEIGHTS, "pt") as weights:
        assert json.loads(weights.metadata()["recipe"]) == asdict(Recipe())
