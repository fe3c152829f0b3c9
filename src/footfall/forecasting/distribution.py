"""A forecast as a distribution: each month's quantiles, tied together into sample paths."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from footfall.forecasting.panel import RECENT

# Quantiles are kept at evenly spaced normal scores, from 0.5 % to 99.5 %, and are straight lines between and beyond.
STEP, MIDDLE = 0.65, 4
SCORES = STEP * np.arange(-MIDDLE, MIDDLE + 1)
FADING = 0.35  # the lasting parts of the errors at h and k months ahead correlate as (h / k) ** FADING
SAMPLES = 1000


def at(quantiles: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The values at some normal scores. Both arrays run along their last axis."""
    place = np.broadcast_to(scores / STEP + MIDDLE, (*quantiles.shape[:-1], scores.shape[-1]))
    below = place.clip(0, len(SCORES) - 2).astype(np.intp)
    start, rise = (np.take_along_axis(a, below, -1) for a in (quantiles, np.diff(quantiles)))
    return np.asarray(np.maximum(start + rise * (place - below), 0))


def tails(levels: tuple[float, ...]) -> dict[str, float]:
    """Each interval's two columns, with the probability below each."""
    return {f"{end}{level:g}": 0.5 + side * level / 200 for level in levels for end, side in (("lo", -1), ("hi", 1))}


@dataclass(frozen=True)
class Distribution:
    """Series first, then months: the RECENT past ones, and those to come."""

    quantiles: np.ndarray
    persistence: np.ndarray  # the share of each month's error that lasts into other months
    errors: np.ndarray  # series x past months, in standard deviations: series that erred together will again
    seed: int

    def bounds(self, probabilities: list[float]) -> np.ndarray:
        return at(self.quantiles, ndtri(probabilities))

    def paths(self, rows: np.ndarray, months: np.ndarray) -> np.ndarray:
        """Series x months x samples. A sample is one possible future for every series at once.

        Each past month lends its errors a random weight. That gives the series the correlation that they had,
        with no matrix of all pairs, and whichever of them are asked for together.
        """
        errors = np.pad(self.errors[rows].clip(-3, 3), ((0, 0), (0, 1)), constant_values=0.3)
        sums = np.pad(errors[:, :-1].cumsum(1), ((0, 0), (6, 0)))
        lasting = np.c_[sums[:, 6:] - sums[:, :-6], errors[:, -1]]
        share = self.persistence[np.ix_(rows, months)][..., None]
        scores = np.zeros((len(rows), len(months), SAMPLES), np.float32)
        for loading, dice, part in zip((errors, lasting), self._dice, (1 - share, share), strict=True):
            loading = (loading / np.linalg.norm(loading, axis=1, keepdims=True)).astype(np.float32)
            scores += np.sqrt(part) * np.tensordot(loading, dice[months], (1, 1))
        return at(self.quantiles[np.ix_(rows, months)], scores)

    @cached_property
    def _dice(self) -> np.ndarray:
        shape = self.quantiles.shape[1], 2, self.errors.shape[1] + 1, SAMPLES // 2
        dice = np.random.default_rng(self.seed).standard_normal(shape, np.float32)
        dice[:RECENT, 1] = dice[RECENT, 1]
        for ahead in range(1, len(dice) - RECENT):
            kept, month = (ahead / (ahead + 1)) ** FADING, RECENT + ahead
            dice[month, 1] = kept * dice[month - 1, 1] + np.sqrt(1 - kept**2) * dice[month, 1]
        return np.concatenate([dice, -dice], 3).swapaxes(0, 1)
