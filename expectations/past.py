"""Rules about changes to figures that are already stored. Offices revise, so a few changes are only listed."""

import numpy as np
import pandas as pd

from footfall.expectations.case import Case, Mask
from footfall.expectations.norms import by_series, median
from footfall.expectations.rule import rule

LARGE = 0.05  # a revision beyond this share of the figure is more than late returns coming in


def _large(case: Case) -> Mask:
    large = case.changed & (case.stored > 0)
    large[large] = np.abs(case.value[large] - case.stored[large]) > LARGE * case.stored[large]
    return large


def _undone(case: Case) -> Mask:
    """Changes back to a value that was once stored and then corrected."""
    earlier = case.sides.superseded
    cells = case.sides.cells(earlier)
    undone = np.zeros_like(case.changed)
    undone.put(cells[(cells >= 0) & (case.value.take(cells) == earlier.value)], True)
    return undone & case.changed


@rule(
    at_most=0.5,
    cause="{count} past figures are {factor} times the stored ones: a change of unit.",
    remedy="Send them in the history's unit. To change the unit for good, send the whole history and accept it.",
    explains=True,
)
def rescaled(case: Case) -> pd.DataFrame:
    both = case.sent & (case.stored > 0)
    scaled = both & case.changed
    power = np.log10(case.value[scaled] / case.stored[scaled])
    scaled[scaled] = whole = (np.abs(power - np.round(power)) < 0.02) & (np.abs(power) > 0.5)
    if scaled.sum() < 6:
        return case.whole(scaled, measure=0)
    factor = 10 ** np.round(np.median(power[whole]))
    return case.whole(scaled, measure=scaled.sum() / both.sum(), count=scaled.sum(), factor=factor)


@rule(
    at_most=0,
    cause="The file ends in {ends}, before the history does, and would change {old} to {value}: an older export.",
    remedy="Send the newest export. To correct this figure on purpose, send its row alone.",
)
def stale(case: Case) -> pd.DataFrame:
    months = np.flatnonzero(case.sent.any(axis=0))
    if not len(months) or not case.held[case.sent.any(axis=1), months[-1] + 1 :].any():
        return pd.DataFrame({"measure": []})
    # An export repeats figures that did not change, which a list of corrections does not. A long one is old by its
    # last month alone; a short one may be a past year's final figures, unless it brings back what was corrected.
    export, undone = (case.sent & ~case.fresh).any(), _undone(case)
    whole = export and len(months) > (24 if case.held[:, : months[0]].any() else 1)
    undoing = case.changed if whole else undone & (export or undone.sum() > 1)
    table = case.figures(undoing, value=case.value, old=case.stored)
    return table.assign(measure=(table.value - table.old).abs(), ends=case.months[months[-1]])


@rule(
    at_most=5,
    cause="{count} past figures, in {series_count} series, would change by more than 5%.",
    remedy="Check that this is the right file, with the same definitions as before.",
)
def rewrite(case: Case) -> pd.DataFrame:
    """Measured in months a series: half a year of every series is too much, and so is all of a quarter of them."""
    large = _large(case)
    each = large.sum(axis=1)[case.held.any(axis=1)]
    months = np.minimum(each, 24).sum() / max(len(each), 1)
    return case.whole(large, measure=months, count=each.sum(), series_count=(each > 0).sum())


@rule(
    at_most=0.5,
    cause="{count} of {of} stored figures of this month would change by more than 5%, to less likely ones.",
    remedy="Check the month: these may be a later month's figures under an old heading.",
    explains=True,
)
def overwritten(case: Case) -> pd.DataFrame:
    large, of = _large(case), case.held.sum(axis=0)
    before, after = (np.abs(by_series(np.log, grid) - case.norms.expected) for grid in (case.stored, case.value))
    count, before, after = large.sum(axis=0), median(before, large), median(after, large)
    # A few series may all be revised for the worse, but not to a third or to nothing, as by a template's zeros.
    worse = after > np.where(count >= 5, 1.5 * before, 1.5 * before + np.log(3))
    return case.by_month(large, measure=np.where(worse, count / of, 0), count=count, of=of)


@rule(
    at_most=0,
    cause="The figure goes back from {old} to {value}, which an earlier delivery had corrected.",
    remedy="If this file is an older export, send the newest one again.",
    severity="warning",
)
def reverted(case: Case) -> pd.DataFrame:
    table = case.figures(_undone(case), value=case.value, old=case.stored)
    return table.assign(measure=(table.value - table.old).abs())


@rule(
    at_most=0,
    cause="{count} past figure(s) revised; the largest change is from {old} to {value}.",
    remedy="The new figures replace the old. Earlier runs keep the earlier ones.",
    severity="warning",
)
def revised(case: Case) -> pd.DataFrame:
    table = case.figures(case.changed, value=case.value, old=case.stored)
    largest = table.assign(measure=(table.value - table.old).abs()).nlargest(1, "measure")
    return largest.assign(count=len(table))
