"""Sentences from a language's catalogue, and figures written no more exactly than they are known."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from babel import Locale
from babel.dates import format_date
from babel.lists import format_list
from babel.numbers import format_decimal
from numpy.typing import ArrayLike

from footfall.languages import Place, catalogue, template, translated
from footfall.report.caching import memoized
from footfall.settings.presentation import Presentation

DIGITS = 3  # no estimate is written with more
MAX_NAMES = 8  # names listed in a sentence before "and so many more"
PLAIN = 1e6  # a table of smaller figures writes them in full, and not in thousands
BLANK = "–"
NEGLIGIBLE = 0.01  # an interval's end under this share of its other end has no digit that means anything


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def rounded(value: float, width: float = 0) -> float:
    """To three digits, or to two where the third is noise. `width` is an interval's width over its estimate."""
    if not value or not math.isfinite(value):
        return float(value)
    power = _magnitude(value)
    coarse = width >= (0.75 if abs(value) < 2 * 10.0**power else 0.2)  # from 104 to 100 is a long way
    return round(float(value), DIGITS - 1 - bool(coarse) - power)


def agreeing(value: float, base: float, exact: bool = False) -> tuple[float, float]:
    """Two figures to three digits, or to four where three would belie their difference. An `exact` value is kept."""

    def to(digits: int) -> tuple[float, float]:
        one, other = (round(float(figure), digits - 1 - _magnitude(figure)) for figure in (value, base))
        return value if exact else one, other

    if not (value and base and math.isfinite(value + base)):
        return value if exact else rounded(value), rounded(base)
    (one, other), finer = to(DIGITS), to(DIGITS + 1)
    borne_out = value >= 2 * base or round(100 * (one / other - 1)) == round(100 * (value / base - 1))
    return (one, other) if borne_out and (one != other or finer[0] == finer[1]) else finer


def relative_width(value: ArrayLike, low: ArrayLike, high: ArrayLike) -> Any:
    """An interval's width over its estimate."""
    with np.errstate(all="ignore"):
        return np.subtract(high, low) / np.abs(value)


def _negligible(end: float, other: float) -> bool:
    return 0 < abs(end) < NEGLIGIBLE * abs(other)


@lru_cache(maxsize=2**16)  # rounded figures repeat, and Babel is slow
def _formatted(value: float, decimals: int, locale: Locale) -> str:
    whole = locale.decimal_formats[None].pattern.partition(".")[0]
    text = format_decimal(abs(value), f"{whole}.{'0' * decimals}" if decimals else whole, locale)
    return f"−{text}" if value < 0 else text


class Dated(str):
    """A month or a period in words, which a table sorts by `order`."""

    order: int

    @classmethod
    def of(cls, text: str, month: date) -> Self:
        dated = cls(text)
        dated.order = 100 * month.year + month.month
        return dated


@lru_cache(maxsize=2**12)
def _month(month: date, pattern: str, locale: Locale) -> Dated:
    return Dated.of(format_date(month, pattern, locale), month)


