"""How much one file may hold. Each limit is checked before the work that it bounds."""

from footfall.errors import DataError
from footfall.languages import Message

MAX_BYTES = 1_000_000_000
MAX_UNPACKED = 500_000_000  # of a workbook
MAX_ROWS = 20_000_000
MAX_CELLS = 100_000_000
MAX_SHEET_CELLS = 20_000_000  # a workbook's cells pass through Python objects
MAX_SERIES = 250_000
MAX_TABLES = 2_000
# Of a comparison, which fits methods to each series alone.
MAX_COMPARED_SERIES = 1_000
MAX_COMPARED_FIGURES = 20_000_000  # series x steps x columns
MAX_STEPS = 500_000
MAX_VALUE = 1e15  # beyond it, a figure is some program's mark for a missing one


def check_limit(count: int, limit: int, what: str) -> None:
    """`what` is a key of the catalogue's [limited]."""
    if count > limit:
        raise DataError(Message("error.over_limit", limit=limit, what=Message(f"limited.{what}")))
