"""What each cell of a grid of series by months means. The gate, the model, the impact and the report all ask here."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from footfall.history.months import YEAR, Flags, Floats, lagged, run_totals
from footfall.history.outliers import lone_outliers
from footfall.history.table import within
from footfall.settings.forecasting import Declared

SEASONS = 3  # empty years that put a month out of season, as a lockdown can take it twice; two, if they are all
TRICKLE = 0.01  # of an ordinary month: a stray few visitors do not end a closed season
CHANCE = 0.05  # the most that a series' other zeros may explain of a season, so that small counts get none
SHORTEST_SEASON = 3  # months in a row that must be skipped, for a first winter to be taken as a closed season
NORMAL = 0.8  # of the year before. The month in which a lockdown began is nearly always lower


class Status(IntEnum):
    """Only a COUNTED figure is shown to the model."""

    COUNTED = 0
    NOT_YET_OPEN = 1  # a zero or a blank before the first visitor
    OUT_OF_SEASON = 2  # a zero or a blank in that month, year after year
    CLOSED = 3  # under `closures`
    IGNORED = 4  # under `ignore`
    NOT_REPORTED = 5  # a blank, or zeros in every series straight after a normal month
    IN_DOUBT = 6  # far from its series' past and from the month after, while no other series does the same


def statuses(figures: Floats, names: Sequence[str], months: pd.DatetimeIndex, settings: Declared) -> NDArray[np.int8]:
    """The Status of each figure. `figures` is series by consecutive months, with NaN for a blank."""
    status = absences(figures, names, months, settings)
    doubted = lone_outliers(figures, status == Status.COUNTED)
    # An event explains a jump in its first month. A lone figure in the midst of one is as doubtful as any.
    onsets = [event.model_copy(update={"end": None}) for event in settings.events]
    status[doubted & ~within([*settings.confirmed, *onsets], names, months)] = Status.IN_DOUBT
    return status


def absences(figures: Floats, names: Sequence[str], months: pd.DatetimeIndex, settings: Declared) -> NDArray[np.int8]:
    """The statuses, before any figure is doubted."""
    status = np.where(np.isnan(figures), np.int8(Status.NOT_REPORTED), np.int8(Status.COUNTED))
    visited, closed = figures > 0, within(settings.closures, names, months)
    opened = np.logical_or.accumulate(visited, 1)
    # A series that has never had a visitor is taken at its word.
    opened |= ~opened[:, -1:] & np.logical_or.accumulate(figures == 0, 1)
    status[~opened] = Status.NOT_YET_OPEN
    status[_out_of_season(figures, opened, closed)] = Status.OUT_OF_SEASON
    status[within(settings.ignore, names, months) & (status == Status.COUNTED)] = Status.IGNORED
    status[closed] = Status.CLOSED
    believed = within([*settings.confirmed, *(event.certain for event in settings.events)], names, months)
    counted = status == Status.COUNTED
    status[counted & _unfilled(figures, counted, believed)] = Status.NOT_REPORTED
    return status


def _out_of_season(figures: Floats, opened: Flags, closed: Flags) -> Flags:
    found, rows = np.zeros_like(opened), np.flatnonzero((opened & ~(figures > 0)).sum(1) > 1)
    skipped, figures, opened = _every_year(np.asarray(np.isnan(figures).all(0))), figures[rows], opened[rows]
    unvisited = ~(figures > 0)
    empty = ~(figures > TRICKLE * np.nansum(figures, 1, keepdims=True) / (~unvisited).sum(1, keepdims=True).clip(1))
    # A year without any visitor says nothing of the seasons, and nor does a declared closure.
    active = opened & ~closed[rows] & (run_totals(empty & opened) < YEAR)

    def years(weights: Flags) -> np.ndarray:
        """For each empty cell, the weights of its calendar month over the years in a row in which that was empty."""
        totals = np.zeros(empty.shape, np.int16)
        for same in (np.s_[:, month::YEAR] for month in range(YEAR)):
            totals[same] = run_totals(empty[same], weights[same])
        return totals

    count = years(active & unvisited)
    seasonal = (count >= SEASONS - _every_year(unvisited)) & (2 * count > years(active))
    # The share of the other months that are empty, in the years around and in all, says how likely such a run is.
    others = (opened & ~seasonal).astype(np.float32)
    near, known = (uniform_filter1d(cells, 4 * YEAR, mode="constant") for cells in (others * unvisited, others))
    stray = np.maximum(near / known.clip(1e-3), near.sum(1, keepdims=True) / known.sum(1, keepdims=True).clip(1e-3))
    seasonal &= years(opened.sum(1, keepdims=True) * stray**count > CHANCE) == 0

    # One winter is enough if the whole file skips it, or if the series came back on the anniversary of its opening.
    never = _every_year(np.isnan(figures)) & opened
    anniversary = np.arange(empty.shape[1]) == opened.argmax(1)[:, None] + YEAR
    reopened = run_totals(never, lagged(anniversary & ~unvisited, -1, fill=False)) > 0
    once = (run_totals(skipped) >= SHORTEST_SEASON) | (reopened & (run_totals(never) >= SHORTEST_SEASON))
    found[rows] = opened & (seasonal | once)
    return found


def _every_year(flags: np.ndarray) -> Flags:
    """Whether a month's flag is set in every year."""
    by_month = np.stack([flags[..., month::YEAR].all(-1) for month in range(YEAR)], -1)
    return by_month[..., np.arange(flags.shape[-1]) % YEAR]


def _unfilled(figures: Floats, counted: Flags, believed: Flags) -> Flags:
    """The months that a template's zeros stand in: all series have them, and the months around are normal."""
    total = figures.sum(0, where=counted)
    zeros = (total == 0) & (counted.sum(0) > 1)
    unfilled = np.zeros(len(zeros), bool)

    def ratio(month: int, beside: int) -> float:
        other = month - YEAR if month >= YEAR else max(beside, 0)
        both = counted[:, month] & counted[:, other]
        return float(figures[both, month].sum() / base) if (base := figures[both, other].sum()) else 1

    def is_normal_month(month: int, beside: int) -> bool:
        """Near the year before; or, where the three months before it were already a little lower, near those."""
        lately = np.median([ratio(one, one - 1) for one in range(max(month - 3, 0), month)] or [1])
        return bool(total[month] > 0 and ratio(month, beside) >= NORMAL * np.clip(lately, NORMAL, 1))

    lengths = run_totals(zeros)
    for first in np.flatnonzero(zeros & ~lagged(zeros, fill=True) & (lengths < YEAR)).tolist():
        after = first + int(lengths[first])
        resumed = after == len(zeros) or is_normal_month(after, first - 1)
        unfilled[first:after] = is_normal_month(first - 1, first - 2) and resumed and not believed[:, first:after].any()
    return unfilled
