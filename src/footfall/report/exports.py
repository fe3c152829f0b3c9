"""The files that a run publishes."""

import codecs
import io

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from footfall.report import trend
from footfall.report.contents import Contents
from footfall.report.page import report
from footfall.report.workbook import workbook

BLOCK = 100_000  # rows that are written at once
FORMULA = r"^([=+\-@\t\r])"
IMPACT = ["event", "series", "start", "end", "actual", "expected", "lo95", "hi95", "effect", "percent", "verdict"]


def files(contents: Contents) -> dict[str, bytes]:
    """By name. The data files hold every series, unrounded, in the unit of the user's own figures."""
    made = {"report.html": report(contents).encode(), "report.xlsx": workbook(contents)}
    if contents.outlook:
        table = forecast_table(contents)
        made["forecast.csv"] = as_csv(table)
        made["forecast.parquet"] = table.to_parquet(index=False)
        made["totals.csv"] = as_csv(_as_asked(contents.periods, contents))
        made["trend.csv"] = as_csv(trend.table(contents))
    impacts = contents.assessment.impacts if contents.assessment else ()
    made["impact.csv"] = as_csv(contents.of_events("summary", impacts) if impacts else pd.DataFrame(columns=IMPACT))
    return made


def forecast_table(contents: Contents) -> pd.DataFrame:
    """The forecast as it is published: the months and the intervals that were asked for."""
    assert contents.outlook
    table = _as_asked(contents.forecast, contents)
    return table[table.month <= contents.outlook.months[contents.settings.horizon - 1]]


def _as_asked(table: pd.DataFrame, contents: Contents) -> pd.DataFrame:
    table = table[table.series.isin(contents.hierarchy.published)]
    return table.drop(columns=[] if 95 in contents.settings.levels else ["lo95", "hi95"])


def as_csv(table: pd.DataFrame) -> bytes:
    """Made to be opened in a spreadsheet, which would run a name such as =1+1 unless an apostrophe led it."""
    dates = {
        name: times.astype("date32[pyarrow]" if times.dt.normalize().equals(times) else "timestamp[s][pyarrow]")
        for name, times in table.select_dtypes("datetime").items()
    }
    out = io.BytesIO()
    out.write(",".join(table.columns).encode() + b"\n")
    table = table.assign(**dates)
    for start in range(0, len(table), BLOCK):
        rows = table[start : start + BLOCK]
        texts = {name: rows[name].str.replace(FORMULA, r"'\1", regex=True) for name in rows.select_dtypes("str")}
        block = pa.Table.from_pandas(rows.assign(**texts), preserve_index=False)
        csv.write_csv(block, out, csv.WriteOptions(include_header=False))
    data = out.getvalue()
    # Without the mark Excel misreads anything but ASCII.
    return data if data.isascii() else codecs.BOM_UTF8 + data
