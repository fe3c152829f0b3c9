"""Additive outliers (Fox, 1972): single figures that neither their own series nor the others bear out."""

import numpy as np

from footfall.history.months import YEAR, Flags, Floats, lagged, median_of_three_years
from footfall.parallel import by_rows

# A figure is far when it lies outside every reading of its series by FAR, plus WIDENING times the series' usual
# surprise. Both were set on public panels, to doubt a dropped digit and under one true figure in 500.
FAR, WIDENING = np.log(2), 3
LOW = np.log(1.4)  # below the year before or the month before: a fall, though perhaps not a far one
COMPANY = 0.01  # of the series: so many are far in any month of a large panel, by chance
HABIT = 0.03  # of a series' months: one that is far more often than this is merely erratic
FEWEST = 6  # figures that a series needs before one is doubted


def lone_outliers(figures: Floats, counted: Flags) -> Flags:
    """Those counted figures that are far from their series, in a month when other series do not move with them."""
    lone, sudden, moved = by_rows(directions, figures, counted).swapaxes(0, 1)
    others, found = counted.sum(0) - 1, np.zeros_like(counted)
    for side in (-1, 1):
        shared = (sudden == side).sum(0) - 1 > COMPANY * others
        shared |= 2 * ((moved == side).sum(0) - 1) >= others.clip(1)
        found |= (lone == side) & ~shared
    return found


def directions(figures: Floats, counted: Flags, far: float = FAR, widening: float = WIDENING) -> np.ndarray:
    """Series x 3 x months, of -1 for down, 1 for up, or 0.

    The three are: far from the months around, far from the past, and off the past.
    """
    count = counted.sum(1, keepdims=True)
    mean = figures.sum(1, where=counted, keepdims=True) / count.clip(1)
    size = np.log(np.where(counted, figures / np.where(mean > 0, mean, 1) + 0.01, np.nan).astype(np.float32))
    usual = median_of_three_years(np.nan_to_num(size - lagged(size)), 0)  # unknown years vote for no change
    carried, year_ago = lagged(size) + usual, lagged(size, YEAR)
    surprise = np.abs(size - carried).clip(max=1)
    limit = far + widening * np.nansum(surprise, 1, keepdims=True) / count.clip(1)

    def outside(readings: list[np.ndarray], by: np.ndarray) -> np.ndarray:
        above, below = size > np.fmax.reduce(readings) + by, size < np.fmin.reduce(readings) - by
        return np.asarray(above, np.int8) - np.asarray(below, np.int8)

    past = [carried, year_ago, lagged(size, 2 * YEAR)]
    lone = outside([*past, lagged(size - usual, -1), lagged(size, -YEAR)], limit)
    lone[(lone < 0) & lagged(size < year_ago - LOW, fill=False)] = 0  # a fall that follows a low month goes on
    lone[(lone > 0) & (size < lagged(size, 3 * YEAR) + FAR)] = 0  # a return to the level before a long closure
    lone *= (count > FEWEST) & (np.count_nonzero(lone, axis=1, keepdims=True) <= np.maximum(HABIT * count, 2))
    return np.stack([lone, outside(past, limit), outside(past[:2], LOW)], 1)
