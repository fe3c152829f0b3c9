"""Every vintage, in a folder or on S3. docs/store.md describes the format."""

from footfall.store.addresses import absolute, connect, fetch, is_remote
from footfall.store.backend import StoreError, TooLargeError, UnavailableError
from footfall.store.ledger import Kind, Ledger, OvertakenError, Receipt, Run
from footfall.store.store import DamagedError, Store, as_json, digest, load, new_id

__all__ = [
    "DamagedError",
    "Kind",
    "Ledger",
    "OvertakenError",
    "Receipt",
    "Run",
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
