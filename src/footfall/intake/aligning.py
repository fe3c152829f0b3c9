"""A delivery and the history, laid side by side under the same names and months."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from footfall.errors import DataError, SettingsError
from footfall.history import COLUMNS, matching, require, shaped
from footfall.history.months import YEAR
from footfall.history.totals import JOIN
from footfall.languages import Message
from footfall.reading import keywords
from footfall.reading.delivery import first_days
from footfall.reading.names import name_key
from footfall.reading.shapes import label
from footfall.reading.unit_words import PERHAPS
from footfall.settings.gate import Gate

MAX_CELLS = 40_000_000  # series times months
# The archive holds what the history does not: superseded values, retired series, and figures that were renamed `into`
# another series.
ARCHIVE = [*COLUMNS, "retired", "into"]
NOTHING = shaped(pd.DataFrame({"series": [], "month": pd.to_datetime([]), "value": []}))


@dataclass(frozen=True)
class Aligned:
    """Both sides under their current names. In each table the series are categorical, with `names` as categories."""

    names: pd.Index
    ordinals: NDArray[np.int64]  # the months of the stored and the delivered figures, counted from the year 0
    stored: NDArray[np.float64]  # a row for each name and a column for each month; NaN is unknown
    delivered: pd.DataFrame  # without blanks; the index is the position in the delivery
    early: pd.DataFrame  # delivered for months that have not ended, and left out
    superseded: pd.DataFrame  # values that were once stored, and then revised or withdrawn
    retired: pd.DataFrame
    aliases: pd.DataFrame  # the figures of renamed series, stored and delivered: see `_aliases`

    @cached_property
    def first_delivery(self) -> bool:
        return bool(np.isnan(self.stored).all())

    def cells(self, table: pd.DataFrame) -> NDArray[np.int32]:
        """Where figures belong in a flattened grid; -1 for one with no series, or with a month that is not there."""
        rows = table.series.cat.codes.to_numpy(np.int32)
        columns = pd.Index(first_days(self.ordinals)).get_indexer(table.month).astype(np.int32)
        return np.where((rows < 0) | (columns < 0), -1, rows * len(self.ordinals) + columns)

    def fresh(self) -> pd.DataFrame:
        """The delivered figures that are new or changed."""
        cells = self.cells(self.delivered)
        return self.delivered[differs(self.delivered.value, np.append(self.stored, np.nan)[cells])]


def cell_table(
    names: pd.Index, ordinals: NDArray[np.int64], where: NDArray[np.bool_], **grids: NDArray[Any]
) -> pd.DataFrame:
    """A row for each chosen cell of a grid of series by months, with its value in each of the grids."""
    series = pd.Categorical.from_codes(np.arange(len(names)), names).repeat(where.sum(axis=1))
    grids = {"month": first_days(ordinals), **grids}
    columns = {name: np.broadcast_to(grid, where.shape)[where] for name, grid in grids.items()}
    return pd.DataFrame({"series": series, **columns}, copy=False)


def align(
    history: pd.DataFrame | None, delivery: pd.DataFrame | None, settings: Gate, archive: pd.DataFrame | None = None
) -> Aligned:
    """Put the stored and the delivered figures under the same names, and set aside what is retired or early."""
    archive = NOTHING.assign(retired=False) if archive is None else archive
    archive = archive.reindex(columns=ARCHIVE).astype({"into": str})  # release 0.1 wrote no `into`
    moved = archive[archive.into.notna()]
    # Renames are undone and applied afresh each time, so that removing one restores what it moved.
    resting, stored = (_figures(table, moved.into.unique()) for table in (archive[archive.retired], history))
    superseded, delivered = _figures(archive[~archive.retired & archive.into.isna()]), _figures(delivery)
    shared = "" if delivery is None or "shared" not in delivery else JOIN.join(map(str, delivery.shared.unique()))
    known = {*_names(resting), *_names(stored), *_names(moved)}
    source = {name: name for name in (*known, *_names(superseded))}
    source |= _spellings(_names(delivered), known | settings.rename.keys(), shared, settings)
    current = {name: settings.current_name(spelling) for name, spelling in source.items()}
    names = pd.Index(sorted(set(current.values())), dtype=str)

    retiring = matching(map(settings.current_name, settings.retire), names.tolist())
    if retiring and len(retiring) == len(names):
        raise SettingsError("retire names every series, which leaves nothing to forecast. Remove at least one.")
    is_early = unfinished(delivered)
    aliases = _aliases([resting, stored], moved, delivered[~is_early], source, current)
    if len(resting) or len(moved):  # otherwise the history is spared a copy
        stored = pd.concat([_renamed(table, current, names) for table in (resting, stored, _figures(moved))])
    else:
        stored = _renamed(stored, current, names)
    delivered, superseded = _renamed(delivered, current, names), _renamed(superseded, current, names)
    stored_out, delivered_out = stored.series.isin(retiring), delivered.series.isin(retiring)
    retired = pd.concat([stored[stored_out], delivered[delivered_out & ~is_early]])
    retired = retired.drop_duplicates(["series", "month"], keep="last")
    stored, early, delivered = (
        stored[~stored_out],
        *(delivered[~delivered_out & rows] for rows in (is_early, ~is_early)),
    )

    ordinals = _calendar([stored, delivered], len(names))
    grid = np.full((len(names), len(ordinals)), np.nan)
    aligned = Aligned(names, ordinals, grid, delivered, early, superseded, retired, aliases)
    grid.put(aligned.cells(stored), stored.value)  # of two figures for one cell, the later stands
    return aligned


def require_gate_names(settings: Gate, names: Iterable[str]) -> None:
    """Stop at a gate setting that names none of these series, by an old name or a new one."""
    current = list({settings.current_name(name) for name in names})
    for old in settings.rename:
        if settings.current_name(old) not in current:
            raise SettingsError(f"rename names {old!r}, which matches no series. Correct or remove it.")
    require(map(settings.current_name, settings.retire), current, "retire")
    require([name for total, parts in settings.totals.items() for name in (total, *parts)], current, "totals")
    require([name for own in settings.expectations for name in own.series], current, "expectations")


def differs(new: ArrayLike, old: ArrayLike) -> NDArray[np.bool_]:
    """A spreadsheet keeps 15 digits, so a figure that went through one is not thereby revised."""
    new, old = np.asarray(new), np.asarray(old)
    different = new != old
    both = different & ~np.isnan(old)
    different[both] = ~np.isclose(new[both], old[both], rtol=1e-13, atol=0)
    return np.asarray(different)


def cell_keys(table: pd.DataFrame) -> NDArray[np.int64]:
    """One integer for each series and month."""
    key = table.month.to_numpy().view(np.int64) >> 30
    key += np.left_shift(table.series.cat.codes.to_numpy(), 40, dtype=np.int64)
    return np.asarray(key)


def open_month(now: datetime | None = None) -> pd.Timestamp:
    """The first month whose figures nobody can have yet. A month counts as over on its last day, in any time zone."""
    ahead = (now or datetime.now(UTC)) + timedelta(days=1, hours=14)
    return pd.Timestamp(ahead.year, ahead.month, 1)


def _names(table: pd.DataFrame) -> list[str]:
    return list(table.series.dropna().unique().tolist())


def _figures(table: pd.DataFrame | None, without: Collection[str] = ()) -> pd.DataFrame:
    """A table without its blanks and without some series, and with categorical series."""
    table = NOTHING if table is None else table
    if "series" not in table or table.series.dtype != "category":  # the reader's and the store's are in shape
        table = shaped(table).astype({"series": "category"})
    table = table[COLUMNS].reset_index(drop=True).dropna(subset="value")
    return table[~table.series.isin(without)] if len(without) else table


def _renamed(table: pd.DataFrame, current: dict[str, str], names: pd.Index) -> pd.DataFrame:
    now = pd.Index([current.get(name) for name in table.series.cat.categories.tolist()], dtype=str)
    places = np.append(names.get_indexer(now), -1).astype(np.int32)
    return table.assign(series=pd.Categorical.from_codes(places[table.series.cat.codes], names, validate=False))


def _aliases(
    stored: list[pd.DataFrame],
    moved: pd.DataFrame,
    delivered: pd.DataFrame,
    source: dict[str, str],
    current: dict[str, str],
) -> pd.DataFrame:
    """Every figure of the series that `rename` joins, oldest first, with `series` as the name that it came under.

    `into` is its name from now on, and `position` its place in the delivery or -1. Stored figures that would
    overwrite each other are a SettingsError.
    """
    targets = {now for name, now in current.items() if now != source[name]}
    if not (joined := [name for name, now in current.items() if now in targets]):
        return NOTHING.assign(into=NOTHING.series, position=-1)
    *own, sent, moved = (
        table[table.series.isin(joined)].astype({"series": str}) for table in (*stored, delivered, moved)
    )
    kept = pd.concat([*(table.assign(into=table.series) for table in own), moved[[*COLUMNS, "into"]]])
    kept = kept.assign(was=kept.into, into=kept.series.map(current), position=-1)
    shown = kept.drop_duplicates(["was", "into", "month"], keep="last").drop_duplicates(["into", "month", "value"])
    if len(lost := shown[shown.duplicated(["into", "month"])]):
        name = lost.into.iloc[0]
        one, other = shown.was[(shown.into == name) & (shown.month == lost.month.iloc[0])][:2]
        raise SettingsError(
            f"rename would join {one!r} and {other!r}, which have different figures for {(lost.into == name).sum()} "
            f"of the same months, such as {lost.month.iloc[0]:%Y-%m}. Remove the rename. If one of the two was "
            "stored by mistake, take its delivery back with `footfall withdraw`, or name it under `retire`."
        )
    sent = sent.assign(series=sent.series.map(source), into=sent.series.map(current), position=sent.index)
    return pd.concat([kept.drop(columns="was"), sent], ignore_index=True)


def _calendar(tables: list[pd.DataFrame], series: int) -> NDArray[np.int64]:
    """Every month from first to last, less whole years of any long gap: a mistyped year must not cost memory."""
    months = np.concatenate([table.month.unique().dropna() for table in tables])
    ordinals = np.unique(months.astype("datetime64[M]").astype(np.int64)) + 1970 * YEAR
    gaps = np.diff(ordinals, prepend=ordinals[:1] - 1)
    steps = np.where(gaps > 36, 25 + (gaps - 25) % YEAR, gaps)
    if series * steps.sum() > MAX_CELLS:
        raise DataError(Message("error.too_many_months", series=series, months=steps.sum(), limit=MAX_CELLS))
    return np.asarray(np.repeat(ordinals - steps.cumsum(), steps) + np.arange(1, steps.sum() + 1))


def unfinished(delivered: pd.DataFrame, now: datetime | None = None) -> pd.Series:
    """Which rows are a month to date, or a template's zeros for the months to come. Each would look like a collapse."""
    first = open_month(now)
    if not (delivered.month > first).any():
        return delivered.month == first
    if ((delivered.month > first) & (delivered.value != 0)).any():
        return pd.Series(False, delivered.index)  # wrong dates or a wrong clock: the gate asks a person
    # A template also has zeros in a month that has ended but is not yet counted.
    counted = delivered.month[(delivered.value != 0) & (delivered.month < first)].max()
    return (delivered.month >= first) | (delivered.month > counted)


