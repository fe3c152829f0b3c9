"""A network with its weights: retrained on a user's series, and asked about their future."""

from dataclasses import dataclass, field
from functools import cache
from typing import Self

import numpy as np
import safetensors.torch
import torch
from joblib import Parallel, cpu_count, delayed
from scipy.special import ndtr, ndtri

from footfall.distribution.prediction import Prediction
from footfall.distribution.quantiles import MIDDLE, SCORES, at
from footfall.history.months import after_last
from footfall.history.panel import RECENT
from footfall.lightning_module import WEIGHTS
from footfall.lightning_module.inputs import HOLIDAYS, describe, normalise
from footfall.lightning_module.network import Network, pooled
from footfall.lightning_module.retraining import retrain
from footfall.lightning_module.standing import Standing
from footfall.lightning_module.training import device, one_thread

CROWD = 128  # series that see each other
THREADS = 8  # at most; each holds a crowd's features, about 100 MB
SHARD = 16 * CROWD  # series that a worker is given at a time
# Real series meet more setbacks than simulated ones (works, strikes, earthquakes), and their errors last longer.
# Both were set by the coverage of intervals on real figures, as docs/model.md describes.
SETBACKS = 3  # lowers the 0.5 % quantile, in distances from the median to the 10 % one
LINGERING = 0.25  # of the passing error, taken as lasting
MEMORY = 60  # months of errors from which series' correlation is taken


def _in_order(values: np.ndarray) -> np.ndarray:
    """An order of series that neither their names nor their units decide."""
    return np.argsort(np.nansum(normalise(values)[0] * np.sqrt(np.arange(values.shape[1])), axis=1), kind="stable")


def _split(rows: np.ndarray, most: int) -> list[np.ndarray]:
    return np.array_split(rows, -(-len(rows) // most))


def _stay_shut(quantiles: np.ndarray, values: np.ndarray, ahead: np.ndarray) -> None:
    """Simulated closures all end. A real one that has outlasted a year is as likely as not to last as long again."""
    zeros = (after_last(values > 0) & (values == 0)).sum(1)
    shut = zeros > 12
    reopened = (ahead / (ahead + zeros[shut, None]))[..., None]
    rank = 1 - ndtr(-SCORES) / reopened  # among the futures in which it has
    quantiles[shut] = at(quantiles[shut], ndtri(rank.clip(1e-9))) * (rank > 0)


@dataclass(frozen=True)
class Model:
    network: Network
    losses: list[float] = field(default_factory=list)  # of each step of retraining
    device: str = "cpu"  # where that was done

    @classmethod
    def load(cls, weights: bytes) -> Self:
        with torch.random.fork_rng(devices=[]):
            network = Network()
        network.load_state_dict(safetensors.torch.load(weights))
        return cls(network)

    @staticmethod
    @cache
    def shipped() -> "Model":
        return Model.load(WEIGHTS.read_bytes())

    def weights(self) -> bytes:
        return safetensors.torch.save(self.network.state_dict())

    def retrained(self, values: np.ndarray, first: int, seed: int, accelerator: str) -> "Model":
        if not len(values):
            return self
        learner = retrain(self.network, values[_in_order(values)], first, seed, accelerator)
        return Model(learner.network.cpu(), learner.losses, device(accelerator))

    def shards(self, values: np.ndarray) -> list[np.ndarray]:
        return _split(_in_order(values), SHARD)

    def predict(self, values: np.ndarray, first: int, horizon: int) -> Prediction:
        crowds = [crowd for shard in self.shards(values) for crowd in _split(shard, CROWD)]
        # The filters, NumPy and PyTorch all let go of the interpreter, so threads use every core.
        pool = Parallel(min(len(crowds), cpu_count(), THREADS), backend="threading", return_as="generator")
        shipped = self.shipped().network
        with one_thread():
            parts = pool(delayed(self._predict)(shipped, values[rows], first, horizon) for rows in crowds)
            return Prediction.joined(parts, crowds)

    @torch.no_grad()
    def _predict(self, shipped: Network, values: np.ndarray, first: int, horizon: int) -> Prediction:
        scaled, mean, offset = normalise(values)
        last = values.shape[1] - 1
        origins, ahead = np.r_[last - RECENT : last, [last] * horizon], np.r_[[1] * RECENT, 1 : horizon + 1]
        standing = Standing(scaled, first, origins, ahead[:, None], np.zeros(len(values)))
        batch = describe(standing)
        # The retrained network knows its months partly by heart, so the shipped one has an equal say.
        own, lasting = self.network(batch)
        general, usual = (own, lasting) if self.network is shipped else shipped(batch)
        logs, persistence = pooled(own.double(), general.double()).numpy(), ((lasting + usual) / 2).numpy()
        logs[..., 0] -= SETBACKS * (logs[..., MIDDLE] - logs[..., MIDDLE - 2])
        persistence += LINGERING * (1 - persistence)
        # A guard against freak inputs: how far above its record a series may go. A short one may go further.
        room = 0.7 + 0.04 * ahead + 3 * np.exp(-standing.seen[:, -1:] / 8)
        logs = np.minimum(logs, (standing.peak[:, -1:] + room)[..., None] + 0.15 * np.arange(-MIDDLE, MIDDLE + 1))
        quantiles = np.maximum(np.exp(logs) - offset[..., None], 0) * mean[..., None]

        seen = standing.seen
        quantiles[:, :RECENT][seen[:, -RECENT:] == 0] = 0  # before the series began
        _stay_shut(quantiles, values, ahead)
        flat = (np.nanmax(values, 1) - np.nanmin(values, 1) <= 1e-6 * mean[:, 0]) & (seen[:, -1] > 1)
        quantiles[flat] *= mean[flat, None] / quantiles[flat][..., MIDDLE, None].clip(1e-300)
        quantiles[flat & (seen[:, -1] > 12)] = mean[flat & (seen[:, -1] > 12), None]
        seasons = standing.seasons[:, -1]
        average = np.log(np.exp(seasons).mean(1, keepdims=True))
        return Prediction(
            quantiles,
            persistence,
            np.pad(standing.error * (standing.seen > 12), ((0, 0), (MEMORY, 0)))[:, -MEMORY:],
            level=np.where(flat[:, None], 1, np.maximum(np.exp(standing.level[:, -1:] + average) - offset, 0)) * mean,
            shock=(standing.shock * standing.shocked)[:, -1:],
            season=(seasons - average)[:, (first + last + ahead[RECENT:]) % 12],
            holidays=batch.terms[:, RECENT:, :HOLIDAYS].sum(2).numpy(),
            replaced=np.zeros(len(values), bool),
        )
