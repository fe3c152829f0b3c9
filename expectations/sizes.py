"""Rules about how large the figures are.

A collapse can go to nothing, and a reopening can be fifty-fold, so no rule limits the change from last month.
What real events do not do is land far above every earlier year, or fall by just a power of ten.
"""

from math import log

import numpy as np
import pandas as pd

from footfall.expectations.case import Case
from footfall.expectations.norms import FloatGrid, Norms, by_series, mean_miss, median, rounded, trailing_sum
from footfall.expectations.rule import rule
from footfall.history.months import YEAR, Flags, lagged

TEN = np.log(10)


def _ceiling(norms: Norms) -> FloatGrid:
    """The largest size that some reading of the past would explain."""
    # Easter and the lunar new year move between months; a season never seen before may be as busy as any.
    beside = np.fmax(lagged(norms.record), lagged(norms.record, -1)) - log(2)
    season = np.where(np.isnan(norms.record), norms.peak, np.fmax(norms.record, np.minimum(beside, norms.record + 0.4)))
    grown = np.fmin(norms.expected, norms.previous + norms.record - lagged(norms.record))
    return np.asarray(np.fmax(season, np.minimum(grown, np.fmax(norms.peak, norms.previous + log(2)))))


def _excess(norms: Norms) -> FloatGrid:
    """How far each size lies above its ceiling."""
    return norms.size - _ceiling(norms)


def _volatility(norms: Norms) -> FloatGrid:
    """The mean miss of ten years, by the better of two simple forecasts."""
    return mean_miss(np.fmin(np.fmin(np.abs(norms.surprise), np.abs(norms.size - norms.record)), 1), norms.age, 120)


def _fractional(case: Case) -> Flags:
    return case.value > np.floor(case.value)


def _sustained(case: Case) -> Flags:
    """Figures whose level the next month keeps. Those are real, as a slip of the finger is not repeated."""
    return np.pad(case.value[:, 1:] > case.value[:, :-1] / 2, [(0, 0), (0, 1)])


@rule(at_most=1, needs_history=True, explains=True)
def unit(case: Case) -> pd.DataFrame:
    norms = case.norms
    surprise = norms.surprise
    judged = case.fresh & ~np.isnan(surprise)
    count, shift = judged.sum(axis=0), median(surprise, judged)
    power = np.round(shift / TEN)
    # A few series, or young ones, can really grow manyfold. Many old ones cannot, all at once.
    seasoned = median(norms.age, judged) >= YEAR
    limit = np.log(np.where(seasoned, np.where(count >= 3, 5, 30), 300))
    up = median(norms.map(_excess), judged) / limit
    # A fall to a hundredth is what a lockdown does. A fall of just a thousand or more, from an ordinary month,
    # in every series alike, is not.
    moved = judged & (power != 0)
    leeway = 0.4 + np.fmin(median(norms.noise, moved), 0.7)
    alike = median(np.abs(surprise - shift), moved) < leeway
    ordinary = (count >= 5) | (np.abs(median(norms.size - norms.year_ago, moved) - shift) < leeway)
    exact = np.abs(shift - power * TEN) < 0.3 + leeway
    down = np.where(exact & alike & ordinary, -power / 2.5, 0)
    measure, some = np.fmax(up, down), _in_thousands(case, judged)
    # Where the month as a whole passes, some of its series may still have come in another unit.
    partly = ~(measure > 1) & some.any(axis=0)
    found = np.where(partly, some, judged)
    factor = 10.0 ** np.round(np.where(partly, median(surprise, some), shift) / TEN)
    table = case.by_month(judged, measure=np.where(partly, 2, measure), factor=factor, count=found.sum(axis=0))
    return table.assign(examples=[case.examples(found[:, column]) for column in table.index])


