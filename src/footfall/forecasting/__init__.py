"""From a history to an outlook: retrain, predict, add up, and apply what the user knows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from footfall.distribution.prediction import Prediction
from footfall.distribution.quantiles import Distribution
from footfall.distribution.reconciliation import reconciled
from footfall.errors import DataError
from footfall.forecasting.changes import months_ahead
from footfall.forecasting.context import Context
from footfall.forecasting.drivers import DriverResponse, named_drivers, with_drivers
from footfall.forecasting.outlooks import Outlook
from footfall.forecasting.validation import require_plan
from footfall.history import names_in, require, tidy, within
from footfall.history.months import YEAR, month_range
from footfall.history.panel import RECENT, Panel
from footfall.history.status import Status
from footfall.history.table import require_monthly
from footfall.methods import Method, make
from footfall.methods.batch import SeriesBatch
from footfall.reading.frames import Figures, as_drivers, as_history
from footfall.reading.targets import with_targets_read
from footfall.settings.forecasting import Forecasting
from footfall.settings.planning import Planning

__all__ = ["Outlook", "forecast", "outlook", "predict", "require_names", "restore", "retrain", "retraining"]

SHORT = 2 * YEAR  # months of figures, below which a forecast is marked as rough


def forecast(
    history: Figures,
    horizon: int = 12,
    levels: Sequence[float] = (80, 95),
    drivers: Figures | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Retrain on a history and forecast it.

    Args:
        history: A file's path, a Series on months, or a pandas, polars or Arrow table, long or wide.
        horizon: Months to forecast.
        levels: Intervals to give, in per cent.
        drivers: A table of month and a column for each driver, the months to come included.
        **settings: Any other setting of the forecast, such as `groups`, `closures` or `model`.

    Returns:
        A row for each series and month: series, month, forecast, lo and hi for each level, and median. `forecast`
        adds up, over months and from parts to their totals.
    """
    return outlook(history, drivers, horizon=horizon, levels=levels, **settings).table()


def outlook(history: Figures, drivers: Figures | None = None, **settings: Any) -> Outlook:
    """Retrain on a history, and give its forecast with sample paths and totals.

    Args:
        history: A file's path, a Series on months, or a pandas, polars or Arrow table, long or wide.
        drivers: A table of month and a column for each driver, the months to come included.
        **settings: Any setting of the forecast, such as `horizon`, `closures`, `targets` or `overrides`.

    Returns:
        An Outlook, whose `table()` is what `forecast` returns.
    """
    history, settings = as_history(history, settings)
    chosen, history, drivers = with_targets_read(Planning.of(**settings)), tidy(history), as_drivers(drivers)
    require_monthly(history)
    require_names(chosen, names_in(history).tolist())
    panel = Panel.of(history, chosen)
    require_plan(panel, chosen.horizon, drivers)
    return predict(panel, retrain(panel, drivers), chosen.horizon, drivers)


def require_names(settings: Forecasting, names: Sequence[str]) -> None:
    """Stop at a setting that names no series, or no method that can run."""
    make(settings.model).require()
    require(
        [part for parts in settings.groups.values() for part in parts if part not in settings.groups], names, "groups"
    )
    for setting in ("ignore", "closures", "confirmed"):
        spans = getattr(settings, setting)
        require([name for span in spans for name in span.series], [*names, *settings.groups], setting)


def restore(
    weights: bytes, settings: Forecasting | None = None, losses: Sequence[float] = (), device: str = "cpu"
) -> Method:
    """The method that the settings name, from the bytes that its `weights()` gave."""
    settings = settings or Forecasting()
    return make(settings.model, settings.seed).restored(weights, losses, device)


def retrain(panel: Panel[Forecasting], drivers: pd.DataFrame | None = None) -> Method:
    """The method that the settings name, fitted to the panel."""
    return retraining(panel, drivers)()


def retraining(panel: Panel[Forecasting], drivers: pd.DataFrame | None = None) -> Callable[[], Method]:
    """The work of `retrain`, as a call that shares no table with its maker: pandas is not safe among threads."""
    method = make(panel.settings.model, panel.settings.seed)
    return partial(method.fit_batch, with_drivers(Context.of(panel), drivers, 0), panel.settings)


def predict(
    panel: Panel[Forecasting],
    model: Method,
    horizon: int | None = None,
    drivers: pd.DataFrame | None = None,
) -> Outlook:
    """The months after the panel's last: a year at least, unless a horizon is given. Overrides are applied last."""
    context, horizon = Context.of(panel), horizon or max(panel.settings.horizon, YEAR)
    if not context.names:
        raise DataError("Every month is ignored or closed, so there is nothing to forecast from. Shorten those spans.")
    # A total is shared among all of its months, even where only the first are asked for.
    totals = (months_ahead(one, panel) for one in panel.settings.overrides if one.kind == "total")
    horizon = max([horizon, *(last for first, last in totals if first <= horizon)])
    window = month_range(panel.months[-RECENT], RECENT + horizon)

    def predicted(batch: SeriesBatch) -> tuple[Distribution, Prediction]:
        made = model.predict_batch(batch, horizon)
        # The quantiles are dropped, so that each step can let go of the one before.
        return model.distribution(made, batch), made._replace(quantiles=np.empty(0))

    driver_names, batch = named_drivers(context, drivers, horizon)
    distribution, made = predicted(batch)
    driven = np.broadcast_to(made.driven, (len(context.names), len(context.months) + horizon))
    in_season, (summing, sums) = context.in_season(window), context.sums(driven[:, :-horizon])
    driven = driven[:, -len(window) :]
    distribution = distribution.scaled(in_season)
    if len(sums):
        distribution = reconciled(distribution, summing, predicted(SeriesBatch(sums, context.first))[0])
    closures = panel.hierarchy.resolved(panel.settings).closures
    undriven, is_open = distribution.centre[:, RECENT:], ~within(closures, context.names, window)
    known = np.pad(panel.known[context.rows, -RECENT:], ((0, 0), (0, horizon)), constant_values=np.nan)
    distribution = distribution.scaled(driven * is_open).given(known)

    def causes() -> dict[str, np.ndarray]:
        parts = made.causes(undriven) | {"drivers": undriven * (driven - 1)[:, RECENT:]}
        return {cause: part * (is_open & in_season)[:, RECENT:] for cause, part in parts.items()}

    names, listed = np.array(context.names, object), set(panel.hierarchy.published)
    young = (panel.status[context.rows] != Status.NOT_YET_OPEN).sum(1) < SHORT
    short = young | ((~np.isnan(context.values)).sum(1) < YEAR)
    hierarchy = context.hierarchy
    return Outlook(
        panel=panel,
        hierarchy=hierarchy,
        names=hierarchy.published,
        short=[name for name in names[short] if name in listed],
        left_out=sorted((listed | panel.hierarchy.stated) - {*hierarchy.names, *panel.settings.groups}),
        replaced=[name for name in names[made.replaced] if name in listed],
        window=window,
        distribution=distribution,
        causes=causes,
        drivers=DriverResponse(driver_names, batch, model, driven[:, RECENT:]) if driver_names else None,
    ).overridden()
