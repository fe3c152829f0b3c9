"""The history that a run works on: as the store holds it, and as deliveries change it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from footfall.errors import DataError
from footfall.history import matching, names_in
from footfall.intake.inbox import Arrival, series_of
from footfall.intake.merging import merge
from footfall.intake.verdict import Verdict
from footfall.settings import Settings
from footfall.store import OvertakenError, Receipt, Run, Store, as_json, digest

BLOCK = 1_000_000  # rows hashed at a time


@dataclass(frozen=True)
class Figures:
    base: Run | None = None  # the run that they were loaded from
    history: pd.DataFrame | None = field(default=None, repr=False)
    archive: pd.DataFrame | None = field(default=None, repr=False)  # superseded and retired values, for the gate
    # These two tell of the latest deliveries that changed anything, so a run with no new file still reports them.
    revisions: pd.DataFrame | None = field(default=None, repr=False)
    verdicts: tuple[tuple[str, Verdict], ...] = field(default=(), repr=False)
    receipts: tuple[Receipt, ...] = ()  # the deliveries taken in since `base`
    changed: bool = False  # by any of those

    @classmethod
    def of(cls, store: Store, run: Run | None) -> Self:
        if run is None:
            return cls()
        files = store.manifest(run)["files"]
        history = store.table(run, "history", categorical=["series"])
        archive, revisions = (
            store.table(run, name) if f"{name}.parquet" in files else None for name in ("archive", "revisions")
        )
        pa.default_memory_pool().release_unused()
        checked = json.loads(store.read(run, "validation.json"))["deliveries"]
        verdicts = tuple((one["name"], Verdict.from_json(json.dumps(one["verdict"]))) for one in checked)
        return cls(run, history, archive, revisions, verdicts)

    def renamed(self, settings: Settings) -> Self:
        """Under today's renames and retirements, which joining a delivery also applies."""
        if self.history is None:
            return self
        merged = merge(self.history, None, settings, self.archive)
        return replace(self, history=merged.history, archive=merged.archive)

    def applicable(self, settings: Settings, arrival: Arrival, to_come: Sequence[Arrival]) -> Settings:
        """Without the gate's entries for series that only a file still in the queue brings: those are not misspelt."""
        if not to_come:
            return settings
        stored = [name for table in (self.history, self.archive) if table is not None for name in table.series.unique()]
        here = [*map(settings.current_name, stored), *series_of([arrival], settings)]
        later = list(series_of(to_come, settings))

        def due(*patterns: str) -> bool:
            return all(matching([one], here) or not matching([one], later) for one in patterns)

        return settings.model_copy(
            update={
                "rename": {old: new for old, new in settings.rename.items() if due(settings.current_name(old))},
                "retire": tuple(one for one in settings.retire if due(settings.current_name(one))),
                "totals": {name: parts for name, parts in settings.totals.items() if due(name, *parts)},
                "expectations": tuple(
                    own.model_copy(update={"series": series})
                    for own in settings.expectations
                    if (series := tuple(filter(due, own.series))) or not own.series
                ),
            }
        )

    def judge(self, arrival: Arrival, settings: Settings, accept: str | None = None) -> Verdict | DataError:
        """The gate's verdict, or why the file could not be read."""
        if isinstance(arrival.content, DataError):
            return arrival.content
        from footfall.expectations import judge  # takes seconds, which a run with nothing to check is spared

        return judge(arrival.content.table, self.history, settings, self.archive, accept)

    def joined(self, arrival: Arrival, verdict: Verdict, file: str | None, settings: Settings) -> Self:
        """With a delivery that has passed, which the store keeps as `file`."""
        assert not isinstance(arrival.content, DataError)
        merged = merge(self.history, arrival.content.table, settings, self.archive)
        receipts = (*self.receipts, arrival.receipt(file, verdict.accepted))
        pa.default_memory_pool().release_unused()
        alike = self.history is not None and len(self.history) == len(merged.history) and merged.revisions.empty
        if alike and fingerprint(merged.history) == fingerprint(self.history):
            return replace(self, history=merged.history, archive=merged.archive, receipts=receipts)
        return replace(
            self,
            history=merged.history,
            archive=merged.archive,
            revisions=pd.concat([self.revisions if self.changed else None, merged.revisions], ignore_index=True),
            verdicts=(*(self.verdicts if self.changed else ()), (arrival.name, verdict)),
            receipts=receipts,
            changed=True,
        )

    def note(self, store: Store) -> bool:
        """List deliveries that changed nothing. False if `base` is no longer current, so that they may."""
        base = self.base.path if self.base else None
        receipts = [receipt.but(run=base) for receipt in self.receipts]
        try:
            store.amend(lambda ledger: ledger.still_at(base).with_receipts(receipts))
        except OvertakenError:
            return False
        return True

    def files(self) -> dict[str, bytes]:
        """What `of` reads back."""
        tables = {"history": self.history, "archive": self.archive, "revisions": self.revisions}
        checked = [{"name": name, "verdict": json.loads(verdict.to_json())} for name, verdict in self.verdicts]
        return {f"{name}.parquet": _stored(table) for name, table in tables.items() if table is not None} | {
            "validation.json": as_json({"passed": True, "deliveries": checked})
        }


def _stored(table: pd.DataFrame) -> bytes:
    """As Parquet with no note of pandas' types, so that categorical series read back as text."""
    if table.series.dtype == "category":  # a history that was cut still knows the names of later series
        table = table.assign(series=table.series.cat.set_categories(names_in(table).rename(None)))
    return bytes(table.to_parquet(index=False, store_schema=False))


def fingerprint(table: pd.DataFrame | None) -> str | None:
    """Of a table's rows, in any order and however they were stored."""
    if table is None or table.empty:
        return None
    table, rows = table.astype({"month": "datetime64[us]"}), np.empty(len(table), np.uint64)
    for start in range(0, len(table), BLOCK):
        rows[start : start + BLOCK] = pd.util.hash_pandas_object(table[start : start + BLOCK], index=False)
    rows.sort()
    return digest(rows.tobytes())
