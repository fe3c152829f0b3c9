"""How published forecasts fared against what then happened, beside repeating the same month of the year before."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from footfall.history.metrics import coverage, median_wape
from footfall.history.months import YEAR
from footfall.history.panel import Panel
from footfall.history.table import grid
from footfall.settings.forecasting import Declared

JUDGED_MONTHS = 6  # the history's latest months, on which "clearly worse" is judged
MIN_MONTHS = 3  # of those, before it is judged at all
WORSE_RATIO = 1.25  # clearly worse: this many times the seasonal naive's error,
WORSE_SHARE = 0.8  # and behind it in this share of the months
HORIZON_BANDS = [0, 3, 6, 12, 24, 36, 60]  # errors are summed up by how far ahead the forecast looked


@dataclass(frozen=True)
class RecentAccuracy:
    """The latest months' errors, in per cent."""

    kind: str
    first: pd.Timestamp
    last: pd.Timestamp
    error: float
    naive_error: float
    worse: bool
    held: float  # the share of outcomes inside the 95 % range of the month before; NaN where there were too few


@dataclass(frozen=True)
class TrackRecord:
    """Past forecasts beside their outcomes. Every error is a `median_wape` of the model's own, in per cent."""

    checked: pd.DataFrame  # the published rows whose month is now known, with ahead, actual and naive
    scores: pd.DataFrame  # kind, nearest, furthest (months ahead), forecasts, error, naive_error, inside80...
    recent: RecentAccuracy | None
    # A row an override: its reason, first and last month known, their untouched, forecast and actual sums, and helped
    overrides: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def worse(self) -> bool:
        """Whether recent forecasts did clearly worse than the seasonal naive."""
        return self.recent is not None and self.recent.worse


def track_record(published: pd.DataFrame, history: pd.DataFrame | Panel[Declared]) -> TrackRecord:
    """Score past forecasts, and the seasonal naive on the same months. Live and reconstructed ones are never mixed.

    The scores are of the model's own figures. Overrides have a table of their own.

    Args:
        published: The forecasts, with the columns as_of, kind, series, month, forecast, and lo80, hi80 and the like.
        history: Series, month and value, up to the as-of month; or a Panel, which also has the groups.

    Returns:
        The forecasts that can be checked, their scores by how far ahead they looked, and the latest months' errors.
    """
    if published.empty:
        return TrackRecord(pd.DataFrame(), pd.DataFrame(), None)
    known = history.actuals(history.hierarchy.published) if isinstance(history, Panel) else grid(history)
    outcomes = _with_outcomes(published, known)
    checked = outcomes.dropna(subset="naive").reset_index(drop=True)
    totals = history.hierarchy.members if isinstance(history, Panel) else {}
    own = without_overrides(checked)
    scores = [_score(rows) for _, rows in own.groupby([own.kind, np.searchsorted(HORIZON_BANDS, own.ahead)])]
    # What was really published speaks first; a backfill speaks only until there is enough of that.
    lately = own[own.month > known.columns[-1] - pd.DateOffset(months=JUDGED_MONTHS)]
    recent = _recent(lately[lately.kind == "live"]) or _recent(lately[lately.kind == "reconstructed"])
    return TrackRecord(checked, pd.DataFrame(scores), recent, _overrides(outcomes, totals))


def without_overrides(rows: pd.DataFrame) -> pd.DataFrame:
    """With the model's own figure where an override changed it, and no range there: the one published had moved too."""
    if "override" not in rows:
        return rows
    changed = rows.override.notna()
    ends = {name: end.mask(changed) for name, end in rows.filter(regex=r"^(lo|hi)\d").items()}
    return rows.assign(forecast=rows.forecast.mask(changed, rows.untouched), **ends)


