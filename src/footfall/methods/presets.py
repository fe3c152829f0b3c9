"""Every method that has a name."""

from copy import deepcopy
from dataclasses import replace

from footfall.errors import SettingsError
from footfall.methods.arima import Arima
from footfall.methods.default import Default
from footfall.methods.method import Method
from footfall.methods.naive import Naive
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

PRESETS: dict[str, tuple[Method, str]] = {
    "default": (Default(), "The monthly run's own model (monthly figures only)"),
    "naive": (Naive("step"), "The last figure"),
    "seasonal-naive": (Naive("season"), "The figure of a season ago: a day, a week or a year"),
    "weekly-naive": (Naive("week"), "The figure of a week ago, or of a season ago if that is longer"),
    "q-city-lstm": (_Q_CITY, "The Q city study's LSTM: 12 figures in, 4 units, one step at a time"),
    **{
        f"bp-{lags}": (replace(_BP, window=lags), f"A back-propagation network on the last {lags} of the changes")
        for lags in (1, 3, 5)
    },
    "arima": (Arima((2, 1, 3)), "ARIMA(2,1,3), which needs statsmodels"),
    "stacked-lstm": (_STACKED, "Three LSTM layers with dropout, trained on logarithmic error"),
    "one-layer-lstm": (_PLAIN, "One plain LSTM layer"),
    "three-layer-lstm": (replace(_PLAIN, layers=3), "Three plain LSTM layers"),
    "direct-lstm": (_DIRECT, "An LSTM that gives every step at once, from the series alone"),
    "direct-lstm-multi": (replace(_DIRECT, drivers=True), "An LSTM that gives every step at once, with drivers"),
    "janet": (replace(_DIRECT, cell="janet", drivers=True), "A direct LSTM with a forget gate only"),
    "indrnn": (replace(_DIRECT, cell="indrnn", drivers=True), "A direct network of independent recurrent units"),
    "bilstm": (replace(_DIRECT, cell="bilstm", drivers=True), "A direct LSTM that reads its window both ways"),
    "linear": (Regression("linear"), "Linear regression on the calendar and known drivers"),
    "ridge": (Regression("ridge"), "Ridge regression on the calendar and known drivers"),
    "relu-network": (Regression("relu"), "A ReLU network on the calendar and known drivers"),
}
NAMES = tuple(PRESETS)


def make(method: str | Method, seed: int = 0) -> Method:
    """A method by its name, or a copy of one's own, with that seed."""
    if not isinstance(method, Method | str):
        raise SettingsError(f"{method!r} is no method. Give a name, or an instance of your own subclass of Method.")
    if isinstance(method, str) and method not in NAMES:
        raise SettingsError(f"There is no method called {method!r}. Choose from {', '.join(NAMES)}.")
    if isinstance(method, Method):
        made = deepcopy(method)
        made.name = method.name or type(method).__name__
    else:
        made = deepcopy(PRESETS[method][0])
        made.name, made.about = method, PRESETS[method][1]
    made.seed = seed
    return made
