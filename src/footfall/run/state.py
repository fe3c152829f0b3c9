"""The history that a run works on: as the store holds it, and as deliveries change it."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from footfall.errors import DataError
from footfall.history import COLUMNS, names_in, shaped
from footfall.intake.inbox import ReceivedFile
from footfall.intake.merging import merge
from footfall.intake.sites import Labels, name_by_site
from footfall.intake.verdict import Verdict
from footfall.settings import Settings
from footfall.settings.forecasting import Span
from footfall.settings.reading import Reading
from footfall.store import Ledger, Receipt, Run, Store, as_json, digest

BLOCK = 1_000_000  # rows hashed at a time


@dataclass(frozen=True)
class HistoryState:
    """A run's history, with all that the gate and the report need to know of how it came about."""

    base: Run | None = None  # the run that it was loaded from
    history: pd.DataFrame | None = field(default=None, repr=False)
    archive: pd.DataFrame | None = field(default=None, repr=False)  # superseded, retired and renamed figures
    # These two tell of the latest deliveries that changed anything, so a run with no new file still reports them.
    revisions: pd.DataFrame | None = field(default=None, repr=False)
    verdicts: tuple[tuple[str, Verdict], ...] = field(default=(), repr=False)
    earlier: tuple[Receipt, ...] = field(default=(), repr=False)  # the deliveries merged up to `base`
    receipts: tuple[Receipt, ...] = ()  # those merged since
    queued: tuple[Labels, ...] = ()  # of the files that are to be merged in this run
    withdrawn: tuple[str, ...] = ()  # the ids of those taken back since
    changed: bool = False  # whether any of `receipts` changed a figure

    @classmethod
    def load(cls, store: Store, ledger: Ledger, run: Run | None) -> Self:
        """As a run left it; empty, for no run."""
        if run is None:
            return cls()
        files = store.manifest(run)["files"]
        history = store.table(run, "history", categorical=["series"])
        archive, revisions = (
            store.table(run, name) if f"{name}.parquet" in files else None for name in ("archive", "revisions")
        )
        pa.default_memory_pool().release_unused()
        checked = json.loads(store.read(run, "validation.json"))["deliveries"]
        verdicts = tuple((one["name"], Verdict.from_dict(one["verdict"])) for one in checked)
        return cls(run, history, archive, revisions, verdicts, ledger.merged)

    def files(self) -> dict[str, bytes]:
        """The files of a run that `load` reads back."""
        tables = {"history": self.history, "archive": self.archive, "revisions": self.revisions}
        checked = [{"name": name, "verdict": verdict.to_dict()} for name, verdict in self.verdicts]
        return {f"{name}.parquet": _parquet(table) for name, table in tables.items() if table is not None} | {
            "validation.json": as_json({"passed": True, "deliveries": checked})
        }

    @property
    def names(self) -> set[str]:
        """Every series that is stored, retired ones and former names included."""
        return {name for table in (self.history, self.archive) if table is not None for name in names_in(table)}

    def renamed(self, settings: Settings) -> Self:
        """Under today's renames and retirements, which merging a delivery also applies."""
        if self.history is None:
            return self
        merged = merge(self.history, None, settings, self.archive)
        return replace(self, history=merged.history, archive=merged.archive)

    def with_confirmed(self, settings: Settings) -> Settings:
        """The settings, with the figures that were let in by --accept, and are still as they were, as `confirmed`."""
        cells = [cell for receipt in (*self.earlier, *self.receipts) for cell in receipt.confirmed]
        if not cells or self.history is None:
            return settings
        table = shaped(pd.DataFrame([(settings.current_name(name), *rest) for name, *rest in cells], columns=COLUMNS))
        held = shaped(self.history[self.history.series.isin(table.series)]).merge(table.drop_duplicates())
        spans = [Span(start=f"{month:%Y-%m}", series=sorted(rows.series)) for month, rows in held.groupby("month")]
        return settings.model_copy(update={"confirmed": (*settings.confirmed, *spans)})

    def receipt(self, file: ReceivedFile, settings: Settings) -> Receipt:
        """The record of a file that is to be merged here, which says how it is read and its series are named."""
        names: tuple[dict[str, str], dict[str, str]] = {}, {}
        if self.history is not None and (merged := (*self.earlier, *self.receipts)):
            others = [*((one.labels, one.name) for one in merged), *self.queued]
            names = name_by_site(file.table, file.labels, self.history, others)
        return Receipt(
            sha256=file.sha256,
            name=file.name,
            status="merged",
            reading=settings.model_dump(mode="json", include=set(Reading.model_fields), exclude_defaults=True),
            labels=file.labels[0],
            names=names[0],
            stored_names=names[1],
            roster=digest(as_json(sorted(names[0].values() or names_in(file.table)))),
        )

    def check(
        self, file: ReceivedFile, settings: Settings, accept: str | None = None, elsewhere: Collection[str] = ()
    ) -> Verdict | DataError:
        """The gate's verdict, or why the file could not be read. Other files bring the series `elsewhere`."""
        if isinstance(file.content, DataError):
            return file.content
        from footfall.expectations import judge  # takes seconds, which a run with nothing to check is spared

        receipt = self.receipt(file, settings)
        state, table = self.relabelled(receipt.stored_names), relabel(file.table, receipt.names)
        usual = any(one.roster == receipt.roster for one in (*self.earlier, *self.receipts))
        settings, elsewhere = self.with_confirmed(settings), [*elsewhere, *receipt.stored_names.values()]
        return judge(table, state.history, settings, state.archive, accept, elsewhere=elsewhere, usual_series=usual)

    def merged(self, table: pd.DataFrame, receipt: Receipt, verdict: Verdict, settings: Settings) -> Self:
        """With a delivery that has passed the gate."""
        before = self.relabelled(receipt.stored_names)
        merged = merge(before.history, relabel(table, receipt.names), settings, before.archive)
        pa.default_memory_pool().release_unused()
        state = replace(self, history=merged.history, archive=merged.archive, receipts=(*self.receipts, receipt))
        alike = self.history is not None and len(self.history) == len(merged.history) and merged.revisions.empty
        if alike and table_hash(merged.history) == table_hash(self.history):
            return state
        return replace(
            state,
            revisions=pd.concat([self.revisions if self.changed else None, merged.revisions], ignore_index=True),
            verdicts=(*(self.verdicts if self.changed else ()), (receipt.name, verdict)),
            changed=True,
        )

    def relabelled(self, names: Mapping[str, str]) -> Self:
        """With some series under other names for good, unlike those of the setting `rename`."""
        return replace(self, history=relabel(self.history, names), archive=relabel(self.archive, names))


def relabel(table: pd.DataFrame | None, names: Mapping[str, str]) -> pd.DataFrame | None:
    if table is None or not names:
        return table
    return table.assign(series=table.series.astype(str).replace(names).astype(table.series.dtype.name))


def _parquet(table: pd.DataFrame) -> bytes:
    """As Parquet with no note of pandas' types, so that categorical series read back as text."""
    if table.series.dtype == "category":  # a history that was cut still knows the names of later series
        table = table.assign(series=table.series.cat.set_categories(names_in(table).rename(None)))
    return bytes(table.to_parquet(index=False, store_schema=False))


def table_hash(table: pd.DataFrame | None) -> str | None:
    """A hash of a table's rows, in any order and however they were stored."""
    if table is None or table.empty:
        return None
    table, rows = table.astype({"month": "datetime64[us]"}), np.empty(len(table), np.uint64)
    for start in range(0, len(table), BLOCK):
        rows[start : start + BLOCK] = pd.util.hash_pandas_object(table[start : start + BLOCK], index=False)
    rows.sort()
    return digest(rows.tobytes())
