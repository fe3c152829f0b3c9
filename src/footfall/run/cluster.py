"""Work for a cluster's workers. Each is told only names, and takes and leaves its data in the store."""

import json
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from threading import Lock
from typing import Protocol

from footfall import forecasting, provenance
from footfall.distribution.prediction import Prediction
from footfall.errors import SettingsError
from footfall.methods import Method
from footfall.methods.batch import SeriesBatch
from footfall.settings import Settings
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
    return f"{version('footfall')} with weights {provenance.fingerprint()[:8]}"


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


def predict_in_shards(cluster: Cluster, model: Method, batch: SeriesBatch, horizon: int) -> Prediction:
    """The model's `predict_batch`, shared among the workers if it has several shards."""
    if len(shards := model.shards(batch)) < 2:
        return model.predict_batch(batch, horizon)
    scratch, parts = cluster.scratch, [f"{count + 1} of {len(shards)}" for count in range(len(shards))]
    put_model(scratch, "model", model)
    for part, rows in zip(parts, shards, strict=True):
        scratch.put_arrays(f"series {part}", batch.take(rows)._asdict() | {"horizon": horizon})
    done = cluster.map(forecast_shard, parts)
    return Prediction.joined((Prediction(**scratch.arrays(f"forecast {part}")) for part in done), shards)


def forecast_shard(scratch: Scratch, settings: Settings, part: str) -> None:
    shard = scratch.arrays(f"series {part}")
    batch = SeriesBatch(shard["values"], int(shard["first"]), shard["drivers"], shard["owners"])
    made = get_model(scratch, "model", settings).predict_batch(batch, int(shard["horizon"]))
    scratch.put_arrays(f"forecast {part}", made._asdict())


def put_model(scratch: Scratch, name: str, model: Method) -> None:
    scratch.put(name, {"weights": model.weights(), "training": as_json([model.losses, str(model.device)])})


def get_model(scratch: Scratch, name: str, settings: Settings) -> Method:
    files = scratch.get(name)
    return forecasting.restore(files["weights"], settings, *json.loads(files["training"]))
