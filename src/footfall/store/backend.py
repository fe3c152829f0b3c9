"""The little that the store asks of a folder or a bucket."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Protocol, runtime_checkable

from footfall.errors import DataError, FootfallError
from footfall.languages import Message


class StoreError(FootfallError):
    """The store could not be read or written."""


class UnavailableError(StoreError):
    """The store did not answer, which may pass."""


class DamagedError(StoreError):
    """A listed file is missing, or is not what was written."""


class ArchivedError(DamagedError):
    """A file is in cold storage, and cannot be read until someone restores it."""


class TooLargeError(DataError):
    def __init__(self, name: str, limit: int) -> None:
        super().__init__(Message("error.over_size", name=name, limit=limit / 1e6))


@dataclass(frozen=True)
class Entry:
    name: str
    size: int
    modified: float
    whole: bool  # known to be complete, as an object is once it is listed
    tag: str | None = None  # changes with its bytes, where a listing tells that


@dataclass(frozen=True)
class Blob:
    data: bytes
    own_tag: str | None = None  # where the back end keeps one

    @property
    def tag(self) -> str:
        """Changes with the bytes."""
        return self.own_tag or sha256(self.data).hexdigest()


class Backend(Protocol):
    """Keys are paths with forward slashes. A failure is a StoreError, or an UnavailableError if it may pass."""

    def address(self, key: str = "") -> str:
        """Where a person finds this key. `fetch` takes it, and `connect` takes that of a folder of keys."""

    def get(self, key: str, limit: int | None = None) -> Blob | None:
        """What the key holds, if it exists. More than `limit` bytes is a TooLargeError."""

    def put(self, key: str, data: bytes) -> None:
        """Write durably. A reader sees the old content or the new, never a part."""

    def swap(self, key: str, data: bytes, tag: str | None) -> bool:
        """Write only if the key still has this tag (or, for None, does not exist), and say whether it did."""

    def delete(self, key: str) -> None:
        """Remove the key, if it exists."""

    def entries(self) -> list[Entry]:
        """The files at the top level."""

    def prepare(self) -> None:
        """Make sure that writing will work, before any time is spent on what is to be written."""


@runtime_checkable
class RecordsHashes(Protocol):
    """A back end on which reading is dear can offer this too. Copies that are up to date are then not read."""

    def recorded_hash(self, key: str) -> str | None:
        """The SHA-256 of what the key holds, if `put` wrote it and nothing has written there since."""
