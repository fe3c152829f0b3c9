"""Read figures from a file, whatever its layout.

One idea serves every monthly layout: find the line of months and turn the sheet so that it runs down. A figure
then takes its month from that line, and its year and its name from what is written beside it and above it.

    bytes to cells:     delimited, markup, workbooks -> grid, with numbers and dates
    cells to tables:    calendars, embedded_months, axis -> splitting, single_months
    monthly figures:    layout -> labels, years, selection -> extraction -> sheets
    derived series:     formulas -> derived
    any other spacing:  times -> timestamped -> roles, spacing -> any_frequency
"""

import gzip
import io
import sys
import zlib
from collections.abc import Collection
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from footfall.errors import DataError, SettingsError
from footfall.history import COLUMNS, UNNAMED
from footfall.history.totals import JOIN, totals_in
from footfall.languages import Message
from footfall.reading.delimited import text_grid
from footfall.reading.delivery import (
    Delivery,
    LeftOut,
    ReadLog,
    first_days,
    listed,
    naming_file,
    places,
    quoted,
    under_site,
    written_out,
)
from footfall.reading.derived import refuse_suspects, without_derived
from footfall.reading.grid import Grid
from footfall.reading.limits import MAX_BYTES, check_limit
from footfall.reading.markup import is_markup
from footfall.reading.names import merge_accents, repeated
from footfall.reading.selection import ALL_COLUMNS
from footfall.reading.shapes import shape_of
from footfall.reading.sheets import read_sheets
from footfall.reading.units import find_unit, in_one_unit
from footfall.reading.workbooks import OLD_EXCEL, PARQUET, ZIP, markup_grids, parquet_grid, sheet_grids
from footfall.settings.reading import Reading
from footfall.store import fetch, is_remote

__all__ = ["MAX_BYTES", "Delivery", "LeftOut", "grids", "load", "parse", "read", "read_drivers", "read_history"]

GZIP = b"\x1f\x8b"
Source = str | PathLike[str] | BinaryIO


def read(source: Source, **settings: Any) -> pd.DataFrame:
    """Read monthly figures from a CSV, TSV, Excel, OpenDocument or Parquet file, whatever its layout.

    Args:
        source: A path, an s3:// address, "-" for standard input, or a binary file.
        **settings: What the file may leave open, such as `sheet`, `columns`, `decimal` and `date_order`.

    Returns:
        A DataFrame of `series`, `month` and `value`, sorted, with no row for a missing month. The values are in
        the file's own unit. Where it states one, such as thousands, `attrs["unit_size"]` is its size.

    Raises:
        DataError: The file has a fault, or can be read in two ways. The message names the cell and the remedy.
    """
    return read_history(source, Reading.of(**settings))


def read_history(source: Source, settings: Reading, unit_size: float = 1) -> pd.DataFrame:
    """`read`, for a caller that may know the setting `unit_size`."""
    delivery = in_one_unit(replace(parse(*load(source), settings, unit_size=unit_size), tables=()))
    history = sorted_history(delivery)
    if settings.site:
        history["series"] = history.series.replace(under_site(settings.site, history.series.unique()))
    history.attrs = {"unit_size": delivery.unit.size} if delivery.unit.size else {}
    return history


def sorted_history(delivery: Delivery) -> pd.DataFrame:
    """A delivery's series, month and value, in order. Two values for one month are refused."""
    names = delivery.table.series.cat.categories
    table = delivery.table.assign(series=delivery.table.series.cat.set_categories(names.sort_values()))
    table = table.sort_values(["series", "month"], ignore_index=True)
    twice = (table.month == table.month.shift()) & (table.series == table.series.shift())
    if twice.any():
        both = table.iloc[twice.argmax() - 1 :].head(2)
        (first, second), (here, there) = both.itertuples(), places(both)
        raise DataError(
            Message(
                "error.two_values",
                name=delivery.name,
                series=quoted(first.series),
                month=first.month,
                first=first.value,
                here=here,
                second=second.value,
                there=there,
            )
        )
    return written_out(table[COLUMNS])


def read_drivers(source: Source, decimal: str | None = None, date_order: str | None = None) -> pd.DataFrame:
    """Every column of a file, rates included, each as a series: "flights", or "China / flights" beside a name."""
    return read(source, columns="*", decimal=decimal, date_order=date_order, file_unit=1)


def load(source: Source) -> tuple[bytes, str]:
    """A file's bytes and its name."""
    if isinstance(source, str) and is_remote(source):
        return fetch(source, MAX_BYTES), source.rpartition("/")[2]
    if source == "-":
        return _bounded(sys.stdin.buffer, "standard input")
    if not isinstance(source, str | PathLike):
        return _bounded(source, Path(str(getattr(source, "name", "the file"))).name)
    path = Path(source).expanduser()
    try:
        with path.open("rb") as file:
            return _bounded(file, path.name, path.stat().st_size)
    except OSError as error:
        raise SettingsError(f"Cannot open {source}: {error.strerror}. Give the path of a file.") from None


