"""The little that the store asks of a folder or a bucket."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from footfall.errors import DataError, FootfallError, SettingsError


class StoreError(FootfallError):
    """The store could not be read or written."""


class UnavailableError(StoreError):
    """The store did not answer, which may pass."""


class TooLargeError(DataError):
    def __init__(self, name: str, limit: int) -> None:
        super().__init__(f"{name} is larger than the limit of {limit / 1e6:,.0f} MB. Deliver it in several files.")


@dataclass(frozen=True)
class Entry:
    name: str
    size: int
    modified: float
    whole: bool  # known to be complete, as an object is once it is listed


@dataclass(frozen=True)
class Version:
    data: bytes
    tag: str


class Backend(Protocol):
    def address(self, key: str = "") -> str:
        """Where a person finds this key."""

    def get(self, key: str, limit: int | None = None) -> Version | None:
        """What the key holds, if it exists."""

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


def is_remote(address: str) -> bool:
    """Whether this is an s3:// address rather than a path. Any other kind of address is an error."""
    scheme = re.match(r"([A-Za-z][A-Za-z0-9+.-]+)://", address)
    if scheme and scheme[1] != "s3":
        raise SettingsError(f"{scheme[1]}:// addresses are not supported. Give a path or s3://bucket/prefix.")
    if scheme and not re.fullmatch(r"s3://[\w.-]+(/.*)?", address):
        # The address is not repeated, as it may hold a password.
        raise SettingsError(
            "An s3:// address is s3://bucket/prefix. Give keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
            "and the server in AWS_ENDPOINT_URL."
        )
    return bool(scheme)


def absolute(address: str, base: Path = Path()) -> str:
    """An address that means the same from any working folder."""
    return address if is_remote(address) else str((base / Path(address).expanduser()).absolute())
