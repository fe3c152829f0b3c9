"""A forecast as a distribution: each month's quantiles, and what ties them together into sample paths."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtri

from footfall.distribution.compiling import compiled
from footfall.history.months import YEAR
from footfall.parallel import by_rows

# Quantiles are kept at evenly spaced normal scores, from 0.5 % to 99.5 %, and are straight lines between and beyond.
STEP, MIDDLE = 0.65, 4
SCORES = STEP * np.arange(-MIDDLE, MIDDLE + 1)
KNOTS = len(SCORES)
# The lasting parts of the errors at h and k months ahead correlate as (h / k) ** FADING. A random walk would have 0.5.
# With this, 95 % intervals of sums over 12, 36 and 60 months held 95 to 97 % on panels held out of pretraining.
FADING = 0.35
SAMPLES = 1000
SEASONING = 6, 24  # months of figures over which the point figure moves from the median to the mean


@compiled
def interpolate(quantiles: np.ndarray, scores: np.ndarray, out: np.ndarray) -> None:
    """One month's values at some normal scores. Each passes every segment, so that the loop can be vectorised."""
    # A tuple stays in registers. Numba's stubs count an argument that its compiler supplies.
    knots: tuple[float, ...] = to_fixed_tuple(quantiles, KNOTS)  # type: ignore[call-arg]
    for place in range(len(out)):
        steps = scores[place] / STEP + MIDDLE
        value = knots[0] + (knots[1] - knots[0]) * steps
        for below in range(1, KNOTS - 1):
            further = knots[below] + (knots[below + 1] - knots[below]) * (steps - below)
            value = further if steps >= below else value
        out[place] = 0.0 if value < 0 else value


@compiled
def _values(quantiles: np.ndarray, scores: np.ndarray) -> np.ndarray:
    out = np.empty(scores.shape)
    for row in range(len(out)):
        interpolate(quantiles[row], scores[row], out[row])
    return out


def at(quantiles: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The values at some normal scores. Both arrays run along their last axis."""
    scores = np.broadcast_to(scores, (*quantiles.shape[:-1], scores.shape[-1]))
    flat = np.array(scores, float, order="C").reshape(quantiles[..., 0].size, scores.shape[-1])
    return _values(np.ascontiguousarray(quantiles, float).reshape(-1, len(SCORES)), flat).reshape(scores.shape)


def _mean(quantiles: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Series x months: the mean over normal scores whose standard deviation is `reach`, by Gauss-Hermite quadrature."""
    scores, weights = hermegauss(15)
    return by_rows(
        lambda own, far: (at(own, scores * far[..., None]) * weights).sum(2) / weights.sum(), quantiles, reach
    )


def quantile(ordered: np.ndarray, chance: float | list[float]) -> np.ndarray:
    """Of samples sorted along the last axis. Sorting them first is several times as fast as np.quantile."""
    place = np.multiply(chance, ordered.shape[-1] - 1)
    low, high = ordered[..., np.floor(place).astype(int)], ordered[..., np.ceil(place).astype(int)]
    return np.asarray(low + place % 1 * (high - low))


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
    scale: np.ndarray = field(default_factory=lambda: np.ones((1, 1), bool))  # a byte a cell, while each is 0 or 1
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
        if np.all(factors == 1):  # which spares two arrays
            return self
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
        """Series x months x probabilities: the figure that each month stays below with that probability."""
        values = by_rows(lambda own: at(own, ndtri(probabilities)), self.quantiles)
        values *= np.asarray(self.scale)[..., None]
        values += np.asarray(self.shift)[..., None]
        return np.asarray(values.clip(0, out=values))
