"""Rules about changes to figures that are already stored. Offices revise, so a few changes are only listed."""

import numpy as np
import pandas as pd

from footfall.expectations.case import Case
from footfall.expectations.norms import by_series, median
from footfall.expectations.rule import rule
from footfall.history.months import YEAR, Flags, lagged

REVISION = 0.05  # a revision beyond this share of the figure is more than late returns coming in
FEWEST = 20  # a smaller stored count may well halve or double in a revision


def _large(case: Case) -> Flags:
    large = case.changed & (case.stored > 0)
    large[large] = np.abs(case.value[large] - case.stored[large]) > REVISION * case.stored[large]
    return large


def _undone(case: Case) -> Flags:
    """New or changed figures with a value that was once stored, and then corrected or withdrawn."""
    earlier = case.aligned.superseded
    cells = case.aligned.cells(earlier)
    undone = np.zeros_like(case.changed)
    undone.put(cells[(cells >= 0) & (case.value.take(cells) == earlier.value)], True)
    return undone & case.fresh


def _in_another_unit(case: Case) -> Flags:
    """Figures that are a power of ten from the stored ones, where that holds for most of the file or of a series."""
    both = case.sent & (case.stored > 0)
    scaled = both & case.changed
    power = np.log10(case.value[scaled] / case.stored[scaled])
    scaled[scaled] = (np.abs(power - np.round(power)) < 0.02) & (np.abs(power) > 0.5)
    count, of = scaled.sum(axis=1, keepdims=True), both.sum(axis=1, keepdims=True)
    return np.asarray(scaled & (((count >= 3) & (2 * count > of)) | (count.sum() >= max(6, of.sum() / 2))))


@rule(at_most=0, explains=True)
def rescaled(case: Case) -> pd.DataFrame:
    if not (scaled := _in_another_unit(case)).any():
        return pd.DataFrame({"measure": []})
    factor = 10 ** np.round(np.median(np.log10(case.value[scaled] / case.stored[scaled])))
    return case.whole(scaled, measure=1, count=scaled.sum(), factor=factor, examples=case.examples(scaled.any(axis=1)))


@rule(at_most=0.99)
def wiped(case: Case) -> pd.DataFrame:
    """Each series' own past. Six figures may not halve or double, nor three if they are half of those sent; and most
    of a year or more may not change by a quarter, as under another series' column.
    """
    both = case.sent & (case.stored > 0)
    judged = both & case.changed & ~_in_another_unit(case).any(axis=1, keepdims=True)
    new, old = case.value[judged], case.stored[judged]
    change = np.abs(np.log(new / old)) * ((old >= FEWEST) | (old % 1 > 0) | (new == 0))
    far, moved, of = judged.copy(), judged.copy(), both.sum(axis=1, keepdims=True)
    far[judged], moved[judged] = change > np.log(2), change > np.log(1.25)
    count = moved.sum(axis=1, keepdims=True)
    measure = np.maximum(far.sum(axis=1, keepdims=True) / np.clip(of / 2, 3, 6), count / np.maximum(of / 2, YEAR))
    first = moved & ~lagged(np.logical_or.accumulate(moved, axis=1), fill=False)
    return case.figures(first, measure=measure, count=count, old=case.stored, value=case.value)


@rule(at_most=0)
def returned(case: Case) -> pd.DataFrame:
    """A withdrawn figure that the office's spreadsheet still holds, in a month of which nothing was corrected."""
    cells, withdrawn, undone = case.aligned.cells(case.aligned.superseded), np.zeros_like(case.new), _undone(case)
    withdrawn.put(cells[cells >= 0], True)
    corrected = (withdrawn & case.new & ~undone).any(axis=0)
    return case.figures(undone & case.new & ~corrected, measure=case.value, value=case.value)


@rule(at_most=0)
def stale(case: Case) -> pd.DataFrame:
    months = np.flatnonzero(case.sent.any(axis=0))
    if not len(months) or not case.held[case.sent.any(axis=1), months[-1] + 1 :].any():
        return pd.DataFrame({"measure": []})
    # An export repeats figures that did not change, which a list of corrections does not. A long one is old by its
    # last month alone; a short one may be a past year's final figures, unless it brings back what was corrected.
    export, undone = (case.sent & ~case.fresh).any(), _undone(case) & case.changed
    long = len(months) > (24 if case.held[:, : months[0]].any() else 1)
    whole = export and long and (case.sent & case.held)[:, months[-1]].any()  # an older export brings no new last month
    undoing = case.changed if whole else undone & (export or undone.sum() > 1)
    table = case.figures(undoing, value=case.value, old=case.stored)
    return table.assign(measure=(table.value - table.old).abs(), ends=case.months[months[-1]])


@rule(at_most=5)
def rewrite(case: Case) -> pd.DataFrame:
    """Measured in months a series: half a year of every series is too much, and so is all of a quarter of them."""
    large = _large(case)
    each = large.sum(axis=1)[case.held.any(axis=1) & case.expected_series]
    months = np.minimum(each, 24).sum() / max(len(each), 1)
    return case.whole(large, measure=months, count=each.sum(), series_count=(each > 0).sum())


@rule(at_most=0.5, explains=True)
def overwritten(case: Case) -> pd.DataFrame:
    large, of = _large(case), case.held[case.expected_series].sum(axis=0)
    before, after = (np.abs(by_series(np.log, grid) - case.norms.expected) for grid in (case.stored, case.value))
    count, before, after = large.sum(axis=0), median(before, large), median(after, large)
    # A few series may all be revised for the worse, but not to a third or to nothing, as by a template's zeros.
    worse = after > np.where(count >= 5, 1.5 * before, 1.5 * before + np.log(3))
    return case.by_month(large, measure=np.where(worse, count / of, 0), count=count, of=of)


@rule(at_most=0, severity="warning")
def reverted(case: Case) -> pd.DataFrame:
    table = case.figures(_undone(case) & case.changed, value=case.value, old=case.stored)
    return table.assign(measure=(table.value - table.old).abs())


@rule(at_most=0, severity="warning")
def revised(case: Case) -> pd.DataFrame:
    table = case.figures(case.changed, value=case.value, old=case.stored)
    largest = table.assign(measure=(table.value - table.old).abs()).nlargest(1, "measure")
    return largest.assign(count=len(table))
