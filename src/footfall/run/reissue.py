"""A published run's report, made again for other readers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from footfall import events, report
from footfall.errors import SettingsError
from footfall.history import matching, require
from footfall.report.audience import narrowed
from footfall.run.draft import contents_of
from footfall.run.previous import PreviousForecasts, cached_counterfactuals
from footfall.run.published import Published


def report_again(published: Published, series: Sequence[str] = (), **presentation: Any) -> dict[str, bytes]:
    """A published run's report files, with no retraining: whole, or for an audience, or for some series alone."""
    store, run, inputs = published.store, published.run, published.inputs
    settings, hierarchy = inputs.settings, inputs.panel.hierarchy
    audience = series[0] if len(series) == 1 and series[0] in settings.audiences else None
    if not audience:
        require([name for name in series if name not in hierarchy.implied], hierarchy.published, "--series")
    ledger, files = store.ledger(), store.manifest(run)["files"]
    then = PreviousForecasts.of(store, ledger.replace(runs=ledger.runs[: ledger.runs.index(run)]))
    _require_same(published)
    assessment = events.assess(inputs.panel, settings, published.outlook, cached_counterfactuals(store, [run]))
    contents = replace(
        contents_of(inputs, published.model, published.outlook, assessment, then),
        settings=settings.model_copy(update=presentation),
        bridge=store.table(run, "bridge") if "bridge.parquet" in files else None,
    )
    if series:
        picked = contents.words.names([*matching(series, hierarchy.published), *hierarchy.implied.intersection(series)])
        contents = narrowed(contents, audience or picked, settings.audiences[audience] if audience else series)
    return report.files(contents)


def _require_same(published: Published) -> None:
    stored = published.store.table(published.run, "forecast")
    again = published.outlook.expected.stack().reindex(stored.set_index(["series", "month"]).index)
    if not np.allclose(again, stored.forecast, rtol=1e-4):  # another processor differs in the sixth digit
        raise SettingsError(
            f"Run {published.run.id} was made with other releases of footfall or its libraries, and these give "
            "another forecast. Publish it afresh with `footfall run`."
        )
