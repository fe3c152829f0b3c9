"""Joining the tables of a sheet, and the sheets of a workbook, into one set of series."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.history.totals import JOIN
from footfall.languages import Message, translated
from footfall.reading import dates, keywords
from footfall.reading.axis import MonthAxis
from footfall.reading.calendars import in_common_years
from footfall.reading.days import DailyError
from footfall.reading.delivery import (
    Block,
    NoMonthsError,
    NoTableError,
    NotMonthlyError,
    ReadLog,
    listed,
    quoted,
)
from footfall.reading.extraction import extract_figures
from footfall.reading.formulas import MAX_RATE
from footfall.reading.grid import Grid
from footfall.reading.limits import MAX_ROWS, MAX_SERIES, check_limit
from footfall.reading.names import merge_spellings
from footfall.reading.numbers import DecimalMarkError
from footfall.reading.single_months import months_of_sheets, refuse_undated, single_month_tables
from footfall.reading.splitting import split_tables, unnumbered
from footfall.reading.times import numbered_periods
from footfall.reading.years import NoYearError
from footfall.settings.reading import Reading

TITLE_ROWS = 3

Splitter = Callable[[Grid, Reading], list[tuple[Grid, MonthAxis]]]


def read_sheets(sheets: Sequence[Grid], settings: Reading, log: ReadLog) -> pd.DataFrame:
    """Series, month, value and place of all the sheets that belong together."""
    parts: list[Block] = []
    spare: list[tuple[Grid, NoTableError]] = []
    for sheet in sheets:
        try:
            parts.append(_in_any_calendar(sheet, split_tables, settings, log))
        except NoTableError as error:
            spare.append((sheet, error))
        except DataError as error:
            if len(sheets) == 1 or settings.sheet:
                raise
            raise DataError(Message("error.in_sheet", cause=error.args[0], sheet=sheet.sheet)) from None
        check_limit(sum(len(part.figures) for part in parts), MAX_ROWS, "figures")
    titled = not parts
    single = partial(single_month_tables, named=months_of_sheets(sheets, settings.year) if titled else {})
    passed = []
    for sheet, reason in spare:
        try:
            if not titled or not isinstance(reason, NoMonthsError):
                raise reason
            parts.append(_in_any_calendar(sheet, single, settings, log))
        except NoTableError as error:
            if sheet.sheet in settings.sheet:
                raise DataError(Message("error.about_sheet", sheet=sheet.sheet, cause=reason.args[0])) from None
            passed.append((sheet, bool(error.args)))  # a table that has its month gives a reason
            log.leave_out(log.text("sheet", name=sheet.sheet), "refused", why=_cause(reason, log.language))
    if not parts:
        raise _refusal(spare)
    if titled and len(parts) > 1:
        read = [sheet for sheet in sheets if not any(sheet is other for other, _ in passed)]
        refuse_undated([sheet for sheet, dated in passed if not dated], read)
    parts = _named_alike(parts, log.shared)
    if differ := len(parts) > 1 and not settings.sheet and not _continue_one_another(parts):
        parts = _without_rates(parts, [part.titles[0] for part in parts], settings, log)
    if len(parts) > 1:
        names = [part.titles[0] for part in parts]
        if differ and not _continue_one_another(parts):
            offered = (_with_title(sheet) for sheet in sheets if sheet.sheet in names)
            raise DataError(Message("error.several_sheets", names=listed(offered, shown=30)))
        log.note("sheets", names=listed(map(quoted, names), shown=30))
    elif parts[0].titles[0]:
        log.note("one_sheet", name=quoted(parts[0].titles[0]))
    return _join(parts, settings, log)


def _with_title(sheet: Grid) -> str:
    """A sheet's name, with the longest text that stands alone in one of its first rows."""
    name, top = quoted(sheet.sheet or ""), sheet.codes[:TITLE_ROWS]
    titles = [sheet.cells[row.max()] for row in top if np.count_nonzero(row) == 1]
    return Message("error.cell", text=name, place=max(titles, key=len)[:100]) if titles else name


