"""Read monthly figures from a file, whatever its layout."""

import io
import sys
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from footfall.errors import DataError
from footfall.history import COLUMNS, shaped
from footfall.reading.delivery import Delivery, LeftOut
from footfall.reading.limits import MAX_BYTES
from footfall.reading.totals import stated_totals
from footfall.settings.reading import Reading

__all__ = ["MAX_BYTES", "Delivery", "LeftOut", "load", "parse", "read", "stated_totals"]


def read(source: str | PathLike[str] | BinaryIO, **settings: Any) -> pd.DataFrame:
    table = parse(*load(source), Reading.of(**settings)).table
    return table[COLUMNS].sort_values(["series", "month"], ignore_index=True)


def load(source: str | PathLike[str] | BinaryIO) -> tuple[bytes, str]:
    if source == "-":
        return sys.stdin.buffer.read(), "standard input"
    if isinstance(source, str | PathLike):
        return Path(source).read_bytes(), Path(source).name
    return source.read(), "the file"


def parse(data: bytes, name: str, settings: Reading) -> Delivery:
    frame = pd.read_csv(io.BytesIO(data))
    if frame.empty:
        raise DataError(f"{name} holds no figures. Export it again.")
    table = shaped(frame.set_axis(COLUMNS[-frame.shape[1] :], axis=1))
    table = table.assign(place="row " + (table.index + 2).astype(str)).dropna(subset="value")
    table = table.drop_duplicates(COLUMNS, ignore_index=True)[[*COLUMNS, "place"]]
    return Delivery(name, table, totals=tuple(stated_totals(table)))
