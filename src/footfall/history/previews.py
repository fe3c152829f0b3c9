"""How a result shows itself in a notebook: a title, its largest series, and where to look next."""

import numpy as np
import pandas as pd

SHOWN = 5  # series


def preview(title: str, table: pd.DataFrame, size: str, views: str) -> str:
    """Of a table with a row a series, the rows whose column `size` is furthest from zero."""
    rows = table.loc[table[size].abs().nlargest(SHOWN).index]
    months = {name: column.dt.strftime("%Y-%m") for name, column in rows.select_dtypes("datetime").items()}
    with pd.option_context("display.unicode.east_asian_width", True):
        text = rows.assign(**months).to_string(index=False, float_format=_figure, na_rep="–")
    more = f"… and {len(table) - len(rows):,} more series. " if len(table) > len(rows) else ""
    return f"{title}\n{text}\n{more}See {views}."


def _figure(value: float) -> str:
    """To three digits, as an estimate is known no better."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 100 else np.format_float_positional(rounded, trim="-")
