"""Sentences from a language's catalogue, and figures written no more exactly than they are known."""

import math
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache
from typing import Any

import numpy as np
from babel import Locale
from babel.dates import format_date
from babel.lists import format_list
from babel.numbers import format_decimal
from numpy.typing import ArrayLike

from footfall.settings.presentation import LANGUAGES, Presentation

DIGITS = 3  # no estimate is written with more
NAMED = 8  # names listed in a sentence before "and so many more"
BLANK = "–"


@cache
def catalogue(language: str) -> dict[str, Any]:
    """A language's entries, under keys such as "forecast.title"."""
    parts = tomllib.loads((LANGUAGES / f"{language}.toml").read_text(encoding="utf-8"))
    return {f"{part}.{key}": entry for part, entries in parts.items() for key, entry in entries.items()}


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def rounded(value: float, spread: float = 0) -> float:
    """To three digits, or to two where its interval is `spread` wide and so makes the third one noise."""
    value, spread = float(value), float(spread)
    if not value or not math.isfinite(value):
        return value
    place = _magnitude(value) - DIGITS + 1
    return round(value, -place - (spread >= 10.0 ** (place + 2)))


@lru_cache(maxsize=2**16)  # rounded figures repeat, and Babel is slow
def _written(value: float, decimals: int, locale: Locale) -> str:
    whole = locale.decimal_formats[None].pattern.partition(".")[0]
    text = format_decimal(abs(value), whole + "." * bool(decimals) + "0" * decimals, locale)
    return "−" * (value < 0) + text


