"""Weights and tables that one run hands to the next, each named after everything that it depends on."""

import hashlib
import io
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from footfall import forecasting, provenance
from footfall.history.panel import Panel
from footfall.methods import Method
from footfall.parallel import THREADS, cores, one_blas_thread
from footfall.provenance import releases
from footfall.settings.forecasting import Forecasting


@dataclass(frozen=True)
class CounterfactualCache:
    earlier: Mapping[str, bytes] = field(default_factory=dict)
    used: dict[str, bytes] = field(default_factory=dict)
    pool: Executor | None = None  # for retrainings that are begun before they are needed
    _begun: dict[str, Future[Method]] = field(default_factory=dict)

    @classmethod
    @contextmanager
    def working_ahead(cls, earlier: Mapping[str, bytes]) -> Iterator[Self]:
        """With a pool on the other cores.

        Libraries' own filters of warnings do not hold among threads. A retraining limits NumPy's threads for the whole
        process, so that limit is held throughout: the last digits would otherwise depend on timing.
        """
        with warnings.catch_warnings(action="ignore"), one_blas_thread():
            pool = ThreadPoolExecutor(max(min(cores(), THREADS) - 1, 1))
            try:
                yield cls(earlier, pool=pool)
            finally:
                pool.shutdown(cancel_futures=True)

    def has_model(self, past: Panel[Forecasting]) -> bool:
        """Whether an earlier run retrained on `past`."""
        return _weights_name(past) in self.earlier

    def begin(self, past: Panel[Forecasting]) -> None:
        """Start on `retrained` in the pool."""
        if self.pool and (name := _weights_name(past)) not in {*self.earlier, *self.used, *self._begun}:
            self._begun[name] = self.pool.submit(forecasting.retraining(past))

    def retrained(self, past: Panel[Forecasting]) -> Method:
        begun = self._begun.pop(_weights_name(past), None) if self._begun else None
        return begun.result() if begun else forecasting.retrain(past)

    def model(self, past: Panel[Forecasting]) -> Method:
        """As `retrained`, but the weights are kept."""
        if not past.settings.retrain:
            return forecasting.retrain(past)
        weights = self._file(_weights_name(past), lambda: self.retrained(past).weights())
        return forecasting.restore(weights, past.settings)

    def table(self, make: Callable[[], pd.DataFrame], *depends_on: object) -> pd.DataFrame:
        name = f"{_digest(*depends_on)}.parquet"
        return pd.read_parquet(io.BytesIO(self._file(name, lambda: make().to_parquet())))

    def _file(self, name: str, make: Callable[[], bytes]) -> bytes:
        if name not in self.used:
            self.used[name] = self.earlier[name] if name in self.earlier else make()
        return self.used[name]


def _weights_name(past: Panel[Forecasting]) -> str:
    return f"{_digest(past)}.safetensors"


def _digest(*parts: object) -> str:
    digest = hashlib.sha256(f"{releases(('footfall',))} {provenance.fingerprint()} {releases()}".encode())
    for part in parts:
        if isinstance(part, Panel):
            digest.update(
                repr((part.settings, part.months[-1], part.hierarchy.leaves, part.hierarchy.members)).encode()
            )
            digest.update(part.figures.tobytes() + part.status.tobytes() + part.stated.to_numpy().tobytes())
        elif isinstance(part, pd.DataFrame):
            digest.update(repr((part.shape, part.index.tolist())).encode() + part.to_numpy(float).tobytes())
        else:
            digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()[:32]
