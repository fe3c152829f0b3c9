"""Numbers as people write them. Each text is read with both decimal marks, and the whole table chooses one."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from footfall.errors import DataError
from footfall.languages import Message
from footfall.reading.keywords import matches

MARKS = ".,"
RAISED = "[⁰¹²³⁴-⁹⁽⁾ᵃ-ᵛʳ①-⑳†‡]"
# The letters of provisional, revised, estimated and the like. Not k or m, which would scale the number.
_FLAG = r"(?:[bcdefiprsuvz]{1,3}|prov|rev|est)\.?"
_STATUS = r"(?:estim|provis|prelim|revis|approx|vorl)[a-zä]*\.?"
_AFTER = rf"(?i)(?:\s*(?:\((?:{_FLAG}|{_STATUS})\)|\([a-z\d]\)|\[[^\]]*\]|\*+|[%$€£¥]|人次?|名|명))*(?:\s*{_FLAG}\**)?$"
_BEFORE = r"(?i)^(?:\s*(?:[pre] |\([pre]\)|\[[a-z]\]|[*'+$€£¥]))+\s*"
_PLAIN = r"^-?\d+$"
MIN_GROUPED = 8  # figures such as 24.107, before their likeness is evidence


class DecimalMarkError(DataError):
    """The figures do not show whether 1.234 is more than a thousand."""


class GroupingError(DecimalMarkError):
    """The points group thousands if the figures are single persons, who have no decimals."""


@dataclass(frozen=True)
class Numbers:
    """What some texts are worth: a row for each decimal mark, NaN where the text is no number."""

    values: np.ndarray
    percent: np.ndarray

    @classmethod
    def of(cls, texts: pa.Array) -> "Numbers":
        values, percent = np.full((2, len(texts)), np.nan), np.zeros(len(texts), bool)
        whole = matches(texts, _PLAIN)
        values[:, whole] = _floats(texts.filter(whole))
        pointed = matches(texts, r"^-?(?:\d+\.(?:\d\d?|\d{4,})|inf|infinity)$")
        values[0, pointed] = _floats(texts.filter(pointed))
        values[1, np.isinf(values[0])] = values[0, np.isinf(values[0])]
        rest = np.flatnonzero(~whole & ~pointed & matches(texts, r"^[^a-z]*(?:[a-z]\W*)?[0-9０-９]"))
        bare = _ascii(texts.take(rest))
        percent[rest] = matches(bare, "%")
        for old, new in [(_AFTER, ""), (_BEFORE, ""), (r"^[-−–△▲]\s*", "-"), (r"\s\s+", " ")]:
            bare = pc.replace_substring_regex(bare, old, new)
        for row, (mark, other) in enumerate(zip(MARKS, reversed(MARKS), strict=True)):
            group = f"[{other} '’]"
            integer = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:,\d\d)+{group}\d{{3}})"
            fits = matches(bare, rf"^-?(?:{integer}(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?$")
            digits = pc.replace_substring_regex(bare.filter(fits), group, "")
            values[row, rest[fits]] = _floats(pc.replace_substring(digits, mark, "."))
        return cls(values, percent)


def _floats(texts: pa.Array) -> np.ndarray:
    return np.asarray(texts.cast(pa.float64()))


def _ascii(texts: pa.Array) -> pa.Array:
    """Full-width digits and no-break spaces as plain ones. Raised digits are footnotes, so they go first."""
    odd = pc.invert(pc.string_is_ascii(texts))
    plain = pc.replace_substring_regex(texts.filter(odd), RAISED, "").to_pylist()
    return pc.replace_with_mask(texts, odd, pa.array([unicodedata.normalize("NFKC", t) for t in plain], texts.type))


def decimal_mark(
    values: np.ndarray,
    columns: np.ndarray,
    elsewhere: set[str],
    delimiter: str | None,
    counts: bool,
    show: Callable[[int], str],
) -> str | None:
    """The decimal mark of a table's figures, or None if it makes no difference.

    `elsewhere` are the marks that the rest of the sheet shows. `counts` seldom have decimals.
    """
    point, comma = values
    only = {".": np.isnan(comma), ",": np.isnan(point)}
    either = (point != comma) & ~only["."] & ~only[","]
    proven = [mark for mark in MARKS if only[mark].any()]
    if len(proven) == 2:
        raise DataError(
            Message("error.two_decimals", first=show(int(only["."].argmax())), second=show(int(only[","].argmax())))
        )
    if not either.any():
        return proven[0] if proven else None
    # A column with both 372 and 1,230 has no fixed decimals and drops no final zeros: that comma groups thousands.
    # Nor are several figures of a column whole by chance, while all the rest have three decimals.
    bare = (point == comma) & (np.abs(point) < 1000) & (point == point.round()) & (point != 0)
    small, times = np.unique(columns[bare], return_counts=True)
    grouped = either & (np.fmax(np.abs(point), np.abs(comma)) % 10 == 0) & np.isin(columns, small)
    grouped |= either & np.isin(columns, small[times > 2]) & (not proven)
    implied = {"." if larger else "," for larger in np.unique(np.abs(point[grouped]) > np.abs(comma[grouped]))}
    if proven and 20 * only[proven[0]].sum() >= either.sum():
        return proven[0]
    # Between commas the mark is nearly always a point. But 46.272 is too like whole visitors, and so is any figure
    # with a final zero (12.040), or with 987 in its column.
    mixed = (either & (np.abs(point) < np.abs(comma)) & (counts | np.isin(columns, small) | (comma % 10 == 0))).any()
    implied = implied or elsewhere
    likely = implied | set(proven) | ({"."} if delimiter == "," and (implied or not mixed) else set())
    if len(likely) == 1:
        return likely.pop()
    first = int(either.argmax())
    grouped_by_points = not likely and delimiter == ";" and _grouped_by_points(point, comma, either)
    raise (GroupingError if grouped_by_points else DecimalMarkError)(
        Message("error.decimal", cell=show(first), point=point[first], comma=comma[first])
    )


def _grouped_by_points(point: np.ndarray, comma: np.ndarray, either: np.ndarray) -> bool:
    """Semicolons stand between fields where the comma is the decimal mark. The figures bear that out if most are
    like 24.107, a final zero is kept, and none of a thousand or more is without its point."""
    most = either.sum() >= max(MIN_GROUPED, 0.6 * len(either))
    pointed = (np.abs(point) < np.abs(comma))[either].all() and (np.abs(point) < 1000).all()
    return bool(most and pointed and (comma[either] % 10 == 0).any())
