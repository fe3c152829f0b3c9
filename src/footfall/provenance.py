"""What can change a figure, beside the data and the settings: the shipped weights and some libraries' releases."""

from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version

from footfall.lightning_module import WEIGHTS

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
def fingerprint() -> str:
    """Changes when the shipped weights do."""
    return sha256(WEIGHTS.read_bytes()).hexdigest()


@cache
def releases(names: tuple[str, ...] = NUMERICAL) -> dict[str, str]:
    """The version of each that is installed. statsmodels is an extra, and may not be."""
    found = {}
    for name in names:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
