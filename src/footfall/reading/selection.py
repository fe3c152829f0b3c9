"""Which of a table's figures to take: those asked for, or else all that are counts in their own right."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.history import matching
from footfall.reading import keywords
from footfall.reading.delivery import NoTableError, ReadLog, listed, quoted
from footfall.reading.grid import Grid, Kind
from footfall.reading.layout import MAX_EXAMINED, Layout
from footfall.reading.names import Level, count_groups, distinguishing, group_ids, name_key
from footfall.settings.reading import Reading

ALL_COLUMNS = ("*",)
MAX_RATE = 200  # few percentages are larger


@dataclass(frozen=True)
class Lines:
    """A table's rows of figures, or its columns. A figure's month is the `time` of its row plus that of its column."""

    positions: np.ndarray
    time: np.ndarray
    day: np.ndarray
    levels: list[Level]

    def __getitem__(self, kept: np.ndarray) -> "Lines":
        return Lines(self.positions[kept], self.time[kept], self.day[kept], [level[kept] for level in self.levels])


def select_figures(layout: Layout, rows: Lines, columns: Lines, settings: Reading, log: ReadLog) -> tuple[Lines, Lines]:
    """The rows and the columns whose figures are to be read."""
    grid = layout.grid
    columns = _with_headings(layout, _leave_out(layout, columns, columns.time < 0, log, "no_year"), log)
    if settings.columns == ALL_COLUMNS:
        return rows, columns
    if settings.columns:
        across, down = (_matches(side, settings.columns) for side in (columns, rows))
        found = {name_key(label) for side in (columns, rows) for level in side.levels for label in level.labels}
        for pattern in settings.columns:
            if not matching([_pattern(pattern)], list(found)):
                offered = listed((quoted(grid.cells[code]) for code in layout.titles[columns.positions]), shown=20)
                raise NoTableError(
                    f"No figures are headed {quoted(pattern)}. Give --columns (the setting columns) some of {offered}."
                )
        columns = _leave_out(layout, columns, ~across & across.any(), log, "not_asked")
        return rows if across.any() else rows[down], columns

    own_format = grid.cells.matches(layout.titles[layout.labels], keywords.KEY).any()
    pattern = f"{keywords.VALUE}|^value$" if own_format else keywords.VALUE
    value = grid.cells.matches(layout.titles[columns.positions], pattern) & (not grid.turned)
    columns = _leave_out(layout, columns, ~value & value.any(), log, "beside_values")
    columns = _leave_out(layout, columns, _constant_columns(grid, rows, columns), log, "constant")
    block = grid.codes[rows.positions][:, columns.positions]
    (across, _), (down, labels) = _derived(grid, columns, block.T), _derived(grid, rows, block)
    if across.all() or down.all():
        raise NoTableError("It holds only rates, shares or running totals; name them with --columns to read them.")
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
        raise DataError(f"Nothing names the figures in {where}. Give each a heading.")
    return _leave_out(layout, columns, bare & (len(bare) > 1), log, "no_heading")


def _pattern(text: str) -> str:
    """A final star is a wildcard here, and no footnote."""
    return name_key(text.rstrip("*")) + ("*" if text.endswith("*") else "")


def _matches(side: Lines, patterns: tuple[str, ...]) -> np.ndarray:
    found = np.zeros(len(side.positions), bool)
    for level in side.levels:
        labels = [name_key(label) for label in level.labels]
        per_cell = set(matching(map(_pattern, patterns), labels)) - {""}
        found |= np.array([label in per_cell for label in labels])[level.ids]
    return found


def _derived(grid: Grid, side: Lines, block: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Items that are computed from other figures, as their labels or their per cent signs show; and those labels."""
    cells, labels = grid.cells, []
    percent = cells.percent[block]
    found = percent.any(axis=1) & (2 * percent.sum(axis=1) > (cells.kind[block] == Kind.NUMBER).sum(axis=1))
    needed = distinguishing(side.levels, side.time) if len(side.levels) > 1 else []
    for level in side.levels:
        if not (level.full or any(level is other for other in needed)):
            continue  # a footnote, whose words would otherwise be carried to everything after it
        sure = keywords.matches(level.labels, f"{keywords.DERIVED}|{keywords.OPENS_DERIVED}")
        perhaps = keywords.matches(level.labels, keywords.PERHAPS_DERIVED)
        if perhaps.any():
            values = cells.approximate[block]
            tests = (values < 0) | (values > np.floor(values)), values > MAX_RATE
            uncountable, large = (np.bincount(level.ids, test.any(axis=1), len(perhaps)) > 0 for test in tests)
            sure |= perhaps & (uncountable | (~large & large.any()))  # in a lockdown every count is small
        if not level.naming:  # it may be a title, which speaks of the whole table
            sure &= ~keywords.matches(level.labels, "[:：]|.{40}") & (level.distinct > 1)
        found |= sure[level.ids]
        labels += [label for label, derived in zip(level.labels, sure, strict=True) if derived]
    return found, labels or ["%"]


def refuse_rates(figures: pd.DataFrame) -> None:
    """A rate whose heading we cannot read shows only by its figures: small decimals, beside whole counts."""
    values, series = figures.value.to_numpy(), figures.series.cat
    broken = values > np.floor(values)
    if not broken.any():
        return
    size, broken, large = (np.bincount(series.codes, each) for each in (None, broken, np.abs(values) > MAX_RATE))
    rates, whole = (2 * broken > size) & (broken >= 3) & (2 * large < size), broken == 0
    if rates.any() and (rates | whole).all() and (whole & (2 * large > size) & (size >= 3)).any():
        raise DataError(
            f"The figures of {listed(map(quoted, series.categories[np.flatnonzero(rates)]))} may be rates: they are "
            "small and have decimals, while all others are whole. Name the headings of the figures to read with "
            "--columns (the setting columns)."
        )


def _constant_columns(grid: Grid, rows: Lines, columns: Lines) -> np.ndarray:
    """Columns such as a capacity or a postcode, which have one number for each series, beside others that vary."""
    fixed, size = np.zeros(len(columns.positions), bool), len(rows.positions)
    if grid.turned or not 1 < len(fixed) <= MAX_EXAMINED or columns.time.any():
        return fixed
    series = group_ids([level.ids for level in distinguishing(rows.levels, rows.time)], size)
    if 3 <= 3 * series.max() <= size - 3:
        for index, codes in enumerate(grid.codes[rows.positions][:, columns.positions].T):
            fixed[index] = (grid.cells.approximate[codes] > 0).all() and count_groups(
                [series, codes], size
            ) == series.max() + 1
    return fixed & ~fixed.all()
