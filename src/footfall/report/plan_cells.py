"""Cells that the plan's tables share."""

from collections.abc import Sequence

import pandas as pd

from footfall.report.blocks import links
from footfall.report.contents import Contents
from footfall.report.wording import BLANK, Words

MARK = "*"  # after a figure that an override reaches
UNLIKELY = 0.05  # a smaller chance is written as under this


def names_of(contents: Contents, rows: pd.DataFrame) -> list[str]:
    """A column of series, which is blank where there is only one."""
    return links(contents, rows.series) if contents.lead.heading else [BLANK] * len(rows)


def marked(cells: Sequence[str], rows: pd.DataFrame, mark: str = MARK) -> list[str]:
    reached = rows.override.notna() if "override" in rows else [False] * len(rows)
    return [cell + mark if is_reached else cell for cell, is_reached in zip(cells, reached, strict=True)]


def untouched(rows: pd.DataFrame) -> pd.Series:
    """The model's own figures, where an override reaches them."""
    own = rows.reindex(columns=["untouched", "override"])
    return own.untouched.where(own.override.notna())


def included(words: Words, row: pd.Series) -> str:
    """What follows a sentence about a figure that an override reaches."""
    return words("override.included") if pd.notna(row.get("override")) else ""


def footnote(words: Words, rows: pd.DataFrame) -> str:
    return words("override.footnote") if "override" in rows and rows.override.notna().any() else ""


def chance(words: Words, share: float) -> str:
    """Never as certain, either way."""
    if pd.isna(share):
        return BLANK
    return "<" + words.percent(100 * UNLIKELY) if share < UNLIKELY else words.chance(share)


def in_currency(contents: Contents, key: str) -> str:
    """A heading with the currency, if one is set."""
    words, name = contents.words, contents.settings.currency
    return words("revenue.heading", heading=words(key), currency=words.currency(name)) if name else words(key)


def in_money(words: Words, rows: pd.DataFrame, column: str = "forecast") -> list[str]:
    """A column of amounts, which is blank if the table lacks it."""
    return list(map(words.large, rows.reindex(columns=[column])[column]))


def money_range(words: Words, rows: pd.DataFrame) -> list[str]:
    figures = rows[["forecast", "lo95", "hi95"]].to_numpy()
    return [words("language.range", **words.estimate(amount, low, high, size=1)) for amount, low, high in figures]
