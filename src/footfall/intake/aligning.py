"""A delivery and the history, laid side by side under the same names and months."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from footfall.errors import DataError, SettingsError
from footfall.history import COLUMNS, matching, require, shaped
from footfall.reading.delivery import first_days
from footfall.reading.names import JOIN, identity, repeated
from footfall.settings.gate import Gate

MAX_CELLS = 40_000_000  # series times months
NOTHING = shaped(pd.DataFrame({"series": [], "month": pd.to_datetime([]), "value": []}))


@dataclass(frozen=True)
class Aligned:
    """Both sides under their current names. In each table the series are categorical, with `names` as categories."""

    names: pd.Index
    numbers: NDArray[np.int64]  # the months of the stored and the delivered figures, counted from the year 0
    stored: NDArray[np.float64]  # a row for each name and a column for each month; NaN is unknown
    delivered: pd.DataFrame  # without blanks; the index is the position in the delivery
    early: pd.DataFrame  # delivered for months that have not ended, and left out
    superseded: pd.DataFrame
    retired: pd.DataFrame

    @cached_property
    def first_delivery(self) -> bool:
        return bool(np.isnan(self.stored).all())

    def cells(self, table: pd.DataFrame) -> NDArray[np.int32]:
        """Where figures belong in a flattened grid; -1 for one with no series, or with a month that is not there."""
        rows = table.series.cat.codes.to_numpy(np.int32)
        columns = pd.Index(first_days(self.numbers)).get_indexer(table.month).astype(np.int32)
        return np.where((rows < 0) | (columns < 0), -1, rows * len(self.numbers) + columns)

    def fresh(self) -> pd.DataFrame:
        """The delivered figures that are new or changed."""
        cells = self.cells(self.delivered)
        return self.delivered[differs(self.delivered.value, np.append(self.stored, np.nan)[cells])]


def cell_table(
    names: pd.Index, numbers: NDArray[np.int64], where: NDArray[np.bool_], **grids: NDArray[Any]
) -> pd.DataFrame:
    """A row for each chosen cell of a grid of series by months, with its value in each of the grids."""
    series = pd.Categorical.from_codes(np.arange(len(names)), names).repeat(where.sum(axis=1))
    grids = {"month": first_days(numbers), **grids}
    columns = {name: np.broadcast_to(grid, where.shape)[where] for name, grid in grids.items()}
    return pd.DataFrame({"series": series, **columns}, copy=False)


def align(
    history: pd.DataFrame | None, delivery: pd.DataFrame | None, settings: Gate, archive: pd.DataFrame | None = None
) -> Aligned:
    """Put the stored and the delivered figures under the same names, and set aside what is retired or early."""
    archive = NOTHING.assign(retired=False) if archive is None else archive
    tables = [_figures(table) for table in (archive[archive.retired], history, delivery, archive[~archive.retired])]
    shared = "" if delivery is None or "shared" not in delivery else JOIN.join(map(str, delivery.shared.unique()))
    current = _current_names([table.series.dropna().unique().tolist() for table in tables], shared, settings)
    names = pd.Index(sorted(set(current.values())), dtype=str)
    resting, stored, delivered, superseded = (_renamed(table, current, names) for table in tables)
    stored, displaced = _settled(stored, resting)
    superseded = pd.concat([superseded, displaced])

    retiring = _retiring(names.tolist(), settings)
    stored_out, delivered_out = stored.series.isin(retiring), delivered.series.isin(retiring)
    retired = pd.concat([stored[stored_out], delivered[delivered_out]])
    stored, delivered = stored[~stored_out], delivered[~delivered_out]
    early = _early(delivered)
    delivered, early = delivered[~early], delivered[early]

    numbers = _calendar([stored, delivered], len(names))
    grid = np.full((len(names), len(numbers)), np.nan)
    retired = retired.drop_duplicates(["series", "month"], keep="last")
    sides = Aligned(names, numbers, grid, delivered, early, superseded, retired)
    grid.put(sides.cells(stored), stored.value)
    return sides


def differs(new: ArrayLike, old: ArrayLike) -> NDArray[np.bool_]:
    """A spreadsheet keeps 15 digits, so a figure that went through one is not thereby revised."""
    new, old = np.asarray(new), np.asarray(old)
    different = new != old
    both = different & ~np.isnan(old)
    different[both] = ~np.isclose(new[both], old[both], rtol=1e-13, atol=0)
    return np.asarray(different)


def keys(table: pd.DataFrame) -> NDArray[np.int64]:
    """One integer for each series and month."""
    key = table.month.to_numpy().view(np.int64) >> 30
    key += np.left_shift(table.series.cat.codes.to_numpy(), 40, dtype=np.int64)
    return np.asarray(key)


def open_month() -> pd.Timestamp:
    """The first month whose figures nobody can have yet. A month counts as over on its last day, in any time zone."""
    ahead = datetime.now(UTC) + timedelta(days=1, hours=14)
    return pd.Timestamp(ahead.year, ahead.month, 1)


def _figures(table: pd.DataFrame | None) -> pd.DataFrame:
    """Without blanks, and with categorical series. A table that has those is the reader's or the store's."""
    table = NOTHING if table is None else table
    if "series" not in table or table.series.dtype != "category":
        table = shaped(table).astype({"series": "category"})
    return table[COLUMNS].reset_index(drop=True).dropna(subset="value")


def _renamed(table: pd.DataFrame, current: dict[str, str], names: pd.Index) -> pd.DataFrame:
    spellings, codes = table.series.cat.categories, table.series.cat.codes.to_numpy()
    now = pd.Index([current.get(name) for name in spellings.tolist()], dtype=str)
    places = np.append(names.get_indexer(now), -1).astype(np.int32)
    series = pd.Categorical.from_codes(places[codes], names, validate=False)
    return table.assign(series=series, moved=np.append(now != spellings, False)[codes])


def _settled(stored: pd.DataFrame, resting: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Where a rename lands on a month that the new name already has, the new name's figure displaces the other."""
    if resting.empty and not stored.moved.any():
        return stored, resting
    both = pd.concat([resting, stored], ignore_index=True)
    twice = both[repeated(keys(both))].sort_values("moved", ascending=False, kind="stable")
    displaced = twice[twice.duplicated(["series", "month"], keep="last")]
    return both.drop(displaced.index), displaced


