"""HTML tables and Excel 2003's XML, which web sites hand out as .xls files, and which Excel opens as workbooks."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from html.parser import HTMLParser

import numpy as np

from footfall.reading.limits import MAX_SHEET_CELLS, check_limit

MAX_MARKUP = 50_000_000  # bytes, which take about a minute
_START = re.compile(r"(?i)\W*<[!?a-z]")
_TABLE = re.compile(r"(?i)<(?:\w+:)?table\b")
_CHARSET = re.compile(rb"""(?i)(?:charset|encoding)\s*=\s*["']?([\w-]+)""")
_CELLS, _ROWS = {"td", "th", "cell"}, {"tr", "row"}
_BREAKS = {"p", "div", "br", "li", "caption", "h1", "h2", "h3", "h4", "h5", "h6"}
# Of `sup`, as a footnote's 1 would otherwise become a figure's last digit.
_UNSEEN = {
    "script",
    "style",
    "title",
    "xml",
    "sup",
    "comment",
    "documentproperties",
    "excelworkbook",
    "worksheetoptions",
}


@dataclass
class Sheet:
    name: str | None
    visible: bool = True
    cells: dict[tuple[int, int], str | float] = field(default_factory=dict)  # by row and column, from 0

    @property
    def shape(self) -> tuple[int, int]:
        height, width = np.max([(-1, -1), *self.cells], axis=0) + 1
        return int(height), int(width)

    def array(self) -> np.ndarray:
        cells = np.full(self.shape, "", object)
        for place, content in self.cells.items():
            cells[place] = content
        return cells


def is_markup(data: bytes) -> bool:
    start = data[:1_000_000].replace(b"\0", b"").decode("ascii", "ignore")
    return bool(_START.match(start[:100]) and _TABLE.search(start))


def declared_encoding(data: bytes) -> str | None:
    """The encoding that the markup names, if the bytes are in it."""
    if b"\0" not in data[:100] and (found := _CHARSET.search(data[:5000])):
        with suppress(LookupError, UnicodeError):
            data.decode(name := found[1].decode())
            return name
    return None


def sheets_in(text: str) -> list[Sheet]:
    """Of HTML, one sheet: its tables one beneath another, with a row for each paragraph around them."""
    parser = _Parser()
    parser.feed(text)
    parser.close()
    parser.end_text()
    return [sheet for sheet in parser.sheets if sheet.cells or sheet.name]


class _Parser(HTMLParser):
    """Such exports are seldom well formed, so the XML is read as leniently as the HTML. No entity is expanded."""

    def __init__(self) -> None:
        super().__init__()
        self.sheets, self.row, self.column, self.unseen = [Sheet(None)], -1, 0, ""
        self.merged: set[tuple[int, int]] = set()  # the places that cells above reach down into
        self.texts: list[str] = []
        self.place: tuple[int, int] | None = None  # of the open cell
        self.numeric = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag, given = _bare(tag), {_bare(name): value or "" for name, value in attrs}

        def number(name: str, default: int = 0) -> int:
            return int(given[name]) if re.fullmatch(r"[1-9]\d{0,6}", given.get(name, "")) else default

        if self.unseen == "sup" and tag in _CELLS:  # it was never closed
            self.unseen = ""
        if self.unseen:
            return
        if tag in _UNSEEN:
            self.unseen = tag
        elif tag == "data":
            self.numeric = given.get("type") == "Number"
        elif tag in _BREAKS and self.place:
            self.texts.append(" ")
        elif tag in {*_CELLS, *_ROWS, *_BREAKS, "table", "worksheet"}:
            self.end_text()
        if tag == "worksheet":
            self.sheets.append(Sheet(given.get("name") or f"Sheet{len(self.sheets)}"))
            self.row, self.merged = -1, set()
        elif tag in _ROWS:
            self.row, self.column = number("index", self.row + 2) - 1, 0
        elif tag in _CELLS:
            self.row, self.column = max(self.row, 0), number("index", self.column + 1) - 1
            while (self.row, self.column) in self.merged:
                self.column += 1
            width, height = number("colspan", 1 + number("mergeacross")), number("rowspan", 1)
            check_limit(len(self.merged) + width * height, MAX_SHEET_CELLS // 20, "cells")
            self.merged |= {(self.row + down, self.column + on) for down in range(1, height) for on in range(width)}
            self.place, self.column = (self.row, self.column), self.column + width

    def handle_endtag(self, tag: str) -> None:
        if self.unseen:
            self.unseen = "" if _bare(tag) == self.unseen else self.unseen
        elif _bare(tag) in {*_CELLS, *_ROWS, "table"}:
            self.end_text()
            self.row += _bare(tag) == "table"

    def handle_data(self, data: str) -> None:
        if not self.unseen:
            self.texts.append(data)
        elif self.unseen == "worksheetoptions" and re.fullmatch("Sheet(?:Very)?Hidden", data):
            self.sheets[-1].visible = False

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))

    def end_text(self) -> None:
        """Put the text so far in the open cell, or else on a row of its own."""
        content: str | float = re.sub(r"[ \t\r\n]+", " ", "".join(self.texts)).strip(" \ufeff")
        if self.numeric:
            with suppress(ValueError):
                content = float(content)
        if content != "":
            self.row += not self.place
            self.sheets[-1].cells[self.place or (self.row, 0)] = content
        self.texts, self.place, self.numeric = [], None, False


def _bare(name: str) -> str:
    return name.rpartition(":")[2]
