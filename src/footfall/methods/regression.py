"""A scikit-learn regressor on the calendar and the known drivers. It reads no recent figures."""

import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from footfall.history.months import YEAR
from footfall.history.past import DAY, Past
from footfall.methods.method import MAX_SERIES_QUICK, MAX_SERIES_SLOW, Method, State
from footfall.methods.scaling import fit_scaler, scaled, unscaled

TRAINING_ROWS = 300_000  # rows that the network is shown, over all epochs
CALENDAR_OFFSETS = (YEAR, YEAR + 7)  # the first number of the weekdays, and of the times of day


def _calendar(times: pd.DatetimeIndex, step: pd.Timedelta) -> np.ndarray:
    """Times x kinds: the number of each one's month, weekday, and time of day at the weekend or not."""
    kinds = [times.month.to_numpy() - 1]
    if step < 2 * DAY:
        kinds.append(times.day_of_week.to_numpy())
    if step < DAY:
        minutes = times.hour.to_numpy() * 60 + times.minute.to_numpy()
        kinds.append(minutes // 15 * 2 + (kinds[1] > 4))
    return np.asarray(np.stack(kinds, 1) + np.array([0, *CALENDAR_OFFSETS])[: len(kinds)])


@dataclass
class Regression(Method):
    kind: Literal["linear", "ridge", "relu"]
    units: tuple[int, ...] = (64, 32)

    def __post_init__(self) -> None:
        self.random = self.kind == "relu"
        self.max_series = MAX_SERIES_SLOW if self.random else MAX_SERIES_QUICK

    def learn(self, past: Past, horizon: int) -> State:
        from sklearn.linear_model import LinearRegression, Ridge
        from sklearn.neural_network import MLPRegressor

        known = past.values.notna().to_numpy()
        times = past.values.index[known]
        numbers = np.c_[past.values.to_numpy(), _years(past.values.index), past.ahead(0)][known]
        state = fit_scaler(numbers)
        if times[-1] - times[0] < 365 * DAY:  # within one year, a trend cannot be told from the season
            state["span"] = np.where(np.arange(numbers.shape[1]) == 1, np.inf, state["span"])
        state["kinds"], counts = np.unique(_calendar(times, past.step), return_counts=True)
        state["shares"] = counts / len(times)
        inputs, targets = _inputs(state, times, past.step, numbers), scaled(state, numbers)[:, 0]
        if self.kind != "relu":
            line = (Ridge() if self.kind == "ridge" else LinearRegression()).fit(inputs, targets)
            return state | {"weights 0": line.coef_[:, None], "bias 0": np.array([line.intercept_])}
        epochs = int(np.clip(TRAINING_ROWS / len(targets), 5, 500))
        network = MLPRegressor(
            hidden_layer_sizes=self.units, max_iter=epochs, n_iter_no_change=epochs, random_state=self.seed
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Stochastic Optimizer: Maximum iterations")
            # scikit-learn answers Ctrl-C with a warning and a half-trained network.
            warnings.filterwarnings("error", "Training interrupted")
            try:
                network.fit(inputs.astype(np.float32), targets.astype(np.float32))
            except UserWarning:
                raise KeyboardInterrupt from None
        for layer, (weights, bias) in enumerate(zip(network.coefs_, network.intercepts_, strict=True)):
            state |= {f"weights {layer}": weights, f"bias {layer}": bias}
        return state | {"losses": np.array(network.loss_curve_)}

    def predict(self, state: State, past: Past, horizon: int) -> np.ndarray:
        times = past.times(horizon)
        values = _inputs(
            state, times, past.step, np.c_[np.zeros(horizon), _years(times), past.ahead(horizon)[-horizon:]]
        )
        for layer in range(sum(name.startswith("bias") for name in state)):
            values = (values.clip(0) if layer else values) @ state[f"weights {layer}"] + state[f"bias {layer}"]
        return unscaled(state, values[:, 0])


def _years(times: pd.DatetimeIndex) -> np.ndarray:
    return np.asarray(times.year.to_numpy() + times.day_of_year.to_numpy() / 366)


def _inputs(state: State, times: pd.DatetimeIndex, step: pd.Timedelta, numbers: np.ndarray) -> np.ndarray:
    """Calendar dummies and scaled numbers. A month or a day that training never met counts as the average one."""
    kinds, family = _calendar(times, step), np.digitize(state["kinds"], CALENDAR_OFFSETS)
    met = np.isin(kinds, state["kinds"])
    marks = np.where(met[:, family], kinds[:, family] == state["kinds"], state["shares"])
    return np.hstack([marks, scaled(state, numbers)[:, 1:]])