def _bounded(file: BinaryIO | gzip.GzipFile, name: str, size: int = 0) -> tuple[bytes, str]:
    data = io.BytesIO()
    while size <= MAX_BYTES and (chunk := file.read(1 << 24)):
        data.write(chunk.encode() if isinstance(chunk, str) else chunk)
        size = max(size, data.tell())
    if size > MAX_BYTES:
        raise DataError(Message("error.too_large", name=name, limit=MAX_BYTES))
    return data.getvalue(), name


def parse(
    data: bytes,
    name: str,
    settings: Reading,
    language: str = "en",
    derived: Collection[str] = (),
    unit_size: float = 1,
) -> Delivery:
    """What a file holds, and how it was read. The format is told from the bytes, as names are often wrong.

    `derived` are labels that an earlier file showed to be computed from other figures, which this one may be too
    short to show. With another `unit_size`, figures may have decimals though the file names no unit.
    """
    log = ReadLog(language)
    with naming_file(name):
        sheets = [replace(sheet, file=name) for sheet in grids(data, settings, log)]
        del data  # which frees them, if the caller keeps none
        figures = read_sheets(sheets, settings, log)
        if log.unless_persons and (settings.file_unit or unit_size) != 1:
            raise DataError(log.unless_persons[0])
        if not settings.columns or (derived and settings.columns == ALL_COLUMNS):
            figures = without_derived(figures, log, derived, search=not settings.columns)
        if not settings.columns:
            refuse_suspects(figures, log.suspects)
    series = figures.series.cat
    names = np.array([name or UNNAMED for name in series.categories.tolist()], object)
    which, distinct = pd.factorize(merge_accents(names, series.codes.to_numpy(), figures.month.to_numpy()))
    codes, months = which.astype(np.int32)[series.codes.to_numpy()], figures.month.to_numpy()
    table = figures.assign(
        series=pd.Categorical.from_codes(codes, pd.Index(distinct, str)),
        month=first_days(months),
        place=figures.place.astype("category"),
        shared=pd.Categorical.from_codes(np.zeros(len(codes), np.int8), [JOIN.join(log.shared)]),
    )[[*COLUMNS, "place", "place_row", "shared"]].reset_index(drop=True)
    table = _without_repeats(table, codes * np.int64(100_000) + months, log)
    del figures, series, codes, months
    totals = tuple(totals_in(table))
    table = _without_empty_totals(table, totals, log)
    unit, shape = find_unit(table, sheets, name, settings, log), shape_of(table, sheets, log)
    notes, left_out = tuple(dict.fromkeys(log.notes)), log.folded()
    return Delivery(name, table, notes, left_out, totals, unit, shape, tuple(log.tables))


def grids(data: bytes, settings: Reading, log: ReadLog) -> list[Grid]:
    """The cells of each sheet that is to be read. A text or Parquet file is one sheet."""
    check_limit(len(data), MAX_BYTES, "bytes")
    if data.startswith(GZIP):
        try:
            data, _ = _bounded(gzip.GzipFile(fileobj=io.BytesIO(data)), "Unpacked, it")
        except (OSError, EOFError, zlib.error):
            raise DataError(Message("error.damaged_gzip")) from None
    if not data or data.isspace():
        raise DataError(Message("error.empty_file"))
    if data.startswith((ZIP, OLD_EXCEL)):
        found = list(sheet_grids(data, settings.sheet, log))
    elif is_markup(data):
        found = list(markup_grids(data, settings, log))
    else:
        found = [parquet_grid(data) if data.startswith(PARQUET) else text_grid(data, settings.encoding, log)]
    if settings.cells:
        log.leave_out(log.text("outside", cells=settings.cells), "not_in_range")
        return [grid.within(settings.cells) for grid in found]
    return found


def _without_repeats(table: pd.DataFrame, keys: np.ndarray, log: ReadLog) -> pd.DataFrame:
    shared = repeated(keys)
    repeats = table.loc[shared, COLUMNS].duplicated()
    if not repeats.any():
        return table
    repeats = repeats.index[repeats]
    log.leave_out(listed(places(table.loc[repeats[:5]]), len(repeats)), "repeated")
    return table.drop(repeats).reset_index(drop=True)


def _without_empty_totals(table: pd.DataFrame, totals: tuple[str, ...], log: ReadLog) -> pd.DataFrame:
    """A formula adds the empty cells of months to come up to zero."""
    counted = ~table.series.isin(totals) | (table.value != 0)
    empty = table.month > table.month[counted].max()
    if not empty.any():
        return table
    log.leave_out(listed(places(table[empty][:5]), int(empty.sum())), "empty_total")
    return table[~empty].reset_index(drop=True)
