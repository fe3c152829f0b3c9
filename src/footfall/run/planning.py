"""What a run's plan takes from earlier runs."""

import logging
from collections.abc import Collection

import pandas as pd

from footfall.forecasting import validation
from footfall.forecasting.changes import months_ahead
from footfall.history.months import YEAR, months_between
from footfall.run.inputs import RunInputs
from footfall.settings.planning import Planning
from footfall.store import DamagedError, Store

log = logging.getLogger(__name__)

RUNS = 2 * YEAR  # the latest, through which a target's chance is followed


def require_plan(inputs: RunInputs, store: Store, to_come: Collection[str] = ()) -> None:
    """Stop before training at a target, a scenario or an override that is wrong.

    A scenario in the past is wrong if it is new and was past already. Otherwise it has merely expired.
    """
    settings, panel, base = inputs.settings, inputs.panel, inputs.state.base
    standing = []
    if base and settings.scenarios:
        known = Planning.of(scenarios=store.manifest(base)["settings"].get("scenarios", ())).scenarios
        since = months_between(panel.months[-1], pd.Timestamp(base.as_of))
        published = {change for scenario in known for change in scenario.changes}
        changes = [change for scenario in settings.scenarios for change in scenario.changes]
        standing = [change for change in changes if change in published or months_ahead(change, panel)[1] > since]
    validation.require_plan(panel, max(settings.horizon, YEAR), inputs.drivers, to_come, standing)


def earlier_targets(inputs: RunInputs, store: Store) -> pd.DataFrame | None:
    """The targets' table of each earlier month's run, with `as_of`. A backfill's stands in where none was published."""
    if not inputs.settings.targets or inputs.kind != "live":
        return None
    ledger, tables = store.ledger(), []
    months = sorted(
        month for month in ledger.vintages("live") | ledger.vintages("reconstructed") if month < inputs.as_of
    )
    for month in months[-RUNS:]:
        runs = filter(None, (ledger.vintages("live").get(month), ledger.vintages("reconstructed").get(month)))
        try:
            if run := next((run for run in runs if "targets.parquet" in store.manifest(run)["files"]), None):
                table = store.table(run, "targets")
                tables.append(
                    table.assign(as_of=pd.Timestamp(month), series=table.series.map(inputs.settings.current_name))
                )
        except DamagedError as error:
            log.warning("Left out of the targets' record: %s", error)
    return pd.concat(tables, ignore_index=True) if tables else None
