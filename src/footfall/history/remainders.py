"""What a stated total has beyond its listed parts, as a leaf of its own."""

import numpy as np
import pandas as pd

from footfall.history.hierarchy import Hierarchy
from footfall.history.months import YEAR, lagged, run_totals
from footfall.history.status import Status, absences
from footfall.history.table import DORMANT
from footfall.settings.forecasting import Declared

MATERIAL = 0.001  # of a total: a smaller excess over its parts is rounding
LASTING = 3  # months of a year in which a total must exceed its parts to have a remainder, and not a slip


def with_remainders(
    hierarchy: Hierarchy, leaves: pd.DataFrame, stated: pd.DataFrame, settings: Declared
) -> tuple[Hierarchy, pd.DataFrame]:
    """The hierarchy and its leaves' figures, with a remainder for each total that goes on exceeding its parts."""
    if stated.empty:
        return hierarchy, leaves
    figures, rests = leaves.to_numpy(), dict[str, pd.Series]()
    late = absences(figures, hierarchy.leaves, leaves.columns, hierarchy.resolved(settings)) == Status.NOT_REPORTED
    parts = np.where(late & (run_totals(late) <= DORMANT), np.nan, np.nan_to_num(figures))
    gaps = stated - hierarchy.matrix(stated.index.tolist()) @ parts
    exceeding = gaps.index[(gaps > MATERIAL * stated).sum(axis=1) >= LASTING]
    for total in sorted(exceeding, key=lambda name: len(hierarchy.members[name])):  # the innermost first
        inner = [rests[leaf].fillna(0) for leaf in hierarchy.members[total] if leaf in rests]
        if (rest := _remainder(gaps.loc[total] - sum(inner), stated.loc[total])).any():
            hierarchy = hierarchy.with_remainder(total)
            rests[hierarchy.leaves[-1]] = rest
    return hierarchy, pd.concat([leaves, pd.DataFrame(rests).T]) if rests else leaves


def _remainder(gap: pd.Series, whole: pd.Series) -> pd.Series:
    """A total's excess over its parts, in the years in which that is more than rounding and slips."""
    material, net, gross = (part.rolling(YEAR, 1).sum() for part in (gap > MATERIAL * whole, gap, gap.abs()))
    lasting = ((material >= LASTING) & (net > 0.5 * gross)).to_numpy()
    return gap.clip(0).where((lasting | lagged(lasting, 1 - LASTING, fill=False)) & (gap >= -MATERIAL * whole))
