"""Rules about which months the figures are filed under."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.expectations.case import Case, with_withdrawal
from footfall.expectations.norms import median
from footfall.expectations.rule import rule
from footfall.history.months import YEAR, Flags, after_last, lagged
from footfall.history.status import Status
from footfall.intake.aligning import open_month


def _runs(case: Case, present: Flags, apart: int) -> list[NDArray[np.intp]]:
    """The columns of the months present, split wherever two are more than `apart` months apart."""
    columns = np.flatnonzero(present.any(axis=0))
    return np.split(columns, np.flatnonzero(np.diff(case.ordinals[columns]) > apart) + 1) if len(columns) else []


@rule(at_most=0, explains=True)
def future(case: Case) -> pd.DataFrame:
    ahead = (case.months - open_month()).days.to_numpy()
    return case.by_month(case.fresh & (ahead > 0) & (case.value > 0), measure=ahead).assign(today=pd.Timestamp.now())


@rule(at_most=0.5, explains=True)
def wrong_year(case: Case) -> pd.DataFrame:
    """A few months far from all others. A real closure leaves a gap too, but seldom one of whole years."""
    runs = _runs(case, case.known, apart=10)
    body = max(runs, key=lambda run: (case.held[:, run].sum(), len(run), -run[0]))
    # The month after each figure, where the series has none: a hole, or the month that is due next.
    vacant = case.known & ~lagged(case.known, -1, fill=False)
    rows = []
    for run in runs:
        start, sent = run[0], case.new[:, run[0]]
        if run is body or not sent.any() or case.held[:, run].any() or len(run) > (3 if case.first_delivery else YEAR):
            continue
        others = np.setdiff1d(np.concatenate(runs), run)
        distance = np.abs(case.ordinals[others, None] - case.ordinals[run]).min()
        before = others[(case.ordinals[others] + 1 - case.ordinals[start]) % YEAR == 0]
        votes = vacant[sent][:, before].mean(axis=0)
        best = before[len(votes) - 1 - votes[::-1].argmax()] if votes.any() else body[-1]
        likely = case.months[best] + pd.DateOffset(months=1)
        measure = 1 if distance > 120 else votes.max(initial=0)
        rows.append((case.months[start], case.position[sent, start].min(), measure, distance, likely))
    return pd.DataFrame(rows, columns=["month", "position", "measure", "distance", "likely"])


@rule(at_most=0.7, explains=True)
def backdated(case: Case) -> pd.DataFrame:
    """January under last year's date. A correction comes for some series, or with the months around it."""
    starts = np.zeros(len(case.ordinals), bool)
    starts[[run[0] for run in _runs(case, case.sent, apart=1) if len(run) <= 6]] = True
    due = np.broadcast_to(case.ordinals, case.known.shape).max(axis=1, where=case.known, initial=0, keepdims=True) + 1
    moved = case.changed & starts & (due % YEAR == case.ordinals % YEAR)
    moved[moved] = ~np.isclose(case.value[moved], case.stored[moved], rtol=0.005)
    # A figure that puts a slip right is a correction, even where it is all that the file holds.
    before = np.abs(np.log(case.stored[moved]) - case.norms.expected[moved])
    moved[moved] = ~(before > np.abs(case.norms.surprise[moved]) + np.log(2))
    count, of = moved.sum(axis=0), (case.held & (case.value > 0))[case.expected_series].sum(axis=0)
    table = case.by_month(moved, measure=count / np.maximum(of, count), count=count, of=np.maximum(of, count))
    behind = median(np.broadcast_to(due, moved.shape), moved) - case.ordinals
    years = (behind[moved.any(axis=0)] // YEAR).astype(int).tolist()
    return table.assign(likely=[month + pd.DateOffset(years=n) for month, n in zip(table.month, years, strict=True)])


@rule(at_most=0, severity="warning")
def gap(case: Case) -> pd.DataFrame:
    after = case.new & (case.since > 1) & lagged(case.status == Status.NOT_REPORTED, fill=False)
    after &= ~lagged(case.unreported, fill=False)
    months = np.floor(median(case.since, after) - 1)
    table = case.by_month(after, measure=months * after.sum(axis=0), count=months)
    return table.assign(examples=[case.examples(after[:, column]) for column in table.index])


@rule(at_most=0, severity="warning")
def unfinished(case: Case) -> pd.DataFrame:
    early = case.aligned.early
    first = early[["month"]].assign(position=early.index).sort_values("month").head(1)
    return first.assign(measure=len(early), count=len(early))


@rule(at_most=0, severity="warning", explains=True)
def unreported(case: Case) -> pd.DataFrame:
    return case.by_month(case.unreported, measure=1)


@rule(at_most=0, severity="warning")
def stranded(case: Case) -> pd.DataFrame:
    """Stored figures beyond the new last month of an export, or equal to that month's: September typed as December."""
    beyond = after_last(case.sent)
    last = case.new & lagged(beyond, -1, fill=False)
    export = (case.sent & case.held).any(axis=1, keepdims=True)
    again = case.stored == case.value.sum(axis=1, where=last, keepdims=True)
    found = beyond & (case.stored > 0) & last.any(axis=1, keepdims=True) & (export | again)
    ends = case.months[(~beyond).sum(axis=1) - 1].to_numpy()[:, None]
    return with_withdrawal(case.figures(found, measure=case.stored, value=case.stored, ends=ends))
