"""Naming series. The labels beside a figure and the headings above it are treated alike, as levels of a name."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from footfall.history.totals import JOIN
from footfall.reading import keywords
from footfall.reading.limits import MAX_SERIES, check_limit

_TYPED = str.maketrans("‘’´“”‐‑–—", "'''\"\"----")  # a word processor changes these as one types
_NOTES = re.compile(
    r"(?i)\[(?:(?:foot)?notes? ?[\d, ]+|\d\d?|[a-z])\]|[(（](?:note|注) ?\d*[)）]|(?<=[^\W\d]{3})[⁰¹²³⁴-⁹⁽⁾]+$"
    r"|(?<=[^\s*])\*\*?$| \*$|[†‡]+$"
    r"|※\d*$|\x1b\[[\d;]*m|[\0-\x08\x0e-\x1f\u200b\ufeff]"
)


def cleaned(text: str) -> str:
    """A name without its footnote marks and stray spaces."""
    bare = _NOTES.sub("", unicodedata.normalize("NFC", text))
    return " ".join(((bare if "(" in bare else re.sub(r" \d\)$", "", bare)).strip() or text).split())


def name_key(name: str) -> str:
    """A key that is the same for all spellings of a name, whatever their case, spacing, quotes and footnote marks."""
    return _key(cleaned(name))


def _key(clean: str) -> str:
    plain = clean if clean.isascii() else unicodedata.normalize("NFKC", clean.translate(_TYPED))
    return plain.casefold().removesuffix(".")


def without_accents(name: str) -> str:
    return re.sub("(?<=[A-Za-zΑ-ω])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", name))


def merge_accents(names: np.ndarray, codes: np.ndarray, months: np.ndarray) -> np.ndarray:
    """The names, with one spelling for LEÓN and LEON. Habo and Håbo have figures for the same month, and stay two."""
    if all(map(str.isascii, names)):
        return names
    same = pd.factorize(np.array([without_accents(name_key(name)) for name in names], object))[0]
    rows = (np.bincount(same) > 1)[same][codes]
    twins = pd.DataFrame({"same": same[codes[rows]], "code": codes[rows], "month": months[rows]}).drop_duplicates()
    merged = names.copy()
    for _, own in twins.groupby("same"):
        if own.month.is_unique:
            merged[own.code] = max(names[own.code.unique()], key=lambda name: len(name.encode()))
    return merged


def merge_spellings(which: np.ndarray, texts: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Merge texts that spell one name: new indices for `which`, and each name's commonest spelling (0 is "")."""
    texts = list(map(cleaned, texts))
    same, _ = pd.factorize(np.array(["", *map(_key, texts)], object))
    spellings = [""] * (same.max() + 1)
    for position in np.argsort(-np.bincount(which, minlength=len(texts)), kind="stable")[::-1]:
        spellings[same[position + 1]] = texts[position]
    return same[1:].astype(np.int32)[which], spellings


@dataclass(frozen=True)
class Level:
    """One line of labels: a label for each row of figures, or for each column."""

    ids: np.ndarray  # into `labels`; zero is blank
    labels: list[str]
    title: str = ""
    naming: bool = False  # its heading or its position says that it names series
    firm: bool = True  # it stands where names do, so a single clash is reason to use it
    rank: int = 0  # of two levels that would do, the lower is used
    full: bool = False  # it is written for every item, and not carried from one before
    alone: bool = True  # it may name the only series
    line: int | None = None  # the column or the row of the grid that it is written in

    def __getitem__(self, items: np.ndarray) -> "Level":
        return replace(self, ids=self.ids[items])

    def matches(self, pattern: str) -> np.ndarray:
        return np.asarray(keywords.matches(self.labels, pattern)[self.ids])

    @property
    def distinct(self) -> int:
        return int(np.count_nonzero(np.bincount(self.ids)))

    @cached_property
    def coded(self) -> int:
        """How little its labels say: 0 for words, 1 for the likes of ES and E0600001, 2 for numbers and flags."""
        if keywords.says(self.title, keywords.KEY):
            return 0
        labels = self.labels[:1000]
        if keywords.matches(labels, r"^\PL*$|\de\+\d+$|(?-i:^[a-z]$)").all() or keywords.says(
            self.title, keywords.CODE
        ):
            return 2
        return int(keywords.matches(labels, r"^\PL*$|^[a-z]{0,4}[-_]?\d[\w.-]*$|(?-i:^[A-Z]{1,3}$)").all())

    @property
    def everywhere(self) -> bool:
        """Whether all items have the same label."""
        return bool(self.ids.any() and (self.ids == self.ids[0]).all())


