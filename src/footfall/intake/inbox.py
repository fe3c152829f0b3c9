"""Files as they are received: named by a person, or found in the inbox."""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import accumulate, groupby
from pathlib import PurePath
from typing import Self

import pandas as pd
import pyarrow as pa

from footfall.errors import DataError, SettingsError
from footfall.reading import MAX_BYTES, Delivery, parse, read_drivers
from footfall.settings import Settings
from footfall.store import Receipt, Store, StoreError, TooLargeError, UnavailableError, connect, digest, fetch
from footfall.store.backend import Backend, Entry

log = logging.getLogger(__name__)

# Browsers and copying programs give an unfinished file another ending, such as .part or .crdownload.
TEXT = (".csv", ".tsv", ".txt")
ENDINGS = (*TEXT, ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".gz")
LOCKS = (".", "~$")  # how the names of hidden files and of Office's lock files begin
PATIENCE = 120  # times settle_seconds, for a text file that may be a stalled copy
BLOCK = 512  # bytes; programs that copy write multiples of it


@dataclass(frozen=True)
class Arrival:
    name: str
    sha256: str
    packed: bytes | None = field(repr=False)  # a long table packs to a tenth; None for a file too large to take
    content: Delivery | DataError = field(repr=False)
    size: int = 0

    @classmethod
    def of(cls, name: str, data: bytes, settings: Settings) -> Self:
        try:
            content: Delivery | DataError = parse(data, name, settings)
        except DataError as error:
            content = error
        packed = pa.compress(data, "zstd", asbytes=True)
        pa.default_memory_pool().release_unused()
        return cls(name, digest(data), packed, content, len(data))

    @property
    def data(self) -> bytes | None:
        return self.packed and pa.decompress(self.packed, self.size, "zstd", asbytes=True)

    @cached_property
    def last_month(self) -> str:
        return f"{self.content.table.month.max():%Y-%m}" if isinstance(self.content, Delivery) else ""

    def keep(self, store: Store | None) -> str | None:
        return store.keep(self.name, data) if store and (data := self.data) is not None else None

    def receipt(self, file: str | None, accepted: str | None = None) -> Receipt:
        return Receipt(sha256=self.sha256, name=self.name, status="merged", file=file, accepted=accepted)


def named(addresses: Sequence[str], settings: Settings) -> list[Arrival]:
    """The files that a person gave, oldest month first. They are tried even if they have been seen before."""
    sources = [(PurePath(address).name, address, partial(fetch, address, MAX_BYTES)) for address in addresses]
    return sorted(_received(sources, (), settings), key=lambda arrival: arrival.last_month)


def waiting(inbox: str, seen: Collection[str], settings: Settings, as_of: str | None = None) -> list[Arrival]:
    """The inbox's finished files whose hashes are not among those seen, in the order in which to merge them."""
    place = connect(inbox)
    entries = [entry for entry in place.entries() if _is_delivery(entry, place, settings)]
    entries = sorted(_settled(entries, place, settings.settle_seconds), key=lambda entry: (entry.modified, entry.name))
    sources = [(entry.name, f"{entry.name} {entry.size}", partial(_take, place, entry.name)) for entry in entries]
    found = _received(sources, seen, settings)
    # A copy that had only paused may have gone on while it was read.
    moved = {_printable(entry.name) for entry in set(entries) - set(place.entries())}
    found = [arrival for arrival in found if arrival.name not in moved]
    by_name = {_printable(entry.name): entry for entry in entries}
    return _in_turn([one for one in found if not _may_go_on(one, by_name[one.name], settings)], as_of or "")


def by_month(arrivals: Sequence[Arrival]) -> list[list[Arrival]]:
    """A batch for each month, so that months missed while the machine was off each get their vintage."""
    return [list(batch) for _, batch in groupby(arrivals, key=lambda arrival: arrival.last_month)]


def series_of(arrivals: Sequence[Arrival], settings: Settings) -> set[str]:
    tables = (arrival.content.table for arrival in arrivals if isinstance(arrival.content, Delivery))
    return {settings.current_name(name) for table in tables for name in table.series.unique()}


