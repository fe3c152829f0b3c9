"""From a path or an address to what lies there."""

import re
from pathlib import Path
from pkgutil import resolve_name

from footfall.errors import SettingsError
from footfall.store.backend import Backend
from footfall.store.folder import Folder

# The back end of each scheme. It is named, not imported, so that only its users wait for its library to load.
BACKENDS = {
    "s3": "footfall.store.bucket:Bucket",
}
SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
ADDRESS = re.compile(r"(?P<root>[^:]+://[\w.-]+)(/(?P<key>.*))?")


def is_remote(address: str) -> bool:
    """Whether this is a back end's address rather than a path. Any other kind of address is an error."""
    if not (scheme := SCHEME.match(address)):
        return False
    # The address is not repeated, as it may hold a password.
    if scheme[1] not in BACKENDS:
        known = " or ".join(f"{name}://bucket/prefix" for name in BACKENDS)
        raise SettingsError(f"{scheme[1]}:// addresses are not supported. Give a path or {known}.")
    if not ADDRESS.fullmatch(address):
        raise SettingsError(
            f"Write the address as {scheme[0]}bucket/prefix, with no keys or server in it. "
            "For S3, those go in AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
        )
    return True


def absolute(address: str, base: Path = Path()) -> str:
    """An address that means the same from any working folder."""
    return address if is_remote(address) else str((base / Path(address).expanduser()).absolute())


def connect(address: str, single_writer: bool = False) -> Backend:
    if not is_remote(address):
        return Folder(address)
    backend: Backend = resolve_name(BACKENDS[address.partition(":")[0]])(address, single_writer)
    return backend


def fetch(address: str, limit: int) -> bytes:
    """One file's bytes. A file of more than `limit` bytes is refused unread."""
    if is_remote(address) and (parts := ADDRESS.fullmatch(address)):
        found = connect(parts["root"]).get(parts["key"], limit) if parts["key"] else None
    else:
        path = Path(address).expanduser()
        found = None if path.is_dir() else Folder(path.parent).get(path.name, limit)
    if found is None:
        raise SettingsError(f"There is no file {address}. Check its name and where it is.")
    return found.data
