"""Settings that give a number for each series, such as what a visitor spends."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from footfall.history import matching
from footfall.history.hierarchy import Hierarchy
from footfall.history.months import Floats, Indices


def per_series(setting: float | Mapping[str, float] | None, names: Sequence[str]) -> pd.Series:
    """A setting given once for all series, or by name or pattern. A name outranks a pattern; NaN where none applies."""
    if not isinstance(setting, Mapping):
        return pd.Series(setting, index=names, dtype=float)
    chosen = pd.Series(np.nan, index=names)
    for pattern in sorted(setting, key=chosen.index.__contains__):
        chosen[matching([pattern], names)] = setting[pattern]
    return chosen


def spend_by_leaf(spend: float | Mapping[str, float] | None, hierarchy: Hierarchy) -> Floats:
    """Each leaf's spend, from the narrowest name, pattern or total that covers it. NaN where none does."""
    if not isinstance(spend, Mapping):
        return np.full(len(hierarchy.leaves), np.nan if spend is None else spend, float)

    def covered(key: str) -> Indices:
        names = [key] if key in hierarchy.rows else matching([key], hierarchy.leaves)
        return np.unique(hierarchy.matrix(names or matching([key], hierarchy.names)).indices)

    own, rows = np.full(len(hierarchy.leaves), np.nan), {key: covered(key) for key in spend}
    for key in sorted(spend, key=lambda key: (-len(rows[key]), key in hierarchy.rows)):
        own[rows[key]] = spend[key]
    return own
