"""A network with its weights: retrained on a user's series, and used to forecast them."""

from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Self, cast

import numpy as np
import safetensors.torch
import torch
from scipy.special import ndtr, ndtri

from footfall.distribution.prediction import ERROR_MONTHS, Prediction
from footfall.distribution.quantiles import MIDDLE, SCORES, at
from footfall.errors import FootfallError
from footfall.history.months import YEAR, after_last
from footfall.history.panel import RECENT
from footfall.lightning_module import WEIGHTS
from footfall.lightning_module.features import FilterFeatures
from footfall.lightning_module.inputs import HOLIDAYS, Batch, describe, normalise
from footfall.lightning_module.network import Network, pair, pooled
from footfall.lightning_module.retraining import READ, retrain
from footfall.lightning_module.training import device, one_thread
from footfall.parallel import Job, batches_of, by_rows

NEIGHBOURHOOD = 128  # series that see each other; attention costs its square
VERY_MANY = 20_000  # series, beyond which quantiles are kept in single precision: they are a run's largest array
# The networks are a little too sure of panels that they have not seen. With every quantile this much further from the
# middle, their 80 and 95 % intervals held 81 and 95 % of calm months on panels held out of pretraining.
WIDENING = 1.04


def _canonical_order(values: np.ndarray) -> np.ndarray:
    """An order of series that neither their names nor their units decide."""
    weights = np.sqrt(np.arange(values.shape[1]))
    return np.argsort(by_rows(lambda own: np.nansum(normalise(own)[0] * weights, axis=1), values), kind="stable")


def _capped(logs: np.ndarray, features: FilterFeatures, ahead: np.ndarray) -> np.ndarray:
    """A guard against freak inputs: a median stays under about three times the record, or more for a short series."""
    room = 0.7 + 0.04 * ahead + 3 * np.exp(-features.seen[:, -1:] / 8)
    return np.asarray(np.minimum(logs, (features.peak[:, -1:] + room)[..., None] + SCORES / 4))


def _widened(quantiles: np.ndarray) -> np.ndarray:
    """About the mean, since widening about the median would raise the forecast of a skewed series."""
    mean = np.average(quantiles, 2, np.exp(-(SCORES**2) / 2), keepdims=True)
    return np.asarray(np.maximum(mean + WIDENING * (quantiles - mean), 0))


def _continue_lines(quantiles: np.ndarray, values: np.ndarray) -> None:
    """Centre on its line a series that has kept to one for two years. It is no count, and has no leap day."""
    recent = values[:, -2 * YEAR :]
    step = (recent[:, -1:] - recent[:, :1]) / (2 * YEAR - 1)
    straight = (abs(np.diff(recent) - step) < 0.01 * abs(step)).sum(1) == 2 * YEAR - 1
    line = recent[straight, -1:] + step[straight] * np.arange(1, quantiles.shape[1] + 1)
    quantiles[straight] = np.maximum(quantiles[straight] + (line - quantiles[straight, :, MIDDLE])[..., None], 0)


def _prolong_closures(quantiles: np.ndarray, values: np.ndarray, ahead: np.ndarray) -> None:
    """A closure that has outlasted a year is as likely as not to last as long again."""
    zeros = (after_last(values > 0) & (values == 0)).sum(1)
    shut = zeros > YEAR
    reopened = (ahead / (ahead + zeros[shut, None]))[..., None]
    rank = 1 - ndtr(-SCORES) / reopened  # among the futures in which it has
    quantiles[shut] = at(quantiles[shut], ndtri(rank.clip(1e-9))) * (rank > 0)


def pretrained(weights: bytes) -> tuple[Network, Network]:
    """From a file that `footfall pretrain` wrote: the network to retrain, and the one that gives a second opinion."""
    with torch.random.fork_rng(devices=[]):
        networks = pair()
    try:
        networks.load_state_dict(safetensors.torch.load(weights))
    except RuntimeError:  # PyTorch's answer to weights of another shape
        raise FootfallError(
            "The installed weights.safetensors was made by another release. Run `footfall pretrain` again, or put the "
            "shipped file back."
        ) from None
    first, second = networks
    return cast(Network, first), cast(Network, second)


@cache
def _shipped() -> tuple[Network, Network]:
    return pretrained(WEIGHTS.read_bytes())


@lru_cache(maxsize=2)
def _loaded(weights: bytes) -> Network:
    with torch.device("meta"):  # which draws no random numbers
        network = Network()
    network.load_state_dict(safetensors.torch.load(weights), assign=True)
    return network


