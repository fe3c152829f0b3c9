"""The monthly run's own model as a method. It learns across series, so it also takes many at once."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtr

from footfall import forecasting
from footfall.distribution.quantiles import MIDDLE, SCORES
from footfall.errors import DataError
from footfall.history import tidy
from footfall.history.panel import Panel
from footfall.history.past import Past
from footfall.methods.method import Method, State
from footfall.settings.forecasting import Forecasting


class Default(Method):
    random = True

    def learn(self, past: Past, horizon: int) -> State:
        return self.learn_together({"": past})

    def predict(self, state: State, past: Past, horizon: int) -> np.ndarray:
        return self.quantiles(state, {"": past}, past.values.index[-1], horizon)[0, :, MIDDLE]

    def learn_together(self, pasts: Mapping[str, Past]) -> State:
        history, drivers = _tables(pasts)
        model = forecasting.retrain(Panel.of(history, self._settings), drivers)
        return {"weights": np.frombuffer(model.weights(), np.uint8), "losses": np.array(model.losses)}

    def quantiles(self, state: State, pasts: Mapping[str, Past], origin: pd.Timestamp, horizon: int) -> np.ndarray:
        """Series x the months after the origin x SCORES. NaN for a series that has ended or not begun."""
        history, drivers = _tables(pasts)
        panel = Panel.of(history, self._settings)
        late = (origin.to_period("M") - panel.months[-1].to_period("M")).n
        model = forecasting.restore(state["weights"].tobytes(), self._settings)
        outlook = forecasting.predict(panel, model, late + horizon, drivers)
        quantiles = np.full((len(pasts), horizon, len(SCORES)), np.nan)
        quantiles[[int(row) for row in outlook.names]] = outlook.quantiles(ndtr(SCORES).tolist())[:, -horizon:]
        return quantiles

    @property
    def _settings(self) -> Forecasting:
        return Forecasting.of(seed=self.seed)


def refusal(past: Past) -> str | None:
    """Why the model cannot take this series."""
    if past.season != 12 or past.step.days < 28:
        return "The default model takes monthly figures only. Choose another method, or add the figures up by month."
    return "The default model takes no figures below zero. Choose another method." if past.signed else None


def _tables(pasts: Mapping[str, Past]) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """A history and its drivers, with each series named by its place."""
    for past in pasts.values():
        if reason := refusal(past):
            raise DataError(reason)
    named, keys = {str(row): past for row, past in enumerate(pasts.values())}, ["series", "month"]
    history = pd.concat({name: past.values for name, past in named.items()}, names=keys).rename("value").reset_index()
    known = {name: past.known.add_prefix("driver ") for name, past in named.items() if past.known.size}
    return tidy(history), pd.concat(known, names=keys).reset_index() if known else None
