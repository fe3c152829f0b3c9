"""A forecast as a distribution: each month's quantiles, tied together into sample paths."""

from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Self

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.sparse import csc_array, csr_array
from scipy.special import ndtri
from threadpoolctl import ThreadpoolController

from footfall.distribution.compiling import compiled
from footfall.history.months import YEAR
from footfall.history.panel import RECENT

# Quantiles are kept at evenly spaced normal scores, from 0.5 % to 99.5 %, and are straight lines between and beyond.
STEP, MIDDLE = 0.65, 4
SCORES = STEP * np.arange(-MIDDLE, MIDDLE + 1)
# The lasting parts of the errors at h and k months ahead correlate as (h / k) ** FADING. A random walk would have 0.5.
# With this, 95 % intervals of sums over 12, 36 and 60 months held 95 to 97 % on panels held out of pretraining.
FADING = 0.35
SAMPLES = 1000
SEASONING = 6, 24  # months of figures over which the point figure moves from the median to the mean
BATCH = 64  # series whose paths are in memory at once
_libraries = cache(ThreadpoolController)


@compiled
def _value(quantiles: np.ndarray, score: float) -> float:
    place = score / STEP + MIDDLE
    below = int(min(place, 2 * MIDDLE - 1)) if place > 0 else 0
    value: float = quantiles[below] + (quantiles[below + 1] - quantiles[below]) * (place - below)
    return 0.0 if value < 0 else value


@compiled
def _values(quantiles: np.ndarray, scores: np.ndarray) -> np.ndarray:
    out = np.empty(scores.shape)
    for row in range(len(out)):
        for column in range(scores.shape[1]):
            out[row, column] = _value(quantiles[row], scores[row, column])
    return out


@compiled
def _draw(quantiles: np.ndarray, scores: np.ndarray, scale: np.ndarray, shift: np.ndarray, out: np.ndarray) -> None:
    """Each score serves twice, once with its sign turned. If `out` has one month, all are summed in it."""
    half = scores.shape[2]
    for row in range(len(scores)):
        for month in range(scores.shape[1]):
            own, into = quantiles[row, month], out[row, month % out.shape[1]]
            times, plus = scale[row, month], shift[row, month]
            for sample in range(half if times or plus else 0):
                into[sample] += max(times * _value(own, scores[row, month, sample]) + plus, 0.0)
                into[half + sample] += max(times * _value(own, -scores[row, month, sample]) + plus, 0.0)


