"""Rules about how large the figures are.

A collapse can go to nothing, and a reopening can be fifty-fold, so no rule limits the change from last month.
What real events do not do is land far above every earlier year, or fall by just a power of ten.
"""

import numpy as np
import pandas as pd

from footfall.expectations.case import Case
from footfall.expectations.norms import Grid, earlier, median, rounded, trailing_mean, trailing_sum
from footfall.expectations.rule import rule

TEN = np.log(10)


def _ceiling(case: Case) -> Grid:
    """The largest size that some reading of the past would explain."""
    norms = case.norms
    # Easter and the lunar new year move between months; a season never seen before may be as busy as any.
    season = np.fmax(norms.record, np.fmax(earlier(norms.record), earlier(norms.record, -1)) - np.log(2))
    season = np.where(np.isnan(norms.record), norms.peak, season)
    return np.fmax(season, np.minimum(norms.expected, np.fmax(norms.peak, norms.previous + np.log(2))))


@rule(
    at_most=1,
    cause="This month's figures are about {factor} times what the history leads one to expect: a change of unit.",
    remedy="Send them in the history's unit.",
    needs_history=True,
    explains=True,
)
def unit(case: Case) -> pd.DataFrame:
    norms = case.norms
    judged = case.fresh & ~np.isnan(norms.surprise)
    count, shift = judged.sum(axis=0), median(norms.surprise, judged)
    power = np.round(shift / TEN)
    # A few series, or young ones, can really grow manyfold. Many old ones cannot, all at once.
    seasoned = median(norms.age, judged) >= 12
    limit = np.log(np.where(seasoned, np.where(count >= 3, 5, 30), 300))
    up = median(norms.size - _ceiling(case), judged) / limit
    # A fall to a hundredth is what a lockdown does. A fall of just a thousand or more, from an ordinary month,
    # in every series alike, is not.
    scatter = median(np.abs(norms.surprise - shift), judged)
    ordinary = np.abs(median(norms.size - norms.year_ago, judged) - shift) < 0.5
    alike = (count >= 5) & (scatter < 0.35)
    exact = np.abs(shift - power * TEN) < 0.7
    down = np.where(exact & (scatter < 0.5) & (ordinary | alike), -power / 2.5, 0)
    return case.by_month(judged, measure=np.fmax(up, down), factor=10.0**power)


@rule(
    at_most=1,
    cause="The figure {value} is {times} times the most that its past would explain, about {expected}.",
    remedy="Look for an extra digit.",
    needs_history=True,
)
def digit(case: Case) -> pd.DataFrame:
    norms = case.norms
    ceiling = _ceiling(case)
    excess = norms.size - ceiling
    # The limit rises with the series' own record of jumps, and with the number of series that have a chance to jump.
    jumps = np.sqrt(trailing_mean(np.clip(excess, 0, 2) ** 2, 48))
    chances = np.log(case.known.sum(axis=0) + 1)
    limit = np.log(3) + jumps * (2 + chances) + norms.noise
    # A slip of the finger is not repeated: a level that the next month keeps is real.
    excess = np.fmin(excess, norms.size - earlier(norms.size, -1) + np.log(1.5))
    judged = case.fresh & (norms.age >= 6) & (excess > 0) & ((case.value >= 100) | (case.value % 1 > 0))
    table = case.figures(judged, measure=excess / limit, value=case.value, expected=np.exp(ceiling))
    return table.assign(times=(table.value / table.expected).round(1), expected=rounded(table.expected))


@rule(
    at_most=300,
    cause="The figure {value} has decimals, where the series has had whole numbers, lately about {expected}.",
    remedy="Look for a thousands separator that was typed as a decimal mark, or for a changed unit.",
    needs_history=True,
)
def decimal(case: Case) -> pd.DataFrame:
    broken = case.value % 1 > 0
    judged = case.fresh & broken & (trailing_sum(broken, 24) == 0) & (case.norms.age >= 3)
    table = case.figures(judged, value=case.value, expected=np.exp(case.norms.previous))
    return table.assign(measure=table.expected / table.value, expected=rounded(table.expected))


def _usual(case: Case) -> Grid:
    """The same month a year before, or in a series' first year the month before."""
    year_ago = earlier(case.value, 12)
    return np.where(np.isnan(year_ago), earlier(case.value), year_ago)


@rule(
    at_most=40,
    cause="Figures are typically {percent}% lower than usual for this month.",
    remedy="They are taken as real. If this is a disruption, declare it as an event to have its cost estimated.",
    severity="warning",
    explains=True,
)
def collapse(case: Case) -> pd.DataFrame:
    usual = _usual(case)
    judged = case.recent & (usual > 0)
    # Against last year alone, a collapse from a boom would be missed; against last month alone, one that lasts.
    sudden = np.where(case.norms.age >= 13, case.value / np.exp(case.norms.expected), np.nan)
    fall = 100 * (1 - np.fmin(median(case.value / usual, judged), 1.5 * median(sudden, judged)))
    percent = 100 * (1 - np.fmin(median(case.value / usual, judged), median(sudden, judged)))
    return case.by_month(judged, measure=fall, percent=np.floor(percent * 10 + 1e-6) / 10)


@rule(
    at_most=2,
    cause="Figures are back to typically {percent}% of the best for this time of year, after a much lower month.",
    remedy="They are taken as real, as after a reopening.",
    severity="warning",
    explains=True,
)
def rebound(case: Case) -> pd.DataFrame:
    share = case.value / np.exp(np.where(np.isnan(case.norms.record), case.norms.peak, case.norms.record))
    judged = case.recent & (earlier(share) < 0.5) & (share > 0) & (case.norms.age >= 12)
    judged &= 2 * judged.sum(axis=0) >= case.recent.sum(axis=0)
    rise = np.minimum(share / earlier(share), 1e6)
    return case.by_month(judged, measure=median(rise, judged), percent=rounded(100 * median(share, judged), 2))


@rule(
    at_most=1,
    cause="The figure {value} is far from the {expected} or so that its past and the other series suggest.",
    remedy="It is taken as real. If it is a slip, send the month again with the right figure.",
    severity="warning",
)
def unusual(case: Case) -> pd.DataFrame:
    norms = case.norms
    judged = case.recent & (norms.age >= 6) & (earlier(case.value) > 0) & (earlier(case.value, 12) != 0)
    common = np.where(judged.sum(axis=0) >= 5, median(norms.surprise, judged), 0)
    expected = np.exp(norms.expected + common)
    miss = np.fmin(np.abs(np.log(case.value / expected)), np.abs(np.log(case.value / _usual(case))))
    measure = np.minimum(miss, 20) / (np.log(2) + 3 * norms.noise)
    table = case.figures(judged & (measure > 0.5), measure=measure, value=case.value, expected=expected)
    return table.assign(expected=rounded(table.expected))
