"""How much one file may hold. Each limit is checked before the work that it bounds."""

from footfall.errors import DataError

MAX_BYTES = 1 << 30
MAX_UNPACKED = 512 << 20
MAX_ROWS = 20_000_000
MAX_CELLS = 100_000_000
MAX_COLUMNS = 100_020
MAX_SERIES = 100_000


def within(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise DataError(f"It has more than {limit:,} {what}, which is the limit. Split it, or leave some out.")