def _refusal(spare: Sequence[tuple[Grid, NoTableError]]) -> DataError:
    """Why no sheet could be read. A fault in a table says more than the absence of months."""
    for _, error in spare:
        if not isinstance(error, NoMonthsError):
            return error
    for sheet, _ in spare:
        if periods := numbered_periods(sheet):
            return NotMonthlyError(Message(f"error.for_{periods.unit}"))
    return spare[0][1] if spare else DataError(Message("error.no_visible_sheet"))


def _in_any_calendar(sheet: Grid, split: Splitter, settings: Reading, log: ReadLog) -> Block:
    """In the calendar that the sheet names; or else in the common one; or else in one that gives it months."""
    if not (other := in_common_years(sheet, guess=False)):
        try:
            return _read_sheet(sheet, split, settings, log)
        except (NoMonthsError, NoYearError):
            if not (other := in_common_years(sheet, guess=True, era=settings.era)):
                raise
    block = _read_sheet(other.sheet, split, settings, own := ReadLog(log.language))
    if restored := other.but_for_figures(own.tables):
        block = _read_sheet(restored, split, settings, own := ReadLog(log.language))
    if not restored or not np.array_equal(restored.codes, other.before):
        own.note(f"calendar_{other.calendar}")
        own.settled["era"] = other.calendar
    log.add(own)
    return block


def _read_sheet(sheet: Grid, split: Splitter, settings: Reading, log: ReadLog) -> Block:
    parts, reasons, own = [], [], ReadLog(log.language)
    found = split(unnumbered(sheet), settings)
    if len(found) > 1 and sheet.cells.matches(sheet.codes[:50], r"(?:^|\D)(?:19|20)\d\d(?:\D|$)").any():
        found = [(replace(grid, file=""), axis) for grid, axis in found]  # one table's year is not another's
    waiting = list(found)
    for turn, (grid, axis) in enumerate(waiting):
        try:
            table, again = ReadLog(log.language), turn >= len(found)
            known = settings.model_copy(update={"decimal": own.settled.get("decimal")}) if again else settings
            parts.append(extract_figures(grid, axis, known, table, alone=len(found) == 1))
            own.add(table)
        except DecimalMarkError:
            if again or len(found) == 1:
                raise
            waiting.append((grid, axis))  # the sheet's other tables may show it
        except (NoTableError, NoYearError, DailyError) as error:
            if isinstance(error, NoYearError) and not (parts and _holds_rates(grid, axis)):
                raise
            reasons.append(error)
            corner = grid.show(axis.first, axis.column + int(grid.columns[axis.column] < 0))
            own.leave_out(own.text("table", cell=corner), "refused", why=_cause(error, log.language))
    # Days are passed over beside a table of months, but not below one, which they may continue.
    daily = [error for error in reasons if isinstance(error, DailyError)]
    if not parts or (daily and len({int(grid.columns[axis.column]) for grid, axis in found}) < len(found)):
        raise (daily or reasons)[0]
    log.add(own)
    return Block(_join(_named_alike(parts, own.shared), settings, log), (sheet.sheet or "",))


def _cause(error: DataError, language: str) -> str:
    return re.split(r"\. |。", translated(error, language) if error.args else "")[0]


def _holds_rates(grid: Grid, axis: MonthAxis) -> bool:
    """Whether a table says that it is derived, or has figures that are mostly no counts."""
    values = grid.cells.approximate[grid.codes[axis.month > 0]]
    uncountable = (values < 0) | ((values > np.floor(values)) & (values < MAX_RATE))
    said = grid.cells.matches(grid.codes[:50, :50], keywords.SAYS_DERIVED)
    headings = said[:, : axis.column] if grid.turned else said[: axis.first]
    return bool(headings.any() or 2 * uncountable.sum() > np.isfinite(values).sum())


