"""From a path or an s3:// address to what lies there."""

from pathlib import Path

from footfall.errors import SettingsError
from footfall.store.backend import Backend, is_remote
from footfall.store.folder import Folder


def connect(address: str, single_writer: bool = False) -> Backend:
    if not is_remote(address):
        return Folder(address)
    from footfall.store.bucket import Bucket  # only S3 users wait for boto3 to load

    return Bucket(address, single_writer)


def fetch(address: str, limit: int) -> bytes:
    """One file's bytes. A file of more than `limit` bytes is refused unread."""
    if is_remote(address):
        bucket, _, name = address.removeprefix("s3://").partition("/")
        found = connect(f"s3://{bucket}").get(name, limit) if name else None
    else:
        path = Path(address).expanduser()
        found = None if path.is_dir() else Folder(path.parent).get(path.name, limit)
    if found is None:
        raise SettingsError(f"There is no file {address}. Check its name and where it is.")
    return found.data
