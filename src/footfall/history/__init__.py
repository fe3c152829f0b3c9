"""Monthly figures: the one table shape, each cell's status, and the hierarchy in which series add up."""

from footfall.history.table import (
    COLUMNS,
    DORMANT,
    IDLE,
    NIXTLA,
    UNNAMED,
    cut,
    matching,
    names_in,
    require,
    shaped,
    tidy,
    within,
)

__all__ = [
    "COLUMNS",
    "DORMANT",
    "IDLE",
    "NIXTLA",
    "UNNAMED",
    "cut",
    "matching",
    "names_in",
    "require",
    "shaped",
    "tidy",
    "within",
]
