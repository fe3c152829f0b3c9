"""One run's inputs, the key that says whether they are new, and the files that record them."""

import platform
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from footfall import events, forecasting, report
from footfall.distribution.prediction import Model
from footfall.errors import DataError, SettingsError
from footfall.events import Assessment
from footfall.forecasting import Outlook
from footfall.forecasting.context import Context
from footfall.forecasting.drivers import effects
from footfall.history import names_in
from footfall.history.panel import Panel, as_of
from footfall.run.outcome import WORSE
from footfall.run.previous import KEPT, Earlier
from footfall.run.state import Figures, fingerprint
from footfall.settings import Settings
from footfall.settings.events import Events
from footfall.settings.operation import Operation
from footfall.settings.presentation import Presentation
from footfall.store import Kind, Run, Store, as_json, digest, new_id
from footfall.store.folder import Folder
from footfall.store.vintages import MIRRORED
from footfall.track import track_record

Source = Literal["current", "as then delivered", "today's, cut at that month"]
# The gate's and the reader's settings act through the history, and the drivers' path through the drivers.
DECISIVE = (Events.model_fields.keys() | Presentation.model_fields.keys()) - {"accelerator", "drivers"}
LIBRARIES = ("footfall", "great-expectations", "numpy", "pandas", "prefect", "pytorch-lightning", "torch")
SUMMARY = "summary.txt"


@dataclass(frozen=True)
class Edition:
    figures: Figures
    settings: Settings
    drivers: pd.DataFrame | None = field(default=None, repr=False)
    source: Source = "current"

    @property
    def history(self) -> pd.DataFrame:
        assert self.figures.history is not None
        return self.figures.history

    @property
    def kind(self) -> Kind:
        return "live" if self.source == "current" else "reconstructed"

    @cached_property
    def as_of(self) -> str:
        return f"{as_of(self.history, self.settings):%Y-%m}"

    @cached_property
    def panel(self) -> Panel[Settings]:
        return Panel.of(self.history, self.settings)

    @cached_property
    def inputs(self) -> dict[str, str | None]:
        return {
            "history": fingerprint(self.history),
            "archive": fingerprint(self.figures.archive),
            "drivers": fingerprint(self.drivers),
            "weights": forecasting.fingerprint(),
            "settings": digest(as_json(self.settings.model_dump(mode="json", include=DECISIVE))),
            "version": version("footfall"),
        }

    @property
    def key(self) -> str:
        """Two editions with one key give the same results."""
        return digest(as_json(self.inputs))

    @property
    def is_published(self) -> bool:
        return self.figures.base is not None and self.figures.base.key == self.key

    def require(self, also: Collection[str] = ()) -> None:
        """Stop before training at drivers that end too soon, or at a name that is neither here nor `also` to come."""
        events.require_names(self.settings, [*{*names_in(self.history), *also}])
        if self.drivers is None:
            return
        context = Context.of(self.panel)
        try:  # with no series, the drivers are checked and nothing is fitted
            effects(replace(context, names=[], values=context.values[:0]), self.drivers, max(self.settings.horizon, 12))
        except DataError as error:  # the delivery is not at fault, and must not seem refused
            raise SettingsError(f"setting 'drivers' ({self.settings.drivers}): {error}") from None


@dataclass(frozen=True)
class Draft:
    """A finished run that is not yet in the store."""

    edition: Edition
    files: dict[str, bytes] = field(repr=False)
    facts: dict[str, Any] = field(repr=False)  # for the manifest
    artifacts: dict[str, str] = field(repr=False)
    worse: bool  # than the seasonal naive, of late
    id: str = field(default_factory=new_id)

    @property
    def summary(self) -> str:
        return self.files[SUMMARY].decode()

    def announcement(self, folder: str) -> str:
        warning = f" {WORSE}" * self.worse
        return f"Published the forecast as of {self.edition.as_of}.{warning}\nReport: {folder}/report.html"

    def publish(self, store: Store, base: Run | None) -> Run:
        edition = self.edition
        return store.publish(
            self.files,
            self.facts,
            id=self.id,
            as_of=edition.as_of,
            kind=edition.kind,
            key=edition.key,
            base=base.path if base else None,
            receipts=edition.figures.receipts,
        )


def draft(edition: Edition, model: Model, outlook: Outlook, assessment: Assessment, earlier: Earlier) -> Draft:
    figures, settings = edition.figures, edition.settings
    stored = figures.files()  # first, while there is most room
    published, previous = earlier.before(edition.as_of, edition.kind, settings)
    track = track_record(published, outlook.panel)
    del published
    contents = report.Contents(
        settings,
        edition.history,
        outlook,
        assessment,
        previous,
        track,
        figures.verdicts,
        figures.revisions,
        model.losses,
        reconstructed=edition.kind == "reconstructed",
    )
    summary, artifacts = report.summary(contents), report.markdown(contents)  # before the large files take up room
    files = report.files(contents) | stored | {KEPT + name: data for name, data in assessment.kept.items()}
    files |= {"model.safetensors": model.weights(), SUMMARY: summary.encode()}
    facts = {
        "figures": edition.source,
        "accepted": {name: verdict.accepted for name, verdict in figures.verdicts if verdict.accepted},
        "worse_than_seasonal_naive": track.worse,
        "inputs": edition.inputs,
        "settings": settings.model_dump(mode="json", exclude=set(Operation.model_fields)),  # the secrets are there
        "seed": settings.seed,
        "device": str(model.device),
        "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
    }
    return Draft(edition, files, facts, artifacts, track.worse)


def save(files: Mapping[str, bytes], folder: Path) -> Path:
    """Write a report that is not published, and return its page."""
    for name in files.keys() & set(MIRRORED):
        Folder(folder).put(name, files[name])
    return folder.absolute() / "report.html"
