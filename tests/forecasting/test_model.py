"""Training, the weights, and what the network may see."""

import json
from dataclasses import asdict

import numpy as np
import pytest
import safetensors
import torch
from pandas.testing import assert_frame_equal

import footfall
from footfall.distribution.prediction import Prediction
from footfall.forecasting import predict, restore, retrain
from footfall.history.panel import Panel
from footfall.lightning_module import WEIGHTS, pretraining
from footfall.lightning_module.calendar import LEAP, calendar
from footfall.lightning_module.inputs import describe, normalise
from footfall.lightning_module.model import Model
from footfall.lightning_module.pretraining import Recipe, pretrain
from footfall.lightning_module.simulate import simulate
from footfall.lightning_module.standing import Standing
from footfall.lightning_module.training import Learner, device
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
    panel = Panel.of(panel, Forecasting())
    model = retrain(panel)
    assert_frame_equal(
        predict(panel, restore(model.weights())).table(), predict(panel, model).table(), check_exact=True
    )


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_asking_for_an_absent_gpu_is_a_clear_error(made):
    with pytest.raises(footfall.SettingsError, match="no CUDA device"):
        footfall.forecast(made(), accelerator="gpu")


def test_auto_leaves_retraining_on_the_processor_although_there_is_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert (device("auto"), device("cpu"), device("gpu")) == ("cpu", "cpu", "gpu")


@pytest.mark.parametrize("faster", ["cpu", "gpu"])
def test_auto_pretrains_on_the_device_that_was_faster_in_a_trial(monkeypatch, tmp_path, faster):
    used = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(pretraining, "_seconds", lambda recipe, accelerator: 1 if accelerator == faster else 2)
    monkeypatch.setattr(Learner, "learn", lambda self, batches, accelerator, rough: used.append(accelerator))
    pretrain(tmp_path / "weights", steps=3)
    assert used == [faster]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_weights_trained_on_a_gpu_forecast_alike_on_the_processor(made):
    panel, settings = made(), Forecasting()
    there, here = (retrain(panel, Forecasting(accelerator=where)) for where in ("gpu", "cpu"))
    assert there.device == "gpu"
    moved = predict(panel, restore(there.weights()), settings).median
    assert moved.to_numpy() == pytest.approx(predict(panel, here, settings).expected.to_numpy(), rel=0.02)


def test_shards_predicted_apart_and_on_any_number_of_threads_equal_the_whole(monkeypatch):
    monkeypatch.setattr("footfall.lightning_module.model.CROWD", 4)
    monkeypatch.setattr("footfall.lightning_module.model.SHARD", 9)
    values, shipped = simulate(np.random.default_rng(0), np.arange(30), 500, 40), Model.shipped()
    values[:, -1] = np.arange(30)
    whole, shards = shipped.predict(values, 500, 12), shipped.shards(values)
    monkeypatch.setattr("footfall.lightning_module.model.THREADS", 1)
    apart = Prediction.joined((shipped.predict(values[rows], 500, 12) for rows in shards), shards)
    assert len(shards) == 4 and all(map(np.array_equal, whole, apart))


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
