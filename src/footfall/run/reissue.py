"""A published run's report, made again for other readers."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from footfall import events, report
from footfall.errors import SettingsError
from footfall.history import matching, require
from footfall.report.audience import narrowed
from footfall.run.bridge import RELEASE
from footfall.run.draft import contents_of
from footfall.run.previous import PreviousForecasts, cached_counterfactuals
from footfall.run.published import Published

log = logging.getLogger(__name__)


def report_again(published: Published, series: Sequence[str] = (), **presentation: Any) -> dict[str, bytes]:
    """A published run's report files, with no retraining: whole, or for an audience, or for some series alone."""
    store, run, inputs = published.store, published.run, published.inputs
    settings, hierarchy = inputs.settings, inputs.panel.hierarchy
    audience = series[0] if len(series) == 1 and series[0] in settings.audiences else None
    if not audience:
        require([name for name in series if name not in hierarchy.implied], hierarchy.published, "--series")
    ledger, manifest = store.ledger(), store.manifest(run)
    then = PreviousForecasts.of(store, ledger.replace(runs=ledger.runs[: ledger.runs.index(run)], as_of=run.as_of))
    _require_same(published)
    if any(manifest["inputs"].get(part) != inputs.hashes[part] for part in RELEASE):
        log.warning("Run %s was made with other releases, so its events are estimated afresh and may differ.", run.id)
    assessment = events.assess(inputs.panel, settings, published.outlook, cached_counterfactuals(store, [run]))
    contents = replace(
        contents_of(inputs, published.model, published.outlook, then, store),
        assessment=assessment,
        settings=settings.model_copy(update=presentation),
        bridge=store.table(run, "bridge") if "bridge.parquet" in manifest["files"] else None,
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
