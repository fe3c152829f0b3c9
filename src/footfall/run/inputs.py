"""One run's inputs, and the key that says whether they are new. The key is had without loading SciPy or the model."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from io import BytesIO
from typing import TYPE_CHECKING, Literal, Self

import pandas as pd

from footfall import provenance
from footfall.errors import DataError, SettingsError
from footfall.history import names_in, require
from footfall.history.months import YEAR
from footfall.run.state import HistoryState, table_hash
from footfall.settings import Settings
from footfall.settings.events import Events
from footfall.settings.presentation import Sharing
from footfall.store import RunKind, as_json, digest

if TYPE_CHECKING:
    from footfall.history.panel import Panel

HistorySource = Literal["current", "as then delivered", "today's, cut at that month"]
# The gate's and the reader's settings act through the history, and the drivers' path through the drivers.
DECISIVE = (Events.model_fields.keys() | Sharing.model_fields.keys()) - {"accelerator", "drivers"}


@dataclass(frozen=True)
class RunInputs:
    """All that decides a run's results."""

    state: HistoryState
    settings: Settings
    drivers: pd.DataFrame | None = field(repr=False)
    source: HistorySource

    @classmethod
    def of(
        cls,
        state: HistoryState,
        settings: Settings,
        drivers: pd.DataFrame | None = None,
        source: HistorySource = "current",
    ) -> Self:
        if source != "current":  # today's judgement was not known then, and must not enter that month's record
            settings = settings.model_copy(update={"overrides": (), "scenarios": ()})
        return cls(state, state.with_unit(state.with_confirmed(settings)), drivers, source)

    @property
    def history(self) -> pd.DataFrame:
        """Once `packed`, it is read from its file each time."""
        if self.state.history is None:
            return pd.read_parquet(BytesIO(self.files["history.parquet"]), read_dictionary=["series"])
        return self.state.history

    @cached_property
    def ends(self) -> pd.DataFrame:
        """Each series' first and last rows, and any after the as-of month: all that a report needs beside the panel."""
        history = self.history
        inner = history.series.eq(history.series.shift(1)) & history.series.eq(history.series.shift(-1))
        return history[~inner | (history.month > pd.Timestamp(self.as_of))]

    def packed(self) -> Self:
        """With the history held only as its file, which is a seventh of its size."""
        packed = replace(self, state=replace(self.state, history=None))
        vars(packed).update({name: getattr(self, name) for name in ("as_of", "ends", "files", "hashes", "panel")})
        return packed

    @property
    def kind(self) -> RunKind:
        return "live" if self.source == "current" else "reconstructed"

    @cached_property
    def as_of(self) -> str:
        from footfall.history.panel import as_of

        return f"{as_of(self.history, self.settings):%Y-%m}"

    @cached_property
    def panel(self) -> "Panel[Settings]":
        from footfall.history.panel import Panel

        return Panel.of(self.history, self.settings)

    @cached_property
    def hashes(self) -> dict[str, str | None]:
        return {
            "history": table_hash(self.history),
            "archive": table_hash(self.state.archive),
            "drivers": table_hash(self.drivers),
            "weights": provenance.fingerprint(),
            "settings": digest(as_json(self.settings.model_dump(mode="json", include=DECISIVE))),
            "libraries": digest(as_json(provenance.releases())),
            "version": version("footfall"),
        }

    @property
    def key(self) -> str:
        """Two runs with one key give the same results."""
        return digest(as_json(self.hashes))

    @property
    def is_published(self) -> bool:
        return self.state.base is not None and self.state.base.key == self.key

    @cached_property
    def files(self) -> dict[str, bytes]:
        """The files of a run from which it can be repeated."""
        drivers = {} if self.drivers is None else {"drivers.parquet": self.drivers.to_parquet(index=False)}
        return self.state.files() | drivers

    def validate(self, to_come: Collection[str] = ()) -> None:
        """Stop before training at drivers that end too soon, or at a name that is neither here nor `to_come`."""
        from footfall import events
        from footfall.forecasting.context import Context
        from footfall.forecasting.drivers import with_drivers

        events.require_names(self.settings, [*{*names_in(self.history), *to_come}])
        for audience, patterns in self.settings.audiences.items():
            known = [*names_in(self.history), *to_come, *self.settings.groups]
            require(set(patterns) - self.panel.hierarchy.implied, known, f"The audience {audience!r}")
        if self.drivers is None:
            return
        try:
            with_drivers(Context.of(self.panel), self.drivers, max(self.settings.horizon, YEAR))
        except DataError as error:  # the delivery is not at fault, and must not seem refused
            raise SettingsError(f"setting 'drivers' ({self.settings.drivers}): {error}") from None
