"""Taking back one delivery, or some figures, while all that came afterwards stays."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import takewhile

import pandas as pd

from footfall.errors import DataError, SettingsError
from footfall.history import COLUMNS, names_in, require, shaped
from footfall.intake.aligning import unfinished
from footfall.intake.merging import remove
from footfall.intake.verdict import Verdict
from footfall.reading import parse
from footfall.reading.units import in_one_unit
from footfall.run.state import HistoryState, table_hash
from footfall.settings import Settings
from footfall.settings.forecasting import Span
from footfall.settings.reading import Reading
from footfall.store import Ledger, Receipt, Store, digest, new_id

log = logging.getLogger(__name__)


def without_figures(store: Store, settings: Settings, span: Span) -> HistoryState:
    """The current history without a span's figures. The withdrawal is listed like a delivery, and so can be undone."""
    ledger = store.ledger()
    before = HistoryState.load(store, ledger, ledger.find()).renamed(settings)
    require(span.series, names_in(before.history).tolist(), "--series")
    state = _removed(before, span, settings)
    if table_hash(state.history) == table_hash(before.history):
        raise SettingsError(f"The history has no such figure in {span.start}. Give the month as the report has it.")
    name = f"withdrawal of {', '.join([*span.series, span.start])}"
    receipt = Receipt(sha256=digest(new_id().encode()), name=name, status="merged", removes=span.model_dump())
    return _nonempty(replace(state, receipts=(receipt,)))


def without_delivery(store: Store, settings: Settings, wanted: str) -> HistoryState:
    """The history as it would be had one delivery never come: the later ones, merged again onto the run before it."""
    ledger = store.ledger()
    current, wrong = ledger.find(), ledger.find_delivery(wanted).id
    # A run from after an earlier withdrawn delivery may still hold that one's figures, so the earliest is gone back to.
    first = next(one for one in ledger.deliveries if one.withdrawn_by or (one.id, one.status) == (wrong, "merged"))
    base = store.manifest(ledger.find(first.run))["base"]
    state = HistoryState.load(store, ledger, ledger.find(base) if base else None)
    lasting = {old: new for old, new in _lasting_renames(store, ledger).items() if old not in settings.rename}
    settings, brought = settings.model_copy(update={"rename": lasting | settings.rename}), None
    for receipt in ledger.deliveries[[one.run for one in ledger.deliveries].index(first.run) :]:
        if receipt.status == "merged" and receipt.id != wrong:
            state = _replayed(state, receipt, store, ledger, settings)
        elif receipt.status == "merged" or receipt.withdrawn_by:
            state = state.relabelled(receipt.stored_names)  # later deliveries go by the names that it gave
            if receipt.status == "merged" and not receipt.removes:
                with suppress(DataError, SettingsError):  # a file that cannot be merged again can still be withdrawn
                    brought = _new_in(_replayed(state, receipt, store, ledger, settings), state.renamed(settings))
    state = _nonempty(state.renamed(settings))
    if brought is not None and len(staying := shaped(state.history).merge(brought)):
        log.warning(
            "%s of its figures stay, such as %s in %s, because later files repeat them. If those are wrong, send the "
            "right ones, or take them back with `footfall withdraw --month YYYY-MM --series NAME`.",
            *(len(staying), staying.series.iloc[-1], f"{staying.month.iloc[-1]:%Y-%m}"),
        )
    if lasting and state.archive is not None:
        joined = {settings.current_name(old) for old in lasting}
        state = replace(state, archive=state.archive[~state.archive.into.isin(joined)])
    kept = tuple(receipt for receipt in ledger.merged if receipt.id != wrong)
    return replace(state, base=current, earlier=kept, receipts=(), withdrawn=(wrong,))


def _lasting_renames(store: Store, ledger: Ledger) -> dict[str, str]:
    """The renames of the runs that release 0.1 published, which moved figures for good."""
    manifests = (store.manifest(run) for run in ledger.runs if run.status == "live")
    early = takewhile(lambda manifest: manifest.get("versions", {}).get("footfall") == "0.1.0", manifests)
    return {old: new for manifest in early for old, new in manifest["settings"]["rename"].items()}


def _new_in(state: HistoryState, before: HistoryState) -> pd.DataFrame:
    """The figures of one history that another lacks, or has otherwise."""
    tables = [shaped(one.history)[COLUMNS] for one in (state, before, before) if one.history is not None]
    return pd.concat(tables).drop_duplicates(keep=False) if tables else pd.DataFrame(columns=COLUMNS)


def _replayed(state: HistoryState, receipt: Receipt, store: Store, ledger: Ledger, settings: Settings) -> HistoryState:
    """With a delivery read and merged as it was when it came. It is not judged again."""
    if receipt.removes:
        return state if state.history is None else _removed(state, Span(**receipt.removes), settings)
    chosen = store.manifest(ledger.find(receipt.run))["settings"] if receipt.reading is None else receipt.reading
    reading = Reading(**{name: chosen[name] for name in chosen.keys() & Reading.model_fields})
    try:
        delivery = parse(store.delivery(receipt), receipt.name, reading, derived=receipt.derived)
        table = (in_one_unit(delivery) if receipt.habit else delivery).table  # release 0.1 stored figures as written
    except DataError as error:
        raise DataError(f"Nothing was withdrawn, as {receipt.name} can no longer be read. {error}") from None
    table = table[~unfinished(table, datetime.fromisoformat(receipt.received))]
    return state.merged(table, receipt, Verdict(), settings) if len(table) else state


def _removed(state: HistoryState, span: Span, settings: Settings) -> HistoryState:
    state, series = state.renamed(settings), tuple(map(settings.current_name, span.series))
    history, archive = remove(state.history, state.archive, span.model_copy(update={"series": series}))
    return replace(state, history=history, archive=archive)


def _nonempty(state: HistoryState) -> HistoryState:
    """Without the findings and revisions of the latest deliveries, which may speak of what is now gone."""
    if state.history is None or state.history.empty:
        raise SettingsError("That would leave no figures. Deliver the right ones first, or start a new store.")
    return replace(state, revisions=None, verdicts=())
