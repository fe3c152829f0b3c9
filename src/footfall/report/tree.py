"""The hierarchy as a reader walks it: from a total to its parts, one level at a time."""

import numpy as np
from scipy.sparse import csr_array

from footfall.report.caching import memoized
from footfall.report.contents import Contents


@memoized
def parents(contents: Contents) -> dict[str, list[str]]:
    """The totals directly above each name that has any: those that hold it, and hold no other total that does."""
    hierarchy = contents.hierarchy
    names, totals, leaves = hierarchy.names, list(hierarchy.members), len(hierarchy.leaves)
    held = hierarchy.matrix(names)
    shared, sizes = (held @ hierarchy.summing.T).tocoo(), held.sum(axis=1)
    smaller = (shared.row < leaves) | (sizes[shared.row] < sizes[leaves + shared.col])
    inside = (shared.data == sizes[shared.row]) & smaller
    above = csr_array((np.ones(inside.sum()), (shared.row[inside], shared.col[inside])), shared.shape)
    found: dict[str, list[str]] = {}
    for row, column in zip(*(above - above @ above[leaves:] > 0).nonzero(), strict=True):
        found.setdefault(names[row], []).append(totals[column])
    return found
