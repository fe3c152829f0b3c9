"""Workbooks and Parquet as grids. Their numbers are stored as numbers, so no decimal mark applies to them."""

import codecs
import io
import math
import re
import zipfile
import zlib
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from footfall.errors import DataError
from footfall.history import matching
from footfall.languages import Message
from footfall.reading import markup
from footfall.reading.delimited import detected_encoding
from footfall.reading.delivery import ReadLog, listed, quoted
from footfall.reading.grid import Cells, Grid, column_number
from footfall.reading.limits import MAX_CELLS, MAX_ROWS, MAX_SHEET_CELLS, MAX_TABLES, MAX_UNPACKED, check_limit
from footfall.settings.reading import Reading

ZIP, OLD_EXCEL, PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
SECTOR = 512  # bytes


def sheet_grids(data: bytes, wanted: tuple[str, ...], log: ReadLog) -> Iterator[Grid]:
    """The sheets asked for, or else the visible ones."""
    try:
        workbook = CalamineWorkbook.from_filelike(_unpacked(data) if data.startswith(ZIP) else _padded(data))
        sheets, size = (sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet), 0
        for name in _chosen({sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}, wanted, log):
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            size += sheet.height * sheet.width
            check_limit(size, MAX_SHEET_CELLS, "cells")
            cells = np.array(sheet.to_python(), object).reshape(sheet.height, sheet.width)
            yield _grid(cells, name, sheet.start or (0, 0))
    except PasswordError:
        raise DataError(Message("error.password")) from None
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise DataError(Message("error.damaged_workbook")) from None
    except (CalamineError, RuntimeError, UnicodeError):  # zipfile raises the second at an unknown compression
        raise DataError(Message("error.odd_workbook")) from None


def markup_grids(data: bytes, settings: Reading, log: ReadLog) -> Iterator[Grid]:
    """The sheets asked for, or else the visible ones, of a workbook that is written as HTML or XML."""
    check_limit(len(data), markup.MAX_MARKUP, "bytes")
    encoding = settings.encoding or markup.declared_encoding(data) or detected_encoding(data)
    try:
        sheets = markup.sheets_in(data.decode(encoding))
    except UnicodeError:
        raise DataError(Message("error.not_text", encoding=encoding)) from None
    except AssertionError:  # the parser's word for a malformed declaration
        raise DataError(Message("error.odd_workbook")) from None
    if named := {sheet.name: sheet.visible for sheet in sheets if sheet.name}:
        chosen = _chosen(named, settings.sheet, log)
        sheets = [sheet for sheet in sheets if sheet.name in chosen]
    check_limit(sum(math.prod(sheet.shape) for sheet in sheets), MAX_SHEET_CELLS, "cells")
    for sheet in sheets:
        yield _grid(sheet.array(), sheet.name, (0, 0))


def _chosen(visible: dict[str, bool], wanted: tuple[str, ...], log: ReadLog) -> list[str]:
    check_limit(len(names := list(visible)), MAX_TABLES, "sheets")
    plain = [name.strip().casefold() for name in names]
    for pattern in wanted:
        if not matching([pattern.strip().casefold()], plain):
            raise DataError(
                Message("error.no_such_sheet", name=quoted(pattern), offered=listed(map(quoted, names), shown=30))
            )
    picked = matching([pattern.strip().casefold() for pattern in wanted or ["*"]], plain)
    chosen = []
    for name, key in zip(names, plain, strict=True):
        if key in picked and (visible[name] or name in wanted):
            chosen.append(name)
        elif key in picked:
            log.leave_out(log.text("sheet", name=name), "hidden")
    return chosen


