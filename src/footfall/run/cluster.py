"""The work that a cluster's workers do. Each is told only names, and takes and leaves its data in the store."""

import json
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from io import BytesIO
from threading import Lock
from typing import Protocol

import numpy as np
import pandas as pd

from footfall import events, forecasting, report
from footfall.distribution.prediction import Model, Prediction
from footfall.errors import SettingsError
from footfall.run.backfill import Hindsight
from footfall.run.inputs import Draft, draft
from footfall.run.previous import Earlier, kept
from footfall.settings import Settings
from footfall.settings.forecasting import DEFAULT
from footfall.settings.operation import Operation
from footfall.store import Ledger, Store, as_json
from footfall.store.scratch import Scratch

ONE_AT_A_TIME = Lock()  # seeds and thread counts are the whole process's, and a worker may have several threads

Work = Callable[[Scratch, Settings, str], None]


class Cluster(Protocol):
    @property
    def scratch(self) -> Scratch: ...

    def each(self, work: Work, parts: Sequence[str]) -> Iterator[str]:
        """Have the workers do every part, and give each, in order, once it is done."""


def release() -> str:
    return f"{version('footfall')} with weights {forecasting.fingerprint()[:8]}"


def order(scratch: Scratch, settings: Settings) -> None:
    """Leave what all of a run's work needs. The operation's settings hold the secrets, and stay behind."""
    chosen = settings.model_dump_json(exclude=set(Operation.model_fields), exclude_unset=True)
    scratch.put("order", {"release": release().encode(), "settings": chosen.encode()})


def carry_out(work: Work | None, store: str, id: str, part: str = "") -> None:
    """On a worker, which may have joined at any time. With no work, only see that it could be done."""
    scratch = Scratch(Store(store), id)
    given = scratch.get("order")
    if (wanted := given["release"].decode()) != release():
        raise SettingsError(f"It has footfall {release()}, and this run {wanted}. Install the same on both.")
    if work is None:
        scratch.put("probe", {})
        return
    with ONE_AT_A_TIME:
        work(scratch, Settings.of(**json.loads(given["settings"])), part)


@dataclass(frozen=True)
class Lent:
    """A model that may have come through the store, and that predicts on the cluster if it is given one."""

    model: Model
    losses: list[float]
    device: str
    cluster: Cluster | None = None

    def weights(self) -> bytes:
        return self.model.weights()

    def shards(self, values: np.ndarray) -> list[np.ndarray]:
        return self.model.shards(values)

    def predict(self, values: np.ndarray, first: int, horizon: int) -> Prediction:
        if self.cluster is None or len(shards := self.shards(values)) < 2:
            return self.model.predict(values, first, horizon)
        scratch, parts = self.cluster.scratch, [f"{count + 1} of {len(shards)}" for count in range(len(shards))]
        _put_model(scratch, "model", self)
        for part, rows in zip(parts, shards, strict=True):
            scratch.put_arrays(f"series {part}", {"values": values[rows], "months": [first, horizon]})
        done = self.cluster.each(forecast, parts)
        return Prediction.joined((Prediction(**scratch.arrays(f"forecast {part}")) for part in done), shards)


def sharded(model: Model, settings: Settings, cluster: Cluster | None) -> Model:
    """A method chosen by name has done its work once it is fitted, so it would only lose by the journey."""
    return Lent(model, model.losses, model.device, cluster) if settings.model == DEFAULT else model


def forecast(scratch: Scratch, settings: Settings, part: str) -> None:
    asked = scratch.arrays(f"series {part}")
    made = _model(scratch, "model", settings).predict(asked["values"], *asked["months"].tolist())
    scratch.put_arrays(f"forecast {part}", made._asdict())


def drafts(past: Hindsight, months: Sequence[str], cluster: Cluster) -> Generator[Draft]:
    """Each month's run, in order. A report scores the forecasts of earlier months, so those are all made first."""
    files = {"ledger": past.ledger.model_dump_json().encode(), "months": as_json(months)}
    cluster.scratch.put("past", files | ({} if past.drivers is None else {"drivers": past.drivers.to_parquet()}))
    list(cluster.each(foresee, months))
    for month in cluster.each(reconstruct, months):
        files = cluster.scratch.get(f"run {month}")
        rest = json.loads(files.pop("draft"))
        yield Draft(past.edition(month), files, **rest)


def foresee(scratch: Scratch, settings: Settings, month: str) -> None:
    edition = _past(scratch, settings).edition(month)
    model = forecasting.retrain(edition.panel, edition.drivers)
    outlook = forecasting.predict(edition.panel, model, drivers=edition.drivers)
    table = report.forecast_table(report.Contents(settings, edition.history, outlook))
    _put_model(scratch, f"model {month}", model)
    scratch.put(f"forecast {month}", {"table": table.to_parquet(index=False)})


def reconstruct(scratch: Scratch, settings: Settings, month: str) -> None:
    def table(month: str) -> pd.DataFrame:
        return pd.read_parquet(BytesIO(scratch.get(f"forecast {month}")["table"]))

    past, model = _past(scratch, settings), _model(scratch, f"model {month}", settings)
    edition, earlier = past.edition(month), Earlier.of(past.store)
    unpublished = {(one, edition.kind): partial(table, one) for one in json.loads(scratch.get("past")["months"])}
    outlook = forecasting.predict(edition.panel, model, drivers=edition.drivers)
    assessment = events.assess(edition.panel, settings, outlook, kept(past.store, [past.current]))
    made = draft(edition, model, outlook, assessment, replace(earlier, tables={**earlier.tables, **unpublished}))
    rest = {"facts": made.facts, "artifacts": made.artifacts, "worse": made.worse}
    scratch.put(f"run {month}", made.files | {"draft": as_json(rest)})


def _past(scratch: Scratch, settings: Settings) -> Hindsight:
    """As the backfill found it, whatever has been published since."""
    files = scratch.get("past")
    drivers = pd.read_parquet(BytesIO(files["drivers"])) if "drivers" in files else None
    return Hindsight.of(scratch.store, settings, drivers, Ledger.model_validate_json(files["ledger"]))


def _put_model(scratch: Scratch, name: str, model: Model) -> None:
    scratch.put(name, {"weights": model.weights(), "training": as_json([model.losses, str(model.device)])})


def _model(scratch: Scratch, name: str, settings: Settings) -> Model:
    files = scratch.get(name)
    return Lent(forecasting.restore(files["weights"], settings), *json.loads(files["training"]))
