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

from footfall.history.months import YEAR

MAX_RATE = 200  # few percentages are larger
MOSTLY = 0.75  # of the figures must fit: offices revise a month and not its rate
MAX_PACE = 0.025  # a month's change in a moving year that grows by 30%. The length of months alone moves counts more
PROBES = 4  # figures on which every formula is tried, before the few that fit are tried on all
LAGS = {"M": (1, 12), "D": (1, 7)}
WINDOWS = {"M": (3, 6, 12), "D": (7, 14, 28, 30)}


@dataclass(frozen=True)
class Fit:
    kind: str  # its reason is `derived_KIND` in the catalogue
    source: int
    digits: float  # of evidence, beyond what the search would find by chance
    likely: float = 0  # the digits if the figures are single visitors, whose number varies as a Poisson count does


def decimals(values: np.ndarray) -> np.ndarray:
    """How many decimals each value has, up to four."""
    return sum((np.abs(values - values.round(places)) > 1e-9 for places in range(4)), np.zeros(values.shape, int))


class Formulas:
    """The search among some series, which are the rows of `values`, at consecutive months or days."""

    def __init__(self, values: np.ndarray, times: pd.PeriodIndex) -> None:
        self.values, self.times = values, times
        self.size = np.nan_to_num(pd.DataFrame(np.abs(values)).median(axis=1).to_numpy())
        self.unit = 10.0 ** -decimals(values).max(axis=1, keepdims=True)
        # Offices round to tens or hundreds too, and such figures agree by chance more often.
        whole = np.nan_to_num(values / self.unit).clip(-1e18, 1e18).round().astype(np.int64)
        self.grain = self.unit * np.gcd(np.gcd.reduce(whole, axis=1, keepdims=True), 1000)
        self.variation = pd.DataFrame(values).std(axis=1).to_numpy() / self.size
        self.sums = np.pad(np.nancumsum(values, axis=1), [(0, 0), (1, 0)])
        self.before, self.signed = _shifted(values, 1), np.asarray((values < 0).any(axis=1))
        self.season = LAGS[times.freqstr][1]
        self.noisy = ~_made_up(values, self.season)
        self.surprise = _surprises(values, self.season)
        kinds, tables = zip(*self._of_one_series(), strict=True)
        self.kinds, self.tables = (*kinds, "running", "period", "period", "moving", "moving"), np.array(tables)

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
        running = np.where(own[at] == given, given, self.before[row, at] + given)
        running[self.signed[sources]] = np.nan  # any series is the running total of its changes
        # A moving year gains a month and loses one. That can be tried where the file lacks a whole year before it.
        gain = given - _shifted(self.values[sources], self.season)[:, at]
        moved = [self.before[row, at] + gain / months for months in (1, self.season)]
        stepwise = [running, period, period / (stop - start), *moved]
        predicted = np.concatenate([self.tables[:, sources[:, None], at], stepwise])
        # A copy shows nothing, and a door's count out is a copy of its count in, to within one.
        return np.where((predicted == given) & (abs(own[at] - given) <= 1.01 * self.unit[row]), np.nan, predicted)

    def fit(self, row: int, near: np.ndarray) -> Fit | None:
        """The formula with the most evidence for a series. A ratio's numerator is looked for in the rows `near`."""
        own, others = self.values[row], np.delete(np.arange(len(self.values)), row)
        known = np.flatnonzero(np.nan_to_num(own))
        if not known.size or not self.noisy[row]:
            return None
        probes, fits = known[::-2][:PROBES] if len(known) > 2 * PROBES else known, []
        passed = self._passes(row, self._predicted(row, others, probes), probes)
        if (sources := others[passed.any(axis=0)]).size:
            digits, likely = self._evidence(row, self._predicted(row, sources, known), known) - np.log10(passed.size)
            kind, source = np.unravel_index(digits.argmax(), digits.shape)
            fits.append(Fit(self.kinds[kind], int(sources[source]), digits.max(), likely.max()))
        for kind, named, predicted, tried in self._of_several_series(row, others, near, probes):
            digits, likely = self._evidence(row, predicted[:, known], known) - np.log10(tried)
            fits.append(Fit(kind, int(named[digits.argmax()]), digits.max(), likely.max()))
        return max((fit for fit in fits if fit.digits > -np.inf), key=lambda fit: fit.digits, default=None)

    def _of_several_series(
        self, row: int, others: np.ndarray, near: np.ndarray, probes: np.ndarray
    ) -> Iterator[tuple[str, np.ndarray, np.ndarray, int]]:
        """A kind, the sources and the predictions of some formulas, and how many were tried."""
        values, own, small = self.values, self.values[row], self.size <= MAX_RATE
        counts = others[~small[others]]
        by_size = counts[np.argsort(self.size[counts])]
        for parts in (by_size, by_size[:-1]):  # the largest may be their total
            if len(parts) > 1 and (abs((mean := values[parts].mean(axis=0)) - own)[probes] < 1).any():
                # Three series that are made by one rule have the mean of two for the third.
                alike = pd.DataFrame(values[parts].T).corrwith(pd.Series(own)).max() > 0.9999
                yield from [] if alike else [("mean", parts[:1], mean[None], 2)]
        if not small[row] and self.unit[row] == 1:
            return
        # Of visits = takings / price and price = takings / visits, the rate is the one that varies less.
        below = others[~small[others] | (self.variation[others] > self.variation[row])]
        wholes = np.vstack([values[below], *(np.nansum(values[rows], axis=0) for rows in (counts, near))])
        for scale in (1, 100):
            passed = self._passes(row, scale * values[np.ix_(near, probes)][:, None] / wholes[:, probes], probes)
            top, bottom = np.nonzero(passed & (near[:, None] != np.append(below, [-1, -1])))
            if top.size:
                yield "ratio", near[top], scale * values[near[top]] / wholes[bottom], 2 * passed.size
        years = pd.Series(own).groupby(self.times.year).mean() if small[row] and counts.size else own[:0]
        if (abs(years - 100) <= self.unit[row, 0] / 2).any() or (counts.size and (own == 100).any()):
            index = values[counts] * (own[probes].sum() / values[np.ix_(counts, probes)].sum(axis=1, keepdims=True))
            yield "ratio", counts, np.where(abs(index - own) < 1e-9, np.nan, index), 10 * len(counts)

    def _misses(self, row: int, predicted: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How far off each prediction is, and how many of each formula's are within rounding, and beyond it."""
        error, rounding = np.abs(predicted - self.values[row, at]), 1.01 * self.unit[row]
        return error, (error <= rounding).sum(axis=-1), ((error > rounding) & (error < np.inf)).sum(axis=-1)

    def _passes(self, row: int, predicted: np.ndarray, at: np.ndarray) -> np.ndarray:
        _, hits, misses = self._misses(row, predicted, at)
        return np.asarray((hits > 0) & (hits >= misses))

    def _evidence(self, row: int, predicted: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Each formula's `digits`, and its `likely`."""
        error, hits, misses = self._misses(row, predicted, at)
        earned = np.log10(np.fmax(1, self.surprise[row, at] / np.fmax(2 * error, self.grain[row])))
        digits = (earned * (error <= 1.01 * self.unit[row])).sum(axis=-1) - misses
        exact = error <= 0.51 * self.unit[row]
        spread = np.sqrt(2 * np.pi * np.abs(self.values[row, at]))  # no one count has more than a chance in this many
        likely = (exact * np.log10(np.fmax(1, spread / np.fmax(1, self.grain[row])))).sum(axis=-1) * (
            exact.sum(axis=-1) == hits + misses
        )
        return np.where((hits > 0) & (hits >= MOSTLY * (hits + misses)), [digits, likely], -np.inf)

    def moving_year(self, row: int, kin: np.ndarray) -> Fit | None:
        """In a file too short for the sum to be tried: about twelve times a related series, and far steadier."""
        steps = np.diff(self.values[[row, *kin]])
        known, figures = np.isfinite(steps[0]), np.isfinite(self.values[[row, *kin]]).sum(axis=1)
        if len(self.times) > self.season + 2 or self.season != YEAR:
            return None
        twelvefold = np.abs(np.log(self.size[row] / self.size[kin] / YEAR)) < 0.5
        if figures[0] <= 2 and (longer := twelvefold & (figures[1:] > 6)).any():  # it begins with the first whole year
            return Fit("moving", int(kin[longer][0]), 1, np.inf)
        pace = pd.DataFrame(np.abs(steps)).mean(axis=1).to_numpy() / self.size[[row, *kin]]
        fitting = twelvefold & (pace[1:] > 4 * pace[0])
        if pace[0] > MAX_PACE or not fitting.any() or len(set(steps[0, known])) < 2:
            return None
        return Fit("moving", int(kin[fitting][0]), 1 + min(1.5, 0.4 * known.sum()), np.inf)


def _surprises(values: np.ndarray, season: int) -> np.ndarray:
    """How far each figure is from the best guess: nothing, the last, the trend, or the same time in another season."""
    step = values - _shifted(values, 1)
    return np.asarray(
        np.fmin.reduce(np.abs([values, step, step - _shifted(step, 1), values - _shifted(values, season)]))
    )


def _made_up(values: np.ndarray, season: int) -> np.ndarray:
    """Series that repeat a few steps, or one season, as those typed in for a trial do. They fit many a formula."""
    steps, seasons = (pd.DataFrame(values - _shifted(values, lag)) for lag in (1, season))
    large, moving = steps.where(steps.abs() > 10), steps.where(steps != 0)
    few = (3 * large.nunique(axis=1) < large.count(axis=1)) | (
        (steps.nunique(axis=1) == 1) & (moving.count(axis=1) > 3)
    )
    return np.asarray(few | ((seasons.nunique(axis=1) == 1) & (seasons.count(axis=1) > 5) & (moving.count(axis=1) > 5)))


def _shifted(values: np.ndarray, steps: int) -> np.ndarray:
    """Each row as it was some steps earlier."""
    padded = np.pad(values, [(0, 0), (abs(steps), abs(steps))], constant_values=np.nan)
    return padded[:, abs(steps) - steps :][:, : values.shape[1]]