def name_parts(name: str) -> set[str]:
    """The parts of a name, however they are spelt and ordered."""
    return set(map(name_key, name.split(JOIN)))


def _spellings(delivered: list[str], known: set[str], shared: str, settings: Gate) -> dict[str, str]:
    """The known name that each delivered one stands for, or itself. Case, spacing, notes and units do not count."""
    found = {name: name for name in delivered}
    unknown = [name for name in delivered if name not in known and name not in settings.rename.values()]
    if unknown and (free := sorted(known - found.keys())):
        spellings = {name_key(name): name for name in free}
        # "Adults", in a file that is all about the castle, is the stored "Castle / Adults".
        everywhere, fuller = name_parts(shared), defaultdict(list)
        for name in free:
            fuller[frozenset(name_parts(name) - everywhere)].append(name)
        unitless = _without_units([*free, *unknown])
        bare = {unitless.get(name, key): name for key, name in spellings.items()}
        for name in unknown:
            own = name_parts(name)
            fitting = [other for other in fuller[frozenset(own - everywhere)] if own <= name_parts(other)]
            same = spellings.get(key := name_key(name)) or bare.get(unitless.get(name, key))
            found[name] = same or (fitting[0] if len(fitting) == 1 else name)
    return found


def _without_units(names: list[str]) -> dict[str, str]:
    """For the names that may state a unit, their key without it: "Visitors (000s)" goes on as "Visitors"."""
    return {names[at]: label(names[at]) for at in np.flatnonzero(keywords.matches(names, PERHAPS))}
