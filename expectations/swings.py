"""Large moves that are let in. These rules only warn, as such months are the ones that matter most."""

import numpy as np
import pandas as pd

from footfall.expectations.case import Case, with_withdrawal
from footfall.expectations.norms import median, rounded
from footfall.expectations.rule import rule
from footfall.history.months import YEAR, lagged
from footfall.history.status import Status


@rule(at_most=0, severity="warning")
def unusual(case: Case) -> pd.DataFrame:
    """Figures in doubt, by how far each is from the one before it."""
    case = case.lately
    doubted = case.recent & (case.status == Status.IN_DOUBT)
    error = np.abs(case.value - np.exp(np.nan_to_num(case.norms.previous))) + 1
    table = with_withdrawal(case.figures(doubted, measure=error, value=case.value))
    # Only withdrawing its whole file brings back a figure that this one replaced.
    return table.assign(command=table.command.mask(case.held[doubted], "footfall withdraw FILE"))


@rule(at_most=40, severity="warning", explains=True)
def collapse(case: Case) -> pd.DataFrame:
    case = case.lately
    year_ago = lagged(case.value, YEAR)
    usual = np.where(np.isnan(year_ago), lagged(case.value), year_ago)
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
    judged = case.recent & (lagged(share) < 0.5) & (share > 0) & (case.norms.age >= YEAR)
    judged &= case.status == Status.COUNTED
    judged &= 2 * judged.sum(axis=0) >= case.recent.sum(axis=0)
    rise = np.minimum(share / lagged(share), 1e6)
    percent = rounded(100 * median(share, judged), 2)
    return case.by_month(judged, measure=median(rise, judged), percent=percent, count=judged.sum(axis=0))
