"""Simulated panels of monthly series, and the shocks that pretraining also adds to real ones.

The ranges are wide guesses at what monthly counts do. None was fitted.
"""

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, ndtr

from footfall.lightning_module.calendar import EFFECTS, OCCASIONS, calendar
from footfall.lightning_module.filters import EFFECT_PRIOR


class CorrelatedDraws:
    """Random numbers, a row a series, of which the series in one family share a part."""

    def __init__(self, rng: np.random.Generator, family: np.ndarray, share: np.ndarray | float) -> None:
        self.rng, self.family, self.share = rng, family, share

    def normal(self, columns: int = 1) -> np.ndarray:
        own, common = self.rng.standard_normal((2, len(self.family), columns))
        return np.asarray(np.sqrt(1 - self.share) * own + np.sqrt(self.share) * common[self.family])

    def uniform(self, low: float = 0, high: float = 1, columns: int = 1) -> np.ndarray:
        return np.asarray(low + (high - low) * ndtr(self.normal(columns)))

    def log_uniform(self, low: float, high: float) -> np.ndarray:
        return np.asarray(np.exp(self.uniform(np.log(low), np.log(high))))

    def chance(self, probability: np.ndarray | float, columns: int = 1) -> np.ndarray:
        return self.uniform(columns=columns) < probability


def _fading(shocks: np.ndarray, memory: np.ndarray | float) -> np.ndarray:
    """Each shock, carried on with `memory` of it left after each month."""
    memories = np.broadcast_to(memory, (len(shocks), 1))[:, 0]
    return np.stack([lfilter([1.0], [1.0, -left], row) for row, left in zip(shocks, memories, strict=True)])


def autoregression(draws: CorrelatedDraws, months: int, memory: np.ndarray | float) -> np.ndarray:
    """A stationary AR(1) series of variance 1."""
    return _fading(draws.normal(months) * np.where(np.arange(months), np.sqrt(1 - memory**2), 1), memory)


def _level(trait: CorrelatedDraws, innovation: CorrelatedDraws, t: np.ndarray, noise: np.ndarray) -> np.ndarray:
    months = len(t)
    drift = (
        (0.0026 + 0.003 * trait.normal()) * np.where(trait.chance(0.3), 3, 1) * np.exp(-t / trait.log_uniform(60, 2000))
    )
    slope = (
        autoregression(innovation, months, 1 - trait.log_uniform(0.01, 0.2))
        * trait.log_uniform(0.0003, 0.009)
        * (noise / 0.06) ** 0.3
    )
    steps = (
        innovation.normal(months)
        * np.exp(0.3 * innovation.normal(months))
        * np.minimum(noise * trait.log_uniform(0.04, 1.5), 0.055)
    )
    breaks = (
        innovation.chance(trait.log_uniform(0.001, 0.02), months)
        * innovation.normal(months)
        * 3
        * np.minimum(noise, 0.15)
    )
    cycle = (
        autoregression(innovation, months, trait.uniform(0.3, 0.93)) * np.minimum(noise, 0.15) * trait.uniform(0, 1.7)
    )
    launch = trait.chance(0.06) * trait.normal() * 0.6 * np.exp(-t / trait.log_uniform(2, 20))
    return np.asarray(np.cumsum(drift + slope + steps + breaks, axis=1) + cycle + launch)


def _seasons(trait: CorrelatedDraws, cluster: CorrelatedDraws, t: np.ndarray, noise: np.ndarray) -> np.ndarray:
    waves = np.arange(1, 7).repeat(2)
    basis = np.cos(np.outer(waves, np.arange(12)) * np.pi / 6 + np.arange(12)[:, None] % 2 * np.pi / 2)

    def shapes(years: int, smoothness: np.ndarray) -> np.ndarray:
        weights = waves**-smoothness
        weights /= np.sqrt((weights**2).sum(1, keepdims=True) / 2)
        return np.asarray(cluster.normal(12 * years).reshape(-1, years, 12) * weights[:, None] @ basis)

    years = len(t) // 12 + 1
    size = np.minimum(noise * trait.log_uniform(0.6, 25), trait.log_uniform(0.3, 1.6)) * trait.chance(0.86)
    stretch = trait.normal() * 0.02 * trait.chance(0.5) + cluster.normal(years) * trait.uniform(0, 0.07)
    shape = shapes(1, trait.uniform(0.2, 2)) * (size * np.exp(np.cumsum(stretch, axis=1)))[..., None]
    wander = np.minimum(noise, 0.12) * trait.log_uniform(0.12, 1.3) * (size > 0)
    rough = trait.uniform(-0.1, 1.1)
    shape = shape + (np.cumsum(shapes(years, rough) + 0.35 * shapes(1, rough), axis=1)) * wander[..., None]
    return np.asarray(shape.reshape(len(shape), -1)[:, : len(t)])


