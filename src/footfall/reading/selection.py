"""Which of a table's figures to take: those asked for, or else all that are counts in their own right."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.history import matching
from footfall.history.months import YEAR
from footfall.languages import Message
from footfall.reading import keywords
from footfall.reading.delivery import NoTableError, ReadLog, first_days, listed, quoted
from footfall.reading.formulas import MAX_RATE
from footfall.reading.grid import Grid, Kind
from footfall.reading.layout import MAX_EXAMINED, MAX_SAMPLE, Layout
from footfall.reading.names import Level, count_groups, distinguishing, group_ids, name_key
from footfall.reading.unit_words import statement
from footfall.settings.reading import Reading

ALL_COLUMNS = ("*",)


@dataclass(frozen=True)
class Lines:
    """A table's rows of figures, or its columns. A figure's month is the `time` of its row plus that of its column."""

    positions: np.ndarray
    time: np.ndarray
    day: np.ndarray
    levels: list[Level]

    def __getitem__(self, kept: np.ndarray) -> "Lines":
        return Lines(self.positions[kept], self.time[kept], self.day[kept], [level[kept] for level in self.levels])


def select_figures(
    layout: Layout, rows: Lines, columns: Lines, titles: list[str], settings: Reading, log: ReadLog
) -> tuple[Lines, Lines]:
    """The rows and the columns whose figures are to be read."""
    grid = layout.grid
    columns = _with_headings(layout, _leave_out(layout, columns, columns.time < 0, log, "no_year"), log)
    if settings.columns == ALL_COLUMNS:
        return rows, columns
    if settings.columns:
        written = [grid.cells[code] for code in layout.titles[columns.positions]]  # with the years that levels lack
        headed = replace(columns, levels=[*columns.levels, Level(np.arange(len(written)), written)])
        across, down = (_matches(side, settings.columns) for side in (headed, rows))
        found = {name_key(label) for side in (headed, rows) for level in side.levels for label in level.labels}
        patterns = list(map(_pattern, settings.columns))
        if not matching(patterns, list(found)) and matching(patterns, list(map(name_key, titles))):
            return rows, columns  # of tables one below another, a title does for a heading
        for pattern in settings.columns:
            if not matching([_pattern(pattern)], list(found)):
                offered = listed(map(quoted, dict.fromkeys(written)), shown=20)
                raise NoTableError(Message("error.no_such_column", name=quoted(pattern), offered=offered))
        columns = _leave_out(layout, columns, ~across & across.any(), log, "not_asked")
        return rows if across.any() else rows[down], columns

    own_format = grid.cells.matches(layout.titles[layout.labels], keywords.KEY).any()
    pattern = f"{keywords.VALUE}|^value$" if own_format else keywords.VALUE
    value = grid.cells.matches(layout.titles[columns.positions], pattern) & (not grid.turned)
    columns = _leave_out(layout, columns, ~value & value.any(), log, "beside_values")
    keys = distinguishing(rows.levels, rows.time * 32 + rows.day)
    if 1 < len(columns.positions) <= MAX_EXAMINED and rows.time.min() > YEAR:  # the rows have their years
        columns = _leave_out(layout, columns, _helper_columns(layout, rows, columns, keys, log), log, "helpers")
    block = grid.codes[rows.positions][:, columns.positions]
    across, _ = _derived(grid, columns, block.T, distinguishing(columns.levels, columns.time), log)
    down, labels = _derived(grid, rows, block, keys, log)
    if across.all() or down.all():
        raise NoTableError(Message("error.only_rates"))
    if down.any():
        log.leave_out(log.text("labelled", names=listed(map(quoted, labels))), "rates")
    return rows[~down] if down.any() else rows, _leave_out(layout, columns, across, log, "rates")


def _leave_out(layout: Layout, columns: Lines, out: np.ndarray, log: ReadLog, why: str) -> Lines:
    if out.any():
        gone = columns.positions[out]
        log.leave_out(layout.grid.lines(gone, layout.titles[gone], rows=False), why)
    return columns[~out] if out.any() else columns


def _with_headings(layout: Layout, columns: Lines, log: ReadLog) -> Lines:
    grid = layout.grid
    bare = ~grid.codes[layout.headers][:, columns.positions].any(axis=0)
    if len(bare) > 1 and bare.all():
        where = grid.lines(columns.positions, columns.positions * 0, rows=False)
        raise DataError(Message("error.no_headings", where=where))
    return _leave_out(layout, columns, bare & (len(bare) > 1), log, "no_heading")


def _pattern(text: str) -> str:
    """A final star is a wildcard here, and no footnote."""
    return name_key(text.rstrip("*")) + ("*" if text.endswith("*") else "")


def _matches(side: Lines, patterns: tuple[str, ...]) -> np.ndarray:
    found = np.zeros(len(side.positions), bool)
    for level in side.levels:
        labels = [name_key(label) for label in level.labels]
        wanted = set(matching(map(_pattern, patterns), labels)) - {""}
        found |= np.array([label in wanted for label in labels])[level.ids]
    return found


def _derived(
    grid: Grid, side: Lines, block: np.ndarray, needed: list[Level], log: ReadLog
) -> tuple[np.ndarray, list[str]]:
    """Items that are computed from other figures, as their labels or their per cent signs show; and those labels."""
    cells, labels = grid.cells, []
    percent = cells.percent[block]
    found = percent.any(axis=1) & (2 * percent.sum(axis=1) > (cells.kind[block] == Kind.NUMBER).sum(axis=1))
    for level in side.levels:
        if not (level.full or any(level is other for other in needed)):
            continue  # a footnote, whose words would otherwise be carried to everything after it
        sure = keywords.matches(level.labels, keywords.SAYS_DERIVED)
        perhaps = keywords.matches(level.labels, keywords.PERHAPS_DERIVED)
        if perhaps.any():
            values = cells.approximate[block]
            tests = values < 0, values > np.floor(values), values > MAX_RATE
            signed, broken, large = (np.bincount(level.ids, test.any(axis=1), len(perhaps)) > 0 for test in tests)
            # Where the others have decimals too, as counts in thousands do, decimals alone say nothing.
            place = broken[~perhaps].any() & (large | keywords.matches(level.labels, keywords.ALSO_PLACES))
            sure |= perhaps & (signed | (~place & (broken | (~large & large.any()))))  # a lockdown makes all small
        if (namesakes := sure & _namesakes(level.labels)).any():
            sure &= ~_possible_sites(level, namesakes, ~sure, cells.approximate[block], percent, log)
        if not level.naming:  # it may be a title, which speaks of the whole table
            sure &= ~keywords.matches(level.labels, "[:：]|.{40}") & (level.distinct > 1)
        if level.distinct > 1 and keywords.says(level.title, keywords.UNIT):
            sure |= _in_small_units(level, cells.approximate[block])
        found |= sure[level.ids]
        labels += [label for label, derived in zip(level.labels, sure, strict=True) if derived]
    return found, labels or ["%"]


def _namesakes(labels: list[str]) -> np.ndarray:
    """Labels of derived figures that could as well be names: Index and Average Joe, but not Average Stay."""
    return np.asarray(keywords.matches(labels, keywords.NAMESAKE) & ~keywords.matches(labels, keywords.AVERAGED))


def _possible_sites(
    level: Level, namesakes: np.ndarray, counts: np.ndarray, values: np.ndarray, percent: np.ndarray, log: ReadLog
) -> np.ndarray:
    """Those whose figures could be counts: they have no sign, and no decimals unless the other `counts` have.

    They are sites if they are large and stand under a heading such as Site. The rest are noted as in doubt.
    """
    tests = (values < 0) | percent, values > np.floor(values), values > MAX_RATE, values > 0
    signed, broken, above, filled = (np.bincount(level.ids, test.sum(axis=1), len(namesakes)) for test in tests)
    possible = namesakes & (signed == 0) & ((broken == 0) | broken[counts].any())
    sites = (2 * above > filled) & keywords.says(level.title, keywords.NAME)
    log.suspects += compress(level.labels, possible & ~sites)
    return np.asarray(possible)


def _in_small_units(units: Level, values: np.ndarray) -> np.ndarray:
    """Units such as days or nights a head: all their figures are small, with decimals, and another unit's are not."""
    tests = values > np.floor(values), values > MAX_RATE
    broken, large = (np.bincount(units.ids, test.any(axis=1), len(units.labels)) > 0 for test in tests)
    scales = np.array([statement(label) is not None for label in units.labels])
    return np.asarray(broken & ~large & ~scales & large.any())


