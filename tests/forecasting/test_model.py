"""Training, the weights, and what the network may see."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
import safetensors
import torch
from pandas.testing import assert_frame_equal

import footfall
from footfall.distribution.quantiles import MIDDLE
from footfall.forecasting import predict, restore, retrain
from footfall.history.panel import Panel
from footfall.lightning_module import WEIGHTS
from footfall.lightning_module.calendar import LEAP, calendar
from footfall.lightning_module.corpus import RealPanel, draw
from footfall.lightning_module.examples import disruption_starts, examples
from footfall.lightning_module.inputs import normalise
from footfall.lightning_module.model import Model, pretrained
from footfall.lightning_module.pretraining import PretrainingRecipe, pretrain
from footfall.lightning_module.simulate import simulate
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


def test_retraining_runs_inside_a_slurm_job_of_several_tasks(made, monkeypatch):
    alone = footfall.forecast(made())
    for name, value in {"SLURM_NTASKS": "4", "SLURM_JOB_NAME": "monthly", "SLURM_PROCID": "2"}.items():
        monkeypatch.setenv(name, value)
    assert_frame_equal(footfall.forecast(made()), alone, check_exact=True)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_weights_trained_on_a_gpu_forecast_alike_on_the_processor(made):
    there, here = (Panel.of(made(), Forecasting(accelerator=where)) for where in ("gpu", "cpu"))
    model = retrain(there)
    assert model.device == "gpu"
    moved = predict(here, restore(model.weights())).table().forecast.to_numpy()
    assert moved == pytest.approx(predict(here, retrain(here)).table().forecast.to_numpy(), rel=0.02)


def test_a_prediction_is_the_same_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr("footfall.lightning_module.model.NEIGHBOURHOOD", 4)
    values, made = simulate(np.random.default_rng(0), np.arange(30), 500, 40), []
    for cores in (1, 3):
        monkeypatch.setattr("footfall.parallel.cores", lambda cores=cores: cores)
        made.append(Model.shipped().predict(values, 500, 12))
    assert all(map(np.array_equal, *made))


def test_a_recent_month_is_estimated_where_it_is_missing_and_is_its_figure_where_none_is():
    values = np.outer([1, 2, 3], 1000 + 300 * np.sin(np.arange(60) * np.pi / 6))
    values *= np.random.default_rng(0).normal(1, 0.02, values.shape)
    gapped = values.copy()
    gapped[1, -4] = np.nan
    quantiles = Model.shipped().predict(gapped, 500, 12).quantiles
    assert quantiles[1, 8, 0] < values[1, -4] < quantiles[1, 8, -1] < 1.2 * values[1, -4]
    assert (quantiles[:, 9:12] == values[:, -3:, None]).all()


def test_nothing_after_an_origin_reaches_its_inputs():
    panel = np.zeros(8, int)
    values = normalise(simulate(np.random.default_rng(0), panel, 500, 90))[0]
    changed = np.c_[values[:, :61], values[::-1, 61:] * 3]
    queries = np.zeros(90, bool), 500, np.array([30, 60]), np.array([[1, 12], [5, 24]]), panel, 90, 90
    one, other = examples(values, *queries), examples(changed, *queries)
    for name, mine, theirs in zip(one.inputs._fields, one.inputs, other.inputs, strict=True):
        assert torch.equal(mine[:, :61], theirs[:, :61]) if name == "past" else torch.equal(mine, theirs)
    assert not torch.equal(one.truth.nan_to_num(), other.truth.nan_to_num())


def test_training_scores_one_sites_closure_but_not_a_collapse_that_nothing_foretold():
    values = np.random.default_rng(0).lognormal(0, 0.05, (5, 72)).astype(np.float32)
    values[0, 40:44] *= 0.01
    values[:, 60:] *= 0.2
    starts = disruption_starts(values)
    assert np.flatnonzero(starts).tolist() == [60]
    truth = examples(values, starts, 500, np.array([39, 59, 60]), np.ones((3, 1), int), np.zeros(5, int), 72, 72).truth
    assert truth[0].exp().tolist() == pytest.approx([values[0, 40], np.nan, values[0, 61]], nan_ok=True, rel=1e-5)


@pytest.mark.parametrize("kind", ["one short series", "mostly blank", "mostly zero"])
def test_any_real_panel_gives_finite_examples(kind):
    rng = np.random.default_rng(0)
    values = rng.lognormal(5, 1, (1, 24) if kind == "one short series" else (4, 300))
    values[:, 30:-2] = np.nan if kind == "mostly blank" else 0
    for _ in range(5):
        inputs, truth = draw(rng, [RealPanel(values, 400)])
        assert all(tensor.isfinite().all() for tensor in inputs)
        assert not truth.isinf().any()


@pytest.mark.parametrize(("start", "step", "months"), [(100, 10, 48), (1000, 5, 120), (5000, -30, 72)])
def test_a_straight_line_goes_on(made, start, step, months):
    line = start + step * np.arange(months + 12.0)
    table = footfall.forecast(made(months=months).assign(value=line[:months]))
    assert table.forecast.to_numpy() == pytest.approx(line[months:], rel=0.01)


def test_one_sites_bad_month_is_not_taken_for_a_lost_year(made, panel, usual):
    site = made()
    site.loc[71, "value"] *= 0.3
    values = pd.concat([site, panel]).pivot(index="series", columns="month", values="value").to_numpy()
    medians = Model.shipped().predict(values, (2014 - 1970) * 12, 12).quantiles[0, -12:, MIDDLE]
    assert 0.75 < medians.sum() / usual.sum() < 1.1


def test_a_fall_that_has_held_for_three_years_is_not_forecast_to_reverse(made, usual):
    history = made(months=96)
    history.loc[60:, "value"] *= 0.2
    assert 0.7 < footfall.forecast(history, horizon=36).forecast[-12:].sum() / (0.2 * usual.sum()) < 1.7


@pytest.mark.parametrize(
    ("column", "month"),
    [(0, 3), (2, 5), (5, 2), (6, 3), (7, 4), (8, 6), (LEAP, 2)],
    ids=["Easter", "Whitsun", "Lunar New Year", "Ramadan", "Eid al-Fitr", "Eid al-Adha", "leap day"],
)
def test_the_calendar_finds_the_holidays_of_2024(column, month):
    assert calendar((2024 - 1970) * 12, 12)[:, column].argmax() + 1 == month


def test_pretraining_is_repeatable(tmp_path):
    for name in "ab":
        pretrain(tmp_path / name, PretrainingRecipe(steps=2, windows=1), [], {}, "cpu")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert Model(pretrained((tmp_path / "a").read_bytes())[0]).weights() != Model.shipped().weights()


def test_pretraining_on_a_gpu_leaves_lightning_its_question_about_precision(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(Learner, "learn", lambda *_: asked.append(torch.get_float32_matmul_precision()))
    pretrain(tmp_path / "weights", PretrainingRecipe(steps=1), [], {}, "gpu")
    assert asked == ["highest"]


def test_installed_weights_of_another_release_get_a_remedy():
    with pytest.raises(footfall.FootfallError, match="footfall pretrain"):
        pretrained(Model.shipped().weights())


def test_the_shipped_weights_are_small_and_record_todays_recipe():
    assert len(WEIGHTS.read_bytes()) < 5_000_000
    with safetensors.safe_open(WEIGHTS, "pt") as weights:
        recorded = json.loads(weights.metadata()["recipe"])
    assert len(recorded.pop("data")) == 16
    assert recorded == asdict(PretrainingRecipe())
