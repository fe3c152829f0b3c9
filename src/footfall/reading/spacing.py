"""Rows in any order, with gaps and repeats, put on evenly spaced times."""

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.reading.delivery import ReadLog, quoted
from footfall.reading.limits import MAX_STEPS

STRAY = 0.1  # the share of times that may be stamped a little early or late
HOUR = pd.Timedelta(hours=1)
CLOCK_CHANGES = [2, 3, 4, 9, 10, 11]  # the months in which some country's clocks go back


def regular_times(times: pd.Series, log: ReadLog) -> tuple[pd.Series, pd.DatetimeIndex]:
    """Each time moved to its step, and every step from the first to the last."""
    distinct = times.drop_duplicates().sort_values(ignore_index=True)
    if len(distinct) < 3:
        raise DataError("There are figures for fewer than three times. Give a longer history.")
    gaps = distinct.diff()[1:]
    step = gaps.mode()[0]
    if (widest := gaps.max()) > 3 * step * len(distinct):
        before, after = distinct[gaps.argmax()], distinct[gaps.argmax()] + widest
        raise DataError(f"Nothing lies between {before} and {after}. Correct a mistyped date, or remove those rows.")
    if step.days >= 28 and (gaps.dt.days % 7 != 0).any():
        months, freq = times.dt.to_period("M").dt.to_timestamp(), f"{round(step.days / 30.4)}MS"
        steps = pd.date_range(months.min(), months.max(), freq=freq)
        moved, stray = months, ~months.isin(steps)
        uneven = stray.any()
    else:
        if (distinct.iloc[-1] - distinct[0]) / step > MAX_STEPS:
            raise DataError(f"It spans more than {MAX_STEPS:,} steps, which is the limit. Give its latest part.")
        start = distinct[0] + ((distinct - distinct[0]) % step).mode()[0]
        moved = start + ((times - start) / step).round().astype(int) * step
        freq = step if step % (24 * HOUR) else f"{step.days}D"
        steps, stray = pd.date_range(moved.min(), moved.max(), freq=freq), moved != times
        uneven = stray.mean() > STRAY
    if uneven:
        raise DataError(
            f"The times are not evenly spaced: most are {str(step).removeprefix('0 days ')} apart, but "
            f"{times[stray].iloc[0]} is out of step. Add the rows up by hour, day or month first."
        )
    if stray.any():
        log.note("moved", times=f"{stray.sum():,}")
    return moved, steps


def one_row_per_time(rows: pd.DataFrame, name: str, log: ReadLog) -> pd.DataFrame:
    """One row a time. The hour that comes twice when the clocks go back is the mean of the two."""
    if rows.index.is_unique:
        return rows
    rows = rows[~rows.reset_index(names="").duplicated().to_numpy()]
    # A row with fewer cells filled in does not contradict its twin.
    merged = rows.groupby(level=0)
    twice = pd.Series(merged.size().index[(merged.nunique() > 1).any(axis=1)])
    nights = twice.groupby(twice.dt.year)
    changed = (twice.dt.hour <= 3) & twice.dt.month.isin(CLOCK_CHANGES) & (twice.dt.day_of_week >= 4)
    changed &= (nights.transform("max") - nights.transform("min") <= HOUR) & np.any(rows.index.hour > 3)
    if not changed.all():
        raise DataError(
            f"{quoted(name)} has different figures for {twice[~changed].iloc[0]}. Remove one. If they are different "
            "series, name the columns that tell them apart with --keys; if a time of day is in a column of its own, "
            "write it as 14:30."
        )
    if len(twice):
        log.note("hour_twice")
    return merged.mean()