@dataclass(frozen=True)
class Model:
    """The default model. `values` are series x months, NaN where unknown; `first` counts from January 1970."""

    network: Network
    losses: list[float] = field(default_factory=list)  # of each step of retraining
    device: str = "cpu"  # where that was done

    @classmethod
    def load(cls, weights: bytes) -> Self:
        return cls(_loaded(weights))

    @classmethod
    def shipped(cls) -> Self:
        return cls(_shipped()[0])

    def weights(self) -> bytes:
        return safetensors.torch.save(self.network.state_dict())

    def retrained(self, values: np.ndarray, first: int, seed: int, accelerator: str) -> "Model":
        if not len(values):
            return self
        network, losses = retrain(self.network, values[_canonical_order(values)], first, seed, accelerator)
        return Model(network, losses, device(accelerator))

    def predict(self, values: np.ndarray, first: int, horizon: int) -> Prediction:
        neighbourhoods = batches_of(_canonical_order(values), NEIGHBOURHOOD)
        common = np.frombuffer(self.weights(), np.uint8), first, horizon, len(values) > VERY_MANY
        job = Job(f"Forecasting {len(values):,} series", predict, common, lambda rows: [values[rows]], neighbourhoods)
        with one_thread():
            return Prediction.joined(map(Prediction._make, job.results()), neighbourhoods)


def _answers(network: Network, batch: Batch, gaps: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The first `gaps` queries have an origin each. The rest share one, so its state is worked out once."""
    parts = [batch.asking(np.s_[:gaps], np.s_[:gaps])] if gaps else []
    parts.append(batch.asking(np.s_[-1:], np.s_[gaps:]))
    memory = network.read(batch.past)
    quantiles, persistence = zip(*(network.answer(memory, part) for part in parts), strict=True)
    return torch.cat(quantiles, 1), torch.cat(persistence, 1)


@torch.inference_mode()
def predict(weights: np.ndarray, first: int, horizon: int, compact: bool, values: np.ndarray) -> Prediction:
    """One neighbourhood's forecast. A recent month that no series lacks needs none, and has its figures instead."""
    scaled, mean, offset = normalise(values)
    last, begun = values.shape[1] - 1, np.logical_or.accumulate(~np.isnan(values), 1)[:, -RECENT:]
    gaps = np.flatnonzero((begun & np.isnan(values[:, -RECENT:])).any(0))
    origins, ahead = np.r_[last - RECENT + gaps, [last] * horizon], np.r_[np.ones_like(gaps), 1 : horizon + 1]
    with one_thread():
        features = FilterFeatures(scaled, int(first), origins, ahead[:, None], np.zeros(len(values), int))
        batch = describe(features, READ)
        # The retrained network knows its months partly by heart, so one that was not retrained has an equal say.
        own, general = (_answers(network, batch, len(gaps)) for network in (_loaded(weights.tobytes()), _shipped()[1]))
        logs = _capped(pooled(own[0].double(), general[0].double()).numpy(), features, ahead)
    asked = _widened(np.maximum(np.exp(logs) - offset[..., None], 0) * mean[..., None])
    _continue_lines(asked[:, len(gaps) :], values)
    _prolong_closures(asked, values, ahead)
    seen = features.seen[:, -1]
    flat = (np.nanmax(values, 1) - np.nanmin(values, 1) <= 1e-6 * mean[:, 0]) & (seen > 1)
    asked[flat] *= mean[flat, None] / asked[flat][..., MIDDLE, None].clip(1e-300)
    asked[flat & (seen > YEAR)] = mean[flat & (seen > YEAR), None]

    quantiles = np.empty((len(values), RECENT + horizon, len(SCORES)), np.float32 if compact else float)
    persistence, columns = np.zeros(quantiles.shape[:2], np.float32), np.r_[gaps, RECENT : RECENT + horizon]
    quantiles[:, :RECENT] = values[:, -RECENT:, None]
    quantiles[:, columns], persistence[:, columns] = asked, ((own[1] + general[1]) / 2).numpy()
    quantiles[:, :RECENT][~begun] = 0
    seasons = features.seasons[:, -1]
    average = np.log(np.exp(seasons).mean(1, keepdims=True))
    return Prediction(
        quantiles,
        persistence,
        np.pad(features.error * (features.seen > YEAR), ((0, 0), (ERROR_MONTHS, 0)))[:, -ERROR_MONTHS:],
        level=np.where(flat[:, None], 1, np.maximum(np.exp(features.level[:, -1:] + average) - offset, 0)) * mean,
        shock=(features.shock * features.shocked)[:, -1:],
        season=(seasons - average)[:, (first + last + ahead[len(gaps) :]) % YEAR],
        holidays=batch.terms[:, len(gaps) :, :HOLIDAYS].sum(2).numpy(),
        replaced=np.zeros(len(values), bool),
    )
