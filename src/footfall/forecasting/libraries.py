"""The libraries whose release can change a figure."""

from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version

# `holidays` has the calendars that the model reads. The readers' and the gate's libraries act through the history.
NUMERICAL = (
    "holidays",
    "llvmlite",
    "numba",
    "numpy",
    "pandas",
    "pytorch-lightning",
    "scikit-learn",
    "scipy",
    "statsmodels",
    "torch",
)


@cache
def releases(names: tuple[str, ...] = NUMERICAL) -> dict[str, str]:
    """The version of each that is installed. statsmodels is an extra, and may not be."""
    found = {}
    for name in names:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
