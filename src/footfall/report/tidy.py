"""One table for Power BI and Excel: the actuals and every vintage's forecasts. docs/sharing.md has its columns.

`value` is filled only for series that have no parts, in the actuals and the current forecast, so no sum of it counts
anything twice. `figure` is every row's own number.
"""

import io
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from footfall.distribution.quantiles import tails
from footfall.history.completion import completed
from footfall.history.hierarchy import Hierarchy
from footfall.history.months import YEAR
from footfall.history.panel import Panel
from footfall.report import rounding
from footfall.report.formats import CsvFile, as_csv, for_csv
from footfall.settings.forecasting import Forecasting

PARQUET, CSV, MEMBERS = "tidy.parquet", "tidy.csv", "members.csv"
# The most rows of actuals, and again of forecasts. Twice the CSV file's just fit a sheet of Excel.
MAX_ROWS = {PARQUET: 4_000_000, CSV: 524_000}
KINDS = pd.CategoricalDtype(["actual", "estimate", "forecast", "earlier forecast", "reconstructed forecast"])
SUMMED = ["part", "remainder"]  # the roles that have a `value`


@dataclass(frozen=True)
class Vintage:
    """One run's forecast, with its series under today's names."""

    as_of: pd.Timestamp
    kind: str  # one of KINDS
    table: pd.DataFrame  # as in forecast.parquet


@dataclass(frozen=True)
class TidyFiles:
    files: dict[str, bytes]
    cut: list[str]  # the files that could not hold everything


def tidy_files(panel: Panel[Forecasting], vintages: Iterable[Vintage]) -> TidyFiles:
    """The table's files. `vintages` come newest first, and are read only while there is room.

    The oldest vintages and years are left out whole, so that no year's sum is short of some months or series.
    """
    table, cut, text, out = _TidyTable(panel), set[str](), CsvFile(), io.BytesIO()
    with parquet.ParquetWriter(out, table.schema, store_schema=False) as writer, ThreadPoolExecutor(2) as pool:
        writing: list[Future[None]] = []
        for blocks in (table.actuals(), map(table.forecast, vintages)):
            rows = 0
            for block in blocks:
                full = {name for name, most in MAX_ROWS.items() if rows and rows + len(block) > most}
                rows, cut = rows + len(block), cut | full
                if PARQUET in full:
                    break
                _finish(writing)  # one block is written while the next is made
                typed = pa.Table.from_pandas(block, preserve_index=False).cast(table.schema)
                writing = [pool.submit(writer.write_table, typed)]
                if CSV not in full:
                    writing.append(pool.submit(text.append, for_csv(block, rounded=True)))
        _finish(writing)
    members = table.hierarchy.members
    held = pd.DataFrame([(total, leaf) for total in members for leaf in members[total]], None, ["total", "series"])
    return TidyFiles({PARQUET: out.getvalue(), CSV: text.finished(), MEMBERS: as_csv(held.astype(str))}, sorted(cut))


def _finish(jobs: Iterable[Future[None]]) -> None:
    for job in jobs:
        job.result()


def tree(hierarchy: Hierarchy) -> pd.DataFrame:
    """By name, its parent and its role. A total that cuts across larger ones is in no tree, and has no parent."""
    members, parents, crossing = hierarchy.members, dict.fromkeys(hierarchy.names), []
    for total in sorted(members, key=lambda name: (-len(members[name]), name not in hierarchy.stated)):
        if len(above := {parents[leaf] for leaf in members[total]}) > 1:
            crossing.append(total)
        else:
            parents |= {total: above.pop(), **dict.fromkeys(members[total], total)}
    # A total of unknown parts may hold the other series, unless there is none.
    apart = hierarchy.apart if len(hierarchy.leaves) > 1 else ()
    roles = {"remainder": hierarchy.remainders, "total": [*members, *apart], "cross total": crossing}
    role = pd.Series({name: role for role, names in roles.items() for name in names}, dtype=str)
    return pd.DataFrame({"parent": pd.Series(parents, dtype=str), "role": role.reindex(hierarchy.names).fillna("part")})


