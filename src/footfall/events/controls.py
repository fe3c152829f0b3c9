"""How far each series moves with control series that an event did not touch.

A series is divided by its index of controls, the quotient is forecast, and the forecast is multiplied by the index as
it turned out. The interval is then the forecaster's own, and narrows only as far as the quotient is steadier than the
series. One index with one exponent is fitted, because a weight for each control would make the quotient look
steadier in the past than it is.
"""

import numpy as np
import pandas as pd

from footfall.history.months import YEAR, Floats, lagged
from footfall.parallel import one_blas_thread

YEARS = 10  # of history that the fit looks at
LEAST = 12  # changes on the year before that a series must have for the fit
STRAY = 3  # times a control's mean absolute change
OWN_FALL = 0.7  # of how the other series stand: a control below it has troubles of its own
CLIP = 0.5  # on a change in logs, so that one collapse does not decide the fit


@one_blas_thread()
def fitted_index(past: pd.DataFrame, controls: pd.DataFrame) -> pd.DataFrame:
    """Each series' index, over the controls' months. `past` holds the first of those months, up to the event."""
    before = past.shape[1]
    levels = _logs(controls.to_numpy(), before)
    own, theirs = _changes(_logs(past.to_numpy(), before)), _changes(levels[:, :before])
    pairs = 1.0 * ~np.isnan(own) @ ~np.isnan(theirs).T
    known = ~np.isnan(own)
    own, theirs = np.nan_to_num(own), np.nan_to_num(theirs)
    spread = np.sqrt(known @ (theirs**2).T)
    correlation = _ratio(own @ theirs.T, np.linalg.norm(own, axis=1, keepdims=True) * spread)
    weights = _ratio(np.maximum(correlation, 0) ** 4 * (pairs >= LEAST), spread)
    weights = _ratio(weights, weights.sum(axis=1, keepdims=True))
    index = weights @ theirs * known
    moved, power = (own * index).sum(axis=1), (index**2).sum(axis=1)
    explained = _ratio(moved**2, power * (own**2).sum(axis=1))
    # Neighbouring changes are far from independent, so chance alone explains a fair share of a short history.
    by_chance = 4 / np.maximum(known.sum(axis=1), 1)
    exponent = np.minimum(_ratio(moved, power), 1.5) * np.maximum(1 - _ratio(by_chance, explained), 0)
    return pd.DataFrame(
        np.exp(exponent[:, None] * (weights @ _winsorised(levels, theirs))), past.index, controls.columns
    )


def without_own_falls(figures: pd.DataFrame, controls: pd.Index) -> pd.DataFrame:
    """The controls' rows, blank where one fell far below its last two years and the other series did not."""
    values = figures.to_numpy()
    best = np.fmax(lagged(values, YEAR), lagged(values, 2 * YEAR))
    levels = pd.DataFrame(values / np.where(best > 0, best, np.nan), figures.index, figures.columns)
    own = levels.loc[controls]
    # Among few series the median is no second opinion, so the better half speaks.
    others = levels.quantile(0.5, interpolation="higher").clip(upper=1)
    return figures.loc[controls].mask(own < OWN_FALL * others)


def _logs(values: Floats, before: int) -> Floats:
    mean = _mean(values[:, :before])
    return np.log(values / np.where(mean > 0, mean, np.nan) + 0.01)


def _changes(logs: Floats) -> Floats:
    changes = np.clip(logs[:, YEAR:] - logs[:, :-YEAR], -CLIP, CLIP)[:, -YEAR * YEARS :]
    return changes - _mean(changes)


def _winsorised(levels: Floats, changes: Floats) -> Floats:
    """The controls' levels, without their gaps and their own mishaps.

    A control's change on the year before may stray from the controls' median change only so far. In an unknown
    month it stays what it last was.
    """
    levels, change = levels.copy(), np.zeros(len(levels))
    leeway = (
        STRAY * _ratio(np.abs(changes).sum(axis=1), np.count_nonzero(changes, axis=1)) if len(levels) > 2 else np.inf
    )
    for month in range(YEAR, levels.shape[1]):
        now, then = levels[:, month], levels[:, month - YEAR]
        change = np.where(np.isnan(now - then), change, now - then)
        change = np.clip(change, np.median(change) - leeway, np.median(change) + leeway)
        levels[:, month] = np.where(np.isnan(then), now, then + change)
    return np.nan_to_num(levels)


def _mean(values: Floats) -> Floats:
    return _ratio(np.nansum(values, axis=1, keepdims=True), (~np.isnan(values)).sum(axis=1, keepdims=True) * 1.0)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, np.inf)
