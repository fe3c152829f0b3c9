"""Every method that has a name."""

from copy import deepcopy

from footfall.errors import SettingsError
from footfall.methods.default import Default
from footfall.methods.method import Method
from footfall.methods.naive import Naive

PRESETS: dict[str, Method] = {
    "default": Default(),
    "naive": Naive("step"),
    "seasonal-naive": Naive("season"),
    "weekly-naive": Naive("week"),
}
NAMES = tuple(PRESETS)


def make(method: str | Method, seed: int = 0, accelerator: str = "cpu") -> Method:
    """A method by its name, or a copy of one's own, with that seed."""
    if not isinstance(method, Method) and method not in NAMES:
        raise SettingsError(f"There is no method called {method!r}. Choose from {', '.join(NAMES)}.")
    made = deepcopy(method if isinstance(method, Method) else PRESETS[method])
    made.name = (method.name or type(method).__name__) if isinstance(method, Method) else method
    made.seed, made.accelerator = seed, accelerator
    return made