def _calendar(tables: list[pd.DataFrame], series: int) -> NDArray[np.int64]:
    """Every month from first to last, less whole years of any long gap: a mistyped year must not cost memory."""
    months = np.concatenate([table.month.unique().dropna() for table in tables])
    numbers = np.unique(months.astype("datetime64[M]").astype(np.int64)) + 1970 * 12
    gaps = np.diff(numbers, prepend=numbers[:1] - 1)
    steps = np.where(gaps > 36, 25 + (gaps - 25) % 12, gaps)
    if series * steps.sum() > MAX_CELLS:
        raise DataError(
            f"{series:,} series over {steps.sum():,} months are more than the limit of {MAX_CELLS:,} "
            "series-months. Leave out the oldest years, or split the series between stores."
        )
    return np.asarray(np.repeat(numbers - steps.cumsum(), steps) + np.arange(1, steps.sum() + 1))


def _early(delivered: pd.DataFrame) -> pd.Series:
    """A month to date, and a template's zeros for the months to come, would each be taken for a collapse."""
    first = open_month()
    if not (delivered.month > first).any():
        return delivered.month == first
    if ((delivered.month > first) & (delivered.value != 0)).any():
        return pd.Series(False, delivered.index)  # wrong dates or a wrong clock: the gate asks a person
    # A template also has zeros in a month that has ended but is not yet counted.
    counted = delivered.month[(delivered.value != 0) & (delivered.month < first)].max()
    return (delivered.month >= first) | (delivered.month > counted)


def labels(name: str) -> set[str]:
    """The parts of a name, however they are spelt and ordered."""
    return set(map(identity, name.split(JOIN)))


def _current_names(tables: list[list[str]], shared: str, settings: Gate) -> dict[str, str]:
    """Each spelling's name from now on. Letter case, spacing and footnote marks do not make a new series."""
    resting, stored, delivered, superseded = tables
    current = {name: settings.current_name(name) for name in (*resting, *stored, *superseded, *delivered)}
    for old in settings.rename:
        if settings.current_name(old) not in current.values():
            raise SettingsError(f"rename names {old!r}, which matches no series. Correct or remove it.")
    known, taken = {*resting, *stored, *settings.rename}, set(delivered)
    unknown = [name for name in delivered if name not in known and name not in settings.rename.values()]
    if unknown and (free := sorted(known - taken)):
        spellings = {identity(name): name for name in free}
        # "Adults", in a file that is all about the castle, is the stored "Castle / Adults".
        everywhere, fuller = labels(shared), defaultdict(list)
        for name in free:
            fuller[frozenset(labels(name) - everywhere)].append(name)
        for name in unknown:
            own = labels(name)
            fitting = [other for other in fuller[frozenset(own - everywhere)] if own <= labels(other)]
            match = spellings.get(identity(name), fitting[0] if len(fitting) == 1 else name)
            current[name] = settings.current_name(match)
    return current


def _retiring(names: list[str], settings: Gate) -> list[str]:
    patterns = [settings.current_name(pattern) for pattern in settings.retire]
    if not names:
        return []
    require(patterns, names, "retire")
    retiring = matching(patterns, names)
    if len(retiring) == len(names):
        raise SettingsError("retire names every series, which leaves nothing to forecast. Remove at least one.")
    return retiring
