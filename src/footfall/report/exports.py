"""The files that a run publishes."""

import codecs
import io
from collections.abc import Mapping

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from footfall.report import plan_files, rounding, trend, vintages
from footfall.report.contents import Contents
from footfall.report.page import report
from footfall.report.workbook import workbook

BLOCK = 100_000  # rows that are written at once
FORMULA = r"^([=+\-@\t\r])"
IMPACT = ["event", "series", "start", "end", "actual", "expected", "lo95", "hi95", "effect", "percent", "verdict"]


def files(contents: Contents, beside: Mapping[str, bytes] = {}) -> dict[str, bytes]:
    """By name, with the pages `beside` them. The data files hold every series, in the unit of the user's figures."""
    made, decimals = {**beside, "report.xlsx": workbook(contents)}, rounding.decimals(contents.panel)
    if contents.outlook:
        months, periods = forecast_table(contents), rounding.forecasts(contents.periods, contents.full, decimals)
        made["forecast.csv"] = as_csv(rounding.forecasts(months, contents.full, decimals), rounded=True)
        made["forecast.parquet"] = months.to_parquet(index=False)
        made["totals.csv"] = as_csv(_as_asked(periods, contents), rounded=True)
        made["trend.csv"] = as_csv(trend.table(contents))
        made |= {f"{name}.csv": as_csv(table) for name, table in _plan_tables(contents, periods, decimals).items()}
    if (bridge := contents.bridge) is not None:
        made["bridge.csv"] = as_csv(rounding.bridge(bridge, contents.hierarchy, decimals), rounded=True)
    made["impact.csv"] = as_csv(_impact_table(contents, decimals))
    return made | {"report.html": report(contents.linking(vintages.links(contents.words, made))).encode()}


def forecast_table(contents: Contents) -> pd.DataFrame:
    """The forecast as it is published: the months and the intervals that were asked for."""
    table = _as_asked(contents.forecast, contents)
    return table[table.month <= contents.full.months[contents.settings.horizon - 1]]


def _plan_tables(contents: Contents, periods: pd.DataFrame, decimals: int) -> dict[str, pd.DataFrame]:
    """With the targets, the scenarios and the revenue rounded as the forecast and its `periods` are."""
    tables = plan_files.tables(contents)
    if "targets" in tables:
        tables["targets"] = rounding.targets(tables["targets"], periods, decimals)
    for name in tables.keys() & {"scenarios", "scenario_months"}:
        tables[name] = rounding.scenarios(tables[name], contents.full, decimals)
    if money := contents.plan.money:
        places = rounding.smallest_places(money.expected.max(axis=1).to_numpy())
        for name in tables.keys() & {"revenue", "revenue_months"}:
            tables[name] = rounding.forecasts(tables[name], money, places)
        if "targets" in tables:
            tables["targets"] = rounding.targets(tables["targets"], tables["revenue"], places, "money")
    return tables


def _impact_table(contents: Contents, decimals: int) -> pd.DataFrame:
    if not contents.assessment or not contents.impacts:
        return pd.DataFrame(columns=IMPACT)
    tables = [
        rounding.effects(full.summary, contents.hierarchy, decimals).set_index("series").loc[own.summary.series]
        for full, own in zip(contents.impacts, contents.assessment.impacts, strict=True)
    ]
    events = [impact.event.name for impact in contents.impacts]
    return pd.concat(tables, keys=events, names=["event", "series"]).reset_index()


def _as_asked(table: pd.DataFrame, contents: Contents) -> pd.DataFrame:
    table = table[table.series.isin(contents.hierarchy.published)]
    return table.drop(columns=[] if 95 in contents.settings.levels else ["lo95", "hi95"])


def _is_large(column: pd.Series) -> bool:
    """Whether Arrow would write an exponent, which a reader of the file takes for a fault."""
    return bool(1e10 <= column.abs().max() < 1e30)


def _in_full(column: pd.Series) -> pd.Series:
    """As decimals, with as few places as hold every figure."""
    places = next((count for count in range(6) if column.round(count).equals(column)), 6)
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(column).cast(pa.decimal128(38, places))), column.index)


def as_csv(table: pd.DataFrame, rounded: bool = False) -> bytes:
    """Made to be opened in a spreadsheet, which would run a name such as =1+1 unless an apostrophe led it.

    Figures get the decimals that their size needs, unless they are `rounded` already.
    """
    figures = {} if rounded else {name: rounding.readable(table[name]) for name in table.select_dtypes("float")}
    dates = {
        name: times.astype("date32[pyarrow]" if times.dt.normalize().equals(times) else "timestamp[s][pyarrow]")
        for name, times in table.select_dtypes("datetime").items()
    }
    out = io.BytesIO()
    out.write(",".join(table.columns).encode() + b"\n")
    table = table.assign(**dates, **figures)
    large = {name: _in_full(column) for name, column in table.select_dtypes("float").items() if _is_large(column)}
    table = table.assign(**large)
    for start in range(0, len(table), BLOCK):
        rows = table[start : start + BLOCK]
        texts = rows.select_dtypes(["str", "category"]).astype(str)
        texts = {name: column.str.replace(FORMULA, r"'\1", regex=True) for name, column in texts.items()}
        block = pa.Table.from_pandas(rows.assign(**texts), preserve_index=False)
        csv.write_csv(block, out, csv.WriteOptions(include_header=False))
    data = out.getvalue()
    # Without the mark Excel misreads anything but ASCII.
    return data if data.isascii() else codecs.BOM_UTF8 + data
