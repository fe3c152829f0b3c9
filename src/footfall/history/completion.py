"""A published table has no rows for remainders and implied sums. They follow from the rows that it has."""

import numpy as np
import pandas as pd

from footfall.history.hierarchy import Hierarchy


def completed(figures: pd.DataFrame, hierarchy: Hierarchy) -> pd.DataFrame:
    """A row for each name of the hierarchy, from figures by name. A series that they lack stays blank."""
    given = figures.reindex(hierarchy.names).to_numpy(float, copy=True)
    leaves = given[: len(hierarchy.leaves)]
    members = hierarchy.members
    held = {name: members[total] for name, total in hierarchy.remainders.items() if total in members}
    for remainder in sorted(held.keys() & hierarchy.rows.keys(), key=lambda name: len(held[name])):  # inner ones first
        own, total = leaves[hierarchy.rows[remainder]], given[hierarchy.rows[hierarchy.remainders[remainder]]]
        parts = np.nansum(leaves[[hierarchy.rows[leaf] for leaf in held[remainder]]], 0)
        np.copyto(own, total - parts, where=np.isnan(own))
    sums = np.where(hierarchy.with_sums(~np.isnan(leaves)) > 0, hierarchy.with_sums(leaves), np.nan)
    return pd.DataFrame(np.where(np.isnan(given), sums, given), hierarchy.names, figures.columns)