def _unpacked(data: bytes) -> io.BytesIO:
    """The archive written afresh, within the limits. Calamine refuses headers that disagree, which Excel overlooks."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(file, "w") as plain:
        check_limit(sum(member.file_size for member in archive.infolist()), MAX_UNPACKED, "bytes when unpacked")
        members = {member.filename.replace("\\", "/").lstrip("/"): member for member in archive.infolist()}
        for name, member in members.items():
            content = _mended(name, archive.read(member))  # which fails if the size was misstated
            if "worksheets/" in name.lower():
                check_limit(_extent(content), MAX_SHEET_CELLS, "cells up to the furthest entry of a sheet")
            plain.writestr(zipfile.ZipInfo(name), content)
    file.seek(0)
    return file


def _mended(name: str, content: bytes) -> bytes:
    """A part of a workbook without what Excel overlooks or resolves, and calamine does not."""
    if name.endswith((".xml", ".rels")) and content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = re.sub(r"^<\?xml[^>]*>", "", content.decode("utf-16")).encode()
    if name.endswith(".rels"):
        return re.sub(rb'(?<=Target=")(?:\./|\.\./xl/)', b"", content)
    if name.endswith("workbook.xml"):  # an old macro's sheet is listed, but has no part
        return re.sub(rb'<(?:\w+:)?sheet [^<>]*:id=""[^<>]*/>', b"", content)
    if odd := re.search(rb'<(?:\w+:)?dimension ref="(?![A-Z]+[1-9]\d*(?::[A-Z]+[1-9]\d*)?")[^<>]*/>', content[:2000]):
        return content.replace(odd[0], b"", 1)
    return content


def _padded(data: bytes) -> io.BytesIO:
    """Some programs end an xls file before the end of its last sector."""
    return io.BytesIO(data + bytes(-len(data) % SECTOR))


def _extent(sheet: bytes) -> int:
    """Calamine sets aside the whole rectangle, so one stray entry in a far corner would exhaust the memory."""
    letters = set(re.findall(rb'\br="([A-Z]{1,3})\d+"[^<>]*(?<!/)>', sheet))
    widths = (column_number(name.decode()) + 1 for name in letters)
    last = re.match(rb'(?s).*\br="[A-Z]{1,3}(\d{1,9})"[^<>]*(?<!/)>', sheet)
    return max(widths) * int(last[1]) if last else 0


def _grid(cells: np.ndarray, sheet: str | None, corner: tuple[int, int]) -> Grid:
    flat = cells.ravel()
    stored = np.fromiter((type(cell) in (int, float) for cell in flat), bool, len(flat))
    texts = pa.array(["", *map(str, flat[~stored])], pa.large_string()).dictionary_encode()
    which, numbers = pd.factorize(flat[stored].astype(float), use_na_sentinel=False)
    codes = np.empty(len(flat), np.int32)
    codes[~stored], codes[stored] = texts.indices[1:], which + len(texts.dictionary)
    return Grid.of(Cells(texts.dictionary, numbers), codes.reshape(cells.shape), sheet, corner=corner)


def parquet_grid(data: bytes) -> Grid:
    """The column names become the first row, as in a spreadsheet."""
    try:
        file = pq.ParquetFile(io.BytesIO(data))
        about = file.metadata
        check_limit(about.num_rows, MAX_ROWS, "rows")
        check_limit(about.num_rows * about.num_columns, MAX_CELLS, "cells")
        groups = map(about.row_group, range(about.num_row_groups))
        check_limit(sum(group.total_byte_size for group in groups), 4 * MAX_UNPACKED, "bytes when unpacked")
        if not about.num_rows:
            raise DataError(Message("error.no_rows"))
        names = file.schema_arrow.names
        table = pq.read_table(io.BytesIO(data), read_dictionary=names)
        columns = [_distinct(column) for column in table.columns]
    except (pa.ArrowException, OSError) as error:
        cause = str(error).splitlines()[0]
        raise DataError(Message("error.not_parquet", cause=cause)) from None
    headings = ["" if name.startswith("__index_level") else name for name in names]
    texts, numbers = [pa.array(["", *headings], pa.large_string())], [np.empty(0)]
    codes = np.empty((about.num_rows + 1, len(names)), np.int32)
    codes[0] = np.arange(len(names)) + 1
    start = len(names) + 1
    for position in np.argsort([pa.types.is_floating(values.type) for _, values in columns], kind="stable"):
        which, values = columns[position]
        codes[1:, position] = np.where(which < 0, 0, which + start)
        start += len(values)
        (numbers if pa.types.is_floating(values.type) else texts).append(values)
    return Grid.of(Cells(pa.concat_arrays(texts), np.concatenate(numbers)), codes)


def _distinct(column: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    """A column's distinct values as numbers or text, and which of them each row holds; -1 for none."""
    if column.null_count == len(column):
        return np.full(len(column), -1), pa.array([], pa.large_string())
    if getattr(column.type, "extension_name", "") == "pandas.period":
        column = pa.chunked_array([pa.array(column.to_pandas().dt.to_timestamp())])
    encoded = column.dictionary_encode().unify_dictionaries().combine_chunks()
    values = encoded.dictionary
    numeric = pa.types.is_floating(values.type) or pa.types.is_decimal(values.type)
    if pa.types.is_timestamp(values.type) and values.type.tz:
        values = pc.local_timestamp(values)
    which = np.asarray(encoded.indices.cast(pa.int32()).fill_null(-1))
    return which, values.cast(pa.float64() if numeric else pa.large_string())