def _helper_columns(layout: Layout, rows: Lines, columns: Lines, keys: list[Level], log: ReadLog) -> np.ndarray:
    """Columns of numbers that count nothing, beside one that does. Those that only may be such are asked about."""
    grid, series = layout.grid, group_ids([level.ids for level in keys], len(rows.positions))
    sites = [one for one in rows.levels if one.everywhere and not keywords.says(one.title, keywords.ATTRIBUTE)]
    named = bool(keys) or any(level.full and not level.coded for level in sites)
    sample = np.flatnonzero(series < MAX_EXAMINED)[:MAX_SAMPLE]
    rows, series, size = rows[sample], series[sample], len(sample)
    values = grid.cells.approximate[grid.codes[rows.positions][:, columns.positions]].T
    day = pd.DatetimeIndex(first_days(rows.time, "D") + np.maximum(rows.day - 1, 0))
    daily = len(set(rows.day)) > 3
    calendar = [day.year, day.month, day.quarter, day.days_in_month, 100 * day.year + day.month]
    if daily:
        calendar += [day.day, day.day_of_year, day.isocalendar().week.astype(int)]
    parts = np.array(calendar)

    def follows(own: np.ndarray, *keys: np.ndarray) -> bool:
        """Whether a column has one number for each combination of the keys, which occur often."""
        groups = count_groups(keys, size)
        return 2.5 * groups <= size and count_groups([*keys, pd.factorize(own)[0] + 1], size) == groups

    titles = layout.titles[columns.positions]
    of_status = grid.cells.matches(titles, f"{keywords.STATUS}|{keywords.NOTE}")
    fixed, found, doubtful, counts, flags = np.zeros((5, len(values)), bool)
    for index, own in enumerate(values):
        steps, distinct = np.diff(own), set(own[~np.isnan(own)])
        found[index] = fixed[index] = named and (own > 0).all() and follows(own, series, day.year.to_numpy())
        if size >= 6 and distinct:
            leading = columns.positions[index] < layout.axis.column
            numbering = (steps > 0).all() and (steps == np.median(steps)).mean() > 0.7 and (own[0] in (0, 1) or leading)
            weekly = daily and len(distinct) > 1 and max(distinct) <= 7 and follows(own, day.day_of_week)
            flag = not grid.turned and (distinct == {0, 1} or (distinct == {1} and np.isnan(own).any()))
            # A lone 1, or ones that never give way to zeros again, may be a site's first visitors.
            ones = own[np.argsort(rows.time, kind="stable")] == 1
            opens = (
                flag and not (keys or daily or of_status[index]) and (ones.sum() == 1 or ones[ones.argmax() :].all())
            )
            flags[index] = flag and not opens
            found[index] |= numbering or weekly or flags[index] or (own == parts).all(axis=1).any()
            coded = 1 < len(distinct) <= min(9, size / 4) and distinct | {0} == set(
                range(int(min(9, max(distinct))) + 1)
            )
            opening = (own <= day.days_in_month).all() and np.median(own) >= 22 and len(distinct) > 1
            doubtful[index] = opens or (coded and not grid.turned) or (opening and not daily)
        counts[index] = np.nanmax(own, initial=0) > 50 and len(distinct) > 1
    if not (counts & ~found).any():  # a small site's counts may look like any of these
        return fixed & ~fixed.all()
    if (doubtful := doubtful & ~found).any() and (daily or (counts | found | doubtful).all()):
        where = columns.positions[doubtful]
        raise DataError(Message("error.perhaps_codes", columns=grid.lines(where, layout.titles[where], rows=False)))
    if flags.any():
        log.settled["flags"] = [grid.cells[code] for code in titles[flags]]
    return found
