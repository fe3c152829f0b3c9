"""Delimited text as a grid."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from footfall.errors import DataError
from footfall.languages import Message
from footfall.reading.delivery import ReadLog
from footfall.reading.grid import Cells, Grid
from footfall.reading.limits import MAX_CELLS, MAX_ROWS, check_limit

DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}  # a tie goes to the earlier
SAMPLE = 200_000
STRETCH = 1_000_000  # characters that are split at one time
MAX_COLUMNS = 1000  # that Arrow splits: it spends more on a column than the csv module does on a few hundred fields
_NUMBER = re.compile(r"[^\w;|\t,]*(?:\d(?:[\d .'’/:\xa0\u202f-]|,(?=\d))*[^\d;|\t,]{0,5}|\d{4}[^;|\t,]{1,12})")
END = "\x1c"  # a last line of our own, which an unclosed quotation mark would swallow
_NO_TABLE = r'(?i)\W*(<[!?a-z]|\{\s*"|%PDF)'

Fields = tuple[np.ndarray, pa.DictionaryArray]  # how many fields each row has, and all the fields


def text_grid(data: bytes, encoding: str | None, log: ReadLog) -> Grid:
    encoding = encoding or detected_encoding(data)
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    try:
        sample = stream.read(SAMPLE) + stream.readline() + stream.readline()  # the headings alone may be longer
        if re.match(_NO_TABLE, sample[:100]) or sample.count("\0") > len(sample) / 20:
            raise DataError(Message("error.not_a_table"))
        if not (sample := sample.removeprefix("\ufeff")):
            raise DataError(Message("error.empty_file"))
        delimiter = _delimiter(sample)
        spaced = f'{delimiter} "' in sample  # otherwise the spaces stay, as they may indent a hierarchy
        sizes, parts = zip(*_stretches(sample, stream, delimiter, spaced), strict=True)
    except UnicodeError:
        raise DataError(Message("error.not_text", encoding=encoding)) from None
    fields = np.concatenate(sizes)
    distinct = pa.chunked_array([pa.array([""], pa.large_string()), *(part.dictionary for part in parts)])
    blank, *known = distinct.dictionary_encode().chunks  # which share one dictionary
    codes, row = np.zeros((len(fields), fields.max()), np.int32, order="F"), 0
    for own, part, renumbered in zip(sizes, parts, known, strict=True):
        stretch, row = codes[row : row + len(own)], row + len(own)
        stretch[np.arange(codes.shape[1]) < own[:, None]] = renumbered.indices.take(part.indices)
    del sizes, parts
    log.note("text", encoding=encoding, delimiter=log.text(DELIMITERS[delimiter]))
    log.settled["encoding"] = encoding
    return Grid.of(Cells(blank.dictionary), codes, delimiter=delimiter, fields=fields)


def _stretches(text: str, rest: io.TextIOWrapper, delimiter: str, spaced: bool) -> Iterator[Fields]:
    """The fields of each stretch of whole rows, from some first lines of text and the rest of their stream."""
    rows = width = 0
    while True:
        text += (more := rest.read(STRETCH) + rest.readline())
        if not text:
            return
        if spaced:
            text = re.sub(rf'(?<![^{delimiter}\r\n])(?: +|(?="))((?:"[^"]*")*)', r"\1", text)
        if len(text) > MAX_CELLS:  # in one line
            check_limit(text.count(delimiter), MAX_CELLS, "cells")
        try:
            sizes, fields = _split(text + ("" if text.endswith(("\r", "\n")) else "\n") + END, delimiter)
        except _LongFieldError as error:
            raise DataError(Message("error.long_field", line=rows + error.args[0])) from None
        if sizes[-1] == 1 and fields[-1].as_py() == END:
            text, rows, width = "", rows + len(sizes) - 1, max(width, int(sizes.max()))
            check_limit(rows, MAX_ROWS, "rows")
            check_limit(rows * width, MAX_CELLS, "cells")
            yield sizes[:-1], fields[:-1]
        elif not more:  # otherwise a later line may close it
            raise DataError(Message("error.open_quote", row=rows + len(sizes)))


class _LongFieldError(Exception):
    """The row of a field that is so long that its quotation mark cannot have been closed."""


def _split(text: str, delimiter: str) -> Fields:
    """Arrow finds the rows, and splits those of the usual width. It cannot split others, so the csv module does."""
    counts = Counter(line.count(delimiter) + 1 for line in map(_unquoted, text[-SAMPLE:].splitlines()[-100:]))
    width = usual if (usual := counts.most_common(1)[0][0]) <= MAX_COLUMNS else 1
    odd: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names, data = list(map(str, range(width))), text.encode(errors="replace")
    table = pyarrow.csv.read_csv(
        pa.py_buffer(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    )
    regular = np.ones(len(table) + len(odd), bool)
    regular[list(odd)] = False
    sizes, others = np.full(len(regular), width, np.int32), list[str]()
    for row, line in odd.items():
        try:
            others += (split := next(csv.reader([line], delimiter=delimiter)))
        except csv.Error:
            raise _LongFieldError(row + 1) from None
        sizes[row] = len(split)
    columns = [chunk for column in table.columns for chunk in column.chunks]
    texts = pa.concat_arrays([*columns, pa.array(others, pa.large_string())]).dictionary_encode()
    codes, found, regular = np.empty(len(texts), np.int32), texts.indices.to_numpy(), regular.repeat(sizes)
    codes[regular] = found[: width * len(table)].reshape(width, -1).T.ravel()
    codes[~regular] = found[width * len(table) :]
    if (long := np.flatnonzero(np.asarray(pc.utf8_length(texts.dictionary)) > csv.field_size_limit())).size:
        raise _LongFieldError(np.searchsorted(sizes.cumsum(), np.isin(codes, long).argmax(), "right") + 1)
    codes, order = pd.factorize(codes)  # numbered as they come in the file
    return sizes, pa.DictionaryArray.from_arrays(codes.astype(np.int32), texts.dictionary.take(order), safe=False)


def detected_encoding(data: bytes) -> str:
    if (plain := data.isascii()) and b"\0" not in data:
        return "utf-8"
    # The first accent of a long file may lie beyond what chardet looks at.
    accent = None if plain else re.search(rb"[\x80-\xff]", data)
    start = data.rfind(b"\n", 0, accent.start()) + 1 if accent and accent.start() > SAMPLE // 2 else 0
    found = chardet.detect(
        data[start : start + SAMPLE],
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def _delimiter(sample: str) -> str:
    """Each line votes for the first that leaves a number in a field of its own. In 1,234;5,678 a comma does too."""
    votes = [
        next((mark for mark in DELIMITERS if mark in line and any(map(_NUMBER.fullmatch, line.split(mark)))), None)
        for line in map(_unquoted, sample.splitlines()[:500])
    ]
    return max(DELIMITERS, key=votes.count)


def _unquoted(line: str) -> str:
    """Without its quotation marks, and the delimiters between them."""
    return re.sub(r'"[^"]*"', lambda field: re.sub(r'[,;|\t"]', "", field[0]), line)
