"""The levels of labels beside a table's figures and above them, with merged cells and sections filled in."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from footfall.reading import keywords
from footfall.reading.grid import PADDING, Grid, Kind, forward_filled, last_written
from footfall.reading.layout import MAX_EXAMINED, Layout
from footfall.reading.limits import MAX_SERIES, check_limit
from footfall.reading.names import Level, merge_spellings


def row_labels(layout: Layout) -> list[Level]:
    """Levels with a label for each row of figures."""
    grid, columns = layout.grid, layout.labels[:MAX_EXAMINED]
    undated = (layout.axis.month == 0) & (not grid.turned)
    sections = _sections(grid, undated)
    sections *= grid.cells.year[sections] == 0
    # A pivot table puts each name among the months, with its subtotal.
    rows = np.flatnonzero(undated & (grid.kinds[:, layout.figures] == Kind.NUMBER).any(axis=1))
    stubs = grid.codes[rows, layout.axis.column]
    sections[rows] += (
        stubs * ~grid.cells.matches(stubs, rf"{keywords.SUMMARY}|{keywords.DERIVED}|\d") * (not layout.labels.size)
    )
    # A name may be written on a row of its own, such as a yearly total's, but the heading is not one.
    codes = grid.codes[:, columns].T * (np.arange(len(grid.rows)) > (-1 if layout.header is None else layout.header))
    titles = [grid.cells[code] for code in layout.titles[columns]]
    levels = []
    for position, level in _levels(grid, codes, layout.rows, titles):
        column, full = columns[position], codes[position, layout.rows].all()
        named = keywords.says(level.title, keywords.NAMING) and not grid.turned
        before = column < max(layout.figures[0], layout.axis.column)
        # The first column names the series, unless it numbers the rows or gives the quarter.
        leading = (
            column == np.argmax(grid.columns >= 0)
            and full
            and not grid.turned
            and not level.matches(keywords.SUMMARY).all()
        )
        leading = leading and (2 * level.distinct <= len(layout.rows) or len(set(layout.axis.month[layout.rows])) < 3)
        alone = not grid.turned and (named or before)
        levels.append(
            replace(level, naming=named or leading, firm=named or before, full=full, alone=alone, line=column)
        )
    return [replace(_level(grid, forward_filled(sections)[layout.rows]), firm=False, alone=False), *levels]


def column_labels(layout: Layout) -> list[Level]:
    """Levels with a label for each column of figures."""
    grid, rows = layout.grid, layout.headers[-MAX_EXAMINED:]
    position = np.arange(len(grid.columns))
    stub = np.isin(position, [*layout.labels, layout.axis.column]) | (position == layout.years)
    stub |= (position < layout.axis.column) & (grid.turned or layout.figures[0] > layout.axis.column)
    codes = grid.codes[rows] * ~stub
    titles = [grid.cells[code] for code in grid.codes[rows, layout.axis.column]]
    levels = []
    # Above a blank row stand titles and stray notes, which do not nest as headings do.
    blanks = 0 if grid.turned or layout.header is None else grid.rows[layout.header] - layout.header
    loose = int(np.count_nonzero(grid.rows[rows] - rows < blanks))
    for index, level in _levels(grid, codes, layout.figures, titles, loose):
        level = replace(level, line=rows[index])
        if grid.turned:
            full = bool(codes[index, layout.figures].all())
            worded = bool(keywords.matches(level.labels, r"\pL").any())
            named = keywords.says(level.title, keywords.NAMING)
            levels.append(replace(level, naming=named or (index == 0 and worded), full=full, alone=named or worded))
        else:
            main = rows[index] == layout.header
            distance = 1 if layout.header is None else abs(int(grid.rows[rows[index]] - grid.rows[layout.header]))
            levels.append(replace(level, title="", naming=main, rank=distance, full=True, alone=main))
    if not grid.turned:
        return levels
    empty = ~stub & ~(grid.kinds[layout.rows] != Kind.BLANK).any(axis=0)
    sections = _sections(grid.turn(), empty)
    if (years := sections * (grid.cells.year[sections] > 0)).any():
        sections = years
    context = [forward_filled(sections)]
    if layout.header is not None:
        words = [len(set(line[grid.cells.kind[line] == Kind.TEXT])) for line in codes]
        names = codes[np.argmax(words)] if words else grid.codes[layout.header] * ~stub
        parents = _parents(grid, names)
        # Where a section's rows are indented, it ends at the first that is not.
        context = [context[0] * ~np.isin(context[0], parents), _outer(names, parents), parents]
    return [*(replace(_level(grid, codes[layout.figures]), rank=1, alone=False) for codes in context), *levels]


def _parents(grid: Grid, codes: np.ndarray) -> np.ndarray:
    """For each name, the last one before it that is indented less."""
    written = grid.cells.written.take(codes * (codes < len(grid.cells.written)))
    depth = np.asarray(pc.utf8_length(written)) - np.asarray(pc.utf8_length(pc.utf8_ltrim(written, PADDING)))
    if not depth.any():
        depth = _recurring(codes)
    parents = np.zeros_like(codes)
    for step in np.unique(depth)[:MAX_EXAMINED]:
        parents[depth == step] = forward_filled(codes * (depth < step))[depth == step]
    return parents


def _outer(names: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Where the names that are not indented recur in their turn, the one that each of those stands under."""
    top = names * (parents == 0)
    inner = _recurring(top) > 0
    return np.asarray(forward_filled(top * ~inner) * np.append(inner, False)[last_written(top > 0)])


