"""The files that a run publishes."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial

import pandas as pd
import pyarrow as pa

from footfall.history.months import Flags
from footfall.history.table import among
from footfall.memory import release_memory
from footfall.report import plan_files, rounding, trend, vintages
from footfall.report.caching import forget
from footfall.report.contents import Contents
from footfall.report.formats import csv_bytes, for_csv, parquet_bytes
from footfall.report.page import report
from footfall.report.workbook import workbook

IMPACT = ["event", "series", "start", "end", "actual", "expected", "lo95", "hi95", "effect", "percent", "verdict"]


def files(contents: Contents, beside: Mapping[str, bytes] = {}) -> dict[str, bytes]:
    """By name, with the pages `beside` them. The data files hold every series, in the unit of the user's figures."""
    release_memory()
    made, tables = {**beside, "report.xlsx": workbook(contents)}, _data_tables(contents)
    made["report.html"] = report(contents, vintages.links(contents.words, [*made, *tables])).encode()
    forget(contents)  # the data files come last, in the room that the page was made in
    with ThreadPoolExecutor(1) as pool:  # Arrow writes one file while Python makes the next
        data: dict[str, Future[bytes]] = {}
        for name, make in tables.items():
            table = make()
            wait(data.values())  # so that tables do not pile up
            release_memory()
            data[name] = pool.submit(csv_bytes if name.endswith(".csv") else parquet_bytes, table)
    return made | {name: written.result() for name, written in data.items()}


def _data_tables(contents: Contents) -> dict[str, Callable[[], pa.Table]]:
    """By each file's name, the call that makes its table."""
    decimals, tables = rounding.decimals(contents.panel), dict[str, Callable[[], pa.Table]]()
    if contents.outlook:
        months, periods = forecast_table(contents), rounding.forecasts(contents.periods, contents.full, decimals)
        tables = {
            "forecast.parquet": lambda: pa.Table.from_pandas(months, preserve_index=False),
            "forecast.csv": lambda: for_csv(rounding.forecasts(months, contents.full, decimals), rounded=True),
            "totals.csv": lambda: for_csv(_as_asked(periods, contents), rounded=True),
            "trend.csv": lambda: for_csv(trend.table(contents)),
        }
        for name, table in _plan_tables(contents, periods, decimals).items():
            tables[f"{name}.csv"] = partial(for_csv, table)
    if (bridge := contents.bridge) is not None:
        tables["bridge.csv"] = lambda: for_csv(rounding.bridge(bridge, contents.hierarchy, decimals), rounded=True)
    return tables | {"impact.csv": lambda: for_csv(_impact_table(contents, decimals))}


def forecast_table(contents: Contents) -> pd.DataFrame:
    """The forecast as it is published: the months and the intervals that were asked for."""
    table = _as_asked(contents.forecast, contents)
    return _rows(table, (table.month <= contents.full.months[contents.settings.horizon - 1]).to_numpy())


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
    table = _rows(table, among(table.series, contents.hierarchy.published))
    return table.drop(columns=[] if 95 in contents.settings.levels else ["lo95", "hi95"])


def _rows(table: pd.DataFrame, kept: Flags) -> pd.DataFrame:
    """As `table[kept]`. The report's own rows usually come last, and then nothing is copied."""
    return table[: kept.sum()] if kept[: kept.sum()].all() else table[kept]
