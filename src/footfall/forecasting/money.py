"""What a visitor is worth."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from footfall.history import matching
from footfall.history.hierarchy import Hierarchy
from footfall.history.months import Floats


def per_series(setting: float | Mapping[str, float] | None, names: Sequence[str]) -> pd.Series:
    """A setting given once for all series, or by name or pattern. A name outranks a pattern; NaN where none applies."""
    if not isinstance(setting, Mapping):
        return pd.Series(setting, index=names, dtype=float)
    chosen = pd.Series(np.nan, index=names)
    for pattern in sorted(setting, key=chosen.index.__contains__):
        chosen[matching([pattern], names)] = setting[pattern]
    return chosen


def spend_by_leaf(spend: float | Mapping[str, float], hierarchy: Hierarchy) -> Floats:
    """Each leaf's own spend, or else that of the smallest total that holds it and has one. NaN with neither."""
    given = per_series(spend, hierarchy.names)
    own = given.iloc[: len(hierarchy.leaves)].to_numpy(copy=True)
    for total in sorted(given[list(hierarchy.members)].dropna().index, key=lambda name: len(hierarchy.members[name])):
        rows = hierarchy.matrix([total]).indices
        own[rows] = np.where(np.isnan(own[rows]), given[total], own[rows])
    return np.asarray(own)
