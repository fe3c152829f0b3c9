"""The history that a run works on: as the store holds it, and as deliveries change it."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.history import COLUMNS, names_in, shaped
from footfall.intake.inbox import ReceivedFile
from footfall.intake.merging import merge
from footfall.intake.scale import Scale, scale_findings, scale_of
from footfall.intake.sites import Labels, given_site, name_by_site, site_findings
from footfall.intake.verdict import Verdict
from footfall.languages import Message
from footfall.memory import release_memory
from footfall.reading.units import scaled
from footfall.settings import Settings
from footfall.settings.forecasting import Span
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
    _plans: dict[tuple[str, str], tuple[Receipt, Scale]] = field(default_factory=dict, init=False, repr=False)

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
        release_memory()
        checked = json.loads(store.read(run, "validation.json"))["deliveries"]
        verdicts = tuple((one["name"], Verdict.from_dict(one["verdict"])) for one in checked)
        return cls(run, history, archive, revisions, verdicts, ledger.merged)

    def files(self) -> dict[str, bytes]:
        """The files of a run that `load` reads back."""
        assert self.history is not None
        tables = {"history": self.history, "archive": self.archive, "revisions": self.revisions}
        checked = [{"name": name, "verdict": verdict.to_dict()} for name, verdict in self.verdicts]
        return {f"{name}.parquet": _parquet(table) for name, table in tables.items() if table is not None} | {
            "validation.json": as_json({"passed": True, "deliveries": checked})
        }

    @property
    def deliveries(self) -> tuple[Receipt, ...]:
        """All that the history is made of, in the order in which they were merged."""
        return *self.earlier, *self.receipts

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
        cells = [cell for receipt in self.deliveries for cell in receipt.confirmed]
        if not cells or self.history is None:
            return settings
        table = shaped(pd.DataFrame([(settings.current_name(name), *rest) for name, *rest in cells], columns=COLUMNS))
        held = shaped(self.history[self.history.series.isin(table.series)]).merge(table.drop_duplicates())
        spans = [Span(start=f"{month:%Y-%m}", series=sorted(rows.series)) for month, rows in held.groupby("month")]
        return settings.model_copy(update={"confirmed": (*settings.confirmed, *spans)})

    @property
    def unit_size(self) -> float | None:
        """What a stored figure of 1 stands for, if a file has said."""
        return next((one.unit_size for one in self.deliveries[::-1] if one.unit_size), None)

    def with_unit(self, settings: Settings) -> Settings:
        """The settings, with the files' unit unless they have their own `unit_size`."""
        size = self.unit_size
        return settings.model_copy(update={"unit_size": size}) if size and settings.unit_size == 1 else settings

    def receipt(self, file: ReceivedFile, settings: Settings) -> Receipt:
        """The record of a file that is to be merged here: how it is read, its series named and its figures scaled."""
        return self._planned(file, settings)[0]

    def _planned(self, file: ReceivedFile, settings: Settings) -> tuple[Receipt, Scale]:
        """Worked out once, for the file's check and for its merge."""
        if (key := (file.sha256, file.name)) not in self._plans:
            self._plans[key] = self._plan(file, settings)
        return self._plans[key]

    def _plan(self, file: ReceivedFile, settings: Settings) -> tuple[Receipt, Scale]:
        receipt = Receipt(sha256=file.sha256, name=file.name, status="merged", labels=file.labels[0])
        if not (recalled := file.recalled):
            return receipt, Scale(None)
        merged, site = self.deliveries, settings.site or given_site(file.labels, self._sites)
        others = [*((one.labels, one.name) for one in merged), *self.queued] if merged else []
        names, stored = name_by_site(file.table, file.labels, self.history, others, site)
        table, history = relabel(file.table, names), relabel(self.history, stored)
        scale = scale_of(table, recalled.delivery.unit, history, self.unit_size, settings)
        return receipt.replace(
            reading=recalled.settings | ({"site": site} if site else {}),
            habit=recalled.habit.to_dict(),
            derived=tuple(recalled.derived),
            unit_size=scale.unit_size,
            factor=scale.factor,
            names=names,
            stored_names=stored,
            roster=digest(as_json(sorted(names.values() or names_in(file.table)))),
        ), scale

    @property
    def _sites(self) -> list[tuple[Labels, str | None]]:
        """The merged files, each with the site that a person gave it; none, if no file was given one."""
        sites = [((one.labels, one.name), (one.reading or {}).get("site")) for one in self.deliveries]
        return sites if any(site for _, site in sites) else []

    def check(
        self, file: ReceivedFile, settings: Settings, accept: str | None = None, elsewhere: Collection[str] = ()
    ) -> Verdict | DataError:
        """The gate's verdict, or why the file could not be read. Other files bring the series `elsewhere`."""
        if isinstance(file.content, DataError):
            return file.content
        receipt, scale = self._planned(file, settings)
        if scale.doubt:
            return DataError(Message("error.about_file", name=file.name, cause=scale.doubt))
        from footfall.expectations import judge  # takes seconds, which a run with nothing to check is spared

        state, table = self.relabelled(receipt.stored_names), as_stored(file.table, receipt)
        merged = self.deliveries
        usual = any(one.roster == receipt.roster for one in merged)
        settings, elsewhere = self.with_confirmed(settings), [*elsewhere, *receipt.stored_names.values()]
        verdict = judge(table, state.history, settings, state.archive, accept, elsewhere=elsewhere, usual_series=usual)
        findings = list(file.recalled.findings if file.recalled else ())
        if self.history is not None:
            new = all(one.factor != receipt.factor for one in merged)
            findings += scale_findings(
                scale, file.content.unit, self.unit_size or settings.unit_size, new, not verdict.passed
            )
            if not receipt.names:
                others = [(one.labels, one.name) for one in merged if not one.removes]
                findings += site_findings(table, file.labels, self.history, others, not verdict.passed)
        return verdict.with_findings(findings, accept)

    def merged(self, table: pd.DataFrame, receipt: Receipt, verdict: Verdict, settings: Settings) -> Self:
        """With a delivery that has passed the gate."""
        before = self.relabelled(receipt.stored_names)
        merged = merge(before.history, as_stored(table, receipt), settings, before.archive)
        release_memory()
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


def as_stored(table: pd.DataFrame, receipt: Receipt) -> pd.DataFrame:
    """A delivery's figures under the history's names, and in its unit."""
    return scaled(relabel(table, receipt.names), receipt.factor)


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
    return digest(rows.data)
