"""Targets from a spreadsheet: a figure for each series and year, or a budget by month."""

import re
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from footfall.errors import DataError, SettingsError
from footfall.history import UNNAMED
from footfall.history.months import YEAR
from footfall.history.totals import JOIN
from footfall.reading import Source, grids, load, parse, sorted_history
from footfall.reading.delivery import ReadLog, naming_file
from footfall.reading.grid import Grid, Kind, forward_filled
from footfall.settings.planning import Planning
from footfall.settings.reading import Reading

TARGET = re.compile(
    r"target|budget|plan|goal|value|目标|目標|预算|计划", re.IGNORECASE
)  # heads figures, and is no series
LAYOUT = "Give it the columns series, year and target; or a row for each series and a column for each year or month."

SettingsKind = TypeVar("SettingsKind", bound=Planning)


def with_targets_read(settings: SettingsKind) -> SettingsKind:
    """The settings with the targets of `targets_file` among their own, so that a run records what the file held."""
    if not settings.targets_file:
        return settings
    reading = Reading(**{name: getattr(settings, name, None) for name in ("decimal", "date_order")})
    try:
        found = Planning.of(targets=read_targets(settings.targets_file, settings.year_starts, reading)).targets
    except (DataError, SettingsError) as error:  # no delivery is at fault, and none must seem refused
        raise SettingsError(f"setting 'targets_file': {error}") from None
    return settings.model_copy(update={"targets": (*settings.targets, *found), "targets_file": None})


def read_targets(source: Source, year_starts: int, settings: Reading) -> list[dict[str, Any]]:
    """The targets in a file, as the setting `targets` takes them. A blank or a zero is no target."""
    data, name = load(source)
    with naming_file(name):
        sheets = grids(data, settings, ReadLog())
    if any(_has_months(sheet) for sheet in sheets):
        targets = _by_month(sorted_history(parse(data, name, settings)), year_starts, name)
    else:
        with naming_file(name):
            targets = [target for sheet in sheets for target in _by_year(sheet, settings.decimal)]
    if not (targets := [target for target in targets if target["value"]]):
        raise DataError(f"{name}: It holds no target. {LAYOUT}")
    if len({target["series"] for target in targets}) == 1 and _is_heading(targets[0]["series"]):
        return [target | {"series": None} for target in targets]
    return targets


def _is_heading(name: str) -> bool:
    return name in ("", UNNAMED) or bool(TARGET.fullmatch(name))


def _has_months(sheet: Grid) -> bool:
    """A year's months in one row or column, by name or by number. A date in a title is not that."""
    cells, codes = sheet.cells, sheet.codes
    named = cells.month[codes] & ~cells.split[codes]  # 2011-12 may be either
    counted = [np.isin(np.arange(1, YEAR + 1), line).all() for line in cells.approximate[codes].T]
    return bool(max(named.sum(0).max(initial=0), named.sum(1).max(initial=0)) > 2 or any(counted))


def _by_month(budget: pd.DataFrame, year_starts: int, name: str) -> list[dict[str, Any]]:
    """A year's target is the sum of its months, which also say how much is due when."""
    targets, counts = [], budget.month.dt.year * YEAR + budget.month.dt.month - year_starts
    for (series, year), rows in budget.groupby([budget.series, counts // YEAR]):
        if len(rows) < YEAR:
            raise DataError(
                f"{name}: {series!r} has {len(rows)} of the twelve months from {year}-{year_starts:02}. "
                "Give every month, with 0 for a closed one, or set `year_starts` to the budget's first month."
            )
        targets.append({"series": series, "year": year, "value": rows.value.sum(), "phasing": rows.value.tolist()})
    return targets


def _by_year(sheet: Grid, decimal: str | None) -> list[dict[str, Any]]:
    """Years run across a heading or down a column. The words beside a figure, or else above it, name its series."""
    years, numbers = sheet.cells.year[sheet.codes].astype(int), sheet.kinds == Kind.NUMBER
    if not numbers.any():
        return []
    # Titles and notes are rows of one cell. The heading is the first of the others.
    sheet = sheet.part(rows := (sheet.kinds != Kind.BLANK).sum(1) > 1)
    years, numbers = years[rows], numbers[rows]
    if len(years) < 2:
        return []
    words = np.array([[sheet.cells[code] for code in forward_filled(line)] for line in sheet.codes.T], object).T
    down = np.flatnonzero((years[1:] > 0).all(0) & (years[0] == 0) & (sheet.kinds[0] != Kind.NUMBER))
    if years[0].any():
        figures, year = years[0] > 0, np.broadcast_to(years[0], years.shape)
        naming = np.arange(len(figures)) < figures.argmax()
    elif len(down):
        figures, year = numbers[1:].any(0), np.broadcast_to(years[:, down[:1]], years.shape)
        figures[down[0]] = False
        naming = (np.arange(len(figures)) < figures.argmax()) & (np.arange(len(figures)) != down[0])
    else:
        return []
    taken = figures & (np.arange(len(years)) > 0)[:, None]
    for row, column in np.argwhere(taken & (sheet.kinds == Kind.TEXT))[:1]:
        raise DataError(f"{sheet.show(row, column)} is not a number. Write the target in figures.")
    values, _ = sheet.numbers(taken & numbers, decimal)
    above = np.where(years[0] > 0, "", words[0])
    return [
        {
            "series": JOIN.join(words[row, naming]) or (above[column] if figures.sum() > 1 else ""),
            "year": int(year[row, column]),
            "value": values[row, column],
        }
        for row, column in np.argwhere(taken & numbers)
    ]
