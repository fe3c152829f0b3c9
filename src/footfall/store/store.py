"""Reading and publishing runs. Files are written first, and exist only once latest.json lists them."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from hashlib import sha256
from io import BytesIO
from os import PathLike, fspath
from secrets import token_hex
from typing import TYPE_CHECKING, Any

from footfall.errors import SettingsError
from footfall.store.addresses import connect
from footfall.store.backend import ArchivedError, DamagedError, RecordsHashes, StoreError, UnavailableError
from footfall.store.ledger import EMPTY, FORMAT, Ledger, Receipt, Run, RunKind, timestamp

if TYPE_CHECKING:
    import pandas as pd

LEDGER = "latest.json"
SPARE = "latest/ledger.json"
MANIFEST = "manifest.json"
DERIVED = "derived.json"
MIRRORED = (".csv", ".xlsx", "report.html", "forecast.parquet")  # how the names end of the files that people open
ATTEMPTS = 100  # at a commit; each lost one means that another writer got through


def digest(data: bytes | memoryview) -> str:
    return sha256(data).hexdigest()


def as_json(value: Any) -> bytes:
    return json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n"


def new_id() -> str:
    return f"{re.sub('[-:]', '', timestamp())}-{token_hex(4)}"


class Store:
    """The runs and deliveries at one address. `single_writer` promises that no two runs overlap."""

    def __init__(self, address: str | PathLike[str], single_writer: bool = False) -> None:
        self.backend = connect(fspath(address), single_writer)
        self._prepared = False

    def address(self, key: str = "") -> str:
        return self.backend.address(key)

    def prepare(self) -> None:
        """Stop now if publishing could not work."""
        if not self._prepared:
            self.backend.prepare()
            self._prepared = True

    def ledger(self) -> Ledger:
        return self._ledger()[0]

    def manifest(self, run: Run) -> dict[str, Any]:
        return dict(json.loads(self._checked(f"{run.path}/{MANIFEST}", run.manifest)))

    def read(self, run: Run, name: str) -> bytes:
        files = self.manifest(run)["files"]
        if name not in files:
            raise SettingsError(f"Run {run.id} has no {name}. It has {', '.join(files)}.")
        return self._checked(f"{run.path}/{name}", files[name])

    def table(self, run: Run, name: str, categorical: Sequence[str] = ()) -> "pd.DataFrame":
        import pandas as pd  # `footfall runs` answers without it

        return pd.read_parquet(BytesIO(self.read(run, f"{name}.parquet")), read_dictionary=categorical)

    def verify(self, run: Run) -> list[str]:
        """What is missing or altered among a run's files and its deliveries. An archived one is an ArchivedError."""
        if (data := self._intact(f"{run.path}/{MANIFEST}", run.manifest)) is None:
            return [f"{run.path}/{MANIFEST}"]
        manifest = json.loads(data)
        hashes = {f"{run.path}/{name}": sha for name, sha in manifest["files"].items()}
        hashes |= {delivery["file"]: delivery["sha256"] for delivery in manifest["deliveries"] if delivery["file"]}
        return [key for key, sha in hashes.items() if self._intact(key, sha) is None]

    def keep(self, name: str, data: bytes) -> str:
        """Copy a delivery, byte for byte, and return its key. The sender's name lends only its ending."""
        ending = re.search(r"\.[A-Za-z0-9]{1,8}$", name)
        sha = digest(data)
        key = f"deliveries/{sha}{ending[0].lower() if ending else ''}"
        if not self._holds(key, sha):
            self.prepare()
            self.backend.put(key, data)
        return key

    def delivery(self, receipt: Receipt) -> bytes:
        """The copy of a delivery that `keep` made."""
        return self._checked(receipt.file or "", receipt.sha256)

    def refuse(self, receipt: Receipt, page: bytes, reasons: Mapping[str, Any]) -> str:
        """List a delivery as refused, and return the address of the page that says why."""
        self.prepare()
        receipt = receipt.replace(status="refused", reasons=f"refused/{receipt.sha256}.html")
        self.backend.put(f"refused/{receipt.sha256}.html", page)
        self.backend.put(f"refused/{receipt.sha256}.json", as_json({"delivery": receipt.model_dump(), **reasons}))
        self.amend(lambda ledger: ledger.with_receipts([receipt]))
        return self.address(f"refused/{receipt.sha256}.html")

    def publish(
        self,
        files: Mapping[str, bytes],
        facts: Mapping[str, Any],
        *,
        id: str,
        as_of: str,
        kind: RunKind,
        key: str,
        base: str | None,
        receipts: Sequence[Receipt] = (),
        withdrawn: Collection[str] = (),
    ) -> Run:
        """Write a run and list it, unless `base` has been overtaken. A repeat under the same id changes nothing."""
        path, now = f"runs/{as_of}/{id}", timestamp()
        ledger = self.ledger()
        if listed := next((run for run in ledger.runs if run.path == path), None):
            return listed
        manifest = as_json(
            {"format": FORMAT, "run": path, "as_of": as_of, "kind": kind, "published": now, "base": base, "key": key}
            | {
                "deliveries": [
                    receipt.model_dump(include={"sha256", "name", "received", "file", "accepted"})
                    for receipt in receipts
                ]
            }
            | dict(facts)
            | {"files": {name: digest(data) for name, data in files.items()}}
        )
        run = Run(path=path, as_of=as_of, status=kind, published=now, key=key, manifest=digest(manifest))
        ledger.with_run(run, base, receipts, withdrawn)  # a race that is already lost leaves no folder behind
        self.prepare()
        for name, data in {**files, MANIFEST: manifest}.items():
            self.backend.put(f"{path}/{name}", data)
        self.amend(lambda ledger: ledger.with_run(run, base, receipts, withdrawn))
        return run

    def rollback(self, wanted: str | None = None) -> tuple[Run, list[Run]]:
        """Make an earlier live run current. Returns it, and the runs withdrawn."""
        before = self.ledger()
        target = before.rollback_target(wanted)
        if damaged := self.verify(target):
            raise DamagedError(f"{self.address(damaged[0])} is missing or altered. Restore it, or choose another run.")
        # Nobody has looked at a run that was published since, so it is not withdrawn unseen.
        after = self.amend(
            lambda now: now if now.run == target.path else now.require_current(before.run).rolled_back(target)
        )
        self.mirror()
        return target, [run for run in after.runs if run.status == "withdrawn" and run not in before.runs]

    def amend(self, change: Callable[[Ledger], Ledger]) -> Ledger:
        """The only commit. A change that finds itself made must return the ledger as it is.

        That is how a write whose reply was lost is recognised: it looks like a lost race, until it is read back.
        """
        for _ in range(ATTEMPTS):
            ledger, tag = self._ledger()
            changed = change(ledger)
            if changed == ledger:
                return ledger
            self.prepare()
            if self.backend.swap(LEDGER, as_json(changed.model_dump()), tag):
                return changed
        raise UnavailableError(f"{self.address(LEDGER)} kept changing. Check what else writes there, then run again.")

    def mirror(self) -> None:
        """Bring latest/ up to the current run, and again if that changed while this copied."""
        copied = None
        while (run := (ledger := self.ledger()).current) and run != copied:
            hashes = {name: sha for name, sha in self.manifest(run)["files"].items() if name.endswith(MIRRORED)}
            stale = [name for name, sha in hashes.items() if not self._holds(f"latest/{name}", sha)]
            if stale or not self._holds(f"latest/{MANIFEST}", run.manifest):
                for name in self._record(MANIFEST)[1].keys() - hashes.keys():  # such as a former audience's
                    if name.endswith(MIRRORED):
                        self._remove(f"latest/{name}")
                for name in stale:
                    self.backend.put(f"latest/{name}", self._checked(f"{run.path}/{name}", hashes[name]))
                self.backend.put(SPARE, as_json(ledger.model_dump()))
                self.backend.put(f"latest/{MANIFEST}", self._checked(f"{run.path}/{MANIFEST}", run.manifest))
            copied = run

    def derive(self, source: str, make: Callable[[], Mapping[str, bytes]]) -> None:
        """Put files in latest/ that no run holds, unless they lie there whole and were made from this `source`."""
        made_from, hashes = self._record(DERIVED)
        if made_from == source and all(self._holds(f"latest/{name}", sha) for name, sha in hashes.items()):
            return
        files = make()
        record = as_json({"key": source, "files": {name: digest(data) for name, data in files.items()}})
        for name, data in {**files, DERIVED: record}.items():
            self.backend.put(f"latest/{name}", data)

    def _remove(self, key: str) -> None:
        """Delete a copy that is out of date. A key that may only read and write S3 empties it instead."""
        try:
            self.backend.delete(key)
        except SettingsError:
            self.backend.put(key, b"")

    def _record(self, name: str) -> tuple[str | None, dict[str, str]]:
        """The key and the files' hashes of a record in latest/. One that is missing or damaged lists nothing."""
        try:
            found = self.backend.get(f"latest/{name}")
            record = json.loads(found.data if found else b"")
            return record["key"], {name: sha for name, sha in dict(record["files"]).items() if ".." not in name}
        except (ArchivedError, ValueError, KeyError, TypeError):
            return None, {}

    def _ledger(self) -> tuple[Ledger, str | None]:
        remedy = f"Restore it from a backup, or copy {SPARE} in its place."
        found = self.backend.get(LEDGER)
        if found is None:
            if self.backend.get(SPARE) is None:
                return EMPTY, None
            # Unless a first run has just finished, starting afresh here would drop the whole history.
            if (found := self.backend.get(LEDGER)) is None:
                raise DamagedError(f"{self.address(LEDGER)} is missing. {remedy}")
        try:
            content = json.loads(found.data)
            if content["format"] > FORMAT:
                raise StoreError(f"{self.address()} is in format {content['format']}. Upgrade footfall to open it.")
            ledger = Ledger.model_validate(content)
            if ledger.run and not ledger.current:
                raise KeyError(ledger.run)
        except (ValueError, KeyError, TypeError):
            raise DamagedError(f"{self.address(LEDGER)} is damaged, or is not footfall's. {remedy}") from None
        return ledger, found.tag

    def _intact(self, key: str, sha: str) -> bytes | None:
        found = self.backend.get(key)
        return found.data if found and digest(found.data) == sha else None

    def _holds(self, key: str, sha: str) -> bool:
        """Whether a copy can be read as it is, and so need not be written again."""
        try:
            recorded = self.backend.recorded_hash(key) if isinstance(self.backend, RecordsHashes) else None
            return recorded == sha or self._intact(key, sha) is not None
        except ArchivedError:
            return False

    def _checked(self, key: str, sha: str) -> bytes:
        if (data := self._intact(key, sha)) is None:
            raise DamagedError(
                f"{self.address(key)} is missing or altered. Restore it from a backup, or use `footfall rollback`."
            )
        return data


def load(store: str | PathLike[str], run: str | None = None, table: str = "forecast") -> "pd.DataFrame":
    """A published table, checked against its hash.

    Args:
        store: A folder, or s3://bucket/prefix.
        run: An as-of month (YYYY-MM) or a run's id. Without it, the current run.
        table: "forecast", "history", "revisions" or "bridge".

    Returns:
        The table as that run published it, with a row for each series and month.
    """
    opened = Store(store)
    return opened.table(opened.ledger().find(run), table)
