"""A published run, brought back from the store with no retraining and no write."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from footfall import forecasting, provenance
from footfall.errors import SettingsError
from footfall.forecasting import Outlook
from footfall.methods import Method
from footfall.run.inputs import RunInputs
from footfall.run.state import HistoryState
from footfall.run.steps import Steps
from footfall.settings import Settings
from footfall.store import Run, Store


@dataclass(frozen=True)
class Published:
    """A run with the history, settings, drivers and weights that it had, whatever footfall.toml says today."""

    store: Store
    run: Run
    inputs: RunInputs

    @classmethod
    def of(cls, store: Store, wanted: str | None = None) -> Self:
        """The current run, or the one that an id or an as-of month names."""
        ledger = store.ledger()
        run = ledger.find(wanted)
        manifest = store.manifest(run)
        made_with = manifest["inputs"]
        lacks_drivers = made_with["drivers"] and "drivers.parquet" not in manifest["files"]
        if lacks_drivers or made_with["weights"] != provenance.fingerprint():
            raise SettingsError(
                f"Run {run.id} was made by another release of footfall, so this one cannot repeat its forecast. "
                "Publish it afresh with `footfall run`."
            )
        settings = Settings.of(**manifest["settings"])  # with the figures that were confirmed by then
        drivers = store.table(run, "drivers") if made_with["drivers"] else None
        return cls(store, run, RunInputs(HistoryState.load(store, ledger, run), settings, drivers, manifest["figures"]))

    @cached_property
    def model(self) -> Method:
        return forecasting.restore(self.store.read(self.run, "model.safetensors"), self.inputs.settings)

    @cached_property
    def outlook(self) -> Outlook:
        """The forecast as it was published, overrides included."""
        return Steps(self.inputs.settings, self.store).forecast(self.inputs, self.model)
