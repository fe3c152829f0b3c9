"""A finished run that is not yet in the store: its files, and the facts for its manifest."""

import logging
import platform
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from footfall import report
from footfall.errors import SettingsError
from footfall.forecasting import Outlook
from footfall.memory import release_memory
from footfall.methods import Method
from footfall.provenance import NUMERICAL, releases
from footfall.report.audience import narrowed
from footfall.report.caching import forget
from footfall.report.vintages import signposts
from footfall.run.inputs import RunInputs
from footfall.run.planning import earlier_targets
from footfall.run.previous import KEPT, PreviousForecasts, run_before
from footfall.settings.operation import Operation
from footfall.store import Store, new_id
from footfall.store.folder import Folder
from footfall.store.store import MIRRORED
from footfall.track import track_record

log = logging.getLogger(__name__)

# Beside the numerical ones, the manifest names the libraries that read, check and write the files.
READING = ("chardet", "great-expectations", "pyarrow", "python-calamine")
LIBRARIES = ("footfall", *NUMERICAL, *READING, "babel", "jinja2", "prefect", "safetensors", "xlsxwriter")
SUMMARY = "summary.txt"


@dataclass(frozen=True)
class Draft:
    inputs: RunInputs
    files: dict[str, bytes] = field(repr=False)
    facts: dict[str, Any] = field(repr=False)  # for the manifest
    artifacts: dict[str, str] = field(repr=False)  # Markdown pages for Prefect's UI
    worse: bool  # whether recent forecasts did clearly worse than the seasonal naive
    id: str = field(default_factory=new_id)

    @classmethod
    def of(cls, inputs: RunInputs, model: Method, contents: report.Contents, store: Store, listed: bool = True) -> Self:
        """`listed` says that the run is to be published, so that its report can link to the store's others."""
        state, settings = inputs.state, inputs.settings
        assert contents.assessment is not None
        worse = bool(contents.track and contents.track.worse)
        before = run_before(store.ledger(), inputs.as_of) if inputs.kind == "live" else None
        summary, artifacts = report.summary(contents), report.markdown(contents)  # before the large files take up room
        files = report.files(contents, signposts(contents.words, before) if listed else {})
        files |= _audiences_files(contents) if inputs.kind == "live" else {}
        files |= inputs.files | {KEPT + name: data for name, data in contents.assessment.kept.items()}
        files |= {"model.safetensors": model.weights(), SUMMARY: summary.encode()}
        if contents.bridge is not None:
            files["bridge.parquet"] = contents.bridge.to_parquet(index=False)
        if len(contents.plan.targets):
            files["targets.parquet"] = contents.plan.targets.to_parquet(index=False)
        facts = {
            "figures": inputs.source,
            "accepted": {name: verdict.accepted for name, verdict in state.verdicts if verdict.accepted},
            "worse_than_seasonal_naive": worse,
            "inputs": inputs.hashes,
            "settings": settings.model_dump(mode="json", exclude=set(Operation.model_fields)),  # the secrets are there
            "seed": settings.seed,
            "device": str(model.device),
            "versions": {"python": platform.python_version()} | releases(LIBRARIES),
        }
        forget(contents)
        release_memory()
        return cls(inputs, files, facts, artifacts, worse)


def contents_of(
    inputs: RunInputs, model: Method, outlook: Outlook, earlier: PreviousForecasts, store: Store
) -> report.Contents:
    """What a run's report is made from, but for the assessment and the bridge."""
    published, previous = earlier.before(inputs.as_of, inputs.kind, inputs.settings)
    return report.Contents(
        inputs.settings,
        inputs.ends,
        outlook,
        previous=previous,
        track=track_record(published, outlook.panel),
        verdicts=inputs.state.verdicts,
        revisions=inputs.state.revisions,
        losses=model.losses,
        reconstructed=inputs.kind == "reconstructed",
        earlier_targets=earlier_targets(inputs, store),
    )


def _audiences_files(contents: report.Contents) -> dict[str, bytes]:
    """Each audience's report in its folder. One whose series have all ended does not hold up the others'."""
    settings, files = contents.settings, dict[str, bytes]()
    for audience, folder in settings.audience_folders.items():
        try:
            own = narrowed(contents, audience, settings.audiences[audience])
        except SettingsError as error:
            log.warning("%s", error)
            continue
        files |= {f"{folder}/{name}": data for name, data in report.files(own).items()}
        forget(own)
    return files


def save_report(files: Mapping[str, bytes], folder: str | Path) -> str:
    """Write a report that is not published, and return the path of its page."""
    for name, data in files.items():
        if name.endswith(MIRRORED):
            Folder(folder).put(name, data)
    return Folder(folder).address("report.html")
