"""The rows of a workbook's sheets, written by Arrow. XlsxWriter, which makes the rest, takes ten times as long."""

import html
import io
import re
from collections.abc import Mapping, Sequence
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.format import Format
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

LONGEST = 32_767  # characters in a cell
# What XML cannot hold is written as _xHHHH_, and so is the start of a text that looks like that (ECMA-376, 22.9.2.19).
ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")

Column = tuple[pd.Series, Format]  # of numbers or texts, with a format that the sheet's column has been given


def with_rows(book: bytes, sheets: Mapping[int, Sequence[Column]]) -> bytes:
    """A closed workbook, with columns filled in under the headings of some sheets, which are counted from 0."""
    out, paths = io.BytesIO(), {f"xl/worksheets/sheet{place + 1}.xml": own for place, own in sheets.items()}
    with ZipFile(io.BytesIO(book)) as source, ZipFile(out, "w") as target:
        for entry in source.infolist():
            data = source.read(entry)
            if columns := paths.get(entry.filename):
                extent = f'<dimension ref="A1:{xl_rowcol_to_cell(len(columns[0][0]), len(columns) - 1)}"/>'
                data = re.sub(rb"<dimension [^>]*>", extent.encode(), data)
                data = data.replace(b"</sheetData>", _rows(columns) + b"</sheetData>")
            target.writestr(entry, data, ZIP_DEFLATED, compresslevel=1)
    return out.getvalue()


def _rows(columns: Sequence[Column]) -> bytes:
    rows, cells = pa.array(np.arange(len(columns[0][0])) + 2).cast(pa.string()), []
    for place, (column, style) in enumerate(columns):
        if pd.api.types.is_numeric_dtype(column):
            numbers = column.to_numpy(float)
            opening, values, closing = "><v>", pa.array(numbers, mask=~np.isfinite(numbers)).cast(pa.string()), "</v>"
        else:
            codes, texts = pd.factorize(column)
            values = pa.array(map(_escaped, texts.tolist()), pa.string()).take(pa.array(codes, mask=codes < 0))
            opening, closing = ' t="inlineStr"><is><t xml:space="preserve">', "</t></is>"
        parts = f'<c r="{xl_col_to_name(place)}', rows, f'" s="{style.xf_index}"{opening}', values, f"{closing}</c>"
        cells.append(pc.binary_join_element_wise(*parts, ""))  # null for a blank
    lines = pc.binary_join_element_wise('<row r="', rows, '">', *cells, "</row>", "", null_handling="skip")
    return bytes(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer())


def _escaped(text: str) -> str:
    return html.escape(ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text[:LONGEST]), quote=False)
