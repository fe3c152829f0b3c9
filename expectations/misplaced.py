"""Rules about right figures in the wrong place: under another month, or under another name."""

import numpy as np
import pandas as pd

from footfall.expectations.case import Case
from footfall.expectations.coverage import is_unnamed
from footfall.expectations.norms import FloatGrid, median, trailing_sum
from footfall.expectations.rule import rule
from footfall.history.months import YEAR, Flags, lagged

# Months back to a figure that gets sent again, and how many powers of ten less likely that slip is than the first.
LAGS = {1: 0, 2: 1, 3: 1, 12: 0.5}


def _last_place(values: FloatGrid) -> FloatGrid:
    """The step in which each figure is given: 100 for 4,200, and 0.1 for 4.2."""
    step = 10.0 ** (np.floor(np.log10(values)) - 8)
    digits = np.round(values / step)
    return np.asarray(step * 10.0 ** sum(digits % 10**places == 0 for places in range(1, 9)))


def _correlation(one: FloatGrid, other: FloatGrid, where: Flags) -> FloatGrid:
    """Across the chosen series, for each month."""
    count = where.sum(axis=0, dtype=np.float32)
    x, y = (np.where(where, grid - grid.sum(axis=0, where=where) / count, 0) for grid in (one, other))
    return np.asarray((x * y).sum(axis=0) / np.sqrt((x * x).sum(axis=0) * (y * y).sum(axis=0)))


def _copies(case: Case, lag: int) -> pd.DataFrame:
    """For each month, the odds against so many of its figures equalling those of an earlier month by chance."""
    norms = case.norms
    equal, visited = case.value == lagged(case.value, lag), case.value > 0
    # A series that has been repeating itself (a constant, a quarter split in three, an estimate) proves nothing.
    judged = case.fresh & visited & lagged(visited, lag, fill=False)
    judged &= (trailing_sum(equal & visited, YEAR) < 2) & ~lagged(equal, YEAR, fill=False)
    copied = np.nonzero(judged & equal)
    value, noise = case.value[copied], np.nan_to_num(norms.noise[copied], nan=0.2)
    surprise = norms.size[copied] - norms.expected[copied]
    off_season = np.where(norms.age[copied] > YEAR, np.minimum(np.abs(surprise) / noise, 6), 0)
    chance = _last_place(value) / (2 * noise * value) * np.exp(-off_season)
    of = judged.sum(axis=0)
    count, odds = (np.bincount(copied[1], each, len(of)) for each in (None, -np.log10(np.minimum(chance, 0.5))))
    measure = np.where(count >= 0.8 * of, odds - LAGS[lag], 0)
    return case.by_month(judged, measure=measure, count=count, of=of, earlier=case.months.shift(-lag, "MS"))


@rule(at_most=2.7, needs_history=True, explains=True)
def repeated(case: Case) -> pd.DataFrame:
    return pd.concat([_copies(case, lag) for lag in LAGS]).sort_values("measure").drop_duplicates("month", keep="last")


@rule(at_most=0, severity="warning")
def same(case: Case) -> pd.DataFrame:
    case = case.lately
    equal = (case.value == lagged(case.value)) & (case.value > 0)
    return case.figures(case.recent & equal & (trailing_sum(equal, 24) == 0), measure=case.value, value=case.value)


@rule(at_most=1, needs_history=True, explains=True)
def shuffled(case: Case) -> pd.DataFrame:
    norms = case.norms
    usable = ~np.isnan(norms.surprise) & ~np.isnan(norms.noise) & lagged(case.value != 0, fill=True)
    judged = case.fresh & usable & ((case.fresh & usable).sum(axis=0) >= 2)
    # Handing the largest figure to the largest series, and so on down, undoes a shuffle. It does not undo a
    # collapse, which changes the set of figures itself.
    by_rank = np.sort(np.where(judged, norms.size, np.nan), axis=0)
    by_rank -= np.sort(np.where(judged, norms.expected, np.nan), axis=0)
    of, noise, shift = judged.sum(axis=0), median(norms.noise, judged), median(by_rank, ~np.isnan(by_rank))
    ranked = np.nansum(np.abs(by_rank - shift), axis=0) / of
    del by_rank
    misses = np.where(judged, np.abs(norms.surprise - shift), 0)
    as_sent = misses.sum(axis=0) / of
    count = (misses > np.maximum(2 * noise, np.log(1.3))).sum(axis=0)
    # Noisy series miss widely in any month, so among many the sign is that their order of size is lost.
    order = _correlation(norms.size, norms.expected, usable)
    lost = (of >= 15) & (order < 0.3) & (np.r_[np.nan, order[:-1]] > 0.6)
    allowed = 3 * (np.maximum(ranked, np.where(lost, 0, noise)) + np.abs(shift) / 2)
    measure = np.where(count >= np.maximum(2, of / 5), as_sent / allowed, 0)
    return case.by_month(judged, measure=measure, count=count, of=of)


@rule(at_most=0.8)
def renamed(case: Case) -> pd.DataFrame:
    """The share of a series' figures that were stored under another name: a rename, or two exchanged headings."""
    arrived = case.fresh & (case.value > 0) & case.held.any(axis=0) & (not is_unnamed(case))
    gone = case.held & (case.stored > 0) & (case.changed | ~case.sent.any(axis=1, keepdims=True))
    arrived &= gone.any(axis=0)
    gone &= arrived.any(axis=0)
    for month in np.flatnonzero(gone.any(axis=0)):  # a month at a time, as all of a vast history may have changed
        now, before = (pd.Index(grid[:, month]) for grid in (case.value, case.stored))
        gone[gone[:, month], month] = ~before[gone[:, month]].duplicated(keep=False)
        gone[:, month] &= before.isin(now[arrived[:, month]])
        arrived[:, month] &= now.isin(before[gone[:, month]])
    left = case.figures(gone, value=case.stored).drop(columns="position").rename(columns={"series": "old"})
    pairs = (
        case.figures(arrived, value=case.value)
        .merge(left, on=["month", "value"])
        .groupby(["series", "old"], observed=True)
    )
    table = pairs.agg(count=("value", "size"), position=("position", "min"), most=("value", "max")).reset_index()
    # Two long numbers are no coincidence, but small ones need a longer run.
    table = table[table["count"] * np.log10(table.pop("most").clip(lower=10)) >= 6]
    shared = [
        (case.sent[new] & (case.value[new] > 0) & (case.stored[old] > 0)).sum()
        for new, old in zip(table.series.cat.codes, table.old.cat.codes, strict=True)
    ]
    return table.assign(measure=table["count"] / np.maximum(shared, 2), new=table.series)
