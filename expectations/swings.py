"""Large moves that are let in. These rules only warn, as such months are the ones that matter most."""

import numpy as np
import pandas as pd

from footfall.expectations.case import Case, with_withdrawal
from footfall.expectations.norms import Grid, median, rounded
from footfall.expectations.rule import rule
from footfall.history.months import lagged
from footfall.history.status import Status


def _usual(case: Case) -> Grid:
    """The same month a year before, or in a series' first year the month before."""
    year_ago = lagged(case.value, 12)
    return np.where(np.isnan(year_ago), lagged(case.value), year_ago)


@rule(at_most=0, severity="warning")
def doubtful(case: Case) -> pd.DataFrame:
    case = case.lately
    error = np.abs(case.value - np.exp(np.nan_to_num(case.norms.previous))) + 1
    return with_withdrawal(
        case.figures(case.recent & (case.status == Status.IN_DOUBT), measure=error, value=case.value)
    )


@rule(at_most=40, severity="warning", explains=True)
def collapse(case: Case) -> pd.DataFrame:
    case = case.lately
    usual = _usual(case)
    judged = case.recent & (usual > 0) & (case.status == Status.COUNTED)
    # Last year alone would miss a second collapse, and last month alone would miss one that lasts.
    sudden = np.where(case.norms.age >= 13, case.value / np.exp(case.norms.expected), np.nan)
    fall = 100 * (1 - np.fmin(median(case.value / usual, judged), 1.5 * median(sudden, judged)))
    percent = 100 * (1 - np.fmin(median(case.value / usual, judged), median(sudden, judged)))
    return case.by_month(judged, measure=fall, percent=np.floor(percent * 10 + 1e-3) / 10, count=judged.sum(axis=0))


@rule(at_most=2, severity="warning", explains=True)
def rebound(case: Case) -> pd.DataFrame:
    case = case.lately
    share = case.value / np.exp(np.where(np.isnan(case.norms.record), case.norms.peak, case.norms.record))
    judged = case.recent & (lagged(share) < 0.5) & (share > 0) & (case.norms.age >= 12)
    judged &= case.status == Status.COUNTED
    judged &= 2 * judged.sum(axis=0) >= case.recent.sum(axis=0)
    rise = np.minimum(share / lagged(share), 1e6)
    percent = rounded(100 * median(share, judged), 2)
    return case.by_month(judged, measure=median(rise, judged), percent=percent, count=judged.sum(axis=0))


@rule(at_most=1, severity="warning")
def unusual(case: Case) -> pd.DataFrame:
    case, norms = case.lately, case.lately.norms
    judged = case.recent & (norms.age >= 6) & (lagged(case.value) > 0) & (lagged(case.value, 12) != 0)
    common = np.where(judged.sum(axis=0) >= 5, median(norms.surprise, judged), 0)
    expected = np.exp(norms.expected + common)
    miss = np.fmin(np.abs(np.log(case.value / expected)), np.abs(np.log(case.value / _usual(case))))
    measure = np.minimum(miss, 20) / (np.log(2) + 3 * norms.noise)
    table = case.figures(
        judged & (measure > 0.5) & (case.status == Status.COUNTED), measure=measure, value=case.value, expected=expected
    )
    return table.assign(expected=rounded(table.expected))
