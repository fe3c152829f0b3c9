"""Files as they are received: named by a person, or found in the inbox."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from itertools import accumulate, groupby
from pathlib import PurePath
from typing import Self

import pandas as pd
import pyarrow as pa

from footfall.errors import DataError
from footfall.history.totals import JOIN
from footfall.intake.aligning import NOTHING, open_month
from footfall.intake.habits import Habit, Recalled, given_settings, read_as_before
from footfall.intake.hashes import InboxHashes
from footfall.intake.sites import Labels, site_of_file
from footfall.languages import Message
from footfall.memory import release_memory
from footfall.reading import MAX_BYTES, Delivery
from footfall.settings import Settings
from footfall.store import Ledger, Receipt, StoreError, TooLargeError, UnavailableError, connect, digest, fetch
from footfall.store.backend import Backend, Entry

log = logging.getLogger(__name__)

# Browsers and copying programs give an unfinished file another ending, such as .part or .crdownload.
TEXT = (".csv", ".tsv", ".txt")
ENDINGS = (*TEXT, ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".gz")
LOCKS = (".", "~$")  # how the names of hidden files and of Office's lock files begin
STALL_FACTOR = 120  # times settle_seconds, for a text file that may be a stalled copy
TINY = 200  # bytes: a month or two of one site, which another site's file can equal, as when both are shut
DISK_BLOCK = 512  # bytes; programs that copy write multiples of it

Seen = tuple[str, str]  # the hash and the name of a file that the store lists


@dataclass(frozen=True)
class ReceivedFile:
    """A file's bytes, and the figures that were read from them or the reason why none could be."""

    name: str
    sha256: str
    packed: bytes | None = field(repr=False)  # a long table packs to a tenth; None for one that could not be taken
    content: Delivery | DataError = field(repr=False)
    size: int = 0
    recalled: Recalled | None = field(default=None, repr=False)  # how it was read

    @classmethod
    def of(cls, name: str, data: bytes, settings: Settings, habits: Sequence[Habit] = (), sha256: str = "") -> Self:
        """Read a file. If the caller keeps no reference to its bytes, they are freed once they are split and packed."""
        sha256, size, unread = sha256 or digest(data), len(data), [data]
        with ThreadPoolExecutor(1) as pool:
            packing = pool.submit(pa.compress, data, "zstd", asbytes=True)
            del data

            def take() -> bytes:
                return unread.pop() if unread else _unpacked(packing.result(), size)

            try:
                recalled = read_as_before(take, name, settings, habits)
                recalled = replace(recalled, delivery=replace(recalled.delivery, tables=()))
                content: Delivery | DataError = recalled.delivery
            except DataError as error:
                recalled, content = None, error
        release_memory()
        return cls(name, sha256, packing.result(), content, size, recalled)

    @property
    def data(self) -> bytes | None:
        return self.packed and _unpacked(self.packed, self.size)

    @cached_property
    def last_month(self) -> str:
        return f"{self.content.table.month.max():%Y-%m}" if isinstance(self.content, Delivery) else ""

    @property
    def table(self) -> pd.DataFrame:
        """Its figures; none, if it could not be read."""
        return self.content.table if isinstance(self.content, Delivery) else NOTHING

    @property
    def labels(self) -> Labels:
        return JOIN.join(map(str, self.table.get("shared", pd.Series()).unique())), self.name


def read_files(addresses: Sequence[str], settings: Settings, ledger: Ledger | None = None) -> list[ReceivedFile]:
    """The files that a person gave, oldest month first.

    They are tried even if they have been seen before, but for one that only repeats the store's latest delivery.
    """
    latest = ledger.deliveries[-1:] if ledger and len(addresses) == 1 else ()
    novelty = _Novelty([(one.sha256, one.name) for one in latest if _reads_alike(one, addresses[0], settings)])
    habits = Habit.of(ledger.merged if ledger else ())
    files = (
        _read_new(PurePath(address).name, address, partial(fetch, address, MAX_BYTES), novelty, settings, habits)
        for address in addresses
    )
    return sorted(filter(None, files), key=lambda file: file.last_month)


def _reads_alike(earlier: Receipt, address: str, settings: Settings) -> bool:
    """Whether the bytes of a merged delivery would give the same figures again. A month may have ended since."""
    if earlier.status != "merged" or earlier.reading is None or earlier.name != printable(PurePath(address).name):
        return False
    same_month = open_month(datetime.fromisoformat(earlier.received)) == open_month()
    return same_month and not settings.afresh and given_settings(settings).items() <= earlier.reading.items()


def read_inbox(
    address: str,
    seen: Collection[Seen],
    settings: Settings,
    as_of: str | None = None,
    hashes: InboxHashes | None = None,
    habits: Sequence[Habit] = (),
) -> list[ReceivedFile]:
    """The inbox's finished files that have not been seen, in the order in which to merge them.

    A file is not downloaded if `hashes` shows that it has been seen. They learn of those that are.
    """
    inbox, novelty, hashes = connect(address), _Novelty(seen), hashes or InboxHashes()
    entries = [entry for entry in inbox.entries() if _is_delivery(entry, inbox, settings)]
    entries = sorted(_settled(entries, inbox, settings.settle_seconds), key=lambda entry: (entry.modified, entry.name))
    found, habits, listed = [], list(habits), {name for _, name in seen}
    for entry in entries:
        if (known := hashes.of(entry)) and not novelty.is_new(known, printable(entry.name), entry.size):
            continue
        take = partial(_take, inbox, entry, hashes, listed)
        found.append(_read_new(entry.name, f"{entry.name} {entry.size}", take, novelty, settings, habits))
    # A copy that had only paused may have gone on while it was read.
    unmoved = set(entries) & set(inbox.entries())
    hashes.keep(unmoved)
    by_name = {printable(entry.name): entry for entry in unmoved}
    read = [file for file in found if file and file.name in by_name]
    return _merge_order([one for one in read if not _may_be_partial(one, by_name[one.name], settings)], as_of or "")


