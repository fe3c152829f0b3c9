"""The underlying trend in a report: whether it is up, how sure that is, and its data."""

from collections.abc import Sequence

import pandas as pd

from footfall.forecasting.adjustment import STEADY
from footfall.history.months import YEAR
from footfall.history.table import among
from footfall.report.caching import memoized
from footfall.report.contents import Contents

ROWS = 500_000  # of trend.csv. With more it holds the latest months only, but always a year
MAX_LEAVES = 12_000  # that are smoothed, the largest. For 100,000 it would take longer than the rest of the report


def smoothed(contents: Contents, names: Sequence[str]) -> list[str]:
    """Those of the names that the report has a trend for. A total's trend is the sum of its leaves'."""
    traced = _directions(contents).index
    return list(pd.Index(names)[among(pd.Index(names), traced)].tolist())


def sentences(contents: Contents, names: Sequence[str], unknown: bool = True) -> pd.Series:
    """By name: which way its trend has gone lately, how far, and how sure that is; or that it is `unknown`."""
    words, month = contents.words, contents.words.month(contents.as_of)
    rows, limit = _directions(contents).loc[smoothed(contents, names)].fillna(0), words.percent(100 * STEADY)
    rows = rows if unknown else rows[rows.direction != "unknown"]
    said = [
        words(
            f"trend.{row.direction}",
            month=month,
            against=words.against(100 + row.change, 100),
            sure=words.chance(max(row.chance, 1 - row.chance)),
            low=words.percent(row.lo80, signed=True),
            high=words.percent(row.hi80, signed=True),
            limit=limit,
        )
        for row in rows.itertuples(index=False)
    ]
    return pd.Series(said, rows.index, str)


def table(contents: Contents) -> pd.DataFrame:
    """The data file: each published series as reported, adjusted, and its trend."""
    names = smoothed(contents, contents.hierarchy.published)
    return contents.adjustment.table(names, max(ROWS // len(names), YEAR))


def sheets(contents: Contents, names: list[str]) -> dict[str, pd.DataFrame]:
    """The workbook's sheets for those names: their directions, and their last ten years."""
    if not (names := smoothed(contents, names)):
        return {}
    directions = _directions(contents).loc[names].assign(chance=lambda told: 100 * told.chance)
    headings = {"change": "trend_change", "lo80": "trend_lo80", "hi80": "trend_hi80", "chance": "trend_chance"}
    return {
        "directions": directions[["direction", *headings]].rename(columns=headings).reset_index(),
        "adjusted": contents.adjustment.table(names, 10 * YEAR).rename(columns={"value": "actual"}),
    }


@memoized
def _directions(contents: Contents) -> pd.DataFrame:
    hierarchy = contents.hierarchy
    largest = [name for name in contents.order if name not in hierarchy.members][:MAX_LEAVES]
    beyond = hierarchy.with_sums(~among(contents.panel.leaves, largest)) > 0
    return contents.adjustment.directions(contents.recent.index[~beyond].tolist())
