"""Monthly visitor forecasts, and what a disruption cost."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from footfall.errors import DataError, FootfallError, SettingsError

if TYPE_CHECKING:
    from footfall.comparing.dispatching import dispatch
    from footfall.events import impact
    from footfall.expectations import check
    from footfall.forecasting import forecast, outlook
    from footfall.reading import read
    from footfall.report.comparison import compare
    from footfall.store import load

# Prefect and Great Expectations fail to import for a user with no home at all, as in a container or a batch job.
if os.path.expanduser("~") == "~":  # noqa: PTH111 (Path raises)
    os.environ["HOME"] = os.devnull

__all__ = [
    "DataError",
    "FootfallError",
    "SettingsError",
    "check",
    "compare",
    "dispatch",
    "forecast",
    "impact",
    "load",
    "outlook",
    "read",
]

# Imported on first use: torch and Great Expectations each take seconds to load.
_HOMES = {
    "check": "expectations",
    "compare": "report.comparison",
    "dispatch": "comparing.dispatching",
    "forecast": "forecasting",
    "impact": "events",
    "load": "store",
    "outlook": "forecasting",
    "read": "reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'footfall' has no attribute {name!r}")
    if _HOMES[name] in ("forecasting", "events"):
        import_module("footfall.run.warm_up").compile_in_background()
    return getattr(import_module(f"footfall.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
