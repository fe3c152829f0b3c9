"""Neural networks on sliding windows: scale, cut into windows, train, and feed forecasts back to go further."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from footfall.history.past import Past, forward_fill
from footfall.lightning_module.windowed_config import WindowedConfig
from footfall.methods.method import Method, State, require_enough
from footfall.methods.scaling import fit_scaler, scaled, unscaled

if TYPE_CHECKING:
    from footfall.lightning_module.windowed import Windowed

MAX_WINDOWS = 50_000  # the latest, to learn from: enough for the bounded number of updates
MAX_OUTPUTS = 200  # steps that a direct network gives at once


@dataclass
class Neural(WindowedConfig, Method):
    _built: tuple[State, "Windowed"] | None = field(default=None, init=False, repr=False, compare=False)

    random = True

    def learn(self, past: Past, horizon: int) -> State:
        from footfall.lightning_module.windowed import train

        outputs = min(horizon, MAX_OUTPUTS) if self.direct else 1
        window, values = max(self.window, outputs), past.values.to_numpy()
        table = self._table(past, 0)
        state = fit_scaler(table)
        known = ~np.isnan(np.diff(values, prepend=np.nan) if self.differenced else values)
        begun = np.isnan(table[:, 0]).sum()
        starts = np.arange(begun, len(table) - window - outputs + 1)
        rows = starts[:, None][-MAX_WINDOWS:] + np.arange(window + outputs)
        rows = rows[known[rows[:, window:]].any(1)]
        require_enough(len(rows) > 0, window + outputs + self.differenced)
        table = scaled(state, table).astype(np.float32)
        targets = np.where(known, table[:, 0], np.nan)  # a filled gap may be read, but is never a target
        weights, losses = train(self, self._windows(past, table, rows, window), targets[rows[:, window:]], self.seed)
        return state | weights | {"losses": np.array(losses, np.float32)}

    def predict(self, state: State, past: Past, horizon: int) -> np.ndarray:
        from footfall.lightning_module.windowed import predict_window, restored

        outputs = len(state["head.bias"])
        window = max(self.window, outputs)
        require_enough(len(past.values) >= window, window)
        if not self._built or self._built[0] is not state:
            self._built = state, restored(self, state, window, len(state["low"]))
        table = scaled(state, self._table(past, horizon)[-window - horizon :])
        table = np.pad(table, ((0, -horizon % outputs), (0, 0)), "edge")
        for start in range(0, horizon, outputs):
            rows = start + np.arange(window + outputs)
            table[rows[window:], 0] = predict_window(self._built[1], self._windows(past, table, rows, window))
        values = unscaled(state, table[window : window + horizon, 0])
        return np.asarray(forward_fill(past.values.to_numpy())[-1] + values.cumsum() if self.differenced else values)

    def _table(self, past: Past, horizon: int) -> np.ndarray:
        """Times x the series, its observed drivers, its known ones. The first two are held after the last time."""
        table = past.patched(1 if self.differenced else past.season)[:, None]
        if self.differenced:
            table = np.diff(table, axis=0, prepend=np.nan)
        if not self.drivers:
            return np.pad(table, ((0, horizon), (0, 0)), "edge")
        table = np.c_[table, forward_fill(past.observed.to_numpy(float))]
        return np.hstack([np.pad(table, ((0, horizon), (0, 0)), "edge"), past.ahead(horizon)])

    def _windows(self, past: Past, table: np.ndarray, rows: np.ndarray, window: int) -> np.ndarray:
        """The network's inputs. Known drivers come from a later window, which ends at the last step to be forecast."""
        first_known = 1 + past.observed.shape[1]
        return np.concatenate([table[rows[..., :window], :first_known], table[rows[..., -window:], first_known:]], -1)