class Words:
    """Call it with a catalogue key and that entry's fields. A `count` chooses the plural."""

    def __init__(self, settings: Presentation) -> None:
        self.language = settings.language
        self._entries = catalogue("en") | catalogue(settings.language)
        self._locale = Locale.parse(self._entries["language.locale"])
        self._digits = Locale.parse(settings.number_format or self._locale)
        self.unit: str = settings.unit or self._entries["language.unit"]
        self.size = settings.unit_size

    def __call__(self, key: str, **fields: object) -> str:
        entry = self._entries[key]
        if isinstance(count := fields.get("count"), int | np.integer):
            fields["count"] = self.number(int(count))
            if isinstance(entry, dict):
                forms = ({0: "zero", 1: "one"}.get(int(count)), self._locale.plural_form(int(count)), "other")
                entry = next(entry[form] for form in forms if form in entry)
        return str(entry.format(unit=self.unit, **fields))

    def sentences(self, *parts: str) -> str:
        return self("language.space").join(filter(None, parts))

    def names(self, names: Sequence[str]) -> str:
        more = [self("language.more", count=len(names) - NAMED)] if len(names) > NAMED else []
        return format_list([*names[:NAMED], *more], locale=self._locale)

    def place(self, place: str) -> str:
        """A place in the user's file."""
        for pattern, replacement in self._entries["language.places"]:
            place = re.sub(pattern, replacement, place)
        return place

    def cut(self, shown: int, of: int) -> str:
        """Owns up to a table that is not whole."""
        return self("page.cut", shown=self.number(shown), all=self.number(of)) if shown < of else ""

    def delivered(self) -> str:
        """The unit of the user's own figures."""
        return self("language.delivered", size=self.number(self.size)) if self.size != 1 else self.scale([]).unit

    def month(self, month: date, style: str = "month") -> str:
        return format_date(month, self(f"dates.{style}"), self._locale)

    def period(self, first: date, last: date, style: str = "month") -> str:
        if first == last:
            return self.month(first, style)
        if (first.month, last.month, first.year) == (1, 12, last.year):
            return self.month(first, "year")
        if first.year == last.year:
            opening, closing = self.month(first, f"{style}_opening"), self.month(last, f"{style}_closing")
            return self(f"dates.{style}_period", first=opening, last=closing)
        return self(f"dates.{style}_period", first=self.month(first, style), last=self.month(last, style))

    def during(self, first: date, last: date) -> str:
        """A period with its preposition: in 2020, from March to May 2020."""
        whole = first == last or self.period(first, last) == self.month(first, "year")
        return self("dates.in" if whole else "dates.from", period=self.period(first, last))

    def number(self, value: float, decimals: int | None = None) -> str:
        """As it is, or to so many decimals."""
        if not math.isfinite(value):
            return BLANK
        if decimals is None:
            decimals = len(np.format_float_positional(float(f"{value:.12g}")).partition(".")[2])
        return _written(round(float(value), decimals), decimals, self._digits)

    def percent(self, value: float, signed: bool = False) -> str:
        if not math.isfinite(value):
            return BLANK
        decimals = int(99 < abs(value) < 99.95)  # nearly all is not all
        value = round(rounded(value), decimals)
        return "+" * (signed and value > 0) + self("language.percent", figure=self.number(value, decimals))

    def chance(self, share: float) -> str:
        """To the nearest five per cent, and never certain."""
        return ">" + self.percent(95) if share > 0.95 else self.percent(5 * round(20 * share))

    def against(self, value: float, base: float) -> str:
        """How a figure stands to another: 12% above, 3.1 times, about the same as."""
        change = 100 * (value / base - 1)
        if change >= 100:
            return self("compare.times", figure=self.number(rounded(value / base, math.inf)))
        side = "same" if abs(change) < 0.5 else "above" if change > 0 else "below"
        return self(f"compare.{side}", percent=self.percent(abs(change)))

    def large(self, value: float, spread: float = 0) -> str:
        """A number for a sentence: 19.2 million."""
        value = rounded(value, spread)
        step = self._step(abs(value), "word")
        return str(step["word"].format(figure=self.number(value / step["size"])))

    def amount(self, value: float, spread: float = 0) -> str:
        """The same for one of the user's figures, which may stand for thousands."""
        return self.large(value * self.size, spread * self.size)

    def estimate(self, value: float, low: float, high: float) -> dict[str, str]:
        """The fields `amount`, `low` and `high` of a sentence."""
        figures = {"amount": value, "low": low, "high": high}
        return {name: self.amount(figure, high - low) for name, figure in figures.items()}

    def tick(self, value: float, largest: float) -> str:
        """A label on an axis that reaches `largest`."""
        step = self._step(largest * self.size, "tick")
        return str(step["tick"].format(figure=self.number(value * self.size / step["size"]))) if value else "0"

    def scale(self, *figures: ArrayLike) -> "Scale":
        """One unit for a whole table, in which its smaller figures still show two digits, and its largest three."""
        sizes = np.abs(np.concatenate([np.ravel(np.asarray(some, float)) for some in figures])) * self.size
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        small = np.clip(np.quantile(sizes, 0.1), sizes.max() / 1e5, sizes.max() / 10) if sizes.size else 10
        step = self._step(small / 10, "unit")
        decimals = max(0, 1 - _magnitude(small / step["size"]))
        return Scale(self, step["unit"].format(unit=self.unit), self.size / step["size"], decimals)

    def _step(self, value: float, use: str) -> dict[str, Any]:
        steps = [step for step in self._entries["language.steps"] if use in step]
        return max((step for step in steps if step["size"] <= value), key=lambda step: step["size"], default=steps[0])


@dataclass(frozen=True)
class Scale:
    """Writes the figures of one table."""

    words: Words
    unit: str
    factor: float
    decimals: int

    def actual(self, value: float, signed: bool = False) -> str:
        value = float(value) * self.factor
        if value > 0 and not signed and not round(value, self.decimals):
            return "<" + self.words.number(10.0**-self.decimals)
        return "+" * (signed and round(value, self.decimals) > 0) + self.words.number(value, self.decimals)

    def estimate(self, value: float, spread: float = 0, signed: bool = False) -> str:
        return self.actual(rounded(value * self.factor, spread * self.factor) / self.factor, signed)

    def range(self, low: float, high: float, signed: bool = False) -> str:
        if math.isnan(low + high):
            return BLANK
        low_, high_ = (self.estimate(end, high - low, signed) for end in (low, high))
        return self.words("language.range", low=low_, high=high_)
