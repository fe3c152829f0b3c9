"""Reading a file as the job read earlier files of its shape.

A month's file is often too short to show what a whole history did: its decimal mark, the order in its dates, or that
a column is a running total. Nor is anyone there to give the flags again.
"""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from footfall.errors import DataError
from footfall.intake.sites import site_of_file
from footfall.intake.verdict import Finding
from footfall.languages import Message
from footfall.reading import Delivery, grids, keywords, parse
from footfall.reading.delivery import ReadLog, Shape, listed, quoted
from footfall.reading.derived import derived_labels
from footfall.reading.grid import Cells, Kind, cell_range
from footfall.reading.selection import ALL_COLUMNS
from footfall.reading.shapes import MAX_LABELS, heading, labels_in
from footfall.reading.units import in_one_unit
from footfall.settings import Settings
from footfall.settings.reading import OF_ONE_FILE, Reading
from footfall.store import Receipt, digest

OF_TEXT = {"decimal", "encoding"}  # settings that hold only while the separator does
MAX_TRIED = 6  # different readings of one file
# What a title may say its figures are, if not visits. Titles change too often to be compared word for word.
OTHER_MEASURES = (
    r"depart|outbound|salidas|abreise|出境|出国",
    r"nights|overnight|nuitées|pernoct|übernacht|dormidas|presenze|宿泊|过夜|人天",
    r"revenue|spend|receipts|income|recettes|ingresos|umsatz|收入",
    r"cumulative|year.to.date|\bytd\b|acumulad|kumul|累计|累計",
)
STEM = 5  # letters that "Visits" and "Visitors" share


@dataclass(frozen=True)
class Habit:
    """How a file was read, as the ledger keeps it."""

    name: str
    shape: Shape
    given: dict[str, Any] = field(default_factory=dict)  # settings that a person gave, for it or for one before it
    units: Sequence[str] = ()  # that it states
    rim: str = ""  # a hash of what lies just beyond the range `cells`
    allowed: Sequence[str] = ()  # labels that look derived, and were there when a person asked for all columns

    @classmethod
    def of(cls, receipts: Iterable[Receipt]) -> list[Self]:
        kept = ((one.name, dict(one.habit)) for one in receipts if one.habit)
        return [cls(name, Shape(**habit.pop("shape")), **habit) for name, habit in kept]

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "name"}


@dataclass(frozen=True)
class Recalled:
    """A file as it was read with the help of an earlier one, or without."""

    delivery: Delivery
    settings: dict[str, Any]  # all that it was read with
    habit: Habit  # for the next file
    derived: Sequence[str] = ()  # labels that were left out because they were before
    findings: tuple[Finding, ...] = ()


def read_as_before(data: Callable[[], bytes], name: str, settings: Settings, habits: Sequence[Habit] = ()) -> Recalled:
    """Read a file as the latest one of its shape was, by preference one from the same site. `habits` are oldest first.

    The settings that are given now come before the remembered ones. `data` gives the bytes anew for each reading,
    so that those of a large file are not held beside its cells.
    """
    file, errors = _File(data, name, settings), []
    site = site_of_file(name)
    for habit in () if settings.afresh else sorted(habits, key=lambda habit: site_of_file(habit.name) == site)[::-1]:
        try:
            if len(file.readings) < MAX_TRIED and (found := file.read_like(habit)):
                return found
        except _OutgrownError:
            raise
        except DataError as error:
            errors.append(error)
    try:
        return file.recalled(file.read({}), {})
    except DataError as error:
        raise (errors or [error])[0] from None  # what stopped the usual reading, and not a question that it answers


def given_settings(settings: Reading) -> dict[str, Any]:
    """The reading settings that are not at their defaults, as the ledger keeps them."""
    return settings.model_dump(mode="json", include=set(Reading.model_fields), exclude_defaults=True)


class _OutgrownError(DataError):
    """The remembered range of cells no longer ends where the table does."""


