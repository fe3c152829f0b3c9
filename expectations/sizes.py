"""Rules about how large the figures are.

A collapse can go to nothing, and a reopening can be fifty-fold, so no rule limits the change from last month.
What real events do not do is land far above every earlier year, or fall by just a power of ten.
"""

from math import log

import numpy as np
import pandas as pd

from footfall.expectations.case import Case, Mask
from footfall.expectations.norms import Grid, Norms, by_series, earlier, median, rounded, trailing_sum, typical
from footfall.expectations.rule import rule

TEN = np.log(10)


def _ceiling(norms: Norms) -> Grid:
    """The largest size that some reading of the past would explain."""
    # Easter and the lunar new year move between months; a season never seen before may be as busy as any.
    beside = np.fmax(earlier(norms.record), earlier(norms.record, -1)) - log(2)
    season = np.where(np.isnan(norms.record), norms.peak, np.fmax(norms.record, np.minimum(beside, norms.record + 0.4)))
    grown = np.fmin(norms.expected, norms.previous + norms.record - earlier(norms.record))
    return np.asarray(np.fmax(season, np.minimum(grown, np.fmax(norms.peak, norms.previous + log(2)))))


def _excess(norms: Norms) -> Grid:
    return norms.size - _ceiling(norms)


def _wildness(norms: Norms) -> Grid:
    return typical(np.fmin(np.fmin(np.abs(norms.surprise), np.abs(norms.size - norms.record)), 1), norms.age, 120)


def _broken(case: Case) -> Mask:
    return case.value > np.floor(case.value)


def _kept_up(case: Case) -> Mask:
    """A slip of the finger is not repeated: a level that the next month keeps is real."""
    return np.pad(case.value[:, 1:] > case.value[:, :-1] / 2, [(0, 0), (0, 1)])


@rule(
    at_most=1,
    cause="This month's figures are about {factor} times what the history leads one to expect: a change of unit.",
    remedy="Send them in the history's unit.",
    needs_history=True,
    explains=True,
)
def unit(case: Case) -> pd.DataFrame:
    norms = case.norms
    surprise = norms.surprise
    judged = case.fresh & ~np.isnan(surprise)
    count, shift = judged.sum(axis=0), median(surprise, judged)
    power = np.round(shift / TEN)
    # A few series, or young ones, can really grow manyfold. Many old ones cannot, all at once.
    seasoned = median(norms.age, judged) >= 12
    limit = np.log(np.where(seasoned, np.where(count >= 3, 5, 30), 300))
    up = median(norms.each(_excess), judged) / limit
    # A fall to a hundredth is what a lockdown does. A fall of just a thousand or more, from an ordinary month,
    # in every series alike, is not.
    leeway = 0.4 + np.fmin(median(norms.noise, judged), 0.7)
    alike = median(np.abs(surprise - shift), judged) < leeway
    ordinary = (count >= 5) | (np.abs(median(norms.size - norms.year_ago, judged) - shift) < leeway)
    exact = np.abs(shift - power * TEN) < 0.3 + leeway
    down = np.where(exact & alike & ordinary, -power / 2.5, 0)
    return case.by_month(judged, measure=np.fmax(up, down), factor=10.0**power)


@rule(
    at_most=np.log(50),
    cause="The earlier figures are about {factor} times the ones that follow: a change of unit.",
    remedy="Send all months in one unit.",
)
def seam(case: Case) -> pd.DataFrame:
    """Older years, added in front of the history. `unit` looks back, and so cannot see these."""
    if case.first_delivery:  # here `unit` only warns, but no reopening is 300 times the best of a year or more
        judged = (case.norms.age >= 12) & (case.value > 0)
        rise = median(case.norms.size - case.norms.peak, judged)
        return case.by_month(judged, measure=rise - np.log(6), factor=10.0 ** -np.round(rise / TEN))
    begun = np.logical_or.accumulate(case.held, axis=1)
    last = case.new & ~begun & earlier(begun, -1, fill=False)
    # Peaks are compared, since a history may well begin with a collapse or a reopening.
    before, after = (
        np.where(side, case.value, 0).max(axis=1, keepdims=True) for side in (case.new & ~begun, case.held)
    )
    step = np.broadcast_to(np.log(before / after), last.shape)
    shift = median(step, last & np.isfinite(step))
    return case.by_month(last, measure=np.abs(shift), factor=10.0 ** np.round(shift / TEN))


@rule(
    at_most=1,
    cause="The figure {value} is {times} times the most that its past would explain, about {expected}.",
    remedy="Look for an extra digit.",
    needs_history=True,
)
def digit(case: Case) -> pd.DataFrame:
    norms = case.norms
    excess, wildness = norms.each(_excess), norms.each(_wildness)
    # A young series has had little chance to show how wild it is, so its neighbours speak for it.
    np.fmax(wildness, 1.5 * median(wildness, case.fresh), out=wildness, where=norms.age < 30)
    chances = np.log(case.known.sum(axis=0) + 1)

    def limit(excess: Grid, wildness: Grid, age: Grid) -> Grid:
        """It rises with the series' own jumps and wildness, and with how many series have a chance to jump."""
        jumps = np.sqrt(typical(np.clip(excess, 0, 1.2) ** 2, age, 48))
        return np.asarray(log(3) + wildness + jumps * (1 + chances) + np.maximum(wildness - 0.3, 0) * (2 + 2 * chances))

    judged = case.fresh & ~_kept_up(case) & (norms.age >= 6) & ((case.value >= 100) | _broken(case))
    measure = excess / by_series(limit, excess, wildness, norms.age)
    table = case.figures(judged & (measure > 0.5), measure=measure, value=case.value, size=norms.size, excess=excess)
    table["expected"] = np.exp(table.pop("size") - table.pop("excess").astype(float))
    return table.assign(times=(table.value / table.expected).round(1), expected=rounded(table.expected))


@rule(
    at_most=300,
    cause="The figure {value} has decimals, where the series has had whole numbers, lately about {expected}.",
    remedy="Look for a thousands separator that was typed as a decimal mark, or for a changed unit.",
    needs_history=True,
)
def decimal(case: Case) -> pd.DataFrame:
    broken = _broken(case)
    judged = case.fresh & broken & (trailing_sum(broken, 24) == 0) & (case.norms.age >= 3)
    table = case.figures(judged, value=case.value, expected=np.exp(case.norms.previous))
    return table.assign(measure=table.expected / table.value, expected=rounded(table.expected))
