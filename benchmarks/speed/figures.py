"""Made-up visitor figures of any size. They share no code with the simulator that the model was pretrained on."""

import numpy as np
import pandas as pd

MONTHS = pd.date_range("2015-01", periods=121, freq="MS", unit="us")
EVENT = "2020-03"


def figures(count: int, seed: int) -> pd.DataFrame:
    """Sites of all sizes. A tenth open late, and all collapse in 2020 and take up to five years to recover."""
    rng, time = np.random.default_rng(seed), np.arange(len(MONTHS))

    def each(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, (count, 1))

    logs = each(4, 11) + each(-0.002, 0.005) * time + each(0.1, 0.6) * np.cos((time - each(5, 8)) * np.pi / 6)
    logs += rng.normal(0, each(0.03, 0.15), logs.shape) + rng.normal(0, 0.012, logs.shape).cumsum(1)
    since = time - MONTHS.get_loc(EVENT + "-01")
    lost = (each(0.7, 1.2) * np.exp(-since.clip(0) / each(6, 25))).clip(0, 1) * (since >= 0)
    values = rng.poisson(np.exp(logs) * (1 - lost))
    open_ = (time >= each(-400, 45)).ravel()
    names = pd.Index([f"Visitor centre number {number}" for number in range(count)])
    table = {"series": names.repeat(len(MONTHS)), "month": np.tile(MONTHS, count), "value": values.ravel()}
    return pd.DataFrame(table)[open_]