def drivers(settings: Settings) -> pd.DataFrame | None:
    try:
        return read_drivers(settings.drivers, settings.decimal, settings.date_order) if settings.drivers else None
    except DataError as error:
        raise SettingsError(f"setting 'drivers': {error}") from None


def _received(
    sources: Sequence[tuple[str, str, Callable[[], bytes | None]]], seen: Collection[str], settings: Settings
) -> list[Arrival]:
    """Each source is a name, what identifies the file if it is too large to hash, and a way to get its bytes."""
    found: dict[str, Arrival] = {}
    for raw, identity, get in sources:
        name = _printable(raw)
        try:
            data = get()
        except TooLargeError as error:
            sha256 = digest(_printable(identity).encode())
            if sha256 not in seen:
                found[sha256] = Arrival(name, sha256, None, error)
            continue
        if data is not None and (sha256 := digest(data)) not in seen and sha256 not in found:
            found[sha256] = Arrival.of(name, data, settings)
    return list(found.values())


def _in_turn(by_age: Sequence[Arrival], as_of: str) -> list[Arrival]:
    """Oldest month first. But a correction of published months follows every older file, which might undo it."""
    reached = accumulate((arrival.last_month for arrival in by_age), max)
    turns = {
        arrival.sha256: month if arrival.last_month <= as_of else arrival.last_month
        for arrival, month in zip(by_age, reached, strict=True)
    }
    return sorted(by_age, key=lambda arrival: turns[arrival.sha256])


def _may_go_on(arrival: Arrival, entry: Entry, settings: Settings) -> bool:
    """Half a workbook cannot be read, but half a CSV can, with 12345 cut to 1234."""
    if entry.whole or not entry.name.lower().endswith(TEXT):
        return False
    if abs(time.time() - entry.modified) >= PATIENCE * settings.settle_seconds or not (data := arrival.data):
        return False
    if not data[-2:].removesuffix(b"\0").endswith((b"\n", b"\r")):  # UTF-16 adds the zero
        sign = "stops in the middle of a line, as a stalled copy does"
    elif len(data) % BLOCK == 0:
        sign = "stops at the end of a disk block, as a stalled copy does"
    elif settings.sum_days:
        sign = "is to be added up, which would go wrong if its copy had stalled"
    else:
        return False
    log.warning(
        "%s %s. It is left until it is %.0f minutes old. If it is whole, `footfall run FILE` takes it now.",
        arrival.name,
        sign,
        PATIENCE * settings.settle_seconds / 60,
    )
    return True


def _take(place: Backend, name: str) -> bytes | None:
    """One file that cannot be opened, as while Windows copies it, must not hold up the others."""
    try:
        found = place.get(name, MAX_BYTES)
    except UnavailableError:
        raise
    except StoreError as error:
        log.warning("%s", _printable(str(error)))
        return None
    return found.data if found else None


def _is_delivery(entry: Entry, place: Backend, settings: Settings) -> bool:
    if entry.name.startswith(LOCKS) or not entry.size or place.address(entry.name) == settings.drivers:
        return False
    if not entry.name.lower().endswith(ENDINGS):
        log.info("Passed over %s: the inbox takes %s.", _printable(entry.name), ", ".join(ENDINGS))
        return False
    return True


def _settled(entries: list[Entry], place: Backend, seconds: float) -> list[Entry]:
    """Those that have lain unchanged for so long, waiting for any that are younger."""
    age = min((time.time() - entry.modified for entry in entries if not entry.whole), default=seconds)
    if (wait := seconds - max(age, 0)) <= 0:
        return entries
    log.info("Waiting %.0f s, in case a file is still being copied into the inbox.", wait)
    time.sleep(wait)
    now = set(place.entries())
    for entry in set(entries) - now:
        log.info("%s is still being written. The next run will take it.", _printable(entry.name))
    return [entry for entry in entries if entry in now]


def _printable(name: str) -> str:
    """A file's name can hold terminal codes, and bytes that are not text."""
    return "".join(character if character.isprintable() else " " if character.isspace() else "?" for character in name)
