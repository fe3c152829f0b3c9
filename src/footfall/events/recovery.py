"""When a series is back where it would have been."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from footfall.events.counterfactual import Counterfactual
from footfall.events.effects import NEAR_ZERO
from footfall.events.grids import block, share, where_both_known
from footfall.events.study import LONGEST, Contrast, EventStudy
from footfall.forecasting import Outlook
from footfall.history.months import Flags, Floats, Indices, month_range, months_between
from footfall.history.table import among
from footfall.parallel import by_rows

CLOSE = 0.05  # within this share of expected counts as back
HOLDS = 6  # months for which a recovery must hold
LATEST = 3  # months that make up "now"


def recovered(grids: Sequence[Floats], first: Indices, least: Indices) -> tuple[Indices, Flags]:
    """For each series, the column from which it is back (or -1), and whether it was ever away.

    The `grids` are of actual, expected, low, high and the pre-event figures.
    A series is back when it is close to expected. Years on, expected is itself vague, so a series from `low` to
    `high` is back too if it has regained its pre-event level after a loss, or shed two thirds of its peak after a gain.
    That must be so for the month, for the three months from it, and for the six or all up to the column `least`:
    a lull before a relapse is no recovery.
    """
    back, away = by_rows(_recovered, *grids, first, least).T
    return back, away > 0


def _recovered(
    actual: Floats, expected: Floats, low: Floats, high: Floats, pre_event: Floats, first: Indices, least: Indices
) -> Indices:
    count, length = actual.shape
    month, row = np.arange(length), np.arange(count)[:, None]
    opening = (month >= first[:, None]) & (month <= least[:, None])
    gap = np.where(opening, np.nan_to_num(actual - expected), 0)
    gain = gap.sum(axis=1, keepdims=True) > 0
    worst = np.where(gain, gap, -gap).argmax(axis=1)[:, None]
    peak = np.nan_to_num(share(gap[row, worst], expected[row, worst])) / 100
    floor = np.fmin((1 - CLOSE) * expected, np.maximum(low, pre_event))
    ceiling = np.fmax((1 + CLOSE) * expected, np.minimum(high, (1 + peak / 3) * expected))
    margin = np.where(gain, ceiling - actual, actual - floor)
    known = ~np.isnan(margin)
    total = np.pad(np.cumsum(np.nan_to_num(margin), axis=1), ((0, 0), (1, 0)))
    last_known = np.where(known, month, -1).max(axis=1, keepdims=True)

    def back_until(stop: Indices) -> Flags:
        return total[row, np.minimum(stop, length)] >= total[:, :-1]

    begun = np.cumsum(known & (month >= first[:, None]), axis=1) > 1
    held = np.maximum(month + HOLDS, least[:, None] + 1)
    back = (margin >= 0) & (month > worst) & begun & (held <= last_known + 1)
    back &= back_until(month + 3) & back_until(held)
    return np.stack([np.where(back.any(axis=1), back.argmax(axis=1), -1), (opening & (margin < 0)).sum(axis=1)], 1)


def recovery_marks(counterfactual: Counterfactual, names: list[str], beyond: Floats) -> Iterator[Floats]:
    """Expected and the two ends of its 80 % interval, each extended by the pre-event figures `beyond` its reach."""
    yield np.c_[counterfactual.expected(names), beyond]
    for chance in (0.1, 0.9):
        yield np.c_[counterfactual.bound(names, chance), beyond]


def recovery_table(
    study: EventStudy,
    counterfactual: Counterfactual,
    contrast: Contrast,
    overtaken: Indices,
    names: pd.Series,
    outlook: Callable[[], Outlook],
) -> pd.DataFrame:
    """The table that `Impact.recovery` describes."""
    known = months_between(study.start, study.figures.columns[-1]) + 1
    ahead = outlook().untouched.in_full().expected
    months = month_range(study.start, max(known + ahead.shape[1], LONGEST))
    figures = study.all_leaves(months)
    figures[:, known:] = block(ahead, study.figures.index, months[known:])
    actual, latest = study.of_hit(figures) - study.later_effects(months), slice(max(known - LATEST, 0), known)
    # Nothing after a series is overtaken says how it stands against this event, and nor does it for its totals.
    lost, usual = np.arange(len(months)) >= overtaken[:, None], study.usual[: len(study.hit)]
    lost = np.vstack([lost, study.membership @ (lost * usual) > 0.5 * (study.membership @ usual)])
    unknown, now = np.isnan(actual), study.with_totals(figures, actual)
    now[lost] = np.nan
    del actual

    def totalled(own: Floats) -> Floats:
        own[unknown] = np.nan
        return study.with_totals(figures, own)

    def level(top: Floats, bottom: Floats) -> Floats:
        top, bottom = (np.nansum(side, axis=1) for side in where_both_known(top, bottom))
        return share(top, bottom, NEAR_ZERO * study.usual[:, 0])

    before = study.pre_event(len(months))
    of_pre_event = level(*(study.with_totals(side) for side in where_both_known(figures[:, latest], before[:, latest])))
    # For a total the ends are summed, which is generous, but here they are only a tolerance.
    expected, low, high = map(totalled, recovery_marks(counterfactual, study.hit, study.of_hit(before[:, LONGEST:])))
    before[np.isnan(figures)] = np.nan
    before = study.with_totals(before)
    members = study.with_sums(np.ones((len(study.hit), 1)))
    first, least = (study.with_sums(study.windows.to_numpy()) // members).astype(int).T
    back, away = recovered([grid[:, :known] for grid in (now, expected, low, high, before)], first, least)
    foreseen, _ = recovered([now, expected, low, high, before], first, least)
    month = np.where(back >= 0, back, foreseen)
    month = np.where(lost[:, -1] & (back < 0), lost.argmax(1), month)
    states = {"unaffected": ~away, "recovered": back >= 0, "overtaken": lost[:, -1]}
    states |= {"forecast": foreseen >= known, "unconfirmed": foreseen >= 0}
    of_expected = level(now[:, latest], expected[:, latest]) if known <= LONGEST else np.full(len(now), np.nan)
    # A total that is still being counted is given as in the monthly table, where its recovered parts are as expected.
    counted = contrast.counted[:, known - 1 : known].any(1) & (np.arange(len(now)) >= len(study.hit))
    counted &= ~np.isnan(of_expected)
    of_expected[counted] = level(contrast.actual[:, latest], contrast.expected[:, latest])[counted]
    table = pd.DataFrame(
        {
            "series": study.names,
            "of_pre_event": of_pre_event,
            "of_expected": of_expected,
            "state": np.select(list(states.values()), list(states), "not in sight"),
            "month": months[month].where(away & (month >= 0)),
        }
    )
    return table[among(table.series, names)].reset_index(drop=True)