def _recurring(codes: np.ndarray) -> np.ndarray:
    """Names that come again, in the same order, after each of some others. A cell's own indent cannot be seen."""
    named = codes[codes > 0]
    again = pd.Series(named).duplicated(keep=False).to_numpy()
    firsts = named[1:][again[1:] & ~again[:-1]]
    nested = len(firsts) > 1 and not again[0] and len(set(firsts)) == 1 and len(set(named[again])) > 1
    return np.isin(codes, named[again & nested]).astype(int)


def _sections(grid: Grid, empty: np.ndarray) -> np.ndarray:
    """The label of each row that holds nothing else, but perhaps its number."""
    sections, codes = np.zeros(len(empty), np.int32), grid.codes[empty]
    if codes.shape[1] > 1:
        codes[:, 0] *= (grid.cells.kind[codes[:, 0]] != Kind.NUMBER) | ~codes[:, 1:].any(axis=1)
    sections[empty] = codes.max(axis=1) * ((codes > 0).sum(axis=1) == 1)
    return sections


def _level(grid: Grid, codes: np.ndarray, title: str = "") -> Level:
    which, distinct = pd.factorize(codes)
    check_limit(len(distinct), 20 * MAX_SERIES, "different labels in a column")
    return Level(*merge_spellings(which, grid.cells.text.take(distinct).to_pylist()), title)


def _levels(
    grid: Grid, lines: np.ndarray, items: np.ndarray, titles: list[str], loose: int = 0
) -> list[tuple[int, Level]]:
    """Each line as a level, with its position among the lines. A label ends where one of an earlier line begins,
    unless that is one of the first `loose` lines."""
    found: list[tuple[int, np.ndarray]] = []
    outer = np.zeros(lines.shape[1], bool)
    for position, line in enumerate(lines):
        written = line > 0
        if not written[items].any() and not written[: items[-1] if position < loose else items[0]].any():
            continue
        # Where a name is repeated from one item to the next, a blank is an omission and not a merged cell.
        repeated = ((line[items][1:] == line[items][:-1]) & written[items][1:]).any()
        filled = line if repeated else np.append(line, 0)[last_written(written | outer)]
        stepped = found and outer[items].any() and not (written & outer).any() and (written | outer)[items].all()
        if stepped:  # a hierarchy shown by moving each child one cell along: the parent is only its context
            filled = np.where(written, line, lines[:position].max(axis=0))
        found.append((position, filled))
        own = line[items][written[items]]
        counter = (grid.cells.kind[own] == Kind.NUMBER).all() and len(own) == len(items) == len(pd.unique(own))
        if position >= loose and not counter and not grid.cells.year[own].all():
            outer |= written
    return [(position, _level(grid, codes[items], titles[position])) for position, codes in found]
