"""The underlying trend in a report: whether it is up, how sure that is, and its data."""

from collections.abc import Sequence

import pandas as pd

from footfall.forecasting.adjustment import STEADY
from footfall.history.months import YEAR
from footfall.report.contents import Contents

ROWS = 500_000  # of trend.csv. With more it holds the latest months only, but always a year


def sentences(contents: Contents, names: Sequence[str]) -> list[str]:
    """For each name: which way its trend has gone lately, how far, and how sure that is."""
    words, month = contents.words, contents.words.month(contents.as_of)
    return [
        words(
            f"trend.{row.direction}",
            month=month,
            against=words.against(100 + row.change, 100),
            sure=words.chance(max(row.chance, 1 - row.chance)),
            low=words.percent(row.lo80, signed=True),
            high=words.percent(row.hi80, signed=True),
            limit=words.percent(100 * STEADY),
        )
        for row in contents.adjustment.directions(names).fillna(0).itertuples()
    ]


def labels(contents: Contents, names: Sequence[str]) -> list[str]:
    """For each name, its direction in a word."""
    return [contents.words(f"direction.{one}") for one in contents.adjustment.directions(names).direction]


def table(contents: Contents) -> pd.DataFrame:
    """The data file: each published series as reported, adjusted, and its trend."""
    names = contents.hierarchy.published
    return contents.adjustment.table(names, max(ROWS // len(names), YEAR))


def sheets(contents: Contents, names: list[str]) -> dict[str, pd.DataFrame]:
    """The workbook's sheets for those names: their directions, and their last ten years."""
    directions = contents.adjustment.directions(names).assign(chance=lambda told: 100 * told.chance)
    headings = {"change": "trend_change", "lo80": "trend_lo80", "hi80": "trend_hi80", "chance": "trend_chance"}
    return {
        "directions": directions[["direction", *headings]].rename(columns=headings).reset_index(),
        "adjusted": contents.adjustment.table(names, 10 * YEAR).rename(columns={"value": "actual"}),
    }
