"""Months that have no line of their own: those inside headings, and those that head a block of rows."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from footfall.reading import dates, keywords
from footfall.reading.grid import Grid, Kind, forward_filled

_BREAK = re.compile(r"[\s_(),:]+|(?<=[^\x00-\x7f])(?=\d{4})|(?<=[月월])|(?<=\w)-(?=\d{4})")


def months_from_sections(sheet: Grid) -> Grid:
    """Where every month stands alone above its rows, a new first column repeats it beside them."""
    months = sheet.cells.month[sheet.codes]
    heads = months.any(axis=1)
    if heads.sum() < 2 or np.count_nonzero(sheet.part(heads).codes) > heads.sum():
        return sheet
    numbers, years = (sheet.kinds == Kind.NUMBER).sum(axis=1), np.count_nonzero(sheet.cells.year[sheet.codes], axis=1)
    line = forward_filled(sheet.codes.max(axis=1) * heads) * ((numbers > years) | (numbers == 1))
    if len(np.unique(line[line > 0])) < 2:
        return sheet
    codes = np.column_stack([line, sheet.codes * ~months])
    return replace(sheet, codes=codes, columns=np.append(sheet.columns[0], sheet.columns))


def months_from_headings(sheet: Grid) -> Grid | None:
    """Headings such as "Guest nights 2020M01", as a row of measures above a row of months."""
    cells = sheet.cells
    figures = np.flatnonzero(np.isin(sheet.kinds[:, 1:], (Kind.NUMBER, Kind.MISSING)).any(axis=1))
    if not figures.size or (row := figures[0] - 1) < 0:
        return None
    headings = [cells[code] for code in sheet.codes[row]]
    names = dates.month_names([word for text in headings for word in _BREAK.split(dates.folded(text))])
    pairs = [_parted(text, names) for text in headings]
    if sheet.kinds[row + 1, 0] == Kind.TEXT:
        pairs[0] = "", headings[0]  # above names, it is a title
    if all(dates.year(month).split for measure, month in pairs if measure):  # none, or only the likes of 2010-11
        return None
    measures, months = zip(*pairs, strict=True)
    sheet, parted = sheet.with_texts([*measures, *months])
    codes = np.vstack([sheet.codes[:row], parted.reshape(2, -1), sheet.codes[row + 1 :]])
    return replace(sheet, codes=codes, rows=np.insert(sheet.rows, row, sheet.rows[row]))


def _parted(text: str, names: Mapping[str, int]) -> tuple[str, str]:
    """A heading's measure and its month, at either end. One that names no single month stays whole."""
    breaks = [(text[: found.start()], text[found.end() :]) for found in _BREAK.finditer(text[:200])]
    for measure, month in sorted([*breaks, *(pair[::-1] for pair in breaks)], key=lambda pair: len(pair[1])):
        reading = dates.dates(dates.folded(month), names)
        # "Quarter 1 2020" names no month, and "Jan to Mar 2020" names several.
        if reading and reading[0].year and not re.fullmatch(r"\d+ \d+", month):
            several = keywords.says(measure, keywords.SEVERAL_MONTHS + r"|\b(?:since|until|as at|as of)$")
            several |= not names.keys().isdisjoint(re.split(r"[\W_]+", dates.folded(measure)))
            return ("", text) if several else (measure if "(" in measure else measure.rstrip(")"), month)
    return "", text
