"""Delimited text as a grid."""

import csv
import io
import re
from itertools import chain, islice

import chardet
import numpy as np
import pyarrow as pa

from footfall.errors import DataError
from footfall.reading.delivery import Account
from footfall.reading.grid import Cells, Grid
from footfall.reading.limits import MAX_CELLS, MAX_ROWS, within

DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}  # a tie goes to the earlier
SAMPLE = 200_000
BATCH = 2_000
_NUMBER = re.compile(r"[^\w;|\t,]*(?:\d(?:[\d .'’/:\xa0\u202f-]|,(?=\d))*[^\d;|\t,]{0,5}|\d{4}[^;|\t,]{1,12})")
END = "\x1c"  # a last line of our own, which an unclosed quotation mark would swallow


def text_grid(data: bytes, encoding: str | None, account: Account) -> Grid:
    lines = max(data.count(b"\n"), data.count(b"\r"))
    within(lines, MAX_ROWS, "rows")
    encoding = encoding or _encoding(data)
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    try:
        sample = stream.read(SAMPLE) + stream.readline() + stream.readline()  # the headings alone may be longer
        if (
            re.match(r"\W*(<[!?a-z]|\{\s*\"|%PDF)", sample[:100], re.IGNORECASE)
            or sample.count("\0") > len(sample) / 20
        ):
            raise DataError("It is not a table. Save it as CSV, xlsx, xls, ods or Parquet.")
        delimiter = _delimiter(sample)
        within(data.count(delimiter.encode()) + lines, MAX_CELLS, "cells")
        spaced = f'{delimiter} "' in sample  # otherwise the spaces stay, as they may indent a hierarchy
        stream.seek(0)
        first = stream.readline().removeprefix("\ufeff")
        reader = csv.reader(chain([first], stream, [END]), delimiter=delimiter, skipinitialspace=spaced)
        batches = []
        while batch := list(islice(reader, BATCH)):
            batches.append(pa.array(batch, pa.list_(pa.large_string())))
    except UnicodeError:
        raise DataError(
            f"It is not text in {encoding}. Save it as CSV UTF-8, xlsx, xls, ods or Parquet, "
            "or name its encoding with --encoding (the setting encoding)."
        ) from None
    except csv.Error:
        raise DataError(
            f"A field near line {reader.line_num} is too long. Close its quotation mark, or shorten it."
        ) from None
    fields = np.concatenate([batch.value_lengths() for batch in batches])
    if batches[-1][-1].as_py() != [END]:
        raise DataError(f"A quotation mark in row {len(fields)} is never closed. Close or remove it.")
    within((len(fields) - 1) * int(fields.max()), MAX_CELLS, "cells")

    texts = pa.chunked_array([pa.array([""], pa.large_string()), *(batch.flatten() for batch in batches)])
    del batches
    texts = texts.dictionary_encode()
    codes = np.zeros((len(fields), fields.max()), np.int32)
    codes[np.arange(codes.shape[1]) < fields[:, None]] = np.concatenate([part.indices for part in texts.chunks[1:]])
    account.notes.append(f"Text in {encoding}, with {DELIMITERS[delimiter]} between fields.")
    return Grid.of(Cells(texts.chunks[-1].dictionary), codes[:-1], delimiter=delimiter, fields=fields)


def _encoding(data: bytes) -> str:
    # The first accent of a long file may lie beyond what chardet looks at.
    accent = None if data.isascii() else re.search(rb"[\x80-\xff]", data)
    start = data.rfind(b"\n", 0, accent.start()) + 1 if accent and accent.start() > SAMPLE // 2 else 0
    found = chardet.detect(
        data[start : start + SAMPLE],
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )
    return "utf-8" if data.isascii() and b"\0" not in data else found["encoding"] or "utf-8"


def _delimiter(sample: str) -> str:
    """Each line votes for the first that leaves a number in a field of its own. In 1,234;5,678 a comma does too."""
    unquoted = re.sub(r'"[^"\n]*"', lambda field: re.sub(r'[,;|\t"]', "", field[0]), sample)
    votes = [
        next((mark for mark in DELIMITERS if mark in line and any(map(_NUMBER.fullmatch, line.split(mark)))), None)
        for line in unquoted.splitlines()[:500]
    ]
    return max(DELIMITERS, key=votes.count)
