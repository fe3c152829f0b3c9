"""The unit of a file's figures: for each, the one that is stated nearest to it.

That is in its series' name, else in its row, else above it, else in a note beneath, the sheet's name or the file's.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.history.totals import JOIN
from footfall.languages import Message
from footfall.reading import keywords
from footfall.reading.delivery import Delivery, ReadLog, Unit, listed, quoted
from footfall.reading.grid import Grid, Kind, last_written
from footfall.reading.names import name_key
from footfall.reading.shapes import Table, cells_of
from footfall.reading.unit_words import PERHAPS, POWER, only_states_unit, statement
from footfall.settings.reading import Reading

MAX_VISITS = 2e10  # in a month. Beyond it a title's "thousands" describes the cells' format, and not their values
MAX_MILLIONS = 1000  # in a month. Beyond it MN is more likely Minnesota
HEADING_ROWS = 10
MAX_STATEMENT = 400  # characters; a longer text is prose
NOTES = rf"^(?:{keywords.NOTE})$"  # the heading of a column of remarks
NUMBERED = r"^(?:tab\pL*\.?|cuadro|quadro|таблица|表|표) ?\d"  # a title that speaks of one table


def in_one_unit(delivery: Delivery) -> Delivery:
    """With all figures in the smallest unit that the file has. A unit in doubt is refused."""
    if delivery.unit.doubt:
        raise DataError(Message("error.about_file", name=delivery.name, cause=delivery.unit.doubt))
    return replace(delivery, table=scaled(delivery.table, delivery.unit.factors))


def scaled(figures: pd.DataFrame, factor: np.ndarray | float | None) -> pd.DataFrame:
    """The figures times a factor, rounded so that 1.1 thousand is a whole 1,100."""
    return figures if factor is None or np.all(factor == 1) else figures.assign(value=(figures.value * factor).round(9))


def find_unit(figures: pd.DataFrame, sheets: Sequence[Grid], name: str, settings: Reading, log: ReadLog) -> Unit:
    if settings.file_unit:
        log.note("unit_given", size=f"{settings.file_unit:,.12g}")
        stated = _stated_unit(figures, sheets, name, ReadLog(tables=log.tables)).stated
        return Unit(settings.file_unit, "--file-unit", stated=stated, given=True)
    return _stated_unit(figures, sheets, name, log)


def _stated_unit(figures: pd.DataFrame, sheets: Sequence[Grid], name: str, log: ReadLog) -> Unit:
    texts, source, prose = _sources(figures, sheets, log.tables, PurePath(name).stem)
    if not texts:
        return Unit()
    stated = [one for text in texts if (one := statement(text))]
    used = [at - 1 for at in np.flatnonzero(np.bincount(source)) if at]
    counted = [at for at in used if not stated[at].money]
    # Money beside visitors is left as it is written.
    deciding = counted if counted or not source.all() else used
    if not deciding:
        return Unit()
    words = listed(quoted(" ".join(texts[at].split())) for at in deciding)
    sizes = np.array([1, *(stated[at].size if at in deciding else 0 for at in range(len(stated)))])[source]
    written = tuple(sorted({f"{stated[at].size:g}" for at in deciding}))
    unit = Unit(float(sizes[sizes != 0].min()), words, stated=written)
    values = figures.value.to_numpy()
    if np.isnan(unit.size or 0):
        return replace(unit, size=None, doubt=Message("error.several_units", words=words))
    if prose.intersection(texts[at] for at in deciding if stated[at].size != 1):
        return replace(unit, doubt=Message("error.unit_in_note", words=words, size=sizes.max()))
    if np.median(values * sizes) > MAX_VISITS or ((unit.size or 0) >= 1e6 and np.median(values) > MAX_MILLIONS):
        return replace(unit, doubt=Message("error.unit_too_large", words=words, size=sizes.max()))
    if sizes.max() == unit.size:
        if unit.size != 1:
            log.note("unit_stated", size=f"{unit.size:,.0f}", words=words)
        return unit
    log.note("units_differ", size=f"{unit.size:,.0f}", words=words)
    unit = replace(unit, factors=np.fmax(sizes / sizes[sizes != 0].min(), 1))
    # Figures with no unit beside others in thousands are single visitors only if they are far larger.
    bare, marked = source == 0, sizes > 1
    if bare.any() and np.median(values[bare]) < np.median(values[marked] * np.sqrt(sizes[marked])):
        others = listed(map(quoted, figures.series[bare].unique()))
        return replace(unit, doubt=Message("error.unit_of_some", words=words, others=others))
    return unit


def _sources(
    figures: pd.DataFrame, sheets: Sequence[Grid], tables: Sequence[Table], file: str
) -> tuple[list[str], np.ndarray, set[str]]:
    """The texts that state a unit; for each figure the number of its own, from 1, or 0 for none; and those of the
    texts that are notes which may speak of something else."""
    texts: dict[str, int] = {}
    prose = set()

    def number(text: str, money: bool = True) -> int:
        found = statement(text) if len(text) <= MAX_STATEMENT else None
        return texts.setdefault(text, len(texts) + 1) if found and (money or not found.money) else 0

    names = figures.series.cat.categories
    named = np.zeros(len(names), np.int32)
    for at in np.flatnonzero(keywords.matches(names.tolist(), PERHAPS)):
        named[at] = next(filter(None, map(number, names[at].split(JOIN)[::-1])), 0)
    in_names = set(map(name_key, texts))
    source = named[figures.series.cat.codes.to_numpy()]
    for sheet in sheets:
        if not (own := [table for table in tables if table.sheet == sheet.sheet]):
            continue
        cells, says = sheet.cells, np.zeros((2, len(sheet.cells.kind)), np.int32)
        words = np.flatnonzero(((cells.kind == Kind.TEXT) & ~cells.month) | (cells.approximate == 0))
        for code in words[cells.matches(words, PERHAPS)]:
            if name_key(text := "'000" if cells[code] == "000" else cells[code]) not in in_names:
                says[:, code] = number(text), number(text, money=False)
        elsewhere = number(sheet.sheet or "", money=False) or number(file, money=False)
        powers = np.zeros(len(sheet.rows), np.int32)
        for row, column in np.argwhere(cells.matches(sheet.codes[:HEADING_ROWS], f"{POWER}$"))[:1]:
            which, written = pd.factorize(sheet.codes[:, column])
            heading = cells[sheet.codes[row, column]]
            powers = np.array([number(f"{heading} {cells[code]}") for code in written], np.int32)[which]
        if says.any() or elsewhere or powers.any():
            which, rows, columns = cells_of(figures, own, sheet.sheet)
            rows, columns = np.searchsorted(sheet.rows, rows), np.searchsorted(sheet.columns, columns)
            beside, above, beneath = _around(sheet, own, says[0], says[1], rows, columns)
            notes = [text for text, at in texts.items() if at in beneath]
            remarked = says[0][sheet.codes[:, cells.matches(sheet.codes[:HEADING_ROWS], NOTES).any(axis=0)]]
            in_rows, remarks = set(pd.unique(beside)), set(pd.unique(remarked.ravel()))
            prose |= {text for text, at in texts.items() if at in in_rows and _is_prose(text, at in remarks)}
            plain = next((texts[text] for text in notes if only_states_unit(text)), elsewhere)
            for nearest in powers[rows], beside, above, plain:
                source[which] = np.where(source[which], source[which], nearest)
            if notes and not source[which].all():
                source[which] = np.where(source[which], source[which], texts[notes[0]])
                prose.add(notes[0])
    return list(texts), source, prose


def _is_prose(text: str, remark: bool) -> bool:
    """Whether a text beside the figures says more than what they are: it is a remark, or a sentence."""
    return not only_states_unit(text) and (remark or (len(text.split()) > 4 and not text.endswith((")", "]"))))


def _around(
    sheet: Grid, tables: Sequence[Table], says: np.ndarray, counts: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray, set[int]]:
    """For the figures at `rows` and `columns`, the statement in their row and the one above; and any beneath all.

    `says` numbers the statement of each distinct cell, and `counts` those that are not of money.
    """
    down, across = (np.concatenate(lines) for lines in zip(*(table.figures for table in tables), strict=True))
    taken, stated = np.isin(sheet.rows, down), says[sheet.codes]
    beside = np.zeros(len(taken), np.int32)
    for column in np.flatnonzero((stated[taken] > 0).any(axis=0) & ~np.isin(sheet.columns, across)):
        written = (sheet.codes[:, column] > 0) & taken
        merged = last_written(written) if written[taken.argmax()] else np.arange(len(taken))
        beside = np.where(beside, beside, (stated[:, column] * taken)[merged])

    numbers = (sheet.kinds == Kind.NUMBER) & (sheet.cells.year[sheet.codes] == 0) & (stated == 0)
    months = [table.layout.grid.columns[table.layout.axis.column] for table in tables if table.layout.grid.turned]
    # A row of other numbers, which were left out, speaks for itself alone.
    worded = ~taken & (~numbers.any(axis=1) | np.isin(sheet.rows, months))
    titles = np.zeros_like(taken)
    titles[worded] = sheet.cells.matches(sheet.codes[worded, 0], NUMBERED)
    headings = np.flatnonzero((stated.any(axis=1) & worded) | titles)
    headings, notes = headings[headings < rows.max(initial=0)], headings[headings > rows.max(initial=0)]
    numeric = numbers[taken].any(axis=0) & (sheet.columns >= across.min())
    above = np.zeros((len(headings) + 1, len(numeric)), np.int32)
    for at, codes in enumerate(sheet.codes[headings]):
        here = np.flatnonzero(says[codes])
        if len(here) == 1 and (not numeric[here[0]] or np.count_nonzero(codes[numeric]) == 1):
            covered = np.full(len(codes), counts[codes[here[0]]])  # a title, or the table's corner
            covered[here] = says[codes[here]]
        else:  # a heading reaches to the next, as a merged cell does
            covered = np.append(says[codes], 0)[last_written(codes > 0)]
            covered = np.where(covered, covered, counts[codes[: numeric.argmax()]].max(initial=0))
        # A numbered table has the unit of the whole sheet, and not that of the table before it.
        earlier = titles[headings].argmax() if titles[headings[at]] else at
        above[at + 1] = np.where(covered, covered, above[earlier])
    return beside[rows], above[np.searchsorted(headings, rows), columns], set(counts[sheet.codes[notes]].flat)