def by_month(files: Sequence[ReceivedFile]) -> list[list[ReceivedFile]]:
    """A batch for each month, so that months missed while the machine was off each get their vintage."""
    return [list(batch) for _, batch in groupby(files, key=lambda file: file.last_month)]


class _Novelty:
    """Which files are new, given those that the store lists and those taken since."""

    def __init__(self, seen: Collection[Seen]) -> None:
        self.senders: defaultdict[str, set[str]] = defaultdict(set)  # by hash, the sites that its files were named for
        for sha256, name in seen:
            self.add(sha256, name)

    def add(self, sha256: str, name: str) -> None:
        self.senders[sha256].add(site_of_file(name))

    def is_new(self, sha256: str, name: str, size: int) -> bool:
        sites, site = self.senders[sha256], site_of_file(name)
        return not sites or (size < TINY and site not in sites and all([*sites, site]))


def _read_new(
    name: str,
    identity: str,
    get: Callable[[], bytes | None],
    novelty: _Novelty,
    settings: Settings,
    habits: list[Habit],
) -> ReceivedFile | None:
    """A file, unless it has been seen. `identity` stands in for its bytes if they cannot be taken."""
    name = printable(name)
    try:
        data = get()
    except DataError as error:
        sha256 = digest(printable(identity).encode())
        return ReceivedFile(name, sha256, None, error) if novelty.is_new(sha256, name, MAX_BYTES) else None
    if data is None or not novelty.is_new(sha256 := digest(data), name, len(data)):
        return None
    novelty.add(sha256, name)
    handed, data = [data], None
    file = ReceivedFile.of(name, handed.pop(), settings, habits, sha256)
    if file.recalled and not file.recalled.findings:  # a history may come together with its next month
        habits.append(file.recalled.habit)
    return file


def _unpacked(packed: bytes, size: int) -> bytes:
    return bytes(pa.decompress(packed, size, "zstd", asbytes=True))


def _merge_order(by_age: Sequence[ReceivedFile], as_of: str) -> list[ReceivedFile]:
    """Oldest month first. But a correction of published months follows every older file, which might undo it."""
    reached = accumulate((file.last_month for file in by_age), max)
    turns = [
        month if file.last_month <= as_of else file.last_month for file, month in zip(by_age, reached, strict=True)
    ]
    return [by_age[place] for place in sorted(range(len(turns)), key=turns.__getitem__)]


def _may_be_partial(file: ReceivedFile, entry: Entry, settings: Settings) -> bool:
    """Half a workbook cannot be read, but half a CSV can, with 12345 cut to 1234."""
    if entry.whole or not entry.name.lower().endswith(TEXT):
        return False
    if abs(time.time() - entry.modified) >= STALL_FACTOR * settings.settle_seconds or not (data := file.data):
        return False
    if not data[-2:].removesuffix(b"\0").endswith((b"\n", b"\r")):  # UTF-16 adds the zero
        sign = "stops in the middle of a line, as a stalled copy does"
    elif len(data) % DISK_BLOCK == 0:
        sign = "stops at the end of a disk block, as a stalled copy does"
    elif any(map((file.recalled.settings if file.recalled else vars(settings)).get, ("sum_days", "sum_rows"))):
        sign = "is to be added up, which would go wrong if its copy had stalled"
    else:
        return False
    log.warning(
        "%s %s. It is left until it is %.0f minutes old. If it is whole, `footfall run FILE` takes it now.",
        file.name,
        sign,
        STALL_FACTOR * settings.settle_seconds / 60,
    )
    return True


def _take(inbox: Backend, entry: Entry, hashes: InboxHashes, listed: Collection[str]) -> bytes | None:
    """A file that cannot be opened holds up no other. It is refused, unless its name is `listed` in the store."""
    if entry.size > MAX_BYTES:
        raise TooLargeError(entry.name, MAX_BYTES)
    try:
        found = inbox.get(entry.name, MAX_BYTES)
    except UnavailableError:
        raise
    except StoreError as error:
        log.warning("%s", printable(str(error)))
        if printable(entry.name) not in listed:
            raise DataError(Message("error.unopened")) from None
        return None
    if found:
        hashes.learn(entry, found.data)
    return found.data if found else None


def _is_delivery(entry: Entry, inbox: Backend, settings: Settings) -> bool:
    if entry.name.startswith(LOCKS) or not entry.size or inbox.address(entry.name) == settings.drivers:
        return False
    if not entry.name.lower().endswith(ENDINGS):
        log.info("Passed over %s: the inbox takes %s.", printable(entry.name), ", ".join(ENDINGS))
        return False
    return True


def _settled(entries: list[Entry], inbox: Backend, seconds: float) -> list[Entry]:
    """Those that have lain unchanged for so long, waiting for any that are younger."""
    age = min((time.time() - entry.modified for entry in entries if not entry.whole), default=seconds)
    if (wait := seconds - max(age, 0)) <= 0:
        return entries
    log.info("Waiting %.0f s, in case a file is still being copied into the inbox.", wait)
    time.sleep(wait)
    now = set(inbox.entries())
    for entry in set(entries) - now:
        log.info("%s is still being written. The next run will take it.", printable(entry.name))
    return [entry for entry in entries if entry in now]


def printable(name: str) -> str:
    """A file's name can hold terminal codes, and bytes that are not text."""
    return "".join(character if character.isprintable() else " " if character.isspace() else "?" for character in name)
