"""Every method that has a name."""

from copy import deepcopy
from dataclasses import replace

from footfall.errors import SettingsError
from footfall.methods.arima import Arima
from footfall.methods.default import Default
from footfall.methods.method import Method, Naive
from footfall.methods.neural import Neural
from footfall.methods.regression import Regression

# The study takes batches of one at a rate of 0.001. Whole batches at 0.01 end at about the same training loss.
_Q_CITY = Neural("one-step", window=12, units=4, rate=0.01, epochs=2000, batch=256, updates=(2000, 2000))
_BP = Neural(
    "dense", 1, 10, differenced=True, rate=0.05, momentum=0.9, epochs=10_000, batch=256, updates=(1, 10_000), goal=0.001
)
_PLAIN = Neural("lstm", window=12, units=32, epochs=20, batch=64, updates=(500, 1500))
_STACKED = replace(_PLAIN, layers=3, dropout=0.4, relu=True, logarithmic=True)
_DIRECT = Neural("lstm", window=16, units=32, direct=True, drivers=False, batch=64)

# Each is described under [methods] in languages/*.toml.
PRESETS: dict[str, Method] = {
    "default": Default(),
    "naive": Naive("step"),
    "seasonal-naive": Naive("season"),
    "weekly-naive": Naive("week"),
    "q-city-lstm": _Q_CITY,
    **{f"bp-{lags}": replace(_BP, window=lags) for lags in (1, 3, 5)},
    "arima": Arima((2, 1, 3)),
    "stacked-lstm": _STACKED,
    "one-layer-lstm": _PLAIN,
    "three-layer-lstm": replace(_PLAIN, layers=3),
    "direct-lstm": _DIRECT,
    "direct-lstm-multi": replace(_DIRECT, drivers=True),
    **{cell: replace(_DIRECT, cell=cell, drivers=True) for cell in ("janet", "indrnn", "bilstm")},
    "linear": Regression("linear"),
    "ridge": Regression("ridge"),
    "relu-network": Regression("relu"),
}
NAMES = tuple(PRESETS)


def make(method: str | Method, seed: int = 0) -> Method:
    """Make an unfitted method.

    Args:
        method: One of NAMES, or an instance of your own `Method`, which is copied.
        seed: For a method that draws random numbers.
    """
    if not isinstance(method, Method | str):
        raise SettingsError(f"{method!r} is no method. Give a name, or an instance of your own subclass of Method.")
    if isinstance(method, str) and method not in NAMES:
        raise SettingsError(f"There is no method called {method!r}. Choose from {', '.join(NAMES)}.")
    made = deepcopy(PRESETS[method] if isinstance(method, str) else method)
    made.name, made.seed = method if isinstance(method, str) else method.name or type(method).__name__, seed
    return made