@dataclass(frozen=True)
class _TidyTable:
    panel: Panel[Forecasting]

    @cached_property
    def ranges(self) -> list[str]:
        return list(tails(self.panel.settings.levels))

    @cached_property
    def schema(self) -> pa.Schema:
        texts = dict.fromkeys(["series", "parent", "role", "kind"], pa.dictionary(pa.int32(), pa.string()))
        times = {"as_of": pa.date32(), "month": pa.date32(), "ahead": pa.int32()}
        return pa.schema(texts | times | dict.fromkeys(["value", "figure", *self.ranges, "untouched"], pa.float64()))

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """With a remainder for every stated total that ever differs from its parts, so that they sum to it exactly."""
        hierarchy, gaps = self.panel.hierarchy, self.panel.discrepancies.round(self.decimals + rounding.EXACT)
        odd = gaps.index[gaps.any(axis=1)].difference(list(hierarchy.remainders.values()))
        odd = odd[tree(hierarchy).role[odd].to_numpy() == "total"]
        return hierarchy.with_remainders(odd.tolist()) if len(odd) else hierarchy

    @cached_property
    def names(self) -> pd.DataFrame:
        return tree(self.hierarchy).rename_axis("series").reset_index().astype("category")

    @cached_property
    def decimals(self) -> int:
        return rounding.decimals(self.panel)

    def actuals(self) -> Iterator[pd.DataFrame]:
        """A year at a time, the latest first. An awaited figure is an estimate, as is a sum that holds one."""
        panel, hierarchy = self.panel, self.hierarchy
        years = (panel.months.year - (panel.months.month < panel.settings.year_starts)).to_numpy()
        figures, rests = panel.actuals(panel.hierarchy.leaves), pd.Series(hierarchy.remainders, dtype=str)
        for year in np.unique(years)[::-1]:
            within, months = years == year, panel.months[years == year]
            awaited = panel.awaited[:, within] & ~panel.omitted[:, within]
            leaves = figures[months].mask(awaited, panel.estimated[:, within].round(self.decimals))
            stated = panel.stated[months].where(lambda totals: totals > 0)  # a zero may be a template's
            given = pd.concat([leaves, stated]).reindex(hierarchy.names)
            given.loc[rests.index] = given.loc[rests.index].mask(stated.reindex(rests).notna().to_numpy())
            grid = completed(given, hierarchy).to_numpy()
            awaited = np.pad(awaited, ((0, len(hierarchy.leaves) - len(awaited)), (0, 0)))
            estimated = hierarchy.with_sums(awaited) > 0
            estimated[given.index.get_indexer(stated.index)] &= stated.isna().to_numpy()
            rows, columns = np.nonzero(~np.isnan(grid))
            cells = {
                "kind": pd.Categorical.from_codes(estimated[rows, columns].astype(int), dtype=KINDS),
                "month": months[columns],
                "figure": grid[rows, columns].round(self.decimals + rounding.EXACT),
            }
            yield self._rows(rows, pd.DataFrame(cells), panel.months[-1], counted=True)

    def forecast(self, vintage: Vintage) -> pd.DataFrame:
        """Its rows for today's series, with the remainders and sums that today's hierarchy gives."""
        hierarchy, table, as_of = self.hierarchy, vintage.table, vintage.as_of
        months, (codes, names) = pd.DatetimeIndex(table.month.unique()).sort_values(), pd.factorize(table.series)
        given = pd.Index(hierarchy.names).get_indexer(names.astype(str))[codes], months.get_indexer(table.month)

        def grid(column: str) -> np.ndarray:
            values = np.full((len(hierarchy.names) + 1, len(months)), np.nan)  # former series land on the last row
            values[given] = table.get(column, np.nan)
            return values[:-1]

        def whole(column: str) -> pd.DataFrame:
            return completed(pd.DataFrame(grid(column), hierarchy.names), hierarchy)

        exact = whole("forecast")
        rows, columns = np.nonzero(exact.notna().to_numpy())
        ranges = {name: grid(name)[rows, columns] for name in self.ranges}
        cells = pd.DataFrame({"month": months[columns], "figure": exact.to_numpy()[rows, columns], **ranges})
        figure = rounding.adding_up(exact, hierarchy, self.decimals).to_numpy()[rows, columns]
        cells = rounding.with_figure(cells, "figure", figure, self.decimals)
        if "untouched" in table:
            untouched = rounding.adding_up(whole("untouched"), hierarchy, self.decimals).to_numpy()[rows, columns]
            cells["untouched"] = np.where(untouched != figure, untouched, np.nan)
        ahead = YEAR * (months.year - as_of.year) + months.month - as_of.month
        cells = cells.assign(ahead=ahead[columns], kind=pd.Series(vintage.kind, cells.index, KINDS))
        return self._rows(rows, cells, as_of, counted=vintage.kind == "forecast")

    def _rows(self, rows: np.ndarray, cells: pd.DataFrame, as_of: pd.Timestamp, counted: bool) -> pd.DataFrame:
        table = self.names.take(rows).reset_index(drop=True).join(cells).assign(as_of=as_of)
        table["value"] = table.figure.where(table.role.isin(SUMMED) & counted)
        table = table[(table.role != "remainder") | (table.figure != 0)]
        return table.reindex(columns=self.schema.names).astype({"ahead": "Int32"})
