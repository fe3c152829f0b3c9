"""How much one file may hold. Each limit is checked before the work that it bounds."""

from footfall.errors import DataError

MAX_BYTES = 1_000_000_000
MAX_UNPACKED = 500_000_000  # of a workbook
MAX_ROWS = 20_000_000
MAX_CELLS = 100_000_000
MAX_SHEET_CELLS = 20_000_000  # a workbook's cells pass through Python objects
MAX_SERIES = 250_000
MAX_TABLES = 2_000


def within(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise DataError(f"It has more than {limit:,} {what}, which is the limit. Split it, or leave some out.")
