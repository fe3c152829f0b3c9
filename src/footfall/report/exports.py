"""The files that a run publishes."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial

import pandas as pd
import pyarrow as pa

from footfall.history.months import Flags
from footfall.history.table import among
from footfall.report import plan_files, rounding, trend, vintages
from footfall.report.contents import Contents
from footfall.report.formats import csv_bytes, for_csv, parquet_bytes
from footfall.report.page import report
from footfall.report.workbook import workbook

IMPACT = ["event", "series", "start", "end", "actual", "expected", "lo95", "hi95", "effect", "percent", "verdict"]


def files(contents: Contents, beside: Mapping[str, bytes] = {}) -> dict[str, bytes]:
    """By name, with the pages `beside` them. The data files hold every series, in the unit of the user's figures."""
    free = pa.default_memory_pool().release_unused  # gives back the room that a large report's parts were made in
    free()
    made = {**beside, "report.xlsx": workbook(contents)}
    with ThreadPoolExecutor(1) as pool:  # Arrow writes one file while Python makes the next, and then the page
        data: dict[str, Future[bytes]] = {}
        for name, write in _data_files(contents):
            wait(data.values())  # so that tables do not pile up
            free()
            data[name] = pool.submit(write)
        page = report(contents, vintages.links(contents.words, [*made, *data])).encode()
    return made | {name: written.result() for name, written in data.items()} | {"report.html": page}


def _data_files(contents: Contents) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """Each file's name, and the call that writes it."""
    decimals = rounding.decimals(contents.panel)

    def text(table: pd.DataFrame, rounded: bool = False) -> Callable[[], bytes]:
        return partial(csv_bytes, for_csv(table, rounded))

    if contents.outlook:
        months, periods = forecast_table(contents), rounding.forecasts(contents.periods, contents.full, decimals)
        yield "forecast.parquet", partial(parquet_bytes, pa.Table.from_pandas(months, preserve_index=False))
        yield "forecast.csv", text(rounding.forecasts(months, contents.full, decimals), rounded=True)
        yield "totals.csv", text(_as_asked(periods, contents), rounded=True)
        yield "trend.csv", text(trend.table(contents))
        yield from ((f"{name}.csv", text(table)) for name, table in _plan_tables(contents, periods, decimals).items())
    if (bridge := contents.bridge) is not None:
        yield "bridge.csv", text(rounding.bridge(bridge, contents.hierarchy, decimals), rounded=True)
    yield "impact.csv", text(_impact_table(contents, decimals))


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
