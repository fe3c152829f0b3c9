"""Pretraining examples: random windows of real panels, augmented, and of simulated ones.

The shares and sizes here are first guesses, and were not tuned.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from footfall.lightning_module.examples import LONGEST, Examples, disruption_starts, draw_horizons, examples
from footfall.lightning_module.inputs import normalise
from footfall.lightning_module.simulate import CorrelatedDraws, autoregression, collapse, setbacks, simulate, with_gaps

ROWS, ORIGINS = 32, 24  # of a window
READ, SPAN = 96, 72  # its last months that the LSTM reads, and those that origins are drawn from
RECENCY = 200  # a window this many months older is e times less likely to be drawn


@dataclass(frozen=True)
class RealPanel:
    values: np.ndarray  # series x months, NaN where unknown
    first: int  # counted from January 1970

    @cached_property
    def opened(self) -> np.ndarray:
        """The values without the zeros before each series' first visitor, as a forecast is given them."""
        return np.where(np.logical_or.accumulate(self.values > 0, 1), self.values, np.nan)

    @cached_property
    def starts(self) -> np.ndarray:
        return disruption_starts(normalise(self.opened)[0])

    def window(self, rng: np.random.Generator, panel: np.ndarray, present: int) -> tuple[np.ndarray, np.ndarray, int]:
        """Some series for `present` months and LONGEST more, the starts of disruptions, and the first month."""
        length = self.values.shape[1]
        odds = (self.opened > 0).sum(0) * np.exp(np.arange(length) / RECENCY)
        end = min(rng.choice(length, p=odds / odds.sum()) + SPAN // 2, length - 1)
        months = np.arange(end - present, end + LONGEST)
        inside, columns = (months >= 0) & (months < length), months.clip(0, length - 1)
        values = np.where(inside, self.opened[:, columns], np.nan)
        alive = np.flatnonzero((values[:, present - SPAN : present + 1] > 0).any(1))
        chosen = values[np.resize(rng.permutation(alive), len(panel))]
        for _ in range(2):  # sums of series, which are smoother, as totals are
            summed = rng.random((len(panel), 1)) < 0.15
            chosen = np.where(summed, chosen + values[rng.choice(alive, len(panel))], chosen)
        return chosen, self.starts[columns] & inside, self.first + months[0]


def _augmented(rng: np.random.Generator, panel: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Real series with other powers, trends, seasons and noise, so that the network cannot learn them by heart."""
    shared, own = CorrelatedDraws(rng, panel, 1.0), CorrelatedDraws(rng, panel, 0.0)
    trait, t = CorrelatedDraws(rng, panel, shared.uniform(0.2, 0.9)), np.arange(values.shape[1])
    scaled = values / (normalise(values)[1] + 1e-300)
    slope = 0.0015 * (trait.normal() + trait.chance(0.4) * autoregression(trait, len(t), 0.96))
    season = trait.chance(0.3) * 0.2 * trait.normal() * np.cos(np.pi / 6 * t + trait.uniform(0, 2 * np.pi))
    noise = trait.chance(0.15) * trait.log_uniform(0.01, 0.15) * own.normal(len(t))
    changed = scaled ** np.exp(0.2 * trait.normal()) * np.exp(slope.cumsum(1) + season + noise)
    return np.asarray(changed * setbacks(rng, panel, len(t), 1.5 * shared.chance(0.25)))


def _panels(rng: np.random.Generator) -> np.ndarray:
    """Each row's panel, as its first row. All panels of a window have one size."""
    size = rng.choice([1, 4, 8, 16, ROWS], p=[0.22, 0.08, 0.12, 0.13, 0.45])
    return np.asarray(np.arange(ROWS) // size * size)


def draw(rng: np.random.Generator, real: Sequence[RealPanel]) -> Examples:
    """Examples from a window of one of the real panels, or of simulated ones if there is none."""
    panel, present = _panels(rng), int(rng.choice([READ, 132, 168]))
    if real:
        odds = np.array([np.isfinite(one.values).sum() for one in real]) ** 0.35  # large panels repeat themselves
        values, starts, first = real[rng.choice(len(real), p=odds / odds.sum())].window(rng, panel, present)
        values = _augmented(rng, panel, values)
        first += 12 * int(rng.integers(-20, 20)) * (rng.random() < 0.1)  # then the moving holidays explain nothing
    else:
        first, starts = int(rng.integers(700)), np.zeros(present + LONGEST, bool)
        source = panel if rng.random() < 0.8 else np.arange(ROWS)  # or series that have nothing in common
        values = simulate(rng, source, first, present + LONGEST)
    left, added = collapse(rng, panel, values.shape[1], 0 if starts.any() else 0.12 if real else 0.35)
    values = with_gaps(rng, panel, values * left)
    # A random offset, since the usual one would give away the window's mean, and so its future.
    _, mean, offset = normalise(values[:, :present])
    scaled = (values / np.where(mean > 0, mean, 1) + offset * rng.lognormal(0, 0.4, mean.shape)).astype(np.float32)
    seen = np.isfinite(values[:, :present]).cumsum(1)[:, -SPAN:]
    odds = (np.isfinite(values[:, present - SPAN : present]) * np.where(seen < 18, 0.3, 1)).mean(0) + 1e-6
    origins = present - SPAN + np.sort(rng.choice(SPAN, ORIGINS, p=odds / odds.sum()))
    ahead = draw_horizons(rng, np.full(ORIGINS, LONGEST))
    return examples(scaled, starts | added, int(first), origins, ahead, panel, present, READ)
