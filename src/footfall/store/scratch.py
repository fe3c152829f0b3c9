"""scratch/ in the store: what a run and a cluster's workers hand each other, as zip files of plain formats."""

import logging
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from secrets import token_hex
from typing import Any, Self
from zipfile import ZipFile

import numpy as np

from footfall.errors import FootfallError, SettingsError
from footfall.store import Store, StoreError, connect
from footfall.store.backend import Backend, Entry

log = logging.getLogger(__name__)

FOLDER = "scratch"
ARCHIVE_NAME = re.compile(r"(?P<expires>\d+)-[0-9a-f]{16}\..+\.zip")
UNFINISHED = re.compile(r"\.[0-9a-f]{16}\.part")  # a write to a folder that was killed
LONGEST_WRITE = 3600


@dataclass(frozen=True)
class Scratch:
    """One run's scratch files. Their names begin with the time by which that run must have ended, killed or not."""

    store: Store
    id: str
    folder: str | None = None  # of this machine, to hold the files instead of the store

    @classmethod
    @contextmanager
    def opened(cls, store: Store, seconds: float) -> Iterator[Self]:
        scratch = cls(store, f"{time.time() + seconds:.0f}-{token_hex(8)}")
        try:
            yield scratch
        finally:
            sweep(store, scratch.id)

    def put(self, name: str, files: Mapping[str, bytes]) -> None:
        zipped = BytesIO()
        with ZipFile(zipped, "w") as archive:
            for member, data in files.items():
                archive.writestr(member, data)
        self._backend.put(self._key(name), zipped.getvalue())

    def get(self, name: str) -> dict[str, bytes]:
        with ZipFile(self._download(name)) as archive:
            return {member: archive.read(member) for member in archive.namelist()}

    def take(self, name: str) -> dict[str, bytes]:
        """Get files that are read only once, and free their space."""
        files = self.get(name)
        with suppress(FootfallError):  # they are swept up when the run ends
            self._backend.delete(self._key(name))
        return files

    def put_arrays(self, name: str, arrays: Mapping[str, Any]) -> None:
        np.savez(zipped := BytesIO(), **arrays)
        self._backend.put(self._key(name), zipped.getvalue())

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return dict(np.load(self._download(name), allow_pickle=False))

    @property
    def _backend(self) -> Backend:
        return connect(self.folder) if self.folder else self.store.backend

    def _download(self, name: str) -> BytesIO:
        if (found := self._backend.get(self._key(name))) is None:
            raise StoreError(
                f"{self.store.address(self._key(name))} is not there. The run and every worker must see one store: "
                "use s3:// with the same AWS_* variables, or a folder that all mount at the same path."
            )
        return BytesIO(found.data)

    def _key(self, name: str) -> str:
        return f"{FOLDER}/{self.id}.{name}.zip"


def sweep(store: Store, ended: str | None = None) -> None:
    """Delete the scratch files of a run that has ended, and of any whose time is up. A failure here loses no run."""

    def is_spent(entry: Entry) -> bool:
        if zipped := ARCHIVE_NAME.fullmatch(entry.name):
            return entry.name.startswith(f"{ended}.") or int(zipped["expires"]) < time.time()
        return bool(UNFINISHED.fullmatch(entry.name)) and entry.modified + LONGEST_WRITE < time.time()

    entries = []
    try:
        with suppress(SettingsError):  # there is no such folder yet
            entries = connect(store.address(FOLDER)).entries()
        for entry in filter(is_spent, entries):
            store.backend.delete(f"{FOLDER}/{entry.name}")
    except FootfallError as error:
        log.warning("Scratch files are left for a later run. %s", error)
