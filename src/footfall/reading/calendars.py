"""Years as bare numbers of another calendar, or cut short: Thailand's 2566, Taiwan's 11201, Japan's R5, and '23.

Each could be a figure, so a whole row or column must run as years or months do. Its cells are then written anew.
These calendars have the common months, so their years differ by a constant.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from footfall.history.months import YEAR
from footfall.reading import dates, keywords
from footfall.reading.grid import Grid, Kind
from footfall.reading.shapes import Table

LINES = 12  # the first rows and columns of a sheet, which are searched for such numbers
MAX_LABELS = 20_000  # different ones in a line
_FLAG = r" ?(?:\(?[PREpre]\)?|\*+)?"
_MONTH_AND_DAY = r"(?:(?P<mark>[-/.]?)(?P<month>0[1-9]|1[0-2]|(?<!\d)[1-9])(?:(?P=mark)(?P<day>[0-3]?\d))?)?"
_THAI, _ROC, _JAPAN = r"\p{Thai}", r"民[國国]|(?:^|\D)1[0-3]\d ?年|\bROC\b|minguo", r"平成|令和|^[HR](?:[23]\d|元)$"
_ERA = re.compile(r"(?P<era>平成|令和|昭和|[HRS])?\.? ?(?P<year>\d\d?|元)(?:年度?)?")

Texts = tuple[np.ndarray, list[str]]  # for each cell of a line, which new text it gets; -1 for none


@dataclass(frozen=True)
class Calendar:
    name: str  # its note is `calendar_NAME` in the catalogue
    years: range
    offset: int
    sign: str  # what a sheet says somewhere, if it is known to use this calendar
    needs_sign: bool = False


CALENDARS = (
    Calendar("buddhist", range(2500, 2600), -dates.BUDDHIST, _THAI),
    Calendar("buddhist", range(30, 100), 2500 - dates.BUDDHIST, _THAI, needs_sign=True),
    Calendar("roc", range(60, 140), dates.ERAS["民國"], _ROC, needs_sign=True),
    Calendar("roc", range(100, 140), dates.ERAS["民國"], _ROC),
)
SHORT = Calendar("short", range(100), 2000, "")


@dataclass(frozen=True)
class Rewritten:
    """A sheet with its years as common ones."""

    sheet: Grid
    before: np.ndarray  # its codes as the file has them
    calendar: str

    def but_for_figures(self, tables: Sequence[Table]) -> Grid | None:
        """The sheet with the tables' figures as they were, if some only ran as years do by chance."""
        codes = self.sheet.codes.copy()
        for table in tables:
            rows, columns = table.figures
            block = np.ix_(np.isin(self.sheet.rows, rows), np.isin(self.sheet.columns, columns))
            codes[block] = self.before[block]
        return None if np.array_equal(codes, self.sheet.codes) else replace(self.sheet, codes=codes)


def in_common_years(sheet: Grid, guess: bool, era: str | None = None) -> Rewritten | None:
    """The sheet in the first calendar that some line of it fits. Without `guess`, only in one that the sheet shows."""
    if era:
        return _in_era(sheet, era)
    texts = sheet.cells.text.filter(sheet.cells.kind == Kind.TEXT)
    if not guess and not keywords.matches(texts, f"{_THAI}|{_ROC}|{_JAPAN}").any():
        return None
    japanese = f"{_JAPAN}|年" if guess else _JAPAN  # R5 may be a road, and is a year only where none other is found
    if keywords.matches(texts, japanese).any() and (found := _rewrite(sheet, partial(_eras, sheet), "japanese")):
        return found
    if found := _rewrite(sheet, partial(_early_roc, sheet, keywords.matches(texts, "民[國国]").any()), "roc"):
        return found
    signed = [keywords.matches(texts, calendar.sign).any() for calendar in CALENDARS]
    calendars = [one for one, sign in zip(CALENDARS, signed, strict=True) if sign or (guess and not one.needs_sign)]
    # Japan's year 30 may be that of an era.
    calendars += [SHORT] if guess and not keywords.matches(texts, rf"{_THAI}|\p{{Han}}").any() else []
    # Rooms and gates are numbered 101, 102, 103 too.
    bare = bool(keywords.matches(texts, f"{_ROC}|年|{keywords.YEAR}").any())
    readers = ((partial(_numbers, sheet, one, bare=bare or one.name != "roc"), one.name) for one in calendars)
    return next(filter(None, (_rewrite(sheet, *reader) for reader in readers)), None)


def _in_era(sheet: Grid, era: str) -> Rewritten | None:
    """Where the calendar is known, the first lone year or month will do if no line runs as they do."""
    readers: list[Callable[..., Texts | None]] = [partial(_eras, sheet)] if era == "japanese" else []
    readers += [partial(_numbers, sheet, one) for one in (*CALENDARS, SHORT) if one.name == era]
    found = (_rewrite(sheet, partial(read, lone=lone), era, lone) for lone in (False, True) for read in readers)
    return next(filter(None, found), None)


