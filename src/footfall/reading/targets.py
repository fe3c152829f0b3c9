"""Targets from a spreadsheet: a figure for each series and year, or a budget by month."""

import re
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from footfall.errors import DataError, SettingsError
from footfall.history import UNNAMED
from footfall.history.months import YEAR
from footfall.history.totals import JOIN
from footfall.reading import Source, grids, keywords, load, parse, sorted_history
from footfall.reading.delivery import ReadLog, naming_file
from footfall.reading.grid import Grid, Kind, forward_filled
from footfall.reading.selection import ALL_COLUMNS
from footfall.reading.unit_words import PERHAPS, statement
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
        targets = read_targets(settings.targets_file, settings.year_starts, reading, settings.unit_size or 1)
        found = Planning.of(targets=targets).targets
    except (DataError, SettingsError) as error:  # no delivery is at fault, and none must seem refused
        raise SettingsError(f"setting 'targets_file': {error}") from None
    return settings.model_copy(update={"targets": (*settings.targets, *found), "targets_file": None})


def read_targets(source: Source, year_starts: int, settings: Reading, unit_size: float = 1) -> list[dict[str, Any]]:
    """The targets in a file, as the setting `targets` takes them. A blank or a zero is no target."""
    data, name = load(source)
    with naming_file(name):
        sheets = grids(data, settings, ReadLog())
        for sheet in sheets:
            _require_unit(sheet, unit_size)
    if any(_has_months(sheet) for sheet in sheets):
        # A delivery's reader would leave out what is headed as a target, and what is the same in every month.
        whole = sorted_history(parse(data, name, settings.model_copy(update={"columns": ALL_COLUMNS})))
        targets = _by_month(_budget_in(whole), year_starts, name)
    else:
        with naming_file(name):
            targets = [target for sheet in sheets for target in _by_year(sheet, settings.decimal)]
    if not (targets := [target for target in targets if target["value"]]):
        raise DataError(f"{name}: It holds no target. {LAYOUT}")
    if len({target["series"] for target in targets}) == 1 and _is_heading(targets[0]["series"]):
        return [target | {"series": None} for target in targets]
    return targets


def _is_heading(name: str) -> bool:
    return name in ("", UNNAMED) or _says_target(name)


def _says_target(label: str) -> bool:
    """Whether a label is the likes of "Budget 2026" or "Visitor target", and not a name such as Target Field."""
    return bool(TARGET.search(label)) and not re.sub(
        r"(?i)visit(?:or)?s?|\b(?:s|for)\b|[\W\d]", "", TARGET.sub("", label)
    )


def _require_unit(sheet: Grid, size: float) -> None:
    codes = np.unique(sheet.codes[sheet.kinds == Kind.TEXT])
    for text in (sheet.cells[code] for code in codes[sheet.cells.matches(codes, PERHAPS)]):
        if (unit := statement(text)) and not unit.money and unit.size != size:
            raise DataError(
                f"It says {text!r}, and targets are in the unit of your figures. Write them in that unit and remove "
                f"those words, or set `unit_size = {unit.size:.0f}` if your figures are in this one too."
            )


def _budget_in(figures: pd.DataFrame) -> pd.DataFrame:
    """The figures that are headed as targets, or else all but the rates, under the names of their series."""
    labels = {name: name.split(JOIN) for name in figures.series.unique()}
    headed = {name: own for name, own in labels.items() if any(map(_says_target, own))}
    labels = headed or {name: own for name, own in labels.items() if not keywords.matches(own, keywords.DERIVED).any()}
    # A heading that all have, such as Admissions, is no part of a name.
    names = {
        name: JOIN.join(label for label in own if not _says_target(label))
        if headed
        else JOIN.join(own[:-1] if len(own) > 1 and all(other[-1] == own[-1] for other in labels.values()) else own)
        for name, own in labels.items()
    }
    return figures.assign(series=figures.series.map(names)).dropna(subset="series")


def _year_in(heading: str) -> int:
    """Of "Target for 2026", or 0."""
    return int(found[0]) if (found := re.search(r"(?<!\d)20\d\d(?!\d)", heading)) else 0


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
        if len(rows) > YEAR:
            raise DataError(f"{name}: It has several targets for a month of {year}. Keep one column of them.")
        if len(rows) < YEAR:
            raise DataError(
                f"{name}: {series!r} has {len(rows)} of the twelve months from {year}-{year_starts:02}. "
                "Give every month, with 0 for a closed one, or set `year_starts` to the budget's first month."
            )
        targets.append({"series": series, "year": year, "value": rows.value.sum(), "phasing": rows.value.tolist()})
    return targets


def _by_year(sheet: Grid, decimal: str | None) -> list[dict[str, Any]]:
    """Years run across a heading or down a column. The words beside a figure, or else above it, name its series."""
    sheet = sheet.part((sheet.kinds != Kind.BLANK).sum(1) > 1)  # titles and notes are rows of one cell
    if len(sheet.rows) < 2:
        return []
    years, numbers, columns = sheet.cells.year[sheet.codes], sheet.kinds == Kind.NUMBER, np.arange(len(sheet.columns))
    filled = np.vstack(
        [sheet.codes[0], np.apply_along_axis(forward_filled, 0, sheet.codes[1:])]
    )  # as merged cells read
    words = np.array([[sheet.cells[code] for code in line] for line in filled], object)
    said = np.array([bool(TARGET.search(heading)) for heading in words[0]])
    dated = (sheet.cells.year[filled][1:] > 0).all(0)
    down = np.flatnonzero(dated & (~said | sheet.cells.matches(sheet.codes[0], keywords.YEAR)))[:1]  # 2,000 is no year
    across = np.array([own or _year_in(heading) for own, heading in zip(years[0], words[0], strict=True)])
    if across.any() and (years[0].any() or not len(down)):
        figures, year, down = across > 0, np.broadcast_to(across, years.shape), down[:0]
    elif len(down):
        figures, year = (
            numbers[1:].any(0) & (columns != down),
            np.broadcast_to(sheet.cells.year[filled[:, down]], years.shape),
        )
    else:
        return []
    naming = (columns < figures.argmax()) & ~np.isin(columns, down)
    if (worded := naming & ~numbers[1:].all(0)).any():  # beside row numbers or codes
        naming = worded
    elif (
        len(set(year[1:, figures.argmax()])) < len(year) - 1
        and (texts := (sheet.kinds[1:] == Kind.TEXT).all(0) & ~figures).any()
    ):
        naming = columns == texts.argmax()  # the rows need names, which stand after the figures
    headed = figures & said
    if naming.any() and headed.any():  # beside last year's figures, say
        figures = headed
    taken = figures & (np.arange(len(years)) > 0)[:, None]
    for row, column in np.argwhere(taken & ((sheet.kinds == Kind.TEXT) | sheet.cells.percent[sheet.codes]))[:1]:
        raise DataError(f"{sheet.show(row, column)} is not a number. Write the target in full, in your figures' unit.")
    values, above = sheet.numbers(taken & numbers, decimal)[0], words[0] if len(down) else [""] * len(columns)
    return [
        {
            "series": JOIN.join(filter(None, words[row, naming])) or above[column],
            "year": int(year[row, column]),
            "value": values[row, column],
        }
        for row, column in np.argwhere(taken & numbers)
    ]
