"""What a report is made from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from footfall.events import Assessment
    from footfall.forecasting import Outlook
    from footfall.settings import Settings
    from footfall.track import TrackRecord
    from footfall.verdict import Verdict


@dataclass(frozen=True)
class Contents:
    """Everything but the settings and the history may be absent, and its part of the report is then left out."""

    settings: Settings
    history: pd.DataFrame
    outlook: Outlook | None = None
    assessment: Assessment | None = None
    previous: pd.DataFrame | None = None  # the forecast table of the latest earlier as-of month
    track: TrackRecord | None = None
    verdicts: Sequence[tuple[str, Verdict]] = ()  # a file name and its verdict, for each delivery of this run
    revisions: pd.DataFrame | None = None  # series, month, old, new
    losses: Sequence[float] = ()  # the training loss, step by step
    reconstructed: bool = False  # made by a backfill, and not at the time
