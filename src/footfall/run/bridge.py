"""The bridge from last month's forecast to this one: how far new figures, revisions and settings moved each series.

Revisions moved it by as much as last month's forecast would have differed, had they been known then. Settings moved it
by as much as this forecast would differ under last month's. The rest is due to the new figures. In the usual month
there are neither revisions nor new settings, and nothing is forecast again.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from footfall import forecasting
from footfall.errors import FootfallError
from footfall.forecasting import Outlook
from footfall.history import names_in
from footfall.history.completion import completed
from footfall.history.hierarchy import Hierarchy
from footfall.history.months import YEAR, months_between
from footfall.history.panel import Panel
from footfall.history.table import spread
from footfall.intake.aligning import differs
from footfall.intake.merging import merge
from footfall.methods import Method
from footfall.run.inputs import RunInputs
from footfall.run.previous import run_before
from footfall.run.state import HistoryState
from footfall.settings import Settings
from footfall.settings.forecasting import Forecasting
from footfall.store import Run, Store

log = logging.getLogger(__name__)

TRAINING = ("model", "retrain", "seed")
INERT = {"horizon", "levels", "year_starts", "accelerator"}  # these move no point figure
RELEASE = ("version", "weights", "libraries")  # among a manifest's inputs


@dataclass(frozen=True)
class Sums:
    """One forecast, summed over the months of the bridge."""

    values: pd.Series  # by name
    hierarchy: Hierarchy

    def completed(self, hierarchy: Hierarchy) -> pd.Series:
        """With that hierarchy's names too: a series that it lacks is zero, and a remainder or a total is worked out."""
        return self.values.combine_first(completed(self.values.to_frame(), hierarchy).iloc[:, 0].fillna(0))


def bridge(
    inputs: RunInputs, model: Method, outlook: Outlook, previous: pd.DataFrame | None, store: Store
) -> pd.DataFrame | None:
    """A row a name: series, first, last, previous, new_figures, revisions, settings and forecast.

    The figures are sums from the month `first` to `last`, and `forecast` is the sum of the four before it. `previous`
    is the table that was published for the latest earlier month. None if there is none, or it shares no month.
    """
    run = run_before(store.ledger(), inputs.as_of)
    if previous is None or run is None or inputs.kind != "live":
        return None
    if (months := outlook.months[:YEAR].intersection(previous.month.unique())).empty:
        return None
    try:
        return _bridge(inputs, model, outlook, previous[previous.month.isin(months)], store, run)
    except FootfallError as error:
        log.warning("The report cannot say what moved the forecast since %s: %s", run.as_of, error)
        return None


def _bridge(
    inputs: RunInputs, model: Method, outlook: Outlook, previous: pd.DataFrame, store: Store, run: Run
) -> pd.DataFrame:
    state, manifest, months = inputs.state, store.manifest(run), previous.month.unique()
    settings = _settings_then(manifest["settings"], inputs.settings)
    drivers = inputs.drivers if settings.drivers else None
    # A file for a second site gives the stored series other names for good.
    labels = {old: new for one in state.deliveries for old, new in one.stored_names.items()}
    labels = {old: new for old, new in labels.items() if old not in outlook.panel.hierarchy.rows}
    if labels or manifest["settings"].get("rename", {}) != settings.rename:
        earlier = HistoryState.load(store, store.ledger(), run).relabelled(labels).renamed(settings).history
    else:
        earlier = store.table(run, "history", categorical=["series"])
    history = inputs.history
    if settings.retire != inputs.settings.retire:
        history = merge(history, None, settings, state.archive).history

    def summed(outlook: Outlook) -> Sums:
        leaves = outlook.distribution.centre[:, outlook.window.isin(months)].sum(1)
        return Sums(pd.Series(outlook.hierarchy.with_sums(leaves), outlook.hierarchy.names), outlook.panel.hierarchy)

    def forecast(history: pd.DataFrame, settings: Settings, model: Method | None) -> Sums:
        panel = Panel.of(history, settings)
        horizon = max(months_between(panel.months[-1], months.max()), YEAR)
        return summed(forecasting.predict(panel, model or forecasting.retrain(panel, drivers), horizon, drivers))

    now = unchanged = summed(outlook)
    # Confirmations belong with the figures that they let in.
    if (as_then := settings.model_copy(update={"confirmed": inputs.settings.confirmed})) != inputs.settings:
        alike = all(getattr(settings, name) == getattr(inputs.settings, name) for name in TRAINING)
        unchanged = forecast(history, as_then, model if alike else None)
    published = Sums(previous.groupby(previous.series.replace(labels)).forecast.sum(), unchanged.hierarchy)
    same_release = all(manifest.get("inputs", {}).get(part) == inputs.hashes[part] for part in RELEASE)
    by_this_release = unrevised = revised = published if same_release else forecast(earlier, settings, None)
    if (corrected := _as_revised(earlier, history)) is not None:
        fitted = forecasting.restore(store.read(run, "model.safetensors"), settings) if same_release else None
        if drivers is not None and same_release:  # what is expected of them may have changed too
            unrevised = forecast(earlier, settings, fitted)
        revised = forecast(corrected, settings, fitted)

    gone = published.values.index[published.values != 0].intersection(names_in(earlier))
    names = pd.Index(outlook.in_full().names).union(gone.difference(list(published.hierarchy.members)), sort=False)

    def column(sums: Sums) -> pd.Series:
        whole = Sums(sums.completed(sums.hierarchy), sums.hierarchy).completed(now.hierarchy)
        return whole.reindex(names.rename("series"), fill_value=0)

    before, after = column(published), column(now)
    revisions = 0 if revised is unrevised else column(revised) - column(unrevised)
    by_settings = 0 if unchanged is now else after - column(unchanged)
    by_settings += 0 if same_release else column(by_this_release) - before
    causes = {"new_figures": after - before - revisions - by_settings, "revisions": revisions, "settings": by_settings}
    table = pd.DataFrame({"previous": before, **causes, "forecast": after}, dtype=float)
    return table.assign(first=months.min(), last=months.max())[["first", "last", *table]].reset_index()


def _settings_then(recorded: Mapping[str, Any], today: Settings) -> Settings:
    """Today's settings, with those that move a forecast as a manifest has them, and series under today's names."""
    moving = {"retire", *Forecasting.model_fields} - INERT
    then = Settings.of(**{name: recorded[name] for name in moving & recorded.keys()}, rename=today.rename)
    return today.model_copy(update={name: getattr(then, name) for name in moving})


def _as_revised(earlier: pd.DataFrame, history: pd.DataFrame) -> pd.DataFrame | None:
    """An earlier history with each figure as a later one has it, which may be not at all. None if none differs."""
    names, months = names_in(earlier), pd.DatetimeIndex(earlier.month.unique())
    then, now = (spread(table, names, months) for table in (earlier, history))
    if not (differs(now, then) & ~np.isnan(then)).any():
        return None
    rows, columns = np.nonzero(~np.isnan(then) & ~np.isnan(now))
    series = pd.Categorical.from_codes(rows, names)
    return pd.DataFrame({"series": series, "month": months[columns], "value": now[rows, columns]})