def collapse(rng: np.random.Generator, panel: np.ndarray, months: int, chance: float) -> tuple[np.ndarray, np.ndarray]:
    """The share of demand that is left through a panel's fall, false starts and recovery; and its first month."""
    shared = CorrelatedDraws(rng, panel, 1.0)
    trait = CorrelatedDraws(rng, panel, shared.uniform(0.1, 0.85))
    t = np.arange(months) - np.floor(shared.uniform(6, months - 3))
    starts, hit = t == 0, shared.chance(chance)
    t = t - trait.chance(0.15)
    floor = np.minimum(shared.log_uniform(0.002, 0.7) * np.exp(trait.normal()), 0.85)
    wait = shared.log_uniform(2, 36) * np.exp(0.4 * trait.normal())
    back = expit((t - wait) / trait.log_uniform(0.5, 5) - 2.5)
    quick, final = trait.uniform(0.25, 0.9), np.exp(0.18 * trait.normal() - 0.08)
    tail = 1 - np.exp(-np.maximum(t - wait, 0) / trait.log_uniform(5, 30))
    share = floor + (1 - floor) * back * (quick + (final - quick) * tail)
    for _ in range(2):
        start = shared.uniform(5, 22) + trait.normal()
        again = shared.chance(0.45) & trait.chance(0.8) & (t >= start) & (t < start + trait.uniform(1, 7))
        share = np.where(again, floor + share * trait.uniform(0, 0.7), share)
    wobble = autoregression(trait, months, 0.6) * trait.uniform(0.03, 0.3)
    share *= np.exp(wobble * np.minimum(np.abs(np.log(share)), 1.5))
    share = np.where(t == 0, share ** trait.uniform(0.05, 0.8), share)
    return np.where((t >= 0) & hit & trait.chance(0.95), share, 1.0), starts & hit


def setbacks(rng: np.random.Generator, panel: np.ndarray, months: int, rate: np.ndarray | float) -> np.ndarray:
    """Factors for lone dips, closures for works and lasting shifts of level, at `rate` times their base rates."""
    shared, own, t = CorrelatedDraws(rng, panel, 1.0), CorrelatedDraws(rng, panel, 0.0), np.arange(months)

    def since(draws: CorrelatedDraws, monthly_chance: np.ndarray | float) -> np.ndarray:
        """Months since it happened, which is negative before it and where it never does."""
        return np.where(draws.chance(monthly_chance * months), t - np.floor(draws.uniform(0, months)), -1e3)

    factor = np.where(own.chance(rate / 300, months), own.uniform(0, 0.7, months), 1)
    closed, length = since(own, rate / 1200), np.where(own.chance(0.12), months, own.log_uniform(1, 30).round())
    reopening = 1 + own.uniform(-0.6, 0.6) * np.exp(-abs(closed - length) / own.log_uniform(2, 12))
    during = np.where(own.chance(0.6), 0, own.uniform(0, 0.5)) + (closed == 0) * own.chance(0.5) * own.uniform(0, 0.5)
    factor *= np.where(closed < 0, 1, np.where(closed < length, during, reopening * np.exp(0.15 * own.normal())))
    for draws, monthly_chance, size in ((own, (rate + 0.3) / 1100, 0.9), (shared, 1 / 2500, 0.3)):
        done = ((since(draws, monthly_chance) + 1) / np.where(own.chance(0.7), 1, own.uniform(1, 9))).clip(0, 1)
        factor *= np.exp(done * size * (draws.normal() - 0.4).clip(-3, 1.5))
    return factor


