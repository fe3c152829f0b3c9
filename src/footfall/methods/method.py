"""The interface of a method: learn from one past, then forecast the steps after any past."""

from abc import ABC, abstractmethod
from copy import deepcopy
from typing import Self

import numpy as np
import pandas as pd

from footfall.errors import DataError, FootfallError, SettingsError
from footfall.history.past import Past

State = dict[str, np.ndarray]


class Method(ABC):
    """Write `predict`, and `learn` if there is something to learn. Call `fit` and `forecast`."""

    name = ""  # of a preset
    seed = 0
    random = False  # whether the seed matters
    state: State | None = None  # what `learn` returned
    fitted_on: dict[str, object] | None = None

    def learn(self, past: Past, horizon: int) -> State:
        """All that was learned, as arrays, which is what gets saved. Training losses go under "losses"."""
        return {}

    @abstractmethod
    def predict(self, state: State, past: Past, horizon: int) -> np.ndarray:
        """The `horizon` values that follow this past, which may be later than the one learned from."""

    def require(self) -> None:  # noqa: B027
        """Raise a FootfallError if the method cannot run here, whatever the data."""

    def fit(self, past: Past | pd.Series, horizon: int = 1) -> Self:
        """A fitted copy."""
        self.require()
        past, fitted = _usable(past, horizon), deepcopy(self)
        fitted.state, fitted.fitted_on = fitted.learn(past, horizon) or {}, _shape(past)
        return fitted

    def forecast(self, past: Past | pd.Series, horizon: int = 1) -> pd.Series:
        """The steps after this past, with no refit."""
        past = _usable(past, horizon)
        return pd.Series(self.steps(past, horizon), past.times(horizon), name=past.values.name)

    def steps(self, past: Past, horizon: int) -> np.ndarray:
        """The same without their times, which cost more to make than many a forecast."""
        if self.state is None:
            raise SettingsError("The method has not been fitted. Forecast with what its fit() returns.")
        if _shape(past) != self.fitted_on:
            raise DataError(f"The method was fitted on {self.fitted_on}, not {_shape(past)}. Fit it again.")
        values = np.asarray(self.predict(self.state, past, horizon), float)
        if values.shape != (horizon,) or not np.isfinite(values).all():
            raise FootfallError(f"The method did not give {horizon} finite numbers. Use another for this series.")
        return values if past.signed else values.clip(0)

    @property
    def losses(self) -> list[float]:
        """Of each step of training. Empty if the method has none."""
        return [float(loss) for loss in (self.state or {}).get("losses", ())]


def require_enough(enough: bool, steps: int) -> None:
    if not enough:
        raise DataError(f"The method needs {steps} figures in a row. Give a longer history, or choose another method.")


def _usable(past: Past | pd.Series, horizon: int) -> Past:
    if not isinstance(horizon, int | np.integer) or horizon < 1:
        raise SettingsError(f"The horizon is {horizon!r}. Give a whole number of steps, 1 or more.")
    past = past if isinstance(past, Past) else Past.of(past)
    if not past.values.count():
        raise DataError("There is no figure to learn from. Give a longer history, or hold less of it out.")
    return past


def _shape(past: Past) -> dict[str, object]:
    names = {kind: [str(name) for name in getattr(past, kind).columns] for kind in ("known", "observed")}
    return {"frequency": past.values.index.freqstr, **names}