class Words:
    """Writes in one language and unit. Call it with a catalogue key and its fields; `count` chooses the plural."""

    def __init__(self, settings: Presentation) -> None:
        self.language = settings.language
        self._entries = catalogue("en") | catalogue(settings.language)
        self._locale = Locale.parse(self._entries["language.locale"])
        self._digits = Locale.parse(settings.number_format or self._locale)
        self.unit: str = settings.unit or self._entries["language.unit"]
        self.size = settings.unit_size

    def __call__(self, key: str, **fields: Any) -> str:
        if not isinstance(entry := self._entries[key], str):
            entry = template(self.language, key, fields.get("count"))
        if "count" in fields and isinstance(fields["count"], int | np.integer):
            fields["count"] = self.number(int(fields["count"]))
        return entry.format(unit=self.unit, **fields)

    def sentences(self, *parts: str) -> str:
        return str(self._entries["language.space"]).join(filter(None, parts))

    def names(self, names: Sequence[str]) -> str:
        more = [self("language.more", count=len(names) - MAX_NAMES)] if len(names) > MAX_NAMES else []
        return format_list([*names[:MAX_NAMES], *more], locale=self._locale)

    def clauses(self, first: Sequence[str], count: int) -> str:
        """The first few of `count` items that have commas of their own."""
        more = [self("language.more", count=count - len(first))] if count > len(first) else []
        return self("language.semicolon").join([*first, *more])

    def place(self, place: str) -> str:
        """A place in the user's file, such as "cell B7", in the report's language."""
        return str(translated(Place(place), self.language))

    def cut(self, shown: int, of: int) -> str:
        """The note under a table that shows only some of its rows; empty if it shows all."""
        return self("page.cut", shown=self.number(shown), all=self.number(of)) if shown < of else ""

    def delivered(self) -> str:
        """The name of the unit that the user's own figures are in."""
        return self("language.delivered", size=self.number(self.size)) if self.size != 1 else self.scale([]).unit

    @memoized
    def month(self, month: date, style: str = "month") -> str:
        return _month(month, self(f"dates.{style}"), self._locale)

    def months(self, months: Iterable[date]) -> list[str]:
        """A column of months."""
        return [self.month(month, "short") for month in months]

    def periods(self, firsts: Iterable[date], lasts: Iterable[date]) -> list[str]:
        """A column of periods."""
        return [self.period(first, last, "short") for first, last in zip(firsts, lasts, strict=True)]

    @memoized
    def period(self, first: date, last: date, style: str = "month") -> str:
        if first == last:
            return self.month(first, style)
        if (first.month, last.month, first.year) == (1, 12, last.year):
            return self.month(first, "year")
        if first.year == last.year:
            opening, closing = self.month(first, f"{style}_opening"), self.month(last, f"{style}_closing")
        else:
            opening, closing = self.month(first, style), self.month(last, style)
        return Dated.of(self(f"dates.{style}_period", first=opening, last=closing), first)

    def during(self, first: date, last: date) -> str:
        """A period with its preposition: in 2020, from March to May 2020."""
        whole = first == last or self.period(first, last) == self.month(first, "year")
        return self("dates.in" if whole else "dates.from", period=self.period(first, last))

    def number(self, value: float, decimals: int | None = None) -> str:
        """A number in the locale's format: with all its digits, or to so many decimals."""
        if not math.isfinite(value):
            return BLANK
        return self._number(float(value), decimals)

    def percent(self, value: float, signed: bool = False) -> str:
        if not math.isfinite(value):
            return BLANK
        decimals = int(99 < abs(value) < 99.95 and not (signed and value > 0))  # nearly all is not all
        return self._percent(round(rounded(value), decimals), decimals, signed)

    def chance(self, share: float) -> str:
        """A probability to the nearest five per cent, and never as certain."""
        return ">" + self.percent(95) if share > 0.95 else self.percent(5 * round(20 * share))

    def against(self, value: float, base: float) -> str:
        """How a figure stands to another: 12% above, 3.1 times, about the same as."""
        change = 100 * (value / base - 1)
        if change >= 100:
            times = rounded(value / base, math.inf) - self._entries["compare.times_less"]
            return self("compare.times", figure=self.number(times))
        side = "same" if abs(change) < 0.5 else "above" if change > 0 else "below"
        return self(f"compare.{side}", percent=self.percent(abs(change)))

    def large(self, value: float, width: float = 0) -> str:
        """A number for a sentence: 19.2 million."""
        return self._in_words(rounded(value, width))

    def pair(self, value: float, base: float) -> tuple[str, str]:
        """Two amounts in the user's unit, with enough digits to bear out the percentage between them."""
        one, other = map(self._in_words, agreeing(value * self.size, base * self.size))
        return one, other

    def figure(self, amount: str) -> str:
        """An amount that stands alone in large type, where some languages need its unit."""
        return self("language.figure", amount=amount)

    def counts(self, values: Iterable[float]) -> list[str]:
        """A column of figures in the user's unit, written in full: whole from 100 up, and to three digits below."""
        scaled = (value * self.size for value in values)
        return [self.number(value, 0) if abs(value) >= 100 else self.number(rounded(value)) for value in scaled]

    def gains(self, amounts: ArrayLike, widths: ArrayLike = 0) -> list[str]:
        """A column of differences in money: +36.6 trillion."""
        pairs = zip(*(side.tolist() for side in np.broadcast_arrays(amounts, widths)), strict=True)
        return [("+" if amount > 0 else "") + self.large(amount, width) for amount, width in pairs]

    def signed(self, value: float) -> str:
        return ("+" if value > 0 else "") + self.number(value)

    def changes(self, percents: Iterable[float]) -> list[str]:
        return [self.percent(percent, signed=True) for percent in percents]

    def currency(self, name: str) -> str:
        """A currency as the language calls it, if it was given by its code."""
        return str(dict(self._entries["language.currencies"]).get(name.upper(), name))

    def after_amount(self, currency: str | None) -> str:
        """What follows an amount of money in a sentence: its currency, if one is set."""
        return self("event.currency", name=self.currency(currency)) if currency else ""

    def for_scripts(self) -> dict[str, str]:
        """What the page's scripts write with."""
        keys = [key for key in self._entries if key.startswith("script.")] + ["language.range", "language.percent"]
        locale = "-".join(filter(None, [self._digits.language, self._digits.script, self._digits.territory]))
        return {key.partition(".")[2]: self._entries[key] for key in keys} | {"locale": locale}

    def multipliers(self) -> list[tuple[str, float]]:
        """The words that can follow a figure, such as million, each with its size; the largest first."""
        steps = [step for step in reversed(self._entries["language.steps"]) if "word" in step]
        return [(step["word"].partition("{figure}")[2], step["size"]) for step in steps]

    def amount(self, value: float) -> str:
        """As `large`, for a figure in the user's unit, which may stand for thousands."""
        return self.large(value * self.size)

    def estimate(self, value: float, low: float, high: float, size: float | None = None) -> dict[str, str]:
        """The fields `amount`, `low` and `high` of a sentence."""
        figures, width = {"amount": value, "low": low, "high": high}, (high - low) / abs(value) if value else math.inf
        written = {name: self.large(figure * (size or self.size), width) for name, figure in figures.items()}
        negligible = [name for name, other in (("low", high), ("high", low)) if _negligible(figures[name], other)]
        return written | dict.fromkeys(negligible, self("language.little"))

    def forecast(self, value: float, low: float, high: float, size: float | None = None) -> dict[str, str]:
        """As `estimate`, but the amount keeps three digits: it is compared with last year, targets and scenarios."""
        return self.estimate(value, low, high, size) | {"amount": self.large(value * (size or self.size))}

    def tick(self, value: float, largest: float) -> str:
        """A label on an axis that reaches `largest`."""
        step = self._step(largest * self.size, "tick")
        return str(step["tick"].format(figure=self.number(value * self.size / step["size"]))) if value else "0"

    def scale(self, figures: ArrayLike) -> "Scale":
        """One unit for a whole table, in which most figures keep three digits and none is very long."""
        sizes = np.abs(np.asarray(figures, float)) * self.size
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        small, largest = np.quantile(sizes, [0.1, 1]) if sizes.size else (100, 100)
        step = self._step(np.clip(small / 100, largest / 1000, largest / 100) if largest >= PLAIN else 1, "unit")
        decimals = max(0, 1 - _magnitude(largest / step["size"]))
        return Scale(self, step["unit"].format(unit=self.unit), self.size / step["size"], decimals)

    @memoized
    def _number(self, value: float, decimals: int | None) -> str:
        if decimals is None:
            decimals = len(np.format_float_positional(float(f"{value:.12g}")).partition(".")[2])
        return _formatted(round(value, decimals), decimals, self._digits)

    @memoized
    def _percent(self, value: float, decimals: int, signed: bool) -> str:
        return ("+" if signed and value > 0 else "") + self("language.percent", figure=self.number(value, decimals))

    @memoized
    def _in_words(self, value: float) -> str:
        if math.isnan(value):
            return BLANK
        step = self._step(abs(value), "word")
        return str(step["word"].format(figure=self.number(value / step["size"])))

    def _step(self, value: float, use: str) -> dict[str, Any]:
        steps: list[dict[str, Any]] = [step for step in self._entries["language.steps"] if use in step]
        return max((step for step in steps if step["size"] <= value), key=lambda step: step["size"], default=steps[0])


