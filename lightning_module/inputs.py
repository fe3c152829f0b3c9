"""What the network is shown: a series' past, month by month, and questions about months ahead."""

from typing import NamedTuple

import numpy as np
import torch
from numpy import arcsinh as asinh
from torch import Tensor

from footfall.lightning_module.bank import FILTERS, SEASON, f32, running_mean
from footfall.lightning_module.calendar import LEAP, OCCASIONS
from footfall.lightning_module.standing import Standing, earlier

HOLIDAYS = OCCASIONS.shape[1]  # the first terms
TERMS = 2 * HOLIDAYS + 5
PAST, ASKED = 3 * FILTERS + 41, FILTERS + TERMS + 2 * HOLIDAYS + 11


class Batch(NamedTuple):
    """A question asks for the month that lies some way ahead of an origin."""

    origins: Tensor  # months, each with as many questions as the next
    ahead: Tensor  # questions
    crowd: Tensor  # series x series: each one's weights over the others of its panel
    past: Tensor  # series x months x PAST
    asked: Tensor  # series x questions x ASKED
    candidates: Tensor  # series x questions x FILTERS: their forecasts in logs, less the anchor
    terms: Tensor  # series x questions x TERMS: corrections that the network may apply
    anchor: Tensor  # series x questions, as are the rest: the reference filter's forecast
    unit: Tensor  # the size of its likely error
    typical: Tensor  # the size of a usual error, outside logs
    truth: Tensor  # in logs; NaN where the question is not scored