def group_ids(arrays: Sequence[np.ndarray], size: int) -> np.ndarray:
    """A number for each combination of the arrays' values, counting from zero in order of appearance."""
    combined = np.zeros(size, np.int32)
    for array in arrays:
        keys = combined * np.int64(int(array.max()) + 1) + array if combined.any() else array
        combined = pd.factorize(np.asarray(keys))[0].astype(np.int32)
    return combined


def count_groups(arrays: Sequence[np.ndarray], size: int) -> int:
    return int(group_ids(arrays, size).max()) + 1


def repeated(keys: np.ndarray) -> np.ndarray:
    """Which keys occur more than once. For millions, sorting takes a fraction of the time and memory of hashing."""
    ordered = np.sort(keys)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.asarray(pd.Index(keys, copy=False).isin(twice)) if twice.size else np.zeros(len(keys), bool)


def unless_of_time(level: Level, time: np.ndarray) -> Level:
    """The level, as no name if it describes the time: one label for each, in turns (high, low) or as a status."""
    if not level.naming or keywords.says(level.title, keywords.NAMING):
        return level
    label = np.zeros(time.max() - time.min() + 1, np.int32)
    label[time - time.min()] = level.ids
    if level.distinct == 1 or (label[time - time.min()] != level.ids).any():
        return level
    turns = np.count_nonzero(np.diff(label[label > 0])) >= level.distinct
    return replace(level, naming=False) if turns or level.matches(keywords.STATUS).all() else level


def distinguishing(levels: Sequence[Level], time: np.ndarray) -> list[Level]:
    """The fewest levels that tell series apart. Earlier ones are preferred, and names to codes."""
    size = len(time)
    kept = [level for level in levels if level.distinct > 1]
    if len(kept) == 1 and kept[0].naming:
        return kept
    periods = len(pd.unique(time))

    def dispensable(level: Level) -> tuple[float, ...]:
        passing = periods > 2 and 2 * level.distinct > size and not level.naming
        # A text that stands far off, or covers only some, may be a note: it is better than numbers, but not than codes.
        stray = level.rank > 1 or (level.rank > 0 and not level.ids.all())
        return (
            passing,
            max(level.coded * (level.firm or level.rank > 0), 1.5 * stray),
            level.rank,
            not level.firm,
            level.coded,
        )

    for level in sorted(kept, key=dispensable)[::-1]:
        others = group_ids([other.ids for other in kept if other is not level], size)
        clashes = count_groups([others, level.ids, time], size) - count_groups([others, time], size)
        adds = count_groups([others, level.ids], size) > others.max() + 1
        needed = clashes > 0 if level.firm else clashes > max(1, size / 10)
        if not needed and not (adds and level.naming):
            kept = [other for other in kept if other is not level]
    if len(kept) == 1 and kept[0].coded:  # a code that tells two Others apart does not replace all the names
        worded = [
            one for one in levels if one.firm and one.full and not one.coded and one.distinct > kept[0].distinct / 2
        ]
        kept = [one for one in worded if count_groups([one.ids, kept[0].ids], size) == kept[0].distinct > 2][:1] + kept
    if kept:
        return kept
    constant = [level for level in levels if level.distinct == 1 and level.alone and level.ids.any()]
    constant = [level for level in constant if not keywords.says(level.title, keywords.ATTRIBUTE)]
    headed = [level for level in constant if keywords.says(level.title, keywords.NAME)]
    return headed[-1:] or [level for level in constant if level.naming][:1] or constant[-1:]


def joined(levels: Sequence[Level], size: int) -> Level:
    """Several levels as one."""
    combined = group_ids([level.ids for level in levels], size)
    check_limit(int(combined.max()) + 1, MAX_SERIES, "series")
    example = np.empty(combined.max() + 1, int)
    example[combined] = np.arange(size, dtype=np.int32)
    names = [JOIN.join(filter(None, {level.labels[level.ids[item]]: 0 for level in levels})) for item in example]
    which, distinct = pd.factorize(np.array(["", *names], object))
    return Level(which[1:].astype(np.int32)[combined], distinct.tolist())