def _in_thousands(case: Case, judged: Flags) -> Flags:
    """Several series that move by just a factor of a thousand from an ordinary month, while the rest are ordinary."""
    norms, off = case.norms, np.abs(case.norms.surprise)
    far = judged & (off > np.log(100))
    exact = far.copy()
    exact[far] = np.abs(off[far] - 3 * TEN) < np.fmin(0.2 + 2 * norms.noise[far], 0.7)
    exact &= ~lagged(norms.map(lambda own: np.abs(own.size - own.year_ago)) > np.log(3), fill=False)
    count = exact.sum(axis=0)
    # In a lockdown the others fall too, and those that fall furthest land anywhere.
    ordinary = (median(off, judged & ~far & (count >= 2)) < np.log(1.5)) & (2 * count > far.sum(axis=0))
    return np.asarray(exact & ordinary & (count >= 2) & ~case.is_minor(exact))


@rule(at_most=np.log(50))
def seam(case: Case) -> pd.DataFrame:
    """Older years, added in front of the history. `unit` looks back, and so cannot see these."""
    if case.first_delivery:  # here `unit` only warns, but no reopening is 300 times the best of a year or more
        judged = (case.norms.age >= YEAR) & (case.value > 0)
        rise = median(case.norms.size - case.norms.peak, judged)
        return case.by_month(judged, measure=rise - np.log(6), factor=10.0 ** -np.round(rise / TEN))
    begun = np.logical_or.accumulate(case.held, axis=1)
    last = case.new & ~begun & lagged(begun, -1, fill=False)
    # Peaks are compared, since a history may well begin with a collapse or a reopening.
    before, after = (
        np.where(side, case.value, 0).max(axis=1, keepdims=True) for side in (case.new & ~begun, case.held)
    )
    step = np.broadcast_to(np.log(before / after), last.shape)
    shift = median(step, last & np.isfinite(step))
    return case.by_month(last, measure=np.abs(shift), factor=10.0 ** np.round(shift / TEN))


@rule(at_most=1, needs_history=True)
def digit(case: Case) -> pd.DataFrame:
    norms = case.norms
    excess, volatility = norms.map(_excess), norms.map(_volatility)
    # A young series has had little chance to show how wild it is, so its neighbours speak for it.
    np.fmax(volatility, 1.5 * median(volatility, case.fresh), out=volatility, where=norms.age < 30)
    chances = np.log(case.known.sum(axis=0) + 1)

    def limit(excess: FloatGrid, volatility: FloatGrid, age: FloatGrid) -> FloatGrid:
        """It rises with the series' own jumps and volatility, and with how many series have a chance to jump."""
        jumps = np.sqrt(mean_miss(np.clip(excess, 0, 1.2) ** 2, age, 48))
        return np.asarray(
            log(3) + volatility + jumps * (1 + chances) + np.maximum(volatility - 0.3, 0) * (2 + 2 * chances)
        )

    judged = case.fresh & ~_sustained(case) & (norms.age >= 6) & ((case.value >= 100) | _fractional(case))
    measure = excess / by_series(limit, excess, volatility, norms.age)
    judged &= (measure > 0.5) & ~case.is_minor(judged & (measure > 1))
    return case.figures(judged, measure=measure, value=case.value).assign(**_precedents(case, judged))


def _precedents(case: Case, cells: Flags) -> dict[str, np.ndarray]:
    """For each cell, figures that a reader can find in the file: the latest before it, and the highest of that month in
    the `count` earlier years that have one. With no such year, the highest of any month.
    """
    rows, columns = np.nonzero(cells)
    back = columns[:, None] - np.arange(cells.shape[1])
    earlier = np.where(back > 0, np.nan_to_num(case.value[rows]), 0)
    seasons = (earlier > 0) & (back % YEAR == 0)
    latest = np.where(earlier > 0, back, np.inf).argmin(axis=1)
    record = earlier.max(axis=1, where=seasons | ~seasons.any(axis=1, keepdims=True), initial=0)
    return {"previous": case.value[rows, latest], "record": record, "count": seasons.sum(axis=1)}


@rule(at_most=300, needs_history=True)
def decimal(case: Case) -> pd.DataFrame:
    fractional = _fractional(case)
    judged = case.fresh & fractional & (trailing_sum(fractional, 24) == 0) & (case.norms.age >= 3)
    judged &= ~case.is_minor(judged)
    table = case.figures(judged, value=case.value, expected=np.exp(case.norms.previous))
    return table.assign(measure=table.expected / table.value, expected=rounded(table.expected))
