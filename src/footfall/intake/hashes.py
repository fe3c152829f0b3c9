"""inbox.json in the store: the hashes of an S3 inbox's files, so that each is downloaded once. It is only a cache."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Self

from pydantic import TypeAdapter, ValidationError

from footfall.store import ArchivedError, Store, as_json, digest
from footfall.store.backend import Entry

KEY = "inbox.json"


class InboxHashes:
    """The SHA-256 of each object's bytes. A folder's files have no tag to show a change, and are always read."""

    def __init__(self, stored: Mapping[str, str] | None = None) -> None:
        self._stored = stored or {}
        self._by_version = dict(self._stored)

    @classmethod
    def load(cls, store: Store) -> Self:
        with suppress(ValidationError, ArchivedError):
            if found := store.backend.get(KEY):
                return cls(TypeAdapter(dict[str, str]).validate_json(found.data))
        return cls()

    def save(self, store: Store) -> None:
        store.backend.put(KEY, as_json(self._by_version))

    @property
    def changed(self) -> bool:
        return self._by_version != self._stored

    def of(self, entry: Entry) -> str | None:
        return self._by_version.get(_version(entry))

    def learn(self, entry: Entry, data: bytes) -> None:
        if entry.tag:
            self._by_version[_version(entry)] = digest(data)

    def keep(self, entries: Iterable[Entry]) -> None:
        """Forget every other object: it has gone, or has changed since it was listed."""
        self._by_version = {_version(entry): sha256 for entry in entries if (sha256 := self.of(entry))}


def _version(entry: Entry) -> str:
    """A key for one state of an object. Not the tag alone, which on some servers is no hash of the bytes."""
    return f"{entry.name} {entry.size} {entry.modified} {entry.tag}"
