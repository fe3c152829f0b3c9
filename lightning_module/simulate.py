"""Simulated panels of monthly series: the only data that pretraining sees."""

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, ndtr

from footfall.lightning_module.bank import LIKELY
from footfall.lightning_module.calendar import EFFECTS, OCCASIONS, calendar


class Dice:
    """Random numbers, a row a series, of which the series in one family share a part."""

    def __init__(self, rng: np.random.Generator, family: np.ndarray, share: np.ndarray | float) -> None:
        self.rng, self.family, self.share = rng, family, share

    def normal(self, columns: int = 1) -> np.ndarray:
        own, common = self.rng.standard_normal((2, len(self.family), columns))
        return np.asarray(np.sqrt(1 - self.share) * own + np.sqrt(self.share) * common[self.family])

    def uniform(self, low: float = 0, high: float = 1, columns: int = 1) -> np.ndarray:
        return np.asarray(low + (high - low) * ndtr(self.normal(columns)))

    def size(self, low: float, high: float) -> np.ndarray:
        return np.asarray(np.exp(self.uniform(np.log(low), np.log(high))))

    def chance(self, probability: np.ndarray | float, columns: int = 1) -> np.ndarray:
        return self.uniform(columns=columns) < probability


def _fading(shocks: np.ndarray, memory: np.ndarray | float) -> np.ndarray:
    """Each shock, carried on with `memory` of it left after each month."""
    memories = np.broadcast_to(memory, (len(shocks), 1))[:, 0]
    return np.stack([lfilter([1.0], [1.0, -left], row) for row, left in zip(shocks, memories, strict=True)])


def _swings(dice: Dice, months: int, memory: np.ndarray | float) -> np.ndarray:
    """A stationary series of variance 1."""
    return _fading(dice.normal(months) * np.where(np.arange(months), np.sqrt(1 - memory**2), 1), memory)


def _level(trait: Dice, luck: Dice, t: np.ndarray, noise: np.ndarray) -> np.ndarray:
    months = len(t)
    drift = (0.0026 + 0.003 * trait.normal()) * np.where(trait.chance(0.3), 3, 1) * np.exp(-t / trait.size(60, 2000))
    slope = _swings(luck, months, 1 - trait.size(0.01, 0.2)) * trait.size(0.0003, 0.009) * (noise / 0.06) ** 0.3
    steps = luck.normal(months) * np.exp(0.3 * luck.normal(months)) * np.minimum(noise * trait.size(0.04, 1.5), 0.055)
    breaks = luck.chance(trait.size(0.001, 0.02), months) * luck.normal(months) * 3 * np.minimum(noise, 0.15)
    cycle = _swings(luck, months, trait.uniform(0.3, 0.93)) * np.minimum(noise, 0.15) * trait.uniform(0, 1.7)
    launch = trait.chance(0.06) * trait.normal() * 0.6 * np.exp(-t / trait.size(2, 20))
    return np.asarray(np.cumsum(drift + slope + steps + breaks, axis=1) + cycle + launch)


def _seasons(trait: Dice, clan: Dice, t: np.ndarray, noise: np.ndarray) -> np.ndarray:
    waves = np.arange(1, 7).repeat(2)
    basis = np.cos(np.outer(waves, np.arange(12)) * np.pi / 6 + np.arange(12)[:, None] % 2 * np.pi / 2)

    def shapes(years: int, smoothness: np.ndarray) -> np.ndarray:
        weights = waves**-smoothness
        weights /= np.sqrt((weights**2).sum(1, keepdims=True) / 2)
        return np.asarray(clan.normal(12 * years).reshape(-1, years, 12) * weights[:, None] @ basis)

    years = len(t) // 12 + 1
    size = np.minimum(noise * trait.size(0.6, 25), trait.size(0.3, 1.6)) * trait.chance(0.86)
    stretch = trait.normal() * 0.02 * trait.chance(0.5) + clan.normal(years) * trait.uniform(0, 0.07)
    shape = shapes(1, trait.uniform(0.2, 2)) * (size * np.exp(np.cumsum(stretch, axis=1)))[..., None]
    wander = np.minimum(noise, 0.12) * trait.size(0.12, 1.3) * (size > 0)
    rough = trait.uniform(-0.1, 1.1)
    shape = shape + (np.cumsum(shapes(years, rough) + 0.35 * shapes(1, rough), axis=1)) * wander[..., None]
    return np.asarray(shape.reshape(len(shape), -1)[:, : len(t)])