def _rewrite(
    sheet: Grid, read: Callable[[np.ndarray], Texts | None], calendar: str, once: bool = False
) -> Rewritten | None:
    which, texts = np.full(sheet.codes.shape, -1, np.int32), list[str]()
    for codes, marks in [(sheet.codes, which), (sheet.codes.T, which.T)]:
        for at, line in enumerate(codes[:LINES]):
            # What follows a line of months is their figures, unless it is headed as the year.
            follows = (sheet.cells.month[codes[:at]] & (line > 0)).sum(axis=1).max(initial=0) > 1
            headed = sheet.cells.matches(line[:LINES], keywords.YEAR) & ~sheet.cells.matches(line[:LINES], r"\d|元")
            if not (once and texts) and (not follows or headed.any()) and (found := read(line)):
                marks[at] = np.where(found[0] < 0, marks[at], found[0] + len(texts))
                texts += found[1]
    if not texts:
        return None
    # The same years may head the columns of a table further down.
    same = np.full(len(sheet.cells.kind), -1, np.int32)
    same[sheet.codes[which >= 0]] = which[which >= 0]
    again = same[sheet.codes]
    headings = ~((sheet.kinds == Kind.NUMBER) & (again < 0)).any(axis=1, keepdims=True) & (calendar != "japanese")
    which = np.where((which < 0) & headings, again, which)
    written, new = sheet.with_texts(texts)
    return Rewritten(replace(written, codes=np.where(which < 0, written.codes, new[which])), written.codes, calendar)


def _numbers(sheet: Grid, calendar: Calendar, line: np.ndarray, bare: bool = True, lone: bool = False) -> Texts | None:
    """A line's numbers, if they are all years or months, and follow one another or are headed as such.

    Years without months follow one another only if they may be `bare`. With `lone`, one number is enough.
    """
    codes = pd.unique(line)
    codes = codes[sheet.cells.matches(codes, rf"^['’]?[\d０-９][\d０-９,./-]*{_FLAG}$")]
    parts = [_parts(sheet.cells[code], calendar) for code in codes] if len(codes) <= MAX_LABELS else []
    if not parts or None in parts:
        return None
    year, month, _ = np.array(parts).T
    steps = np.diff(np.unique(YEAR * year + month)) / (1 if month.any() else YEAR)
    headings = f"{keywords.YEAR}|{keywords.TIME}|年月" if month.any() else keywords.YEAR
    running = (bare or month.any()) and ((steps == 1).mean() > 0.8 if len(steps) else lone)
    if calendar is SHORT:  # days and months run from 01 too
        running &= 2001 not in year or month.any()
    if month.all() != month.any() or not (running or sheet.cells.matches(line[:LINES], headings).any()):
        return None
    texts = ["-".join(f"{number:02}" for number in part or () if number) for part in parts]
    return pd.Index(codes).get_indexer(line), texts


def _parts(text: str, calendar: Calendar) -> tuple[int, int, int] | None:
    """The common year, the month and the day of a number, with zero for what it does not give."""
    text = unicodedata.normalize("NFKC", text).removesuffix(".0")
    for digits in (4, 3, 2):
        found = re.fullmatch(rf"['’]?([1-9]\d{{{digits - 1}}}|0\d){_MONTH_AND_DAY}{_FLAG}", text)
        if found and (year := int(found[1])) in calendar.years:
            century = 100 * (calendar is SHORT and year >= dates.LAST_CENTURY)
            return year + calendar.offset - century, int(found["month"] or 0), int(found["day"] or 0)
    return None


def _early_roc(sheet: Grid, named: np.bool_, line: np.ndarray) -> Texts | None:
    """Taiwan's 87年 is 1998, and not 1987, if the sheet has `named` the calendar or the line goes on to 100年."""
    early = sheet.cells.matches(line, r"^[4-9]\d ?年")
    if not early.any() or not (named or sheet.cells.matches(line, r"^1[0-3]\d ?年").any()):
        return None
    which = np.full(len(line), -1)
    which[early], codes = pd.factorize(line[early])
    return which, [f"民國{sheet.cells[code]}" for code in codes]


def _eras(sheet: Grid, line: np.ndarray, lone: bool = False) -> Texts | None:
    """Japan names an era by its initial, or only once: 平成29年, 30, R元, 2."""
    which, texts, era, suffix, last = np.full(len(line), -1), list[str](), "", "", 0
    for at in np.flatnonzero(sheet.cells.matches(line, r"^\D{0,3}(?:\d\d?|元)(?:年度?)?$"))[:MAX_LABELS]:
        if found := _ERA.fullmatch(text := sheet.cells[line[at]]):
            year = int(found["year"].replace("元", "1"))
            if found["era"]:
                era, suffix = dates.INITIALS.get(found["era"].lower(), found["era"]), "年度" if "度" in text else "年"
            if found["era"] or (era and abs(year - last) <= 1):
                which[at], last = len(texts), year
                texts.append(f"{era}{year}{suffix}")
    if ((sheet.cells.kind[line] == Kind.NUMBER) & (which < 0) & (sheet.cells.year[line] == 0)).any():
        return None  # a row of figures, in which the 5 after 令和4年 is May
    headed = sheet.cells.matches(line[:LINES], r"^年[度次]?$").any()
    short = ~sheet.cells.year[line[which >= 0]].astype(bool)
    return (which, texts) if (len(set(texts)) > 1 or headed or lone) and short.any() else None
