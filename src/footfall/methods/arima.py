"""ARIMA from statsmodels, which is an extra. Known drivers enter as a regression."""

import warnings
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from footfall.errors import SettingsError
from footfall.history.past import Past
from footfall.languages import Message
from footfall.methods.method import Method, State, require_enough
from footfall.methods.scaling import fit_scaler, scaled, unscaled

FIT_STEPS, FILTER_STEPS = 2000, 500  # the latest steps that are used, which bounds the time on a long series


@dataclass
class Arima(Method):
    order: tuple[int, int, int]

    def require(self) -> None:
        if not find_spec("statsmodels"):
            raise SettingsError(Message("failure.no_statsmodels"))

    def learn(self, past: Past, horizon: int) -> State:
        table = _table(past, 0, FIT_STEPS)
        fewest = 2 * (sum(self.order) + table.shape[1])
        require_enough((~np.isnan(table[:, 0])).sum() >= fewest, fewest)
        state = fit_scaler(table)
        with warnings.catch_warnings(record=True):  # statsmodels turns its warnings back on when it is imported
            model = self._model(state, table)
            return state | {"parameters": model.fit(cov_type="none", return_params=True)}

    def predict(self, state: State, past: Past, horizon: int) -> np.ndarray:
        # The filter carries on through missing values, so the steps to come are simply left missing.
        filtered = self._model(state, _table(past, horizon, FILTER_STEPS)).filter(state["parameters"], return_ssm=True)
        return unscaled(state, filtered.forecasts[0, -horizon:])

    def _model(self, state: State, table: np.ndarray) -> Any:
        from statsmodels.tsa.arima.model import ARIMA

        inputs = scaled(state, table)
        values, varied = np.where(np.isnan(table[:, 0]), np.nan, inputs[:, 0]), np.isfinite(state["span"][1:])
        return ARIMA(values, inputs[:, 1:][:, varied] if varied.any() else None, self.order)


def _table(past: Past, horizon: int, most: int) -> np.ndarray:
    """Times x the series and its known drivers, from at most so many steps before its last figure."""
    values = past.values.to_numpy()
    first, last = np.flatnonzero(~np.isnan(values))[[0, -1]]
    return np.column_stack([np.r_[values, np.full(horizon, np.nan)], past.ahead(horizon)])[max(first, last - most) :]