def _named_alike(parts: list[Block], shared: Sequence[str]) -> list[Block]:
    """Where one part has `Castle` under the lone heading Visitors, and another `Castle / Visitors`, both have that."""
    if len(parts) < 2 or not shared:
        return parts
    names = {name for part in parts for name in part.figures.series.unique()}
    alike = []
    for part in parts:
        own = part.figures.series.cat.remove_unused_categories()
        fuller = [
            [JOIN.join((name, label)[::order]) for name in own.cat.categories]
            for label in list(dict.fromkeys(shared))[:10]
            for order in (1, -1)
        ]
        fuller = [one for one in fuller if 2 * len(names.intersection(one)) > len(one)]
        renamed = own.cat.rename_categories(fuller[0]) if len(fuller) == 1 else own
        alike.append(replace(part, figures=part.figures.assign(series=renamed)))
    return alike


def _stacked(parts: Sequence[Block], prefixes: Sequence[str] | None = None) -> pd.DataFrame:
    """The parts one after another, with each name in one spelling throughout."""
    names: list[str] = []
    codes = []
    for part, prefix in zip(parts, prefixes or [""] * len(parts), strict=True):
        series = part.figures.series.cat
        codes.append(series.codes.to_numpy(np.int64) + len(names))
        names += [JOIN.join(filter(None, (prefix, name))) for name in series.categories.tolist()]
    ids, spellings = merge_spellings(np.concatenate(codes), names)
    check_limit(len(pd.unique(ids)), MAX_SERIES, "series")
    figures = pd.concat([part.figures.drop(columns="series") for part in parts], ignore_index=True)
    origin = np.repeat(np.arange(len(parts), dtype=np.int16), list(map(len, codes)))
    return figures.assign(series=pd.Categorical.from_codes(ids, spellings), part=origin)


def _conflict_share(figures: pd.DataFrame) -> float:
    """Of the months of a series that several parts give, the share that they give differently."""
    figures = figures.drop_duplicates(["series", "month", "part"])
    shared = figures.duplicated(["series", "month"]).sum()
    return float(1 - figures.duplicated(["series", "month", "value"]).sum() / shared) if shared else 0


def _continue_one_another(parts: Sequence[Block]) -> bool:
    """Whether sheets are stretches of the same series, as a sheet for each year is."""
    figures = _stacked(parts)
    present = figures.drop_duplicates(["series", "part"])
    elsewhere = present.duplicated("series", keep=False).groupby(present.part).mean()
    return bool((elsewhere >= 0.5).all()) and not _conflict_share(figures)


def _without_rates(parts: Sequence[Block], titles: list[str], settings: Reading, log: ReadLog) -> list[Block]:
    derived = keywords.matches(titles, keywords.SAYS_DERIVED) & (not settings.columns)
    if derived.all() or not derived.any():
        return list(parts)
    log.leave_out(listed(dict.fromkeys(map(quoted, compress(titles, derived)))), "rate_tables")
    return list(compress(parts, ~derived))


def _join(parts: Sequence[Block], settings: Reading, log: ReadLog) -> pd.DataFrame:
    """Where parts give the same series and months differently, their titles are the rest of the series' names."""
    if len(parts) == 1:
        return parts[0].figures
    figures = _stacked(parts)
    if _conflict_share(figures) > 0.5:
        titles = [[dates.years_in(title)[1] or title for title in part.titles] for part in parts]
        common = set(titles[0]).intersection(*titles)
        labels = [next((title for title in own if title not in common), "") for own in titles]
        if len(counts := _without_rates(parts, labels, settings, log)) < len(parts):
            return _join(counts, settings, log)
        if all(labels):
            log.note("prefixed", names=listed(map(quoted, dict.fromkeys(labels))))
            figures = _stacked(parts, labels)
    return figures.drop(columns="part")