class _File:
    """A file and its readings so far, each of which is made only once."""

    def __init__(self, data: Callable[[], bytes], name: str, settings: Settings) -> None:
        self.data, self.name, self.unit_size = data, name, settings.unit_size
        self.given = given_settings(settings)
        self.readings: dict[str, Delivery | DataError] = {}

    def read(self, recalled: dict[str, Any], derived: Sequence[str] = ()) -> Delivery:
        chosen = recalled | self.given
        if (key := json.dumps([chosen, derived], sort_keys=True)) not in self.readings:
            try:
                self.readings[key] = parse(
                    self.data(), self.name, Reading(**chosen), derived=derived, unit_size=self.unit_size
                )
            except DataError as error:
                self.readings[key] = error
        if isinstance(found := self.readings[key], DataError):
            raise found
        return found

    def read_like(self, habit: Habit) -> Recalled | None:
        """The file as read with an earlier one's settings, less those that do not fit. None if it has another shape."""
        before = habit.shape
        shown = {name: value for name, value in before.settled.items() if name != "keys"}
        recalled = {name: value for name, value in (shown | habit.given).items() if name not in self.given}
        if "encoding" in recalled and (recalled["encoding"].startswith("utf") or _is_unicode(self.data())):
            del recalled["encoding"]
        moved = "cells" in recalled and self.rim(recalled) != habit.rim
        derived = () if "columns" in self.given else before.left_out
        while True:
            try:
                delivery = self.read(recalled, derived)
                unfit = _unfit(habit, delivery)
            except DataError as error:
                if moved:
                    return None
                if not (unfit := {name for name in recalled if _flag(name) in str(error)}):
                    raise
            if unfit.isdisjoint(recalled):
                break
            recalled = {name: value for name, value in recalled.items() if name not in unfit}
        if not delivery.shape.fits(before):
            return None
        if moved:
            cause = Message("error.outgrown", cells=habit.given["cells"], earlier=habit.name)
            raise _OutgrownError(Message("error.about_file", name=self.name, cause=cause))
        if _all_columns(recalled):  # that was said of the columns which were there
            unasked = derived_labels(delivery.table).difference(habit.allowed)
            if new := sorted(label for label in unasked if heading(label) not in before.headings):
                delivery = self.read(recalled, derived := [*derived, *new])
        if (keys := before.settled.get("keys")) and keys != delivery.shape.settled.get("keys"):
            delivery, recalled = self.keyed(delivery, recalled, keys, derived)
        return self.recalled(delivery, recalled, habit, derived)

    def keyed(
        self, plain: Delivery, recalled: dict[str, Any], keys: list[str], derived: Sequence[str]
    ) -> tuple[Delivery, dict[str, Any]]:
        """Named by the columns that named the series before, if those still tell them all apart."""
        try:
            keyed = self.read({"keys": keys} | recalled, derived)
        except DataError:
            return plain, recalled
        apart = keyed.table.series.nunique() >= plain.table.series.nunique()
        return (keyed, {"keys": keys} | recalled) if apart else (plain, recalled)

    def recalled(
        self, delivery: Delivery, recalled: dict[str, Any], earlier: Habit | None = None, derived: Sequence[str] = ()
    ) -> Recalled:
        shape, given, chosen = delivery.shape, dict(self.given), recalled | self.given
        if _dated(given.get("sheet", [])):  # next year's sheet has another name
            del given["sheet"]
        if earlier:
            carried = {name: value for name, value in recalled.items() if name in earlier.given}
            given = carried | given
            if left_out := {*shape.left_out, *earlier.shape.left_out}:
                left_out -= labels_in(delivery.table.series.unique())
            shape = replace(
                shape,
                title=shape.title or earlier.shape.title,
                settled=earlier.shape.settled | shape.settled,
                left_out=sorted(left_out)[:MAX_LABELS],
            )
            note = Message("reading.as_before" if carried else "reading.like", name=earlier.name, flags=_flags(carried))
            delivery = replace(delivery, notes=(note, *delivery.notes))
        given = {name: value for name, value in given.items() if name not in OF_ONE_FILE}
        allowed = earlier.allowed if earlier else ()
        if _all_columns(self.given):
            allowed = sorted(derived_labels(delivery.table))[:MAX_LABELS]
        rim = self.rim(chosen) if "cells" in chosen else ""
        habit = Habit(self.name, shape, given, delivery.unit.stated, rim, allowed)
        if not earlier:
            return Recalled(in_one_unit(delivery), chosen, habit)
        changes = _changes(earlier, delivery.shape, recalled, chosen)
        return Recalled(in_one_unit(delivery), chosen, habit, derived, changes)

    def rim(self, recalled: dict[str, Any]) -> str:
        """A hash of the cells just beneath the range and just to its right, where a growing table puts its news."""
        settings = Reading(**recalled | self.given)
        (top, bottom), (left, right) = cell_range(settings.cells or "")
        try:
            sheets = grids(self.data(), settings.model_copy(update={"cells": None}), ReadLog())
        except DataError:
            return ""
        texts = []
        for sheet in sheets:
            rows = (sheet.rows >= top) & (sheet.rows <= bottom)
            columns = (sheet.columns >= left) & (sheet.columns <= right)
            beneath = sheet.codes[sheet.rows == bottom + 1][:, columns]
            beside = sheet.codes[:, sheet.columns == right + 1][rows][:1]
            codes = np.append(beneath, beside)
            texts += ["0" if sheet.cells.kind[code] == Kind.NUMBER else sheet.cells[code] for code in codes if code]
        return digest(json.dumps(texts).encode())[:16]


