"""Delimited text as a grid."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice

import chardet
import numpy as np
import pyarrow as pa

from footfall.errors import DataError
from footfall.languages import Message
from footfall.reading.delivery import ReadLog
from footfall.reading.grid import Cells, Grid
from footfall.reading.limits import MAX_CELLS, MAX_ROWS, check_limit

DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}  # a tie goes to the earlier
SAMPLE = 200_000
BATCH = 20_000  # cells that are Python strings at one time
BATCHES = 100  # that are held in full, before each text among them is kept only once
_NUMBER = re.compile(r"[^\w;|\t,]*(?:\d(?:[\d .'’/:\xa0\u202f-]|,(?=\d))*[^\d;|\t,]{0,5}|\d{4}[^;|\t,]{1,12})")
END = "\x1c"  # a last line of our own, which an unclosed quotation mark would swallow


def text_grid(data: bytes, encoding: str | None, log: ReadLog) -> Grid:
    lines = max(data.count(b"\n"), data.count(b"\r"))
    check_limit(lines, MAX_ROWS, "rows")
    encoding = encoding or detected_encoding(data)
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    try:
        sample = stream.read(SAMPLE) + stream.readline() + stream.readline()  # the headings alone may be longer
        if (
            re.match(r"\W*(<[!?a-z]|\{\s*\"|%PDF)", sample[:100], re.IGNORECASE)
            or sample.count("\0") > len(sample) / 20
        ):
            raise DataError(Message("error.not_a_table"))
        delimiter = _delimiter(sample)
        check_limit(data.count(delimiter.encode()) + lines, MAX_CELLS, "cells")
        spaced = f'{delimiter} "' in sample  # otherwise the spaces stay, as they may indent a hierarchy
        stream.seek(0)
        first = stream.readline().removeprefix("\ufeff")
        reader = csv.reader(chain([first], stream, [END]), delimiter=delimiter, skipinitialspace=spaced)
        parts = list(_encoded(reader))
    except UnicodeError:
        raise DataError(Message("error.not_text", encoding=encoding)) from None
    except csv.Error:
        raise DataError(Message("error.long_field", line=reader.line_num)) from None
    fields = np.concatenate([sizes for sizes, _ in parts])
    if fields[-1] != 1 or parts[-1][1][-1].as_py() != END:
        raise DataError(Message("error.open_quote", row=len(fields)))
    check_limit((len(fields) - 1) * int(fields.max()), MAX_CELLS, "cells")

    blank = pa.array([""], pa.large_string()).dictionary_encode()
    texts = pa.chunked_array([blank, *(part for _, part in parts)]).combine_chunks()
    del parts
    codes = np.zeros((len(fields), fields.max()), np.int32, order="F")
    codes[np.arange(codes.shape[1]) < fields[:, None]] = texts.indices[1:]
    distinct = texts.dictionary
    del texts
    log.note("text", encoding=encoding, delimiter=log.text(DELIMITERS[delimiter]))
    log.settled["encoding"] = encoding
    return Grid.of(Cells(distinct), codes[:-1], delimiter=delimiter, fields=fields)


def _encoded(rows: Iterator[list[str]]) -> Iterator[tuple[np.ndarray, pa.DictionaryArray]]:
    """For each stretch of rows, how many fields each has, and all the fields."""
    batches = _batches(rows)
    while stretch := list(islice(batches, BATCHES)):
        sizes, texts = zip(*stretch, strict=True)
        yield np.concatenate(sizes), pa.concat_arrays(texts).dictionary_encode()


def _batches(rows: Iterator[list[str]]) -> Iterator[tuple[np.ndarray, pa.Array]]:
    """No row is kept as a list: millions of them would keep the garbage collector busy."""
    while True:
        sizes: list[int] = []
        texts: list[str] = []
        for row in rows:
            sizes.append(len(row))
            texts += row
            if len(texts) >= BATCH:
                break
        if not sizes:
            return
        yield np.array(sizes, np.int32), pa.array(texts, pa.large_string())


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
    unquoted = re.sub(r'"[^"\n]*"', lambda field: re.sub(r'[,;|\t"]', "", field[0]), sample)
    votes = [
        next((mark for mark in DELIMITERS if mark in line and any(map(_NUMBER.fullmatch, line.split(mark)))), None)
        for line in unquoted.splitlines()[:500]
    ]
    return max(DELIMITERS, key=votes.count)
