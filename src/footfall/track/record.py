"""How published forecasts fared against what then happened, beside repeating the same month of the year before."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from footfall.history.panel import grid

RECENT = 6  # the history's latest months, on which "clearly worse" is judged
FEWEST = 3  # of those, before it is judged at all
MARGIN = 1.25  # clearly worse: this many times the seasonal naive's error,
MOSTLY = 0.8  # and behind it in this share of the months
AHEAD = [0, 3, 6, 12, 24, 36]  # errors are summed up by how far ahead the forecast looked


@dataclass(frozen=True)
class Recent:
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
    """An error is a series' absolute misses as a percentage of its actual figures; of many series, the median."""

    checked: pd.DataFrame  # the published rows whose month is now known, with ahead, actual and naive
    scores: pd.DataFrame  # kind, nearest, furthest (months ahead), forecasts, error, naive_error, inside80...
    recent: Recent | None

    @property
    def worse(self) -> bool:
        """Whether recent forecasts did clearly worse than the seasonal naive."""
        return self.recent is not None and self.recent.worse


def track_record(published: pd.DataFrame, history: pd.DataFrame) -> TrackRecord:
    """Score forecasts (as_of, kind, series, month, forecast, lo80...) against a history that ends at its as-of month.

    Live and reconstructed ones are never mixed.
    """
    if published.empty:
        return TrackRecord(pd.DataFrame(), pd.DataFrame(), None)
    checked = _checked(published, history)
    reach = np.searchsorted(AHEAD, checked.ahead)
    scores = [_score(rows) for _, rows in checked.groupby([checked.kind, reach])]
    # What was really published speaks first; a backfill speaks only until there is enough of that.
    lately = checked[checked.month > history.month.max() - pd.DateOffset(months=RECENT)]
    recent = _recent(lately[lately.kind == "live"]) or _recent(lately[lately.kind == "reconstructed"])
    return TrackRecord(checked, pd.DataFrame(scores), recent)


def _checked(published: pd.DataFrame, history: pd.DataFrame) -> pd.DataFrame:
    known = grid(history)
    values, series = np.pad(known.to_numpy(), (0, 1), constant_values=np.nan), known.index.get_indexer(published.series)
    made, month = (pd.to_datetime(published[name]).to_numpy().astype("datetime64[M]") for name in ("as_of", "month"))
    ahead = (month - made).astype(int)

    def figures(months: np.ndarray) -> np.ndarray:
        return np.asarray(values[series, known.columns.get_indexer(months.astype("datetime64[us]"))])

    # The naive may use only what the forecast could: beyond a year ahead, that is two years back.
    rows = published.assign(ahead=ahead, actual=figures(month), naive=figures(month + 12 * (-ahead // 12)))
    rows = rows.assign(as_of=made.astype("datetime64[us]"), month=month.astype("datetime64[us]"))
    return rows[ahead > 0].dropna(subset=["forecast", "actual", "naive"]).reset_index(drop=True)


def _misses(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[["forecast", "naive"]].sub(rows.actual, axis=0).abs()


def _errors(rows: pd.DataFrame) -> pd.Series:
    actual = rows.actual.groupby(rows.series).sum()
    return 100 * _misses(rows).groupby(rows.series).sum().div(actual.where(actual > 0), axis=0).median()


def _score(rows: pd.DataFrame) -> dict[str, object]:
    errors = _errors(rows)
    score = {
        "kind": rows.kind.iloc[0],
        "nearest": rows.ahead.min(),
        "furthest": rows.ahead.max(),
        "forecasts": rows.as_of.nunique(),
        "error": errors.forecast,
        "naive_error": errors.naive,
    }
    return score | {f"inside{name[2:]}": _inside(rows, name[2:]) for name in rows.filter(regex=r"^lo\d")}


def _inside(rows: pd.DataFrame, level: str) -> float:
    """The levels can change between runs: only rows that had this one count."""
    low, high = rows[f"lo{level}"], rows[f"hi{level}"]
    return float(100 * rows.actual.between(low, high)[low.notna()].mean())


def _recent(rows: pd.DataFrame) -> Recent | None:
    months = rows.month
    if months.nunique() < FEWEST:
        return None
    errors = _errors(rows)
    if errors.isna().any():
        return None
    size = rows.actual.groupby(rows.series).transform("mean")
    by_month = _misses(rows).div(size.where(size > 0), axis=0).groupby(rows.month).mean()
    behind = (by_month.forecast > by_month.naive).mean()
    # Half a point keeps a naive that is exact, as on a constant series, from making a rounding error look bad.
    worse = errors.forecast > MARGIN * errors.naive + 0.5 and behind >= MOSTLY
    nearest = rows[rows.ahead == 1]
    held = _inside(nearest, "95") if "lo95" in rows and nearest.month.nunique() >= FEWEST else np.nan
    return Recent(rows.kind.iloc[0], months.min(), months.max(), errors.forecast, errors.naive, bool(worse), held)
