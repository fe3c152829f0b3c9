"""A change as a step from one distribution to another. Scenarios and overrides are both made of these."""

import numpy as np
import pandas as pd

from footfall.distribution.quantiles import Distribution
from footfall.forecasting.drivers import DriverResponse, drivers_called
from footfall.forecasting.replay import Replay
from footfall.forecasting.views import Forecast
from footfall.history.hierarchy import Hierarchy
from footfall.history.months import Flags, Floats, months_between
from footfall.history.panel import RECENT, Panel
from footfall.settings.forecasting import Change, Declared

# A figure that replaces the model's keeps its relative uncertainty, up to this many times the model's. Beyond that the
# model's is next to nothing, as for a site that has been shut, and its range is no measure of the new one's.
MAX_STRETCH = 3


def months_ahead(change: Change, panel: Panel[Declared]) -> tuple[int, int]:
    """How far after the as-of month a change starts and ends. A replay with no end lasts as long as its past.

    One whose first month has been reported is over: the forecast knows by now whether the event came.
    """
    first, last = (
        months_between(panel.months[-1], pd.Timestamp(m)) for m in (change.start, change.end or change.start)
    )
    if change.replay is not None and first < 1:
        return first, first
    if change.replay is not None and not change.end:
        return first, first + Replay.of(change, panel).length - 1
    return first, last


def cells_of(change: Change, panel: Panel[Declared], hierarchy: Hierarchy, horizon: int) -> Flags:
    """The hierarchy's leaves by the months to come: those that a change is made to."""
    (first, last), ahead = months_ahead(change, panel), np.arange(1, horizon + 1)
    return np.outer(_picked(change, panel, hierarchy), (first <= ahead) & (ahead <= last))


def left_of_total(change: Change, forecast: Forecast) -> float:
    """What a change's total leaves for the months to come, after those of its span that have passed."""
    panel = forecast.panel
    past = (panel.months >= change.start) & (panel.months <= (change.end or change.start))
    if not past.any():
        return float(change.total or 0)
    return float((change.total or 0) - np.nansum(forecast.to_date(past)[_picked(change, panel, panel.hierarchy)]))


def changed(forecast: Forecast, change: Change, drivers: DriverResponse | None) -> Distribution:
    """The forecast's distribution after a change. Amounts are shared among leaves and months as the forecast is."""
    panel, distribution, horizon = forecast.panel, forecast.distribution, len(forecast.months)
    cells = cells_of(change, panel, forecast.hierarchy, horizon)
    expected = distribution.centre[:, RECENT:] * cells
    factors: Floats | float = 1.0
    amounts: Floats | float = 0.0
    if change.driver is not None:
        drivers_called(change.driver, drivers.names if drivers else [])
        factors = drivers.factors(change, np.asarray(cells.any(0))) if drivers else 1
    elif change.replay is not None:
        wait = months_ahead(change, panel)[0] - 1
        ratios = Replay.of(change, panel).factors(panel, horizon - wait)[forecast.panel_rows]
        factors = np.pad(ratios, ((0, 0), (wait, 0)))
    elif change.add is not None:
        amounts = change.add * _shares(expected, cells, 0)
    elif change.value is not None or change.total is not None:
        if change.value is not None:
            wanted = change.value * _shares(expected, cells, 0)
        else:
            wanted = max(left_of_total(change, forecast), 0) * _shares(expected, cells, None)
        factors = np.divide(wanted, expected, out=1.0 * (wanted > 0), where=expected > 0).clip(max=MAX_STRETCH)
        amounts = np.where(wanted > MAX_STRETCH * expected, wanted - MAX_STRETCH * expected, 0)
    else:
        factors = change.factor or 0.0
    cells, past = np.pad(cells, ((0, 0), (RECENT, 0))), ((0, 0), (RECENT, 0))
    scaled = distribution.scaled(np.where(cells, np.pad(np.broadcast_to(factors, expected.shape), past), 1))
    return scaled.shifted(np.pad(amounts, past)) if np.any(amounts) else scaled


def _picked(change: Change, panel: Panel[Declared], hierarchy: Hierarchy) -> Flags:
    series = change.series or (Replay.of(change, panel).series if change.replay is not None else ())
    if not series:
        return np.ones(len(hierarchy.leaves), bool)
    return np.asarray(pd.Index(hierarchy.leaves).isin(hierarchy.leaves_of(series)))


def _shares(expected: Floats, cells: Flags, axis: int | None) -> Floats:
    """Each cell's share of its month (axis 0) or of all. Where nothing is expected, the shares are equal."""
    weights = np.where(expected.any(axis), expected, cells)
    return np.asarray(weights / weights.sum(axis).clip(1e-300))
