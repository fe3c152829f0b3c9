"""Every vintage, in a folder or on S3. docs/store.md describes the format."""

from footfall.store.addresses import absolute, connect, fetch, is_remote
from footfall.store.backend import ArchivedError, DamagedError, StoreError, TooLargeError, UnavailableError
from footfall.store.ledger import Ledger, OvertakenError, Receipt, Run, RunKind
from footfall.store.store import Store, as_json, digest, load, new_id

__all__ = [
    "ArchivedError",
    "DamagedError",
    "Ledger",
    "OvertakenError",
    "Receipt",
    "Run",
    "RunKind",
    "Store",
    "StoreError",
    "TooLargeError",
    "UnavailableError",
    "absolute",
    "as_json",
    "connect",
    "digest",
    "fetch",
    "is_remote",
    "load",
    "new_id",
]
