"""The default model: pretrained networks for all series at once, on figures with the drivers' effects taken out."""

import logging
from collections.abc import Callable, Sequence
from copy import copy
from typing import TYPE_CHECKING, Self

import numpy as np

from footfall.distribution.prediction import Prediction
from footfall.distribution.quantiles import Distribution
from footfall.history.months import Floats
from footfall.history.past import Past
from footfall.languages import Message
from footfall.methods.backtest import joint_forecasts
from footfall.methods.batch import SeriesBatch
from footfall.methods.driver_effects import driver_effects, driver_response
from footfall.methods.method import Method, State
from footfall.settings.forecasting import Forecasting

if TYPE_CHECKING:
    from footfall.lightning_module.model import Model

log = logging.getLogger(__name__)


class Default(Method):
    random = pretrained = True
    network: "Model"

    def refusal(self, past: Past) -> str | None:
        if not past.monthly:
            return Message("failure.monthly_only")
        return Message("failure.negative") if past.signed else None

    def learn(self, past: Past, horizon: int) -> State:
        fitted = self.fit_batch(SeriesBatch.of([past], past.values.index[-1])[0])
        return {"weights": np.frombuffer(fitted.weights(), np.uint8), "losses": np.array(fitted.losses)}

    def predict(self, state: State, past: Past, horizon: int) -> np.ndarray:
        try:
            fitted = self.restored(state["weights"].tobytes())
        except RuntimeError:  # PyTorch's answer to weights of another shape
            log.warning("The default model was saved by another release, so it is fitted again on this series.")
            fitted = self.restored(self.learn(past, horizon)["weights"].tobytes())
        return joint_forecasts(fitted, [past], past.values.index[-1], horizon)[0, :, 0]

    def fit_batch(self, batch: SeriesBatch, settings: Forecasting | None = None) -> Self:
        """Always from the shipped weights, so that a run depends on its own data alone."""
        from footfall.lightning_module.model import Model

        network, settings = Model.shipped(), settings or Forecasting()
        if settings.retrain:
            network = network.retrained(_undriven(batch)[0], batch.first, self.seed, settings.accelerator)
        return self._with(network, network.losses, network.device)

    def predict_batch(self, batch: SeriesBatch, horizon: int) -> Prediction:
        values, driven = _undriven(batch)
        return self.network.predict(values, batch.first, horizon)._replace(driven=driven)

    def driver_response(self, batch: SeriesBatch, horizon: int) -> Callable[[Floats], Floats]:
        return driver_response(batch)

    def distribution(self, made: Prediction, batch: SeriesBatch) -> Distribution:
        return Distribution.of(made.quantiles, made.persistence, made.errors, self.seed, batch.values)

    def weights(self) -> bytes:
        return self.network.weights()

    def restored(self, weights: bytes, losses: Sequence[float] = (), device: str = "cpu") -> Self:
        from footfall.lightning_module.model import Model

        return self._with(Model.load(weights), losses, device)

    def _with(self, network: "Model", losses: Sequence[float], device: str) -> Self:
        fitted = copy(self)
        fitted.network, fitted.state, fitted.device = network, {"losses": np.array(losses)}, device
        return fitted


def _undriven(batch: SeriesBatch) -> tuple[Floats, Floats]:
    """The values without the drivers' effects, and those effects."""
    driven = driver_effects(batch)
    return batch.values / driven[:, : batch.values.shape[1]] if batch.drivers.size else batch.values, driven
