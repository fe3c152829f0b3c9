"""Keeping a history in one unit: that of the first file which states one. Later files are converted to it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from footfall.history import COLUMNS, shaped
from footfall.intake.verdict import Finding
from footfall.languages import Message
from footfall.reading.delivery import Unit
from footfall.reading.shapes import label
from footfall.settings import Settings


@dataclass(frozen=True)
class Scale:
    """How a delivery's figures are stored."""

    unit_size: float | None  # what a stored 1 stands for from now on; None while no file has said
    factor: float = 1  # for the delivered figures
    doubt: str = ""  # why a person must say what their unit is


def scale_of(
    table: pd.DataFrame, unit: Unit, history: pd.DataFrame | None, stored: float | None, settings: Settings
) -> Scale:
    """For a delivery in `unit`, and a history whose files gave the unit `stored`, if any did."""
    size, declared = unit.size, settings.unit_size if settings.unit_size != 1 else None
    own = stored or declared or 1
    sizes = {"size": _plain(size or 1), "own": _plain(own), "words": unit.words}
    if size is None:
        if own == 1 or history is None or (declared and not stored):
            return Scale(stored)
        # Next month's file often comes without the title that gave the unit.
        ratio = _ratio(table, history, settings)
        sure = bool(declared) if ratio is None else not _nearer(ratio, own)
        return Scale(stored, doubt="" if sure else Message("error.unit_unstated", **sizes))
    if size == own or (history is None and not declared):
        return Scale(size)
    if history is None:
        return Scale(own, size / own, "" if unit.given else Message("error.unit_contradicted", **sizes))
    if stored:
        corrected = unit.given and _repeats(table, history)
        return Scale(size) if corrected else Scale(own, size / own)
    # Either the history was in this unit all along, as release 0.1 stored figures as written, or the unit has changed.
    ratio = _ratio(table, history, settings)
    if ratio is not None and not _nearer(ratio, own / size):
        return Scale(size)
    return Scale(own, size / own, "" if unit.given else Message("error.unit_new", **sizes))


def scale_findings(scale: Scale, unit: Unit, shown: float, new: bool, refused: bool) -> list[Finding]:
    """What to say of a scale, where a stored 1 has been `shown` as so many.

    A conversion is told if its factor is `new`, or as a likely cause if the gate has `refused` the result.
    """
    if scale.unit_size and scale.unit_size != shown:
        return [Finding.of("unit_adopted", "warning", size=_plain(scale.unit_size), own=_plain(shown))]
    if (new or refused) and (scale.factor != 1 or unit.factors is not None):
        return [Finding.of("unit_converted", "error" if refused else "warning", words=unit.words, own=_plain(shown))]
    return []


def _ratio(table: pd.DataFrame, history: pd.DataFrame, settings: Settings) -> float | None:
    """How large the delivered series typically are against their past; None if none has one."""
    new, old = (rows.groupby("series", observed=True).value.mean() for rows in (table, history))
    if len(new) == len(old) == 1:
        new = new.set_axis(old.index)
    new, old = (means.groupby([settings.current_name(name) for name in means.index]).mean() for means in (new, old))
    if new.index.intersection(old.index).empty:  # the names may have changed with the unit in them
        new, old = (means.groupby(label).mean() for means in (new, old))
    ratios = (new / old[old > 0]).dropna()
    if ratios.empty:
        return None
    return float(ratios[ratios > 0].median()) if ratios.any() else 1  # zero is the same in any unit


def _nearer(ratio: float, other: float) -> bool:
    """Whether a ratio is nearer to another than to 1."""
    return bool(abs(np.log(ratio / other)) < abs(np.log(ratio)))


def _repeats(table: pd.DataFrame, history: pd.DataFrame) -> bool:
    """Whether the delivery has stored months, and mostly with the very figures that are stored."""
    both = shaped(table[COLUMNS]).merge(shaped(history[history.value > 0]), on=["series", "month"])
    return bool(2 * (both.value_x == both.value_y).sum() > len(both))


def _plain(size: float) -> str:
    return f"{size:.12g}"
