"""What a stated total has beyond its listed parts, as a leaf of its own."""

import numpy as np
import pandas as pd

from footfall.history.hierarchy import Hierarchy
from footfall.history.months import YEAR, Flags, Floats, Indices, after_last, lagged, run_totals
from footfall.history.status import Status, absences
from footfall.history.table import DORMANT
from footfall.settings.forecasting import Declared

MATERIAL = 0.001  # of a total: a smaller excess over its parts is rounding
BREAKOUT = 0.25  # of a remainder: a part that takes less out of it is lost in its noise
LASTING = 3  # months of a year in which a total must exceed its parts to have a remainder, and not a slip


def with_remainders(
    hierarchy: Hierarchy, leaves: pd.DataFrame, stated: pd.DataFrame, settings: Declared
) -> tuple[Hierarchy, pd.DataFrame]:
    """The hierarchy and its leaves' figures, with a remainder for each total that goes on exceeding its parts."""
    if stated.empty:
        return hierarchy, leaves
    figures = leaves.to_numpy()
    late = absences(figures, hierarchy.leaves, leaves.columns, hierarchy.resolved(settings)) == Status.NOT_REPORTED
    parts = np.where(late & (run_totals(late) <= DORMANT), np.nan, np.nan_to_num(figures))
    pending = stated.index
    while len(pending):  # the innermost totals first, as the others hold their remainders
        outer = pending.isin([holder for holders in hierarchy.holders(pending.tolist()) for holder in holders])
        wholes, pending = stated.loc[pending[~outer]], pending[outer]
        rests = _remainders(wholes - hierarchy.matrix(wholes.index.tolist()) @ parts, wholes)
        if len(rests := rests[rests.any(axis=1)]):
            hierarchy = hierarchy.with_remainders(rests.index.tolist())
            leaves, parts = pd.concat([leaves, rests]).set_axis(hierarchy.leaves), np.r_[parts, rests.fillna(0)]
    return hierarchy, leaves


def _remainders(gaps: pd.DataFrame, wholes: pd.DataFrame) -> pd.DataFrame:
    """Totals by months: the excess over the parts, in the years in which that is more than rounding and slips."""
    sums = (np.nancumsum(part.to_numpy(float), 1) for part in (gaps > MATERIAL * wholes, gaps, gaps.abs()))
    material, net, gross = (total - lagged(total, YEAR, 0) for total in sums)
    lasting = (material >= LASTING) & (net > 0.5 * gross)
    return gaps.clip(0).where((lasting | lagged(lasting, 1 - LASTING, fill=False)) & (gaps >= -MATERIAL * wholes))


def before_last_breakout(hierarchy: Hierarchy, figures: Floats, rows: Indices) -> Flags:
    """For the remainders in those rows, the months in which they still held a part that has since been listed."""
    opened = np.logical_or.accumulate(figures > 0, 1)
    totals = hierarchy.matrix([hierarchy.remainders[hierarchy.leaves[row]] for row in rows])
    listed, before = totals @ np.where(opened & ~lagged(opened, fill=True), figures, 0), lagged(figures[rows], YEAR)
    breakout = (listed > BREAKOUT * before) & (np.nan_to_num(figures[rows]) < before - listed / 2)
    return ~after_last(lagged(breakout, -1, fill=False))