def _all_columns(settings: dict[str, Any]) -> bool:
    return tuple(settings.get("columns", ())) == ALL_COLUMNS


def _unfit(habit: Habit, delivery: Delivery) -> set[str]:
    """The remembered settings that the file, as read with them, casts doubt on."""
    before, now = habit.shape, delivery.shape
    doubts = {
        "date_order": before.on_firsts and not now.on_firsts,
        "file_unit": list(habit.units) != list(delivery.unit.stated),
    }
    return {name for name, doubt in doubts.items() if doubt} | (OF_TEXT if before.delimiter != now.delimiter else set())


def _changes(earlier: Habit, now: Shape, recalled: dict[str, Any], chosen: dict[str, Any]) -> tuple[Finding, ...]:
    """Changes of shape that the series' names do not show, so that the gate cannot see them."""
    found, old, new = [], earlier.shape.measure, now.measure
    asked = "columns" in chosen and "columns" not in recalled
    changed = old and new and _stems(old) != _stems(new)
    if not changed and earlier.shape.title and now.title:
        old, new = earlier.shape.title, now.title
        changed = any(len({*keywords.matches([old, new], kind)}) > 1 for kind in OTHER_MEASURES)
    if changed and not asked:
        found.append(Finding.of("other_measure", "error", old=quoted(old), new=quoted(new), earlier=earlier.name))
    if "columns" in recalled and (unread := sorted({*now.left_out} - {*earlier.shape.left_out})):
        found.append(Finding.of("unread", "warning", labels=listed(map(quoted, unread)), earlier=earlier.name))
    return tuple(found)


def _stems(text: str) -> set[str]:
    words = re.findall(r"[^\W\d_]+", re.sub(r"\(.*\)|\b(?:number|no|of|total|count|monthly)\b", " ", text))
    return {word[:STEM].removesuffix("s") for word in words}


def _is_unicode(data: bytes) -> bool:
    """Text that passes for UTF-8 is UTF-8, whatever last month's was."""
    try:
        return data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or bool(data.decode())
    except UnicodeDecodeError:
        return False


def _dated(names: list[str]) -> bool:
    cells = Cells(pa.array(["", *names], pa.large_string()))
    return bool(cells.month.any()) or any(re.search(r"(?:19|20)\d\d", name) for name in names)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _flags(settings: dict[str, Any]) -> str:
    """As they would be typed."""
    pairs = [(name, one) for name, value in settings.items() for one in (value if isinstance(value, list) else [value])]
    words = (_flag(name) if value is True else f"{_flag(name)} {_typed(value)}" for name, value in pairs)
    return " ".join(words)


def _typed(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, int | float) else quoted(str(value))
