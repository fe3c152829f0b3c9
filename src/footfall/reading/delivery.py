"""What a file turned out to hold."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class LeftOut:
    """Something in the file that was not taken as a monthly figure."""

    what: str  # "column 'Change on 2019'"
    why: str  # "it holds rates or shares"


@dataclass(frozen=True)
class Delivery:
    """The figures of one file. Negative, infinite and conflicting ones are kept, for the gate to refuse."""

    name: str
    table: pd.DataFrame  # series, month, value, place ("row 14" or "sheet 2019, cell C7")
    notes: tuple[str, ...] = ()  # how it was read, a sentence each
    left_out: tuple[LeftOut, ...] = ()
    totals: tuple[str, ...] = ()  # series that look like totals, the grandest first
