"""How a delivery joins the history: new values win, blanks never erase, and nothing replaced is thrown away."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from footfall.history import COLUMNS, shaped, tidy
from footfall.intake.aligning import align, cell_table
from footfall.reading.delivery import written_out
from footfall.reading.names import repeated
from footfall.settings.gate import Gate


@dataclass(frozen=True)
class Merged:
    history: pd.DataFrame  # with categorical series, as `tidy` gives it
    revisions: pd.DataFrame  # series, month, old, new
    archive: pd.DataFrame  # series, month, value, retired: replaced and retired figures, for the next merge


def merge(
    history: pd.DataFrame | None, delivery: pd.DataFrame | None, settings: Gate, archive: pd.DataFrame | None = None
) -> Merged:
    """The history after a delivery that has passed the gate. With no delivery, renames and retirements still apply."""
    sides = align(history, delivery, settings, archive)
    rows = sides.fresh()
    cells = sides.cells(rows)
    odd = (cells < 0) | repeated(cells) | (rows.value < 0) | np.isinf(rows.value)
    if odd.any() or (rows.empty and sides.first_delivery):
        tidy(rows[odd])  # raises at a figure that no history may hold
    value = sides.stored.copy()
    value.put(cells, rows.value)
    del rows, cells
    revised = (value != sides.stored) & ~np.isnan(sides.stored)
    revisions = cell_table(sides.names, sides.numbers, revised, old=sides.stored, new=value)
    archived = pd.concat(
        [
            sides.superseded.assign(retired=False),
            revisions.assign(value=revisions.old, retired=False),
            sides.retired.assign(retired=True),
        ]
    )
    return Merged(
        history=cell_table(sides.names, sides.numbers, ~np.isnan(value), value=value),
        revisions=written_out(revisions),
        archive=shaped(archived[[*COLUMNS, "retired"]].drop_duplicates(ignore_index=True)),
    )
