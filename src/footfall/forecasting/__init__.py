"""From a history to an outlook: retrain, predict, add up, and apply what the user knows."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from footfall.distribution.prediction import Model
from footfall.distribution.quantiles import MIDDLE, Distribution
from footfall.errors import DataError
from footfall.forecasting.drivers import effects
from footfall.forecasting.groups import like_for_like, members, reconcile, summing
from footfall.forecasting.outlooks import Outlook
from footfall.history import names_in, require, tidy, within
from footfall.history.panel import RECENT, Panel, spread
from footfall.lightning_module import WEIGHTS
from footfall.settings.forecasting import DEFAULT, Forecasting

__all__ = ["Outlook", "fingerprint", "forecast", "outlook", "predict", "require_names", "restore", "retrain"]

SHORT = 24  # months


def forecast(
    history: pd.DataFrame,
    horizon: int = 12,
    levels: Sequence[float] = (80, 95),
    drivers: pd.DataFrame | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Retrain on a history and forecast it: series, month, forecast, and lo and hi for each level."""
    return outlook(history, drivers, horizon=horizon, levels=levels, **settings).table()


def outlook(history: pd.DataFrame, drivers: pd.DataFrame | None = None, **settings: Any) -> Outlook:
    """The same forecast as an Outlook, which also gives sample paths and totals."""
    chosen, history = Forecasting.of(**settings), tidy(history)
    require_names(chosen, names_in(history).tolist())
    return predict(history, retrain(history, chosen, drivers), chosen, chosen.horizon, drivers)


def require_names(settings: Forecasting, names: Sequence[str]) -> None:
    """Stop at a setting that names no series, or no method that can run."""
    if settings.model != DEFAULT:
        from footfall.methods import make

        make(settings.model).require()
    require(
        [part for parts in settings.groups.values() for part in parts if part not in settings.groups], names, "groups"
    )
    for setting, spans in (("ignore", settings.ignore), ("closures", settings.closures)):
        require([name for span in spans for name in span.series], names, setting)


def fingerprint() -> str:
    """Changes when the shipped weights do."""
    return sha256(WEIGHTS.read_bytes()).hexdigest()


def restore(weights: bytes, settings: Forecasting | None = None) -> Model:
    """A model from the bytes that its `weights()` gave."""
    if settings and settings.model != DEFAULT:
        from footfall.methods.monthly import restore as method

        return method(weights, settings)
    from footfall.lightning_module.model import Model as Own

    return Own.load(weights)


def retrain(history: pd.DataFrame, settings: Forecasting, drivers: pd.DataFrame | None = None) -> Model:
    """Always from the shipped weights, so that a run depends on its own data alone."""
    panel = Panel.of(history, settings)
    values = panel.values / effects(panel, drivers, 0)
    if settings.model != DEFAULT:
        from footfall.methods.monthly import retrained

        return retrained(values, panel.first, settings)
    from footfall.lightning_module.model import Model as Own

    model = Own.shipped()
    return model.retrained(values, panel.first, settings.seed, settings.accelerator) if settings.retrain else model


def predict(
    history: pd.DataFrame,
    model: Model,
    settings: Forecasting,
    horizon: int | None = None,
    drivers: pd.DataFrame | None = None,
) -> Outlook:
    """The months after the history's as-of month: a year at least, unless a horizon is given."""
    horizon = horizon or max(settings.horizon, 12)
    panel = Panel.of(history, settings)
    if not panel.names:
        raise DataError("Every month is ignored or closed, so there is nothing to forecast from. Shorten those spans.")
    everyone = names_in(panel.history).tolist()
    groups = members(settings.groups, panel.names)
    window = pd.date_range(panel.months[-RECENT], periods=RECENT + horizon, freq="MS", unit="us")

    driven = effects(panel, drivers, horizon)
    values, driven = panel.values / driven[:, :-horizon], driven[:, -len(window) :].copy()
    made = model.predict(values, panel.first, horizon)
    quantiles, centre = made.quantiles, made.quantiles[..., MIDDLE].copy()
    if groups:
        matrix = summing(groups, panel.names)
        sums = like_for_like(values, matrix)
        usable = ~np.isnan(sums[:, -1])  # a stale sum would pull its parts back to where they were
        if usable.any():
            direct = model.predict(sums[usable], panel.first, horizon).quantiles[:, RECENT:]
            centre[:, RECENT:] = reconcile(quantiles[:, RECENT:], matrix[np.flatnonzero(usable)], direct)

    is_open = ~within(settings.closures, panel.names, window)

    def causes() -> dict[str, np.ndarray]:
        parts = made.causes(centre[:, RECENT:]) | {"drivers": (centre * (driven - 1))[:, RECENT:]}
        return {cause: part * is_open[:, RECENT:] for cause, part in parts.items()}

    actual = spread(panel.history, panel.names, window)
    known = ~np.isnan(actual)
    quantiles *= (driven * is_open)[..., None]
    quantiles[known] = actual[known, None]
    counts = (~np.isnan(values)).sum(1)
    return Outlook(
        history=panel.history,
        settings=settings,
        series=panel.names,
        groups=groups,
        short=[name for name, count in zip(panel.names, counts, strict=True) if count < SHORT],
        left_out=sorted(set(everyone) - set(panel.names)),
        replaced=[panel.names[row] for row in np.flatnonzero(made.replaced)],
        window=window,
        centre=np.where(known, actual, centre * driven * is_open),
        distribution=Distribution(quantiles, made.persistence, made.errors, settings.seed),
        causes=causes,
    )