def _collapse(trait: Dice, world: Dice, t: np.ndarray, season: np.ndarray) -> np.ndarray:
    """The share of normal demand that is left, through a fall, some false starts and a recovery."""
    t = t - np.floor(world.uniform(6, len(t) - 3)) - trait.chance(0.15)
    floor = np.minimum(world.size(0.004, 0.7) * np.exp(trait.normal()), 0.85)
    wait = world.size(1.5, 40) * np.exp(0.45 * trait.normal())
    back = expit((t - wait) / trait.size(0.5, 5) - 2.5)
    quick, final = trait.uniform(0.35, 1), np.exp(0.14 * trait.normal())
    tail = 1 - np.exp(-np.maximum(t - wait, 0) / trait.size(5, 24))
    share = floor + (1 - floor) * back * (quick + (final - quick) * tail)
    for _ in range(2):
        start = world.uniform(5, 22) + trait.normal()
        again = world.chance(0.45) & trait.chance(0.8) & (t >= start) & (t < start + trait.uniform(1, 7))
        share = np.where(again, floor + share * trait.uniform(0, 0.7), share)
    wobble = _swings(trait, t.shape[1], 0.6) * trait.uniform(0.03, 0.3) + season * trait.uniform(-0.3, 0.3)
    share *= np.exp(wobble * np.minimum(np.abs(np.log(share)), 1.5))
    share = np.where(t == 0, share ** trait.uniform(0.05, 0.8), share)
    return np.where((t >= 0) & world.chance(0.38) & trait.chance(0.95), share, 1.0)


def simulate(rng: np.random.Generator, panel: np.ndarray, first: int, months: int) -> np.ndarray:
    """A row of values for each series, NaN where missing. `panel` gives each one's panel, as its first row."""
    t = np.arange(months)
    world, own = Dice(rng, panel, 1.0), Dice(rng, panel, 0.0)
    trait, luck = Dice(rng, panel, world.uniform(0.1, 0.85)), Dice(rng, panel, world.uniform(0, 0.9) ** 2)
    clans = np.minimum(panel + (own.uniform() * world.size(1, 5)).astype(int)[:, 0], len(panel) - 1)
    clan = Dice(rng, clans, 1 - world.size(0.03, 1) * own.size(0.4, 1))

    noise = np.clip(0.055 * np.exp(0.92 * trait.normal()), 0.006, 0.8)
    level, season = _level(trait, luck, t, noise), _seasons(trait, clan, t, noise)
    additive = trait.chance(0.25) * trait.uniform(0, 0.8)
    shrunk = np.exp(-additive * (level - level.mean(1, keepdims=True)).clip(-1, 1))
    kept = (trait.chance(0.3, OCCASIONS.shape[1]) & world.chance(0.8, OCCASIONS.shape[1])) @ OCCASIONS.T
    effects = (clan.normal(EFFECTS) + 0.7 * clan.normal(OCCASIONS.shape[1]) @ OCCASIONS.T) * kept * np.sqrt(LIKELY)
    effects *= trait.size(0.7, 5) * np.minimum(noise, 0.1)
    holidays = np.c_[effects, trait.chance(0.8)] @ calendar(first, months).T * np.exp(0.3 * _swings(own, months, 0.98))
    errors = luck.normal(months) * np.exp(own.normal(months) * trait.uniform(0.1, 0.55))
    errors *= np.exp(_swings(own, months, 0.98) * 0.25 - (season * trait.uniform(0, 0.5)).clip(-1, 1))
    errors *= noise * 0.8 * np.where(trait.chance(0.1), 0.2, 1) * np.exp(-0.2 * level.clip(-2, 2))
    events = own.chance(trait.size(0.001, 0.03), months) * own.normal(months) * 3 * noise
    dips = world.chance(0.004, months) * world.size(0.1, 0.9) * own.size(0.3, 1.5)
    surges = trait.chance(0.1) * own.chance(0.04, months) * own.size(0.1, 0.5) * (1 + own.normal(months))
    passing = _fading(surges - dips, trait.uniform(0.4, 0.88))
    values = np.exp(level + shrunk * (season + (errors + events).clip(-3, 2)) + holidays + passing)

    values *= _collapse(trait, world, t, season)
    shut = season[:, :12] < np.quantile(season[:, :12], rng.uniform(0.1, 0.5), axis=1, keepdims=True)
    values *= ~(trait.chance(0.04) & shut[:, t % 12])
    since = t - own.uniform(0, months)
    closed = own.chance(0.07) & (since > 0)
    since = since - own.size(1, 24)
    values *= np.where(closed, (since > 0) * (1 + own.uniform(0, 0.7) * np.exp(-np.abs(since) / 8)), 1)
    mean = values.mean(1, keepdims=True) + 1e-9
    counted = rng.poisson(values / mean * trait.size(0.7, 1000))
    surveyed = np.where(trait.chance(0.5), rng.gamma(counted + 1e-9).round(3), counted)
    values = np.where(trait.chance(0.17), surveyed, values)
    since = t - own.uniform(0, months)
    late, hole = own.chance(0.12) & (since < -3), own.chance(0.08) & (since > 0) & (since < own.size(1, 24))
    return np.where(late | hole | own.chance(0.002, months), np.nan, values)
