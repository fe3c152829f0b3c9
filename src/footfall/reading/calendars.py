"""Years as bare numbers of another calendar, or cut short: Thailand's 2566, Taiwan's 112 and 11201, '23 and 2301.

Each could be a figure, so a whole row or column must run as years or months do. Its cells are then written anew.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from footfall.reading import dates, keywords
from footfall.reading.grid import Grid, Kind

LINES = 12  # the first rows and columns of a sheet, which are searched for such numbers
_MONTH_AND_DAY = r"(?:[-/.]?(0[1-9]|1[0-2])(?:[-/.]?([0-3]\d))?|[-/]([1-9])(?:[-/](\d\d?))?)?"


@dataclass(frozen=True)
class Calendar:
    name: str  # its note is `calendar_NAME` in the catalogue
    years: range
    offset: int
    sign: str  # what a sheet says somewhere, if it is known to use this calendar
    needs_sign: bool = False


_THAI, _ROC = r"\p{Thai}", r"民[國国]|(?:^|\D)1[0-3]\d ?年|\bROC\b|minguo"
CALENDARS = (
    Calendar("buddhist", range(2500, 2600), -dates.BUDDHIST, _THAI),
    Calendar("buddhist", range(30, 100), 2500 - dates.BUDDHIST, _THAI, needs_sign=True),
    Calendar("roc", range(60, 140), dates.ERAS["民國"], _ROC, needs_sign=True),
    Calendar("roc", range(100, 140), dates.ERAS["民國"], _ROC),
)
SHORT = Calendar("short", range(100), 2000, "")


def in_common_years(sheet: Grid, guess: bool) -> tuple[Grid, str] | None:
    """The sheet with its years as common ones, and their calendar. Without `guess`, only one that it names."""
    cells = sheet.cells
    texts = cells.text.filter(cells.kind == Kind.TEXT)
    if not guess and not keywords.matches(texts, f"{_THAI}|{_ROC}").any():
        return None
    signed = [keywords.matches(texts, calendar.sign).any() for calendar in CALENDARS]
    calendars = [one for one, sign in zip(CALENDARS, signed, strict=True) if sign or (guess and not one.needs_sign)]
    # Japan's year 30 may be that of an era.
    calendars += [SHORT] if guess and not keywords.matches(texts, rf"{_THAI}|\p{{Han}}").any() else []
    for calendar in calendars:
        rewritten = {}
        mask = np.zeros(sheet.codes.shape, bool)
        for codes, marks in [(sheet.codes, mask), (sheet.codes.T, mask.T)]:
            for line, mark in zip(codes[:LINES], marks, strict=False):
                if found := _rewritten(sheet, line, calendar):
                    rewritten |= found
                    mark |= np.isin(line, list(found))
        if rewritten:
            # The same years may head the columns of a table further down.
            numbers = (sheet.kinds == Kind.NUMBER) & ~np.isin(sheet.codes, list(rewritten))
            mask |= np.isin(sheet.codes, list(rewritten)) & ~numbers.any(axis=1, keepdims=True)
            written, new = sheet.with_texts(list(rewritten.values()))
            written.codes[mask] = new[pd.Index(list(rewritten)).get_indexer(sheet.codes[mask])]
            return written, calendar.name
    return None


def _rewritten(sheet: Grid, line: np.ndarray, calendar: Calendar) -> dict[int, str]:
    """A new text for each of a line's numbers, if they are all years or months that follow one another."""
    codes = pd.unique(line)
    codes = codes[sheet.cells.matches(codes, r"^['’]?\d[\d,./-]*$")]
    parts = [_parts(sheet.cells[code], calendar) for code in codes[:20_000]]
    if not parts or None in parts or len(parts) < len(codes):
        return {}
    year, month, _ = np.array(parts).T
    steps = np.diff(np.unique(12 * year + month)) / (1 if month.any() else 12)
    named = sheet.cells.matches(line[:LINES], keywords.YEAR + f"|{keywords.TIME}|年月" * bool(month.any())).any()
    running = len(steps) > 0 and (steps == 1).mean() > 0.8
    if calendar is SHORT:  # days and months run from 01 too
        running &= 2001 not in year or month.any()
    if month.all() != month.any() or not (running or named):
        return {}
    texts = ("-".join(f"{number:02}" for number in part or () if number) for part in parts)
    return dict(zip(codes.tolist(), texts, strict=True))


def _parts(text: str, calendar: Calendar) -> tuple[int, int, int] | None:
    """The common year, the month and the day of a number, with zero for what it does not give."""
    for digits in (4, 3, 2):
        found = re.fullmatch(rf"['’]?([1-9]\d{{{digits - 1}}}|0\d){_MONTH_AND_DAY}", text)
        if found and (year := int(found[1])) in calendar.years:
            century = 100 * (calendar is SHORT and year >= dates.LAST_CENTURY)
            return year + calendar.offset - century, int(found[2] or found[4] or 0), int(found[3] or found[5] or 0)
    return None
