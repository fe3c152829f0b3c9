"""What the network is shown. Everything at a month is worked out from that month and earlier ones."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from footfall.lightning_module import bank
from footfall.lightning_module.bank import CALENDAR, CYCLE, LEVEL, SEASON, SHOCK, SLOPE, running_mean
from footfall.lightning_module.calendar import LEAP, calendar

LONGEST = 60  # months ahead


class Batch(NamedTuple):
    """Series first. A question asks for the month that lies `ahead` months after an origin."""

    past: Tensor  # series x months x features
    crowd: Tensor  # series x series: each one's weights over the others of its panel
    origins: Tensor  # months, each with the same number of questions
    ahead: Tensor  # questions
    asked: Tensor  # series x questions x features
    candidates: Tensor  # ... x filters, in logs, less the anchor
    terms: Tensor  # ... x corrections that the network may apply, in logs
    anchor: Tensor  # the reference filter's forecast
    unit: Tensor  # the size of its likely error
    typical: Tensor  # the size of a usual error, outside logs
    truth: Tensor  # in logs; NaN where the question is not scored


class Reading(NamedTuple):
    """The reference filter's view of each series, in logs."""

    level: np.ndarray  # at the last month
    seasons: np.ndarray  # January to December
    shock: np.ndarray  # month by month
    shocked: np.ndarray
    peak: np.ndarray
    errors: np.ndarray  # month by month, in standard deviations


def _earlier(values: np.ndarray, months: int) -> np.ndarray:
    out = np.zeros_like(values)
    out[:, months:] = values[:, :-months]
    return out


