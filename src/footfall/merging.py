"""How a delivery joins the history: new values win, blanks never erase, and nothing replaced is thrown away."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.errors import SettingsError
from footfall.history import COLUMNS, matching, require, shaped, tidy
from footfall.reading.names import JOIN, identity
from footfall.settings.gate import Gate

NOTHING = shaped(pd.DataFrame({"series": [], "month": pd.to_datetime([]), "value": []}))


@dataclass(frozen=True)
class Merged:
    history: pd.DataFrame
    revisions: pd.DataFrame  # series, month, old, new
    archive: pd.DataFrame  # series, month, value, retired: replaced and retired figures, for the next merge


@dataclass(frozen=True)
class Aligned:
    """Both sides under their current names. Each table has a `key`, one integer for a series and month."""

    names: pd.Index
    stored: pd.DataFrame
    delivered: pd.DataFrame  # without blanks; the index is the position in the delivery
    early: pd.DataFrame  # delivered for months that have not ended, and left out
    superseded: pd.DataFrame
    retired: pd.DataFrame

    def old_values(self) -> NDArray[np.float64]:
        """What is stored for each delivered figure, or NaN."""
        return np.asarray(self.stored.set_index("key").value.reindex(self.delivered.key), dtype=float)


def merge(
    history: pd.DataFrame | None, delivery: pd.DataFrame | None, settings: Gate, archive: pd.DataFrame | None = None
) -> Merged:
    """The history after a delivery that has passed the gate. With no delivery, renames and retirements still apply."""
    sides = align(history, delivery, settings, archive)
    rows = sides.delivered.assign(old=sides.old_values())
    rows = rows[differs(rows.value, rows.old)]
    if len(rows) or sides.stored.empty:
        tidy(rows)  # raises at a figure that no history may hold; the stored ones need no second look
    rows = rows.drop_duplicates("key")
    revised = rows.dropna(subset="old").sort_values("key")
    kept = sides.stored[~sides.stored.key.isin(revised.key)]
    archived = pd.concat(
        [
            sides.superseded.assign(retired=False),
            revised.assign(value=revised.old, retired=False),
            sides.retired.assign(retired=True),
        ]
    )
    return Merged(
        history=shaped(pd.concat([kept, rows]).sort_values("key", ignore_index=True)[COLUMNS]),
        revisions=shaped(revised)
        .rename(columns={"value": "new"})[["series", "month", "old", "new"]]
        .reset_index(drop=True),
        archive=shaped(archived)[[*COLUMNS, "retired"]].drop_duplicates(ignore_index=True),
    )


def align(
    history: pd.DataFrame | None, delivery: pd.DataFrame | None, settings: Gate, archive: pd.DataFrame | None = None
) -> Aligned:
    """Put the stored and the delivered figures under the same names, and set aside what is retired or early."""
    archive = NOTHING.assign(retired=False) if archive is None else archive
    tables = [_figures(table) for table in (archive[archive.retired], history, delivery, archive[~archive.retired])]
    spelt = [pd.factorize(table.series) for table in tables]
    shared = "" if delivery is None or "shared" not in delivery else JOIN.join(map(str, delivery.shared.unique()))
    current = _current_names([names.tolist() for _, names in spelt], shared, settings)
    names = pd.Index(sorted(set(current.values())), dtype=str)
    for number, (table, (codes, spellings)) in enumerate(zip(tables, spelt, strict=True)):
        now = pd.Index([current[name] for name in spellings.tolist()], dtype=str)
        code = np.append(names.get_indexer(now), -1)[codes]
        tables[number] = table.assign(
            series=pd.Categorical.from_codes(code, names),
            key=(code.astype(np.int64) << 20) + month_numbers(table.month.fillna(pd.Timestamp(0))),
            moved=np.append(now != spellings, False)[codes],
        )
    resting, stored, delivered, superseded = tables
    # Where a rename lands on a month that the new name already has, the new name's figure stands.
    stored = pd.concat([resting, stored], ignore_index=True).sort_values("moved", ascending=False, kind="stable")
    displaced = stored.key.duplicated(keep="last")
    superseded, stored = pd.concat([superseded, stored[displaced]]), stored[~displaced]

    retiring = _retiring(names.tolist(), settings)
    stored_out, delivered_out = stored.series.isin(retiring), delivered.series.isin(retiring)
    retired = pd.concat([stored[stored_out], delivered[delivered_out]]).drop_duplicates("key", keep="last")
    delivered = delivered[~delivered_out]
    early = _early(delivered)
    return Aligned(names, stored[~stored_out], delivered[~early], delivered[early], superseded, retired)


def differs(new: pd.Series, old: pd.Series) -> NDArray[np.bool_]:
    """A spreadsheet keeps 15 digits, so a figure that went through one is not thereby revised."""
    return np.asarray(~np.isclose(new, old, rtol=1e-13, atol=0))


def month_numbers(months: pd.Series) -> NDArray[np.int64]:
    """Months counted from January of the year 0."""
    return np.asarray(months.to_numpy().astype("datetime64[M]").astype(np.int64) + 1970 * 12)


def open_month() -> pd.Timestamp:
    """The first month whose figures nobody can have yet. A month counts as over on its last day, in any time zone."""
    ahead = datetime.now(UTC) + timedelta(days=1, hours=14)
    return pd.Timestamp(ahead.year, ahead.month, 1)


def _figures(table: pd.DataFrame | None) -> pd.DataFrame:
    return NOTHING if table is None else shaped(table)[COLUMNS].reset_index(drop=True).dropna(subset="value")


def _early(delivered: pd.DataFrame) -> pd.Series:
    """A month to date, and a template's zeros for the months to come, would each be taken for a collapse."""
    first = open_month()
    if ((delivered.month > first) & (delivered.value != 0)).any():
        return pd.Series(False, delivered.index)  # wrong dates or a wrong clock: the gate asks a person
    # A template also has zeros in a month that has ended but is not yet counted.
    counted = delivered.month[(delivered.value != 0) & (delivered.month < first)].max()
    return (delivered.month >= first) | ((delivered.month > counted) & (delivered.month > first).any())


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
