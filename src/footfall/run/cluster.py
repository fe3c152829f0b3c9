"""Work for a cluster's workers. Each is told only names, and takes and leaves its data in the store."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from threading import Lock
from typing import Protocol

import numpy as np

from footfall import forecasting
from footfall.distribution.prediction import Model, Prediction
from footfall.errors import SettingsError
from footfall.settings import Settings
from footfall.settings.forecasting import DEFAULT
from footfall.settings.operation import Operation
from footfall.store import Store, as_json
from footfall.store.scratch import Scratch

ONE_AT_A_TIME = Lock()  # seeds and thread counts are the whole process's, and a worker may have several threads

Work = Callable[[Scratch, Settings, str], None]


class Cluster(Protocol):
    @property
    def scratch(self) -> Scratch: ...

    def map(self, work: Work, parts: Sequence[str]) -> Iterator[str]:
        """Have the workers do every part, and yield each, in order, once it is done."""


def release_name() -> str:
    return f"{version('footfall')} with weights {forecasting.fingerprint()[:8]}"


def put_settings(scratch: Scratch, settings: Settings) -> None:
    """Leave the run's release and settings for the workers, without the operation's, which hold the secrets."""
    chosen = settings.model_dump_json(exclude=set(Operation.model_fields), exclude_unset=True)
    scratch.put("settings", {"release": release_name().encode(), "settings": chosen.encode()})


def execute(work: Work | None, store: str, id: str, part: str = "") -> None:
    """Do one part of some work, on a worker. With no work, only check this worker's release and access to the store."""
    scratch = Scratch(Store(store), id)
    given = scratch.get("settings")
    if (wanted := given["release"].decode()) != release_name():
        raise SettingsError(f"It has footfall {release_name()}, and this run {wanted}. Install the same on both.")
    if work is None:
        scratch.put("probe", {})
        return
    with ONE_AT_A_TIME:
        work(scratch, Settings.of(**json.loads(given["settings"])), part)


@dataclass(frozen=True)
class ShardedModel:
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
        put_model(scratch, "model", self)
        for part, rows in zip(parts, shards, strict=True):
            scratch.put_arrays(f"series {part}", {"values": values[rows], "months": [first, horizon]})
        done = self.cluster.map(forecast_shard, parts)
        return Prediction.joined((Prediction(**scratch.arrays(f"forecast {part}")) for part in done), shards)


def sharded(model: Model, settings: Settings, cluster: Cluster | None) -> Model:
    """The model, predicting on the cluster if there is one. A named method does its work in fitting, and stays here."""
    return ShardedModel(model, model.losses, model.device, cluster) if cluster and settings.model == DEFAULT else model


def forecast_shard(scratch: Scratch, settings: Settings, part: str) -> None:
    shard = scratch.arrays(f"series {part}")
    made = get_model(scratch, "model", settings).predict(shard["values"], *shard["months"].tolist())
    scratch.put_arrays(f"forecast {part}", made._asdict())


def put_model(scratch: Scratch, name: str, model: Model) -> None:
    scratch.put(name, {"weights": model.weights(), "training": as_json([model.losses, str(model.device)])})


def get_model(scratch: Scratch, name: str, settings: Settings) -> Model:
    files = scratch.get(name)
    return ShardedModel(forecasting.restore(files["weights"], settings), *json.loads(files["training"]))
