"""Steps from a file to the history."""

import json
import logging
from collections.abc import Sequence

import pandas as pd

from footfall import report
from footfall.errors import DataError
from footfall.intake import inbox as arrivals
from footfall.intake.inbox import Arrival
from footfall.intake.verdict import Verdict
from footfall.reading import MAX_BYTES
from footfall.run import mount_check
from footfall.run.outcome import Refused
from footfall.run.state import Figures
from footfall.settings import Settings
from footfall.store import Receipt, Store, fetch
from footfall.tasks.monitoring import show
from footfall.tasks.step import step

log = logging.getLogger(__name__)


@step("Read the files")
def read_files(files: Sequence[str], settings: Settings) -> list[Arrival]:
    return arrivals.named(files, settings)


@step("Look in the inbox")
def read_inbox(inbox: str, store: Store, settings: Settings) -> list[Arrival]:
    ledger = store.ledger()
    return arrivals.waiting(inbox, {receipt.sha256 for receipt in ledger.deliveries}, settings, ledger.as_of)


@step("Read the files again")
def read_again(receipts: Sequence[Receipt], store: Store, settings: Settings) -> list[Arrival]:
    """From the store's copies, after a lost race."""
    return [Arrival.of(one.name, fetch(store.address(one.file or ""), MAX_BYTES), settings) for one in receipts]


@step("Read the drivers")
def read_drivers(settings: Settings) -> pd.DataFrame | None:
    return arrivals.drivers(settings)


@step("Load the history")
def load_history(store: Store, settings: Settings) -> Figures:
    if (current := store.ledger().current) is None:
        mount_check.require(store, settings)
    return Figures.of(store, current)


@step("Check", "Check {arrival.name}")
def check(arrival: Arrival, figures: Figures, settings: Settings, accept: str | None) -> Verdict | DataError:
    log.info("Checking %s.", arrival.name)
    return figures.judge(arrival, settings, accept)


@step("Merge", "Merge {arrival.name}")
def merge(arrival: Arrival, verdict: Verdict, figures: Figures, settings: Settings, store: Store | None) -> Figures:
    """With no store, the file is not kept."""
    return figures.joined(arrival, verdict, arrival.keep(store), settings)


@step("Refuse", "Refuse {arrival.name}")
def refuse(arrival: Arrival, problem: Verdict | DataError, settings: Settings, store: Store | None) -> Refused:
    """With no store, the reasons are only shown."""
    refusal, page = report.refusal(problem, arrival.name, settings), None
    if store:
        reasons = json.loads(problem.to_json()) if isinstance(problem, Verdict) else {"error": str(problem)}
        receipt = store.refuse(arrival.receipt(arrival.keep(store)), refusal.html.encode(), {"passed": False} | reasons)
        page = store.address(receipt.reasons or "")
    show({"verdict": refusal.markdown}, settings)
    return Refused(arrival.name, arrival.sha256, refusal.text, page)


@step("Note the deliveries")
def note(figures: Figures, store: Store) -> bool:
    """List files that held nothing new, so that the inbox passes over them. False if the history has moved on."""
    return figures.note(store)
