"""Estimates of figures that are missing, for totals and events. The model is never shown them."""

import numpy as np
import pandas as pd

from footfall.history.months import YEAR, Flags, Floats

COLLAPSED = 0.1  # of their usual sum: below it, the series say little of each other's relative size
NEAR = 7  # months around a gap that give a series' level


def imputed(values: Floats, wanted: Flags) -> Floats:
    """The values, with the wanted blanks filled by ratio imputation.

    An estimate is the series' usual figure for that calendar month, times how all the others stood against theirs in
    that month, times how the series stood against the others in the months around.
    """
    rows, known = np.flatnonzero(wanted.any(1)), ~np.isnan(values)
    if not len(rows):
        return values
    profile = np.empty(values.shape, np.float32)
    overall = values.sum(1, where=known) / known.sum(1).clip(1)
    for same in (np.s_[:, month::YEAR] for month in range(YEAR)):
        count = known[same].sum(1)
        profile[same] = np.where(count, values[same].sum(1, where=known[same]) / count.clip(1), overall)[:, None]
    usual = pd.Series(profile.sum(0, where=known, dtype=float))
    common = (values.sum(0, where=known) / usual.where(usual > 0)).interpolate(limit_direction="both").fillna(1)
    guide = profile[rows] * common.to_numpy()
    telling = known[rows] & (common > COLLAPSED).to_numpy()
    own, guided = (
        pd.DataFrame(np.where(telling, side, 0).T).rolling(NEAR, 1, center=True).sum() for side in (values[rows], guide)
    )
    level = (own / guided.where(guided > 1e-9 * overall[rows])).interpolate(limit_direction="both").fillna(1).clip(0)
    filled = values.copy()
    filled[rows] = np.where(wanted[rows], guide * level.to_numpy().T, values[rows])
    return filled
