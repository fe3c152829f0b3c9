"""Weights and tables that one run hands to the next, each named after everything that it depends on."""

import hashlib
import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version

import pandas as pd

from footfall import forecasting, provenance
from footfall.history.panel import Panel
from footfall.methods import Method
from footfall.provenance import releases
from footfall.settings.forecasting import Forecasting


@dataclass(frozen=True)
class CounterfactualCache:
    earlier: Mapping[str, bytes] = field(default_factory=dict)
    used: dict[str, bytes] = field(default_factory=dict)

    def model(self, past: Panel[Forecasting]) -> Method:
        """The model retrained on `past`."""
        if not past.settings.retrain:
            return forecasting.retrain(past)
        name = f"{_digest(past)}.safetensors"
        return forecasting.restore(self._file(name, lambda: forecasting.retrain(past).weights()), past.settings)

    def table(self, make: Callable[[], pd.DataFrame], *depends_on: object) -> pd.DataFrame:
        name = f"{_digest(*depends_on)}.parquet"
        return pd.read_parquet(io.BytesIO(self._file(name, lambda: make().to_parquet())))

    def _file(self, name: str, make: Callable[[], bytes]) -> bytes:
        if name not in self.used:
            self.used[name] = self.earlier[name] if name in self.earlier else make()
        return self.used[name]


def _digest(*parts: object) -> str:
    digest = hashlib.sha256(f"{version('footfall')} {provenance.fingerprint()} {releases()}".encode())
    for part in parts:
        if isinstance(part, Panel):
            digest.update(
                repr((part.settings, part.months[-1], part.hierarchy.leaves, part.hierarchy.members)).encode()
            )
            digest.update(part.figures.tobytes() + part.status.tobytes() + part.stated.to_numpy().tobytes())
        elif isinstance(part, pd.DataFrame):
            digest.update(pd.util.hash_pandas_object(part, index=False).to_numpy().tobytes())
        else:
            digest.update(repr(part).encode())
    return digest.hexdigest()[:32]
