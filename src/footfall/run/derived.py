"""The files of latest/ that are made from all the runs: the index and the tidy table."""

import logging
from collections.abc import Iterator

import pandas as pd

from footfall.history import names_in
from footfall.history.panel import Panel
from footfall.report import vintages
from footfall.report.tidy import Vintage, tidy_files
from footfall.report.wording import Words
from footfall.run.previous import run_before
from footfall.run.state import relabel
from footfall.settings import Settings
from footfall.settings.forecasting import Declared
from footfall.settings.presentation import Presentation, Sharing
from footfall.store import DamagedError, Ledger, Store

log = logging.getLogger(__name__)

NEEDED = {*Declared.model_fields, *Presentation.model_fields, *Sharing.model_fields, "rename", "levels", "year_starts"}


def derived_files(store: Store, ledger: Ledger) -> dict[str, bytes]:
    """Made from the listed runs alone, so that they are right after a rollback, and in a store of any release."""
    run = ledger.find()
    manifest = store.manifest(run)
    recorded = manifest["settings"]
    settings = Settings.of(**{name: recorded[name] for name in NEEDED & recorded.keys()})
    panel, words = Panel.of(store.table(run, "history", categorical=["series"]), settings), Words(settings)
    if panel.months[-1] != (as_of := pd.Timestamp(run.as_of)):  # an earlier release's: its forecast follows its month
        panel = panel.until(as_of)
    tidy, before = tidy_files(panel, _vintages(store, ledger, panel)), run_before(ledger, run.as_of)
    if tidy.cut:
        log.warning("There is no room for the oldest rows in %s. The runs' own files have them.", " or ".join(tidy.cut))
    pages = {name: f"{folder}/report.html" for name, folder in settings.audience_folders.items()}
    shared = {name: page for name, page in pages.items() if page in manifest["files"]}
    return tidy.files | {
        vintages.INDEX: vintages.index(words, settings.title, ledger, shared, tidy.cut),
        vintages.PREVIOUS: vintages.signpost(words, f"../{before.path}/report.html" if before else vintages.INDEX),
    }


def _vintages(store: Store, ledger: Ledger, panel: Panel[Settings]) -> Iterator[Vintage]:
    """One forecast for each as-of month, the newest first: as it was published then, or else as reconstructed."""
    # A file for a second site gives the stored series other names for good.
    labels, seen = {old: new for one in ledger.merged for old, new in one.stored_names.items()}, set()
    for run in vintages.standing_runs(ledger):
        if run.as_of in seen:
            continue
        try:
            table = store.table(run, "forecast", categorical=["series"])
        except DamagedError as error:
            log.warning("Left out of the tidy table: %s", error)
            continue
        seen.add(run.as_of)
        held = set(names_in(table))
        today = {old: panel.settings.current_name(labels.get(old, old)) for old in held - panel.hierarchy.rows.keys()}
        # Of two series that have been joined, the one with today's name stands, as it does in the history.
        table = relabel(table, {old: new for old, new in today.items() if new not in held})
        kind = "reconstructed forecast" if run.status == "reconstructed" else "earlier forecast"
        yield Vintage(pd.Timestamp(run.as_of), "forecast" if run.path == ledger.run else kind, table)
