"""How a delivery joins the history: new values win, blanks never erase, and nothing replaced is thrown away."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from footfall.history import matching, names_in, shaped, tidy
from footfall.intake.aligning import ARCHIVE, align, cell_table
from footfall.reading.delivery import written_out
from footfall.reading.names import repeated
from footfall.settings.forecasting import Span
from footfall.settings.gate import Gate


@dataclass(frozen=True)
class Merged:
    history: pd.DataFrame  # with categorical series, as `tidy` gives it
    revisions: pd.DataFrame  # series, month, old, new
    archive: pd.DataFrame  # for the next merge: see `ARCHIVE`


def merge(
    history: pd.DataFrame | None, delivery: pd.DataFrame | None, settings: Gate, archive: pd.DataFrame | None = None
) -> Merged:
    """The history after a delivery that has passed the gate. With no delivery, renames and retirements still apply."""
    aligned = align(history, delivery, settings, archive)
    rows = aligned.fresh()
    cells = aligned.cells(rows)
    odd = (cells < 0) | repeated(cells) | (rows.value < 0) | np.isinf(rows.value)
    if odd.any() or (rows.empty and aligned.first_delivery):
        tidy(rows[odd])  # raises at a figure that no history may hold
    value = aligned.stored.copy()
    value.put(cells, rows.value)
    del rows, cells
    revised = (value != aligned.stored) & ~np.isnan(aligned.stored)
    revisions = cell_table(aligned.names, aligned.ordinals, revised, old=aligned.stored, new=value)
    archived = pd.concat(
        [
            aligned.superseded.assign(retired=False),
            revisions.assign(value=revisions.old, retired=False),
            aligned.retired.assign(retired=True),
            aligned.aliases.drop_duplicates(["series", "month"], keep="last").assign(retired=False),
        ]
    )
    return Merged(
        history=cell_table(aligned.names, aligned.ordinals, ~np.isnan(value), value=value),
        revisions=written_out(revisions),
        archive=shaped(archived[ARCHIVE].astype({"into": str}).drop_duplicates(ignore_index=True)),
    )


def remove(history: pd.DataFrame, archive: pd.DataFrame, span: Span) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A merged history and archive, with the figures of a span moved to the archive's superseded values."""
    names = matching(span.series or ["*"], names_in(history).tolist())

    def covered(series: pd.Series, months: pd.Series) -> pd.Series:
        return series.isin(names) & months.between(span.start, span.end or span.start)

    gone = covered(history.series, history.month)
    # Its earlier values are forgotten, as one of them may be the right one, and must be free to come again.
    kept = archive[~covered(archive.into.fillna(archive.series), archive.month)]
    archive = pd.concat([kept, shaped(history[gone]).assign(retired=False)])
    return history[~gone].reset_index(drop=True), archive.astype({"into": str})