def _neighbours(shape: np.ndarray, values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Month by month, average `values` over the other series, favouring those with seasons of a like shape."""
    keys, table = (torch.from_numpy(np.pad(a, ((0, 1), (0, 0), (0, 0)))).transpose(0, 1) for a in (shape, values))
    bias = np.pad(np.where(others, 0, -np.inf), ((0, 0), (0, 1)), constant_values=1.5)  # the last is "nobody"
    mean = scaled_dot_product_attention(keys[:, :-1], keys, table, torch.from_numpy(bias).float(), scale=0.5)
    return mean.transpose(0, 1).numpy()


def describe(
    values: np.ndarray, first: int, origin: np.ndarray, ahead: np.ndarray, panel: np.ndarray
) -> tuple[Batch, Reading]:
    """From series x months of positive values near 1, NaN where unknown. Series see those of the same `panel`."""
    f32, asinh = np.float32, np.arcsinh
    count, months = values.shape
    origins, origin, ahead = origin, origin.repeat(ahead.shape[1]), ahead.ravel()
    days = calendar(first, months + max(ahead.max(), 12))
    made = bank.run(values, first, days, origin, ahead)
    state, scale = made.state, made.scale
    known = ~np.isnan(values)
    seen = known.cumsum(1, dtype=f32)
    z, shock, time = np.log(values), state[..., SHOCK], np.arange(months)
    gap = (time - np.maximum.accumulate(np.where(known, time, 0), axis=1)).astype(f32)
    shocked = np.abs(shock) > 0.12 + scale
    age = (time - np.maximum.accumulate(np.where(shocked, 0, time), axis=1)).astype(f32)
    peak = np.fmax.accumulate(np.nan_to_num(z, nan=-7), axis=1)
    seasons = state[..., SEASON:CALENDAR]
    base = state[..., LEVEL] + seasons.mean(2)
    seasons = seasons - seasons.mean(2, keepdims=True)
    spread = np.sqrt((seasons**2).mean(2)) + f32(1e-3)
    now = (first + time) % 12

    def record(forecasts: np.ndarray, lag: int, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        scored = (known & (_earlier(seen, lag) > (9 if lag > 1 else 0))).astype(f32)
        errors = asinh((np.nan_to_num(z)[..., None] - _earlier(forecasts, lag)) * (scored / unit)[..., None])
        sizes = np.abs(errors)
        return errors[..., 0], sizes - sizes[..., :1], scored

    error, behind, scored = record(made.next_month, 1, scale * np.sqrt(made.variance.clip(1, 400)))
    year_error, year_behind, year_scored = record(made.next_year, 12, 2 * scale + 0.2 * np.abs(shock))
    settled = scored * np.where(seen > 12, f32(1), f32(0.1)) * np.where(shocked, f32(0.3), f32(1))

    others = (panel[:, None] == panel) & ~np.eye(count, dtype=bool)
    shape = seasons / spread[..., None]
    doubt = scale[..., None] * np.sqrt(made.doubt[..., CALENDAR:].clip(1e-3))
    effects = state[..., CALENDAR:]
    own = [np.ones_like(z), error, year_error, state[..., SLOPE], shock, asinh(state[..., CYCLE] / scale)]
    shared = np.concatenate([np.stack(own, 2), shape, effects / doubt], 2) * (seen > 0)[..., None]
    shared = _neighbours(shape, shared, others)
    company, near_error, near_year, near_slope, near_shock, near_cycle = np.moveaxis(shared[..., :6], 2, 0)
    near_shape, near_effects = shared[..., 6:18], shared[..., 18:]
    overlap, size = (near_shape * shape).mean(2), (near_shape**2).mean(2) + f32(1e-3)
    pull = (near_shape * (overlap / size)[..., None] - shape) * (spread * company)[..., None]

    height = shape[:, time, now]
    change = np.nan_to_num(z - _earlier(z, 1)) * (seen > 1)
    growth = np.nan_to_num(z - _earlier(z, 12)) * (seen > 12)
    habits = [
        np.abs(error), np.abs(year_error), year_error, error * _earlier(error, 1), error * _earlier(error, 12),
        error * _earlier(height, 12), np.abs(error) * height, error * near_error, asinh(error) ** 3 / 2,
        error * asinh(_earlier(pull, 1)[:, time, now] / scale), asinh(5 * np.abs(change)), asinh(5 * growth),
        (z < -4).astype(f32),
    ]  # fmt: skip
    scalars = [
        np.log(scale) + 2.5, known, np.log1p(gap), np.log1p(seen) - 3.5, np.exp(-seen / 12), error, year_error,
        asinh(shock / scale) / 2, asinh(2 * shock), np.log1p(age) / 2, np.log(made.variance.clip(0.3)) / 2,
        asinh(12 * state[..., SLOPE] / scale), asinh(100 * state[..., SLOPE]), np.log(spread + 0.02) + 1.5,
        asinh(spread / scale) - 1, height, asinh(base + shock - peak), asinh(3 * change), asinh(3 * growth), own[5],
        company, near_error, near_year, asinh(100 * near_slope), asinh(2 * near_shock), near_cycle,
        overlap / np.sqrt(size), size,
    ]  # fmt: skip
    past = np.concatenate(
        [
            4 * running_mean(behind, settled, 0.02),
            2 * running_mean(behind, scored, 0.2),
            2 * running_mean(year_behind, year_scored, 0.04),
            2 * running_mean(np.stack(habits, 2), settled, 0.03),
            np.stack(scalars, 2),
        ],
        2,
        dtype=f32,
    )
    past *= (seen > 0)[..., None]

    def then(array: np.ndarray) -> np.ndarray:
        return array[:, origin]

    target, on = origin + ahead, ahead.astype(f32) + then(gap)
    month = (first + target) % 12
    anchor = made.candidates[..., 0]
    unsure = made.doubt[:, origin, SEASON + month].clip(0, 100)
    unit = then(scale) * np.sqrt(1 + unsure + 0.1 * on) + 0.15 * np.abs(then(shock))
    due = days[target, :LEAP]
    grouped = np.eye(4, dtype=f32)[[0, 1, 1, 2, 2, 2, 3]]
    holidays = (then(effects) * due) @ grouped
    terms = np.stack(
        [
            *np.moveaxis(holidays, 2, 0),
            (then(near_effects * doubt) * due).sum(2),
            np.broadcast_to(days[target, LEAP], unit.shape),
            pull[:, origin, month],
            shape[:, origin, month] * unit * 0.3,
            then(near_slope - company * state[..., SLOPE]) * on,
            0.3 * then(shock),
        ],
        2,
        dtype=f32,
    )
    candidates = made.candidates - anchor[..., None]
    last_year = np.maximum(target - 12 * -(-ahead // 12), 0)
    scalars = [
        np.log(on) - 2, on / 12 - 1, 2 / on - 0.5, np.log1p(unsure), asinh(seasons[:, origin, month]),
        asinh(anchor - then(peak)), np.log(unit) + 2, error[:, last_year], year_error[:, last_year],
        asinh(2 * shock[:, last_year]), near_error[:, last_year], asinh(seasons[:, origin, month] - then(height * spread)),
    ]  # fmt: skip
    asked = np.concatenate(
        [
            asinh(candidates[..., 1:] / unit[..., None]),
            asinh(2 * terms / unit[..., None]),
            asinh(then(np.abs(effects / doubt) @ grouped)),
            asinh(then(np.abs(near_effects) @ grouped)),
            np.stack(scalars, 2),
        ],
        2,
        dtype=f32,
    )

    usual = running_mean(np.nan_to_num(values)[..., None], known.astype(f32), 0.04)[..., 0] * (scale + 0.02)
    truth = np.pad(z, ((0, 0), (0, ahead.max())), constant_values=np.nan)[:, target]
    # A forecast assumes that no new disruption begins, so the months after one has begun are not scored.
    begun = np.pad((np.diff(shock, prepend=f32(0)) < -0.5 - 3 * scale) & (age < 4), ((0, 0), (0, ahead.max()))).cumsum(1)
    surprised = (begun[:, target] > then(begun)) & ~then(shocked)
    truth[surprised | (then(seen) == 0) | (then(gap) > 12)] = np.nan
    crowd = others / (others.sum(1, keepdims=True) + 1)
    arrays = past, crowd, origins, ahead.astype(f32), asked, candidates, terms, anchor, unit, then(usual) + 1e-4, truth
    tensors = [torch.from_numpy(np.ascontiguousarray(a, None if a.dtype.kind == "i" else f32)) for a in arrays]
    level = base + shock + np.log(np.exp(seasons).mean(2))
    return Batch(*tensors), Reading(level[:, -1], seasons[:, -1], shock, shocked, peak[:, -1], error * (seen > 12))


def normalise(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positive values near 1, with the mean and the offset that make them so."""
    known = np.maximum((~np.isnan(values)).sum(1, keepdims=True), 1)
    mean = np.nansum(values, 1, keepdims=True) / known
    offset = 0.003 + 0.15 * np.minimum((values == 0).sum(1, keepdims=True) / known, 0.3)
    return (values / np.where(mean > 0, mean, 1) + offset).astype(np.float32), mean, offset


def questions(rng: np.random.Generator, origin: np.ndarray, months: int) -> tuple[np.ndarray, np.ndarray]:
    """Two months ahead of each origin, mostly within the year: a pair shows how far errors persist."""
    reach = rng.choice([12, 24, LONGEST], len(origin), p=[0.68, 0.27, 0.05])
    ahead = rng.integers(np.minimum(reach, months - 1 - origin)[:, None], size=(len(origin), 2)) + 1
    return origin, np.sort(ahead)
