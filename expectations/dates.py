"""Rules about which months the figures are filed under."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.expectations.case import Case, Mask
from footfall.expectations.norms import earlier, median
from footfall.expectations.rule import rule
from footfall.intake.aligning import open_month


def _runs(case: Case, present: Mask, apart: int) -> list[NDArray[np.intp]]:
    """The columns of the months present, split wherever two are more than `apart` months apart."""
    columns = np.flatnonzero(present.any(axis=0))
    return np.split(columns, np.flatnonzero(np.diff(case.numbers[columns]) > apart) + 1) if len(columns) else []


@rule(
    at_most=0,
    cause="This month has not begun: today is in {today}.",
    remedy="Correct the year, or take targets and forecasts out of the file.",
    explains=True,
)
def future(case: Case) -> pd.DataFrame:
    ahead = (case.months - open_month()).days.to_numpy()
    return case.by_month(case.fresh & (ahead > 0) & (case.value > 0), measure=ahead).assign(today=pd.Timestamp.now())


@rule(
    at_most=0.5,
    cause="This month lies {distance} months from the nearest other figures, while {likely} is missing.",
    remedy="Correct the year.",
    explains=True,
)
def wrong_year(case: Case) -> pd.DataFrame:
    """A few months far from all others. A real closure leaves a gap too, but seldom one of whole years."""
    runs = _runs(case, case.known, apart=10)
    body = max(runs, key=lambda run: (case.held[:, run].sum(), len(run), -run[0]))
    # The month after each figure, where the series has none: a hole, or the month that is due next.
    vacant = case.known & ~earlier(case.known, -1, fill=False)
    rows = []
    for run in runs:
        start, sent = run[0], case.new[:, run[0]]
        if run is body or not sent.any() or case.held[:, run].any() or len(run) > (3 if case.first_delivery else 12):
            continue
        others = np.setdiff1d(np.concatenate(runs), run)
        distance = np.abs(case.numbers[others, None] - case.numbers[run]).min()
        before = others[(case.numbers[others] + 1 - case.numbers[start]) % 12 == 0]
        votes = vacant[sent][:, before].mean(axis=0)
        best = before[len(votes) - 1 - votes[::-1].argmax()] if votes.any() else body[-1]
        likely = case.months[best] + pd.DateOffset(months=1)
        measure = 1 if distance > 120 else votes.max(initial=0)
        rows.append((case.months[start], case.position[sent, start].min(), measure, distance, likely))
    return pd.DataFrame(rows, columns=["month", "position", "measure", "distance", "likely"])


@rule(
    at_most=0.7,
    cause="These figures would replace a month long past ({count} of {of} differ), while {likely} is due.",
    remedy="Correct the year.",
    explains=True,
)
def backdated(case: Case) -> pd.DataFrame:
    """January under last year's date. A correction comes for some series, or with the months around it."""
    starts = np.zeros(len(case.numbers), bool)
    starts[[run[0] for run in _runs(case, case.sent, apart=1) if len(run) <= 6]] = True
    due = np.broadcast_to(case.numbers, case.known.shape).max(axis=1, where=case.known, initial=0, keepdims=True) + 1
    moved = case.changed & starts & (due % 12 == case.numbers % 12)
    moved[moved] = ~np.isclose(case.value[moved], case.stored[moved], rtol=0.005)
    count, of = moved.sum(axis=0), (case.held & (case.value > 0)).sum(axis=0)
    table = case.by_month(moved, measure=count / np.maximum(of, count), count=count, of=np.maximum(of, count))
    behind = median(np.broadcast_to(due, moved.shape), moved) - case.numbers
    years = (behind[moved.any(axis=0)] // 12).astype(int).tolist()
    return table.assign(likely=[month + pd.DateOffset(years=n) for month, n in zip(table.month, years, strict=True)])


@rule(
    at_most=0,
    cause="No figure for the {months} month(s) before this one, in {count} series ({examples}).",
    remedy="Missing months are treated as unknown, not as zero. Send them if you have them: zeros, if they were shut.",
    severity="warning",
)
def gap(case: Case) -> pd.DataFrame:
    after = case.new & (case.since > 1)
    months, count = np.floor(median(case.since, after) - 1), after.sum(axis=0)
    table = case.by_month(after, measure=months * count, months=months, count=count)
    return table.assign(examples=[case.examples(after[:, column]) for column in table.index])


@rule(
    at_most=0,
    cause="{count} figure(s) for months that have not ended, or a template's zeros, were left out.",
    remedy="Send them again when the month is over. To report a closure as zero, leave the months to come empty.",
    severity="warning",
)
def unfinished(case: Case) -> pd.DataFrame:
    early = case.sides.early
    first = early[["month"]].assign(position=early.index).sort_values("month").head(1)
    return first.assign(measure=len(early), count=len(early))