def at(quantiles: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The values at some normal scores. Both arrays run along their last axis."""
    scores = np.broadcast_to(scores, (*quantiles.shape[:-1], scores.shape[-1]))
    flat = scores.reshape(quantiles[..., 0].size, scores.shape[-1])
    return _values(np.ascontiguousarray(quantiles).reshape(-1, len(SCORES)), flat).reshape(scores.shape)


def _mean(quantiles: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Series x months: the mean over normal scores whose standard deviation is `reach`, by Gauss-Hermite quadrature."""
    scores, weights = hermegauss(15)
    months = (at(quantiles[:, month], scores * reach[:, month, None]) for month in range(reach.shape[1]))
    return np.stack([(values * weights).sum(1) / weights.sum() for values in months], 1)


def quantile(ordered: np.ndarray, chance: float | list[float]) -> np.ndarray:
    """Of samples sorted along the last axis. Sorting them first is several times as fast as np.quantile."""
    place = np.multiply(chance, ordered.shape[-1] - 1)
    low, high = ordered[..., np.floor(place).astype(int)], ordered[..., np.ceil(place).astype(int)]
    return np.asarray(low + place % 1 * (high - low))


def add_into(sums: np.ndarray, weights: csc_array, paths: np.ndarray) -> None:
    """Add some series' paths to those of the sums that hold them. `weights` is sums by those series."""
    held = np.unique(weights.indices)
    sums[held] += (weights[held] @ paths.reshape(len(paths), -1)).reshape(len(held), *paths.shape[1:])


def tails(levels: tuple[float, ...]) -> dict[str, float]:
    """Each interval's two columns, with the probability below each."""
    return {f"{end}{level:g}": 0.5 + side * level / 200 for level in levels for end, side in (("lo", -1), ("hi", 1))}


@dataclass(frozen=True)
class Distribution:
    """Series first, then months: the RECENT past ones, and those to come.

    A month's figure is `scale` times a draw from its quantiles, plus `shift`, and never below zero. A step changes
    those two alone. So it copies no quantiles, and every distribution made from one has the same draws.
    """

    quantiles: np.ndarray
    persistence: np.ndarray  # the share of each month's error that lasts into other months
    errors: np.ndarray  # series x past months, in standard deviations: series that erred together will again
    seed: int
    centre: np.ndarray  # the point figure, which adds up over months and over series
    scale: np.ndarray = field(default_factory=lambda: np.ones((1, 1)))
    shift: np.ndarray = field(default_factory=lambda: np.zeros((1, 1)))

    @classmethod
    def of(
        cls, quantiles: np.ndarray, persistence: np.ndarray, errors: np.ndarray, seed: int, past: np.ndarray
    ) -> Self:
        """The point figure is each month's mean over the error that passes, with the error that lasts at its median.

        These add up to the middle of a total's distribution. Medians would not: for a noisy series they sum to a
        seventh less than it. The width of a young or long-shut series is ignorance and not noise, so there the point
        figure stays near the median. `past` has the figures that the forecast was made from.
        """
        seasoned = np.interp((~np.isnan(past)).sum(1), SEASONING, (0, 1)) * ~(past[:, -YEAR:] == 0).all(1)
        return cls(quantiles, persistence, errors, seed, _mean(quantiles, np.sqrt(1 - persistence) * seasoned[:, None]))

    def mean(self) -> np.ndarray:
        return np.asarray((self.scale * _mean(self.quantiles, np.ones_like(self.persistence)) + self.shift).clip(0))

    def scaled(self, factors: np.ndarray) -> Self:
        """With each series and month multiplied by its factor."""
        shift = self.shift * factors if self.shift.any() else self.shift
        return replace(self, scale=self.scale * factors, shift=shift, centre=self.centre * factors)

    def shifted(self, amounts: np.ndarray) -> Self:
        """With an amount added to each series and month. One that takes away the whole forecast leaves nothing."""
        moved = replace(self, shift=self.shift + amounts, centre=(self.centre + amounts).clip(0))
        return moved.scaled((amounts >= 0) | (moved.centre > 0))

    def given(self, known: np.ndarray) -> Self:
        """With no uncertainty where a figure is known. NaN is unknown."""
        unknown = np.isnan(known)
        shift, centre = (np.where(unknown, own, known) for own in (self.shift, self.centre))
        return replace(self, scale=self.scale * unknown, shift=shift, centre=centre)

    def take(self, rows: np.ndarray) -> Self:
        """Some of the series."""
        scale, shift = self.moves(rows, np.arange(self.centre.shape[1]))
        own = {name: getattr(self, name)[rows] for name in ("quantiles", "persistence", "errors", "centre")}
        return replace(self, scale=scale, shift=shift, **own)

    def moves(self, rows: np.ndarray, months: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scale and the shift of some series and months."""
        cells, shape = np.ix_(rows, months), self.centre.shape
        return np.broadcast_to(self.scale, shape)[cells], np.broadcast_to(self.shift, shape)[cells]

    def bounds(self, probabilities: list[float]) -> np.ndarray:
        values = at(self.quantiles, ndtri(probabilities))
        values *= np.asarray(self.scale)[..., None]
        values += np.asarray(self.shift)[..., None]
        return np.asarray(values.clip(0, out=values))

    def paths(
        self,
        rows: np.ndarray,
        months: np.ndarray,
        summed: bool = False,
        scale: np.ndarray | float = 1.0,
        shift: np.ndarray | float = 0.0,
    ) -> np.ndarray:
        """Series x months x samples, scaled and shifted. A sample is one possible future for every series at once.

        Each past month lends its errors a random weight. That gives the series the correlation that they had,
        with no matrix of all pairs, and whichever of them are asked for together. Summed, there is one month.
        """
        errors = np.pad(self.errors[rows].clip(-3, 3), ((0, 0), (0, 1)), constant_values=0.3)
        sums = np.pad(errors[:, :-1].cumsum(1), ((0, 0), (6, 0)))
        lasting = np.c_[sums[:, 6:] - sums[:, :-6], errors[:, -1]]
        loadings = np.stack([errors, lasting], 1)
        loadings /= np.linalg.norm(loadings, axis=2, keepdims=True)
        cells = np.ix_(rows, months)
        shares = np.sqrt(np.stack([1 - self.persistence[cells], self.persistence[cells]], 2))
        weights = (shares[..., None] * loadings[:, None]).astype(np.float32)
        draws = _normal_draws(self.seed, self.quantiles.shape[1], self.errors.shape[1])
        weights = weights.reshape(len(rows), len(months), draws.shape[1])
        scores = np.empty((len(rows), len(months), SAMPLES // 2), np.float32)
        with _libraries().limit(limits=1, user_api="blas"):  # so that sums come out the same on any number of cores
            for place, month in enumerate(months):
                np.matmul(weights[:, place], draws[month], out=scores[:, place])
        out = np.zeros((len(rows), 1 if summed else len(months), SAMPLES))
        own_scale, own_shift = self.moves(rows, months)
        _draw(self.quantiles[cells], scores, scale * own_scale, scale * own_shift + shift, out)
        return out

    def sums(self, matrix: csr_array, months: np.ndarray) -> np.ndarray:
        """The paths of weighted sums of the series. `matrix` has a row of weights for each sum."""
        needed, weights = np.unique(matrix.indices), matrix.tocsc()
        paths = np.zeros((matrix.shape[0], len(months), SAMPLES))
        for rows in (needed[start : start + BATCH] for start in range(0, len(needed), BATCH)):
            add_into(paths, weights[:, rows], self.paths(rows, months))
        return paths


@lru_cache(maxsize=4)  # a forecast and all its variants share them
def _normal_draws(seed: int, months: int, errors: int) -> np.ndarray:
    """Months x the weights of the passing and the lasting past errors x half of the samples."""
    draws = np.random.default_rng(seed).standard_normal((months, 2, errors + 1, SAMPLES // 2), np.float32)
    draws[:RECENT, 1] = draws[RECENT, 1]
    for ahead in range(1, len(draws) - RECENT):
        kept, month = (ahead / (ahead + 1)) ** FADING, RECENT + ahead
        draws[month, 1] = kept * draws[month - 1, 1] + np.sqrt(1 - kept**2) * draws[month, 1]
    return draws.reshape(len(draws), -1, SAMPLES // 2)