def with_gaps(rng: np.random.Generator, panel: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The values with short histories, late starts and missing months."""
    shared, own, months = CorrelatedDraws(rng, panel, 1.0), CorrelatedDraws(rng, panel, 0.0), values.shape[1]
    short = shared.chance(0.3) & (np.arange(months) < months - shared.uniform(90, 170))
    since = np.arange(months) - own.uniform(0, months)
    late, hole = own.chance(0.06) & (since < 0), own.chance(0.06) & (since > 0) & (since < own.log_uniform(1, 24))
    lost = shared.chance(0.08) & (abs(np.arange(months) - shared.uniform(0, months)) < shared.log_uniform(0.5, 8))
    return np.where(short | late | hole | lost | own.chance(0.002, months), np.nan, values)


def simulate(rng: np.random.Generator, panel: np.ndarray, first: int, months: int) -> np.ndarray:
    """A row of values for each series, with no collapse. `panel` gives each one's panel, as its first row."""
    t = np.arange(months)
    shared, own = CorrelatedDraws(rng, panel, 1.0), CorrelatedDraws(rng, panel, 0.0)
    trait, innovation = (
        CorrelatedDraws(rng, panel, shared.uniform(0.1, 0.85)),
        CorrelatedDraws(rng, panel, shared.uniform(0, 0.9) ** 2),
    )
    clusters = np.minimum(panel + (own.uniform() * shared.log_uniform(1, 5)).astype(int)[:, 0], len(panel) - 1)
    cluster = CorrelatedDraws(rng, clusters, 1 - shared.log_uniform(0.03, 1) * own.log_uniform(0.4, 1))

    noise = np.clip(0.055 * np.exp(0.92 * trait.normal()), 0.006, 0.8)
    level, season = _level(trait, innovation, t, noise), _seasons(trait, cluster, t, noise)
    additive = trait.chance(0.25) * trait.uniform(0, 0.8)
    shrunk = np.exp(-additive * (level - level.mean(1, keepdims=True)).clip(-1, 1))
    kept = (trait.chance(0.3, OCCASIONS.shape[1]) & shared.chance(0.8, OCCASIONS.shape[1])) @ OCCASIONS.T
    effects = (
        (cluster.normal(EFFECTS) + 0.7 * cluster.normal(OCCASIONS.shape[1]) @ OCCASIONS.T)
        * kept
        * np.sqrt(EFFECT_PRIOR)
    )
    effects *= trait.log_uniform(0.7, 5) * np.minimum(noise, 0.1)
    holidays = (
        np.c_[effects, trait.chance(0.8)] @ calendar(first, months).T * np.exp(0.3 * autoregression(own, months, 0.98))
    )
    errors = innovation.normal(months) * np.exp(own.normal(months) * trait.uniform(0.1, 0.55))
    errors *= np.exp(autoregression(own, months, 0.98) * 0.25 - (season * trait.uniform(0, 0.5)).clip(-1, 1))
    errors *= noise * 0.8 * np.where(trait.chance(0.1), 0.2, 1) * np.exp(-0.2 * level.clip(-2, 2))
    events = own.chance(trait.log_uniform(0.001, 0.03), months) * own.normal(months) * 3 * noise
    dips = shared.chance(0.004, months) * shared.log_uniform(0.1, 0.9) * own.log_uniform(0.3, 1.5)
    surges = trait.chance(0.1) * own.chance(0.04, months) * own.log_uniform(0.1, 0.5) * (1 + own.normal(months))
    passing = _fading(surges - dips, trait.uniform(0.4, 0.88))
    values = np.exp(level + shrunk * (season + (errors + events).clip(-3, 2)) + holidays + passing)

    line = 1 + (t - months / 2) / months * trait.uniform(-1.9, 1.9) + season.clip(-0.5, 0.5) * trait.chance(0.4) / 2
    line = line.clip(0) * np.exp(own.normal(months) * trait.log_uniform(1e-4, 0.05))
    values = np.where(trait.chance(0.03), line, values * setbacks(rng, panel, months, (noise / 0.08).clip(0.1, 2)))
    shut = season[:, :12] < np.quantile(season[:, :12], rng.uniform(0.1, 0.5), axis=1, keepdims=True)
    counted = rng.poisson(values / (values.mean(1, keepdims=True) + 1e-9) * trait.log_uniform(0.3, 1000))
    surveyed = np.where(trait.chance(0.5), rng.gamma(counted + 1e-9).round(3), counted)
    values = np.where(trait.chance(0.15), surveyed, values)
    return np.where(trait.chance(0.04) & shut[:, t % 12], np.where(trait.chance(0.5), 0, np.nan), values)