@dataclass(frozen=True)
class Scale:
    """Writes the figures of one table."""

    words: Words
    unit: str
    factor: float
    decimals: int

    def actual(self, value: float, signed: bool = False) -> str:
        return self._cell(float(value) * self.factor, signed)

    def pairs(self, values: Iterable[float], bases: Iterable[float]) -> tuple[list[str], list[str]]:
        """Columns of actual and of expected figures, each row with the digits that bear out its percentage."""
        ones, others = [], []
        for value, base in zip(values, bases, strict=True):
            one, other = agreeing(value * self.factor, base * self.factor)
            if abs(other - base * self.factor) > abs(value - base) * self.factor / 10:  # it would belie the effect
                other = round(float(base * self.factor), DIGITS - _magnitude(base * self.factor))
            cells = [self.actual(value), self._cell(other, signed=False)]
            if any(round(figure, self.decimals) != figure != rounded(figure) for figure in (one, other) if figure > 0):
                decimals = DIGITS - _magnitude(max(one, other))
                cells = (
                    [self.words.number(figure * self.factor, decimals) for figure in (value, base)]
                    if decimals > 0
                    else cells
                )
            ones.append(cells[0])
            others.append(cells[1])
        return ones, others

    def estimates(self, values: Iterable[float], widths: ArrayLike = 0, signed: bool = False) -> list[str]:
        """A column, with one width for all its rows or one for each."""
        figures, widths = np.broadcast_arrays(np.fromiter(values, float) * self.factor, widths)
        return [self._cell(rounded(*pair), signed) for pair in zip(figures.tolist(), widths.tolist(), strict=True)]

    def ranges(
        self, lows: Iterable[float], highs: Iterable[float], widths: ArrayLike, signed: bool = False
    ) -> list[str]:
        def written(ends: Iterable[float], others: Iterable[float]) -> list[str]:
            cells = zip(self.estimates(ends, widths, signed), ends, others, strict=True)
            return [near_zero(end) if _negligible(end, other) else cell for cell, end, other in cells]

        def near_zero(end: float) -> str:
            """The side of zero on which an effect's range ends decides its finding."""
            return self.words("language.just_above" if end > 0 else "language.just_below") if signed else "≈0"

        ends = zip(written(lows, highs), written(highs, lows), strict=True)
        return [BLANK if low == BLANK else self.words("language.range", low=low, high=high) for low, high in ends]

    def intervals(self, rows: pd.DataFrame, levels: Iterable[float], widths: ArrayLike) -> dict[str, list[str]]:
        """By heading, a column of ranges for each level, from those named lo80, hi80 and so on."""
        return {
            self.words("language.level", level=level): self.ranges(rows[f"lo{level}"], rows[f"hi{level}"], widths)
            for level in map("{:g}".format, levels)
        }

    def _cell(self, value: float, signed: bool) -> str:
        """A small figure takes up to two more decimals, so as to keep two digits."""
        if not math.isfinite(value):
            return BLANK
        decimals = min(max(self.decimals, 1 - _magnitude(value or 10)), self.decimals + 2)
        shown = round(value, decimals)
        if value > 0 and not shown and not signed:
            return "<" + self.words.number(10.0**-decimals)
        whole = shown == round(shown, self.decimals)
        return ("+" if signed and shown > 0 else "") + self.words.number(shown, self.decimals if whole else decimals)
