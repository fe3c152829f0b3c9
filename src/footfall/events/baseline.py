"""The normal past that an event is measured from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from footfall.events.detection import disruptions
from footfall.history import within
from footfall.history.months import YEAR, Flags, Floats, lagged, shifted
from footfall.history.outliers import directions
from footfall.history.panel import Panel
from footfall.history.status import Status
from footfall.history.table import among
from footfall.parallel import by_rows
from footfall.settings.forecasting import Forecasting

NEIGHBOURS = 500  # untouched series to forecast alongside: an event at one site must not cost as much as 100,000
FRESH = 6  # months: a fall no older than this at the event's start is a dip, or the event's own beginning
SHARED_FRESH = 3  # the same for a fall that most of several series share, which is soon the new state of things
SURPRISES = 2  # times a series' usual surprise, that a dip must reach. Less than for a doubt, as little is lost by it
BACK = 0.85  # of the year before a disruption: the level at which it has ended


def normal_past(panel: Panel[Forecasting], start: pd.Timestamp, names: Sequence[str]) -> Panel[Forecasting]:
    """All that a counterfactual of those series is given: the months before `start`, less earlier events that ended."""
    others = ~among(panel.leaves, names) & ~np.isnan(panel.figures[:, panel.months < start]).all(1)
    past = panel.only(~others | (others.cumsum() <= NEIGHBOURS)).until(shifted(start, -1))
    events = [event for event in panel.hierarchy.resolved(past.settings).events if pd.Timestamp(event.start) < start]
    dated = [event for event in events if event.end]
    over = [event for event in dated if pd.Timestamp(event.end) < start]
    declared = within(over, past.hierarchy.leaves, past.months)
    lasting = within([event for event in dated if event not in over], past.hierarchy.leaves, past.months)
    values = past.counted
    hidden = declared | ((_ended_disruptions(values, past.months) | _fresh_dips(values)) & ~lasting)
    counted = past.status == Status.COUNTED
    hidden &= counted & ((counted & ~hidden).sum(1, keepdims=True) >= YEAR)
    # Drivers and coming closures stay behind, as does all that does not change a forecast.
    settings = Forecasting(
        **{name: getattr(past.settings, name) for name in ("model", "retrain", "seed", "accelerator")}
    )
    return replace(past, settings=settings, status=np.where(hidden, np.int8(Status.IGNORED), past.status))


def _ended_disruptions(values: Floats, months: pd.DatetimeIndex) -> Flags:
    """The months from each fall until the series was back. One that it never came back from is its new level."""
    found = disruptions(pd.DataFrame(values, columns=months, copy=False))
    rows, column = found.series.to_numpy(int), np.arange(len(months))
    first, last = (months.get_indexer(found[end])[:, None] for end in ("start", "end"))
    own = values[rows]
    normal = np.take_along_axis(own, first - YEAR + (column - first) % YEAR, 1)
    back = (column > last) & (own >= BACK * normal) & (normal > 0)
    inside = (column >= first) & ~np.logical_or.accumulate(back, 1) & back.any(1, keepdims=True)
    hidden = np.zeros(values.shape, bool)
    np.logical_or.at(hidden, rows, inside)
    return hidden


def _fresh_dips(values: Floats) -> Flags:
    """The low months after a sudden fall that came just before the event."""
    latest, dips = values[:, -5 * YEAR :], np.zeros(values.shape, bool)
    _, unusual, low = by_rows(partial(directions, far=0, widening=SURPRISES), latest, ~np.isnan(latest))[
        ..., -FRESH:
    ].swapaxes(0, 1)
    recovered = latest >= BACK * lagged(latest, YEAR)
    fallen = np.logical_or.accumulate((unusual < 0) & (low < 0), 1)
    settled = fallen[:, -SHARED_FRESH - 1]
    if settled.sum() > max(len(settled) / 2, 1):
        fallen[settled] = False
    halved = (latest < lagged(latest, YEAR) / 2)[:, -YEAR:-FRESH]
    fallen[2 * halved.sum(1) >= YEAR - FRESH] = False  # a relapse of an older slump is no dip
    dips[:, -FRESH:] = fallen & ~recovered[:, -FRESH:]
    return dips
