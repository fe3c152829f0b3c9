"""Whether a series is computed from others: the formulas that publishers use, and the evidence that one holds.

Evidence is counted in digits. A formula that foretells a figure to within 1, where the series' own past would have
missed it by 100, earns two; and every formula tried is paid for. So chance proves nothing, however many series
there are. Sums and differences across series are no formulas here: a stated total is a series.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

MAX_RATE = 200  # few percentages are larger
MOSTLY = 0.75  # of the figures must fit: offices revise a month and not its rate
PROBES = 4  # figures on which every formula is tried, before the few that fit are tried on all
LAGS = {"M": (1, 12), "D": (1, 7)}
WINDOWS = {"M": (3, 6, 12), "D": (7, 14, 28, 30)}


@dataclass(frozen=True)
class Fit:
    kind: str  # its reason is `derived_KIND` in the catalogue
    sources: tuple[int, ...]
    digits: float  # of evidence, beyond what the search would find by chance


def decimals(values: np.ndarray) -> np.ndarray:
    """How many decimals each value has, up to four."""
    return sum((np.abs(values - values.round(places)) > 1e-9 for places in range(4)), np.zeros(values.shape, int))


class Formulas:
    """The search among some series, which are the rows of `values`, at consecutive months or days."""

    def __init__(self, values: np.ndarray, times: pd.PeriodIndex) -> None:
        self.values, self.times = values, times
        self.size = np.nan_to_num(pd.DataFrame(np.abs(values)).median(axis=1).to_numpy())
        self.unit = 10.0 ** -decimals(values).max(axis=1, keepdims=True)
        self.variation = pd.DataFrame(values).std(axis=1).to_numpy() / self.size
        self.sums = np.pad(np.nancumsum(values, axis=1), [(0, 0), (1, 0)])
        self.before = _shifted(values, 1)
        step, season = values - self.before, values - _shifted(values, LAGS[times.freqstr][1])
        # How far off each figure is from the best of four guesses: nothing, the last, the trend, the last season.
        self.surprise = np.fmin.reduce(np.abs([values, step, step - _shifted(step, 1), season]))
        kinds, tables = zip(*self._of_one_series(), strict=True)
        self.kinds, self.tables = (*kinds, "running", "period", "period"), np.array(tables)

    def _of_one_series(self) -> Iterator[tuple[str, np.ndarray]]:
        values = self.values
        for lag in LAGS[self.times.freqstr]:
            earlier = _shifted(values, lag)
            yield "earlier", earlier
            for change in (values - earlier, values / earlier - 1, values / earlier):
                yield from [("change", change), ("change", 100 * change)]
        for window in WINDOWS[self.times.freqstr]:
            total = sliding_window_view(np.pad(values, [(0, 0), (window - 1, 0)], constant_values=np.nan), window, 1)
            mean = total.mean(axis=2)
            centred = (_shifted(mean, -(window // 2)) + _shifted(mean, -((window - 1) // 2))) / 2
            yield from [("moving", window * mean), ("moving", mean), ("moving", centred)]
        yield "ratio", values / self.times.days_in_month.to_numpy()

    def _predicted(self, row: int, sources: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Kinds x sources x times: what the series would be at those times, under each formula."""
        own, given = self.values[row], self.values[np.ix_(sources, at)]
        starts = np.flatnonzero(own != self.before[row])  # a year's total stands beside each of its months
        run = np.searchsorted(starts, at, "right")
        start, stop = starts[run - 1], np.append(starts, len(own))[run]
        period = self.sums[np.ix_(sources, stop)] - self.sums[np.ix_(sources, start)]
        running = np.where(own[at] == given, given, self.before[row, at] + np.where(given < 0, np.nan, given))
        predicted = np.concatenate([self.tables[:, sources[:, None], at], [running, period, period / (stop - start)]])
        return np.where(predicted == given, np.nan, predicted)  # a copy shows nothing

    def fit(self, row: int, near: np.ndarray) -> Fit | None:
        """The formula with the most evidence for a series. A ratio's numerator is looked for in the rows `near`."""
        own, others = self.values[row], np.delete(np.arange(len(self.values)), row)
        known = np.flatnonzero(np.nan_to_num(own))
        if not known.size:
            return None
        probes, fits = known[::-2][:PROBES] if len(known) > 2 * PROBES else known, []
        passed = self._passes(row, self._predicted(row, others, probes), probes)
        if (sources := others[passed.any(axis=0)]).size:
            digits = self._digits(row, self._predicted(row, sources, known), known) - np.log10(passed.size)
            kind, source = np.unravel_index(digits.argmax(), digits.shape)
            fits.append(Fit(self.kinds[kind], (int(sources[source]),), digits.max()))
        for kind, named, predicted, tried in self._of_several_series(row, others, near, probes):
            digits = self._digits(row, predicted[:, known], known) - np.log10(tried)
            fits.append(Fit(kind, tuple(named[digits.argmax()].tolist()), digits.max()))
        return max((fit for fit in fits if fit.digits > -np.inf), key=lambda fit: fit.digits, default=None)

    def _of_several_series(
        self, row: int, others: np.ndarray, near: np.ndarray, probes: np.ndarray
    ) -> Iterator[tuple[str, np.ndarray, np.ndarray, int]]:
        """A kind, the sources and the predictions of some formulas, and how many were tried."""
        values, own, small = self.values, self.values[row], self.size <= MAX_RATE
        counts = others[~small[others]]
        if len(counts) > 1 and abs((mean := values[counts].mean(axis=0)) - own)[probes].min() < 1:
            # Three series that are made by one rule have the mean of two for the third.
            alike = pd.DataFrame(values[counts].T).corrwith(pd.Series(own)).max() > 0.9999
            yield from [] if alike else [("mean", counts[None, :1], mean[None], 1)]
        if not small[row] and self.unit[row] == 1:
            return
        # Of visits = takings / price and price = takings / visits, the rate is the one that varies less.
        below = others[~small[others] | (self.variation[others] > self.variation[row])]
        wholes = np.vstack([values[below], *(np.nansum(values[rows], axis=0) for rows in (counts, near))])
        for scale in (1, 100):
            passed = self._passes(row, scale * values[np.ix_(near, probes)][:, None] / wholes[:, probes], probes)
            top, bottom = np.nonzero(passed & (near[:, None] != np.append(below, [-1, -1])))
            if top.size:
                yield "ratio", near[top, None], scale * values[near[top]] / wholes[bottom], 2 * passed.size
        years = pd.Series(own).groupby(self.times.year).mean() if small[row] and counts.size else own[:0]
        if (abs(years - 100) <= self.unit[row, 0] / 2).any() or (counts.size and (own == 100).any()):
            index = values[counts] * (own[probes].sum() / values[np.ix_(counts, probes)].sum(axis=1, keepdims=True))
            yield "ratio", counts[:, None], np.where(abs(index - own) < 1e-9, np.nan, index), 10 * len(counts)

    def _misses(self, row: int, predicted: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How far off each prediction is, and how many of each formula's are within rounding, and beyond it."""
        error, rounding = np.abs(predicted - self.values[row, at]), 1.01 * self.unit[row]
        return error, (error <= rounding).sum(axis=-1), ((error > rounding) & (error < np.inf)).sum(axis=-1)

    def _passes(self, row: int, predicted: np.ndarray, at: np.ndarray) -> np.ndarray:
        _, hits, misses = self._misses(row, predicted, at)
        return np.asarray((hits > 0) & (hits >= misses))

    def _digits(self, row: int, predicted: np.ndarray, at: np.ndarray) -> np.ndarray:
        error, hits, misses = self._misses(row, predicted, at)
        earned = np.log10(np.fmax(1, self.surprise[row, at] / np.fmax(2 * error, self.unit[row])))
        digits = (earned * (error <= 1.01 * self.unit[row])).sum(axis=-1) - misses
        return np.where((hits > 0) & (hits >= MOSTLY * (hits + misses)), digits, -np.inf)


def _shifted(values: np.ndarray, steps: int) -> np.ndarray:
    """Each row as it was some steps earlier."""
    padded = np.pad(values, [(0, 0), (abs(steps), abs(steps))], constant_values=np.nan)
    return padded[:, abs(steps) - steps :][:, : values.shape[1]]