def _overrides(outcomes: pd.DataFrame, totals: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Each month counts as it was first overridden, since later the model has seen more than the manager had."""
    if "override" not in outcomes:
        return pd.DataFrame()
    rows = outcomes[outcomes.override.notna()]
    rows = rows.sort_values("as_of", kind="stable").drop_duplicates(["override", "series", "month"])
    listed, counted = set(outcomes.series), pd.Series(False, rows.index)
    parts = {frozenset(listed.intersection(leaves)): total for total, leaves in totals.items() if total in listed}
    for _, own in rows.groupby(["override", "month"]).series:
        # One that was made to a whole total is scored on that, since the total's remainder has no row.
        leaves = ~own.isin(list(totals))
        whole = own == parts.get(frozenset(own[leaves]))
        counted[own.index] = whole if whole.any() and leaves.sum() > 1 else leaves
    rows = rows[counted]
    sums = {name: (name, "sum") for name in ("untouched", "forecast", "actual")}
    table = rows.groupby("override", as_index=False).agg(first=("month", "min"), last=("month", "max"), **sums)
    helped = (table.forecast - table.actual).abs() < (table.untouched - table.actual).abs()
    return table.assign(helped=helped).sort_values("last", ascending=False, ignore_index=True)


def _with_outcomes(published: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    values, series = np.pad(known.to_numpy(), (0, 1), constant_values=np.nan), known.index.get_indexer(published.series)
    made, month = (pd.to_datetime(published[name]).to_numpy().astype("datetime64[M]") for name in ("as_of", "month"))
    ahead = (month - made).astype(int)

    def figures(months: np.ndarray) -> np.ndarray:
        return np.asarray(values[series, known.columns.get_indexer(months.astype("datetime64[us]"))])

    # The naive may use only what the forecast could: beyond a year ahead, that is two years back.
    rows = published.assign(ahead=ahead, actual=figures(month), naive=figures(month + YEAR * (-ahead // YEAR)))
    rows = rows.assign(as_of=made.astype("datetime64[us]"), month=month.astype("datetime64[us]"))
    return rows[ahead > 0].dropna(subset=["forecast", "actual"])


def _errors(rows: pd.DataFrame) -> tuple[float, float]:
    """Of the forecast, and of the seasonal naive."""
    return median_wape(rows.actual, rows.forecast, rows.series), median_wape(rows.actual, rows.naive, rows.series)


def _score(rows: pd.DataFrame) -> dict[str, object]:
    error, naive_error = _errors(rows)
    score = {
        "kind": rows.kind.iloc[0],
        "nearest": rows.ahead.min(),
        "furthest": rows.ahead.max(),
        "forecasts": rows.as_of.nunique(),
        "error": error,
        "naive_error": naive_error,
    }
    return score | {f"inside{name[2:]}": _coverage(rows, name[2:]) for name in rows.filter(regex=r"^lo\d")}


def _coverage(rows: pd.DataFrame, level: str) -> float:
    """The levels can change between runs: only rows that had this one count."""
    return coverage(*rows[["actual", f"lo{level}", f"hi{level}"]].to_numpy(float).T)


def _recent(rows: pd.DataFrame) -> RecentAccuracy | None:
    months = rows.month
    if months.nunique() < MIN_MONTHS:
        return None
    error, naive_error = _errors(rows)
    if np.isnan(error):
        return None
    size = rows.actual.groupby(rows.series).transform("mean")
    errors = rows[["forecast", "naive"]].sub(rows.actual, axis=0).abs()
    by_month = errors.div(size.where(size > 0), axis=0).groupby(rows.month).mean()
    behind = (by_month.forecast > by_month.naive).mean()
    # Half a point keeps a naive that is exact, as on a constant series, from making a rounding error look bad.
    worse = error > WORSE_RATIO * naive_error + 0.5 and behind >= WORSE_SHARE
    nearest = rows[(rows.ahead == 1) & rows.reindex(columns=["lo95"]).lo95.notna()]
    held = _coverage(nearest, "95") if nearest.month.nunique() >= MIN_MONTHS else np.nan
    return RecentAccuracy(rows.kind.iloc[0], months.min(), months.max(), error, naive_error, bool(worse), held)
