"""Large moves that are taken as real. These rules only flag: they are the months that matter most."""

import numpy as np
import pandas as pd

from footfall.expectations.case import Case
from footfall.expectations.norms import Grid, earlier, median, rounded
from footfall.expectations.rule import rule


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
    case = case.lately
    usual = _usual(case)
    judged = case.recent & (usual > 0)
    # Last year alone would miss a second collapse, and last month alone would miss one that lasts.
    sudden = np.where(case.norms.age >= 13, case.value / np.exp(case.norms.expected), np.nan)
    fall = 100 * (1 - np.fmin(median(case.value / usual, judged), 1.5 * median(sudden, judged)))
    percent = 100 * (1 - np.fmin(median(case.value / usual, judged), median(sudden, judged)))
    return case.by_month(judged, measure=fall, percent=np.floor(percent * 10 + 1e-3) / 10)


@rule(
    at_most=2,
    cause="Figures are back to typically {percent}% of the best for this time of year, after a much lower month.",
    remedy="They are taken as real, as after a reopening.",
    severity="warning",
    explains=True,
)
def rebound(case: Case) -> pd.DataFrame:
    case = case.lately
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
    case, norms = case.lately, case.lately.norms
    judged = case.recent & (norms.age >= 6) & (earlier(case.value) > 0) & (earlier(case.value, 12) != 0)
    common = np.where(judged.sum(axis=0) >= 5, median(norms.surprise, judged), 0)
    expected = np.exp(norms.expected + common)
    miss = np.fmin(np.abs(np.log(case.value / expected)), np.abs(np.log(case.value / _usual(case))))
    measure = np.minimum(miss, 20) / (np.log(2) + 3 * norms.noise)
    table = case.figures(judged & (measure > 0.5), measure=measure, value=case.value, expected=expected)
    return table.assign(expected=rounded(table.expected))
