"""Find disruptions by comparing each month with the year before. No network is involved."""

import numpy as np
import pandas as pd

from footfall.history.months import YEAR, Flags, Floats, Indices, lagged, run_totals, shifted
from footfall.parallel import Arrays, Job, batches_of

FALL = 0.3  # a month has fallen when it is this far below the year before
LEAST_LOSS = 0.75  # in average months: a run of fallen months that loses less is no disruption
LEAST_SURPRISE = 4.0  # in standard deviations of the series' own changes from year to year
SAME_WAVE = 6  # months within which a second fall is a relapse, and no new disruption
SETTLED = 5  # months after which a fall has found its depth
SAME_EVENT = 2  # months by which a series can lead or lag the others and still share their event
MOST = 3  # detected events to cost, as each takes retrainings
# A wave with under these shares of the series and of a year's visits is only listed. Among thousands of series,
# chance alone makes such waves.
FEW, SLIGHT = 0.01, 0.001
UPHEAVAL = 6  # months in a row at half or twice the year before, which are a collapse or a rebound and not noise
STEADY = 2  # times their step from month to month: changes on the year that are larger come from a boom, not noise
BATCH = 2500  # series at a time


def disruptions(figures: pd.DataFrame) -> pd.DataFrame:
    """series, start, end, percent and loss (both against the year before), from a table of series by month."""
    values, batches = figures.to_numpy(), batches_of(np.arange(len(figures)), BATCH) or [np.arange(0)]
    job = Job("Looking for disruptions", _disruptions, (), lambda rows: [values[rows], rows], batches, portable=False)
    row, first, last, actual, before = map(np.concatenate, zip(*job.results(), strict=True))
    spans = {"series": figures.index[row], "start": figures.columns[first], "end": figures.columns[last]}
    return pd.DataFrame(spans | {"percent": 100 * (actual / before - 1), "loss": before - actual})


def waves(found: pd.DataFrame) -> list[pd.DataFrame]:
    """The disruptions in sets that began together, the largest first."""
    sets: list[pd.DataFrame] = []
    while len(found):
        starts = found.groupby("start").loss.sum()
        # Centred on the heaviest month, so that a few stragglers cannot split a collapse in two.
        peak = starts.idxmax()
        together = found.start.between(shifted(peak, -SAME_EVENT), shifted(peak, SAME_EVENT))
        sets.append(found[together].drop_duplicates("series"))
        found = found[~together]
    return sorted(sets, key=lambda wave: -wave.loss.sum())


def is_shared(wave: pd.DataFrame, figures: pd.DataFrame) -> bool:
    """Whether a wave holds half of the series that had a figure when it began."""
    return bool(2 * len(wave) >= figures[wave.start.min()].count())


def worth_costing(sets: list[pd.DataFrame], figures: pd.DataFrame) -> list[pd.DataFrame]:
    """The largest waves, and the largest other one of the past year. `figures` has all series by month."""
    year = YEAR * figures.sum().median()
    sets = [wave for wave in sets if len(wave) >= FEW * len(figures) or wave.loss.sum() >= SLIGHT * year]
    recent = [wave for wave in sets[MOST:] if wave.start.max() > shifted(figures.columns[-1], -YEAR)]
    return sets[:MOST] + recent[:1]


def _disruptions(values: Floats, rows: Indices) -> Arrays:
    """Each one's row, its first and last column, and the sums of its figures and of those a year before."""
    before = _years_back(values, 1)
    usual = _usual(values)
    with np.errstate(invalid="ignore", divide="ignore"):
        change = 2 * (values - before) / (values + before)  # like a log ratio, but finite at zero
    # Months that were next to nothing a year ago, such as a winter closure, neither start a fall nor end one.
    change[(before < 0.02 * usual) & (values < 0.02 * usual)] = np.nan
    row, month = np.nonzero(~np.isnan(change))
    fallen = values[row, month] <= (1 - FALL) * before[row, month]
    run = np.cumsum(~fallen | (np.diff(row, prepend=-1) != 0))[fallen]
    at = row, month = row[fallen], month[fallen]
    starts = np.flatnonzero(np.diff(2 * run + (deeper := _deepened(values[at] / before[at], run)), prepend=-1))
    ends = np.r_[starts, len(run)][1:] - 1
    earlier = np.nan_to_num(np.fmax(_years_back(values, 2), _years_back(values, 3))[at], nan=np.inf)
    cells = values[at], before[at], earlier, (before[at] - values[at]) / usual[at], -change[at] / _noise(change)[row]
    actual, normal, earlier, size, surprise = np.add.reduceat(np.array(cells), starts, axis=1)
    kept = (size >= LEAST_LOSS) & (surprise >= LEAST_SURPRISE * np.sqrt(ends + 1 - starts))
    kept &= actual < 0.85 * earlier  # otherwise last year was the odd one
    starts, ends = starts[kept], ends[kept]
    relapse = ~deeper[starts[1:]] & (np.diff(row[starts]) == 0) & (month[starts[1:]] - month[ends[:-1]] <= SAME_WAVE)
    firsts, lasts = (np.flatnonzero(np.r_[flags][: len(starts)]) for flags in ((True, ~relapse), (~relapse, True)))
    actual, normal = np.add.reduceat(np.array([actual, normal])[:, kept], firsts, axis=1)
    return rows[row[starts[firsts]]], month[starts[firsts]], month[ends[lasts]], actual, normal


def _deepened(ratios: Floats, run: Indices) -> Flags:
    """In each run of fallen months, those from a collapse on top of a slump, which is a disruption of its own."""
    slump = lagged(np.minimum.accumulate(ratios - run) + run, 2)  # ratios are below 1, so each run starts afresh
    collapse = (np.arange(len(run)) - np.searchsorted(run, run) >= SETTLED) & (slump > 0.25) & (ratios < slump / 3)
    return np.asarray(np.maximum.accumulate(np.where(collapse, run, -1)) == run)


def _years_back(values: Floats, years: int) -> Floats:
    return lagged(values, YEAR * years) if years else values


def _usual(values: Floats) -> Floats:
    """An average month in the best of the four years before, so that a slump does not become the norm."""
    sums, counts = (np.cumsum(part, axis=1) for part in (np.nan_to_num(values), 1.0 * ~np.isnan(values)))
    in_year = [part - np.nan_to_num(_years_back(part, 1)) for part in (sums, counts)]
    mean = in_year[0] / np.maximum(in_year[1], 1)
    return np.asarray(np.fmax.reduce([_years_back(mean, years) for years in range(4)]))


def _noise(change: Floats) -> Floats:
    """The standard deviation of each series' changes on the year, outside its collapses and rebounds."""
    upheaval = np.maximum(run_totals(change <= -2 / 3), run_totals(change >= 2 / 3)) >= UPHEAVAL
    change = np.where(upheaval, np.nan, change)
    steps = np.diff(np.where(abs(change) < 2, change, np.nan), prepend=np.nan)  # zeros would all look alike
    return np.nan_to_num(np.fmin(_deviation(change), STEADY * _deviation(steps)), nan=0.15).clip(0.02)


def _deviation(values: Floats) -> Floats:
    """About zero, and read from the smallest third, which holds when half of them are disrupted. NaN if too few."""
    known = (~np.isnan(values)).sum(axis=1)
    third = np.sort(np.abs(values), axis=1)[np.arange(len(values)), known // 3]
    return np.where(known >= YEAR, third / 0.43, np.nan)
