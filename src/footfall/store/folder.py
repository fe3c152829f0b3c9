"""A store's files in a local folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

from footfall.errors import SettingsError
from footfall.store.backend import Blob, Entry, StoreError, TooLargeError


class Folder:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser().absolute()

    def address(self, key: str = "") -> str:
        return str(self.root / key)

    def get(self, key: str, limit: int | None = None) -> Blob | None:
        path = self.root / key
        with self._translating_errors("read", key):
            try:
                if limit is not None and path.stat().st_size > limit:
                    raise TooLargeError(key, limit)
                with path.open("rb") as file:
                    data = file.read(-1 if limit is None or path.is_file() else limit + 1)
            except FileNotFoundError:
                return None
        if limit is not None and len(data) > limit:  # a pipe has no size to ask for
            raise TooLargeError(key, limit)
        return Blob(data)

    def put(self, key: str, data: bytes) -> None:
        path = self.root / key
        draft = path.with_name(f".{token_hex(8)}.part")
        with self._translating_errors("write", key):
            new = [folder for folder in path.parents if not folder.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("xb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
            for entry in [path, *new]:
                _flush(entry.parent)

    def swap(self, key: str, data: bytes, tag: str | None) -> bool:
        from filelock import FileLock

        # The system releases this lock when its holder dies, so a killed run blocks nobody.
        with self._translating_errors("lock", key), FileLock(self.root / ".lock", timeout=300):
            present = self.get(key)
            if (present and present.tag) != tag:
                return False
            self.put(key, data)
            return True

    def delete(self, key: str) -> None:
        with self._translating_errors("delete", key):
            (self.root / key).unlink(missing_ok=True)

    def entries(self) -> list[Entry]:
        if not self.root.is_dir():
            raise SettingsError(f"There is no folder {self.root}. Create it, or correct the setting that names it.")
        found = []
        with self._translating_errors("list", ""):
            for path in self.root.iterdir():
                try:
                    status = path.stat()
                except FileNotFoundError:  # renamed by the program that was copying it
                    continue
                if path.is_file():
                    found.append(Entry(path.name, status.st_size, status.st_mtime, whole=False))
        return found

    def prepare(self) -> None:
        self.put(".probe", b"")

    @contextmanager
    def _translating_errors(self, verb: str, key: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"Could not {verb} {self.address(key)}: {error.strerror or error}. "
                "Check the path, its permissions and the free space, then run again."
            ) from None


def _flush(folder: Path) -> None:
    """Make a folder's new names survive a power cut. Windows cannot open a folder, and journals names itself."""
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