def normalise(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positive values near 1, with the mean and the offset that make them so."""
    known = np.maximum((~np.isnan(values)).sum(1, keepdims=True), 1)
    mean = np.nansum(values, 1, keepdims=True) / known
    offset = 0.003 + 0.15 * np.minimum((values == 0).sum(1, keepdims=True) / known, 0.3)
    return (values / np.where(mean > 0, mean, 1) + offset).astype(f32), mean, offset


def questions(rng: np.random.Generator, origins: np.ndarray, months: int) -> np.ndarray:
    """Two months ahead of each origin, mostly within the year. A pair shows how far errors persist."""
    reach = np.minimum(rng.choice([12, 24, 60], len(origins), p=[0.68, 0.27, 0.05]), months - 1 - origins)
    return np.sort(rng.integers(reach[:, None], size=(len(origins), 2)) + 1)


def _past(s: Standing) -> np.ndarray:
    error, near, height = s.error, s.near, s.this_month(s.shape)
    change, growth = (np.nan_to_num(s.logs - earlier(s.logs, lag)) * (s.seen > lag) for lag in (1, 12))
    behind, year_behind = (sizes - sizes[..., :1] for sizes in (np.abs(s.errors), np.abs(s.year_errors)))
    settled = s.scored * np.where(s.seen > 12, f32(1), f32(0.1)) * np.where(s.shocked, f32(0.3), f32(1))
    habits = [
        abs(error), abs(s.year_error), s.year_error, asinh(error) ** 3 / 2,  # size, bias and skew of the errors
        error * earlier(error, 1), error * earlier(error, 12), error * near.error,  # what they go together with
        error * earlier(height, 12), abs(error) * height, error * asinh(s.this_month(earlier(s.pull, 1)) / s.scale),
        asinh(5 * abs(change)), asinh(5 * growth), s.logs < -4,
    ]  # fmt: skip
    now = [
        s.known, np.log1p(s.gap), np.log1p(s.seen) - 3.5, np.exp(-s.seen / 12),  # how much is known
        np.log(s.scale) + 2.5, np.log(s.filtered.variance.clip(0.3)) / 2, error, s.year_error,  # noise
        asinh(s.shock / s.scale) / 2, asinh(2 * s.shock), np.log1p(s.age) / 2, asinh(s.level - s.peak),  # shock
        asinh(12 * s.slope / s.scale), asinh(100 * s.slope), asinh(3 * change), asinh(3 * growth), s.cycle,  # trend
        np.log(s.spread + 0.02) + 1.5, asinh(s.spread / s.scale) - 1, height,  # season
        near.company, near.error, near.year_error, asinh(100 * near.slope), asinh(2 * near.shock), near.cycle,
        s.overlap / np.sqrt(s.accord), s.accord,
    ]  # fmt: skip
    parts = [
        4 * running_mean(behind, settled, 0.02),  # each filter's record against the reference: over years,
        2 * running_mean(behind, s.scored, 0.2),  # lately,
        2 * running_mean(year_behind, s.year_scored, 0.04),  # and in forecasting a year ahead
        2 * running_mean(np.stack(habits, 2), settled, 0.03),
        np.stack(now, 2),
    ]
    return np.asarray(np.concatenate(parts, 2, dtype=f32) * (s.seen > 0)[..., None])


def _truth(s: Standing) -> np.ndarray:
    """A forecast assumes that no new disruption begins, so the months after one has begun are not scored."""
    origin, target, beyond = s.origin, s.origin + s.ahead, ((0, 0), (0, s.ahead.max()))
    begun = np.pad((s.shock - earlier(s.shock, 1) < -0.5 - 3 * s.scale) & (s.age < 4), beyond).cumsum(1)
    surprised = (begun[:, target] > begun[:, origin]) & ~s.shocked[:, origin]
    unscored = surprised | (s.seen[:, origin] == 0) | (s.gap[:, origin] > 12)
    return np.where(unscored, np.nan, np.pad(s.logs, beyond, constant_values=np.nan)[:, target])


def describe(s: Standing) -> Batch:
    origin, target, near = s.origin, s.origin + s.ahead, s.near
    month, last_year = (s.first + target) % 12, np.maximum(origin - (-s.ahead) % 12, 0)
    ahead, shock = s.ahead.astype(f32) + s.gap[:, origin], s.shock[:, origin]
    anchor, season = s.filtered.candidates[..., 0], s.seasons[:, origin, month]
    candidates = s.filtered.candidates - anchor[..., None]
    unsure = s.filtered.doubt[:, origin, SEASON + month].clip(0, 100)
    unit = s.scale[:, origin] * np.sqrt(1 + unsure + 0.1 * ahead) + 0.15 * abs(shock)

    corrections = [
        np.broadcast_to(s.days[target, LEAP], unit.shape),
        s.pull[:, origin, month],
        0.3 * s.shape[:, origin, month] * unit,
        (near.slope - near.company * s.slope)[:, origin] * ahead,
        0.3 * shock,
    ]
    effects = s.effects, near.proof * s.effects_doubt
    holidays = [effect[:, origin] * s.days[target, :LEAP] @ OCCASIONS for effect in effects]
    terms = np.concatenate([*holidays, np.stack(corrections, 2)], 2)
    scalars = [
        np.log(ahead) - 2, ahead / 12 - 1, 2 / ahead - 0.5, np.log1p(unsure), np.log(unit) + 2,
        asinh(season), asinh(season - s.this_month(s.seasons)[:, origin]), asinh(anchor - s.peak[:, origin]),
        s.error[:, last_year], s.year_error[:, last_year], asinh(2 * s.shock[:, last_year]), near.error[:, last_year],
    ]  # fmt: skip
    asked = [
        asinh(candidates[..., 1:] / unit[..., None]),
        asinh(2 * terms / unit[..., None]),
        *(asinh(abs(proof[:, origin]) @ OCCASIONS) for proof in (s.proof, near.proof)),
        np.stack(scalars, 2),
    ]
    usual = running_mean(np.nan_to_num(s.values)[..., None], s.known.astype(f32), 0.04)[..., 0]
    typical = (usual * (s.scale + 0.02))[:, origin] + 1e-4
    crowd = s.others / (s.others.sum(1, keepdims=True) + 1)
    arrays = s.ahead, crowd, _past(s), np.concatenate(asked, 2), candidates, terms, anchor, unit, typical, _truth(s)
    return Batch(torch.from_numpy(s.origins), *(torch.from_numpy(np.ascontiguousarray(a, f32)) for a in arrays))
