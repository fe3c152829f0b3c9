"""When a larger event overtakes an earlier one, whose effect can then no longer be told."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from footfall.events.detection import SETTLED, is_shared, waves
from footfall.events.grids import block
from footfall.events.study import LONGEST, EventStudy
from footfall.history.months import YEAR, Floats, Indices, month_range, months_between
from footfall.history.table import among

NEVER = 10 * LONGEST
COLLAPSE = 0.5  # of its visitors: a wider event that takes this much overtakes even a series that was further down


@dataclass(frozen=True)
class Onset:
    """An event's first year, by series and month, with NaN outside each series' window."""

    start: pd.Timestamp
    effects: pd.DataFrame
    expected: pd.DataFrame
    costed: bool

    @classmethod
    def of(cls, start: pd.Timestamp, actual: pd.DataFrame, expected: pd.DataFrame, costed: bool) -> Self:
        effects = (actual - expected).iloc[:, :YEAR]
        return cls(start, effects, expected.iloc[:, :YEAR].where(effects.notna()), costed)


def uncosted(found: pd.DataFrame, figures: pd.DataFrame) -> Iterator[Onset]:
    """The disruptions that half of the series share, measured plainly against the year before."""
    for wave in waves(found[among(found.series, figures.index)]):
        start = wave.start.min()
        if is_shared(wave, figures):
            months = month_range(start, YEAR)
            inside = (months.values >= wave.start.values[:, None]) & (months.values <= wave.end.values[:, None])
            actual, before = (block(figures, wave.series, span) for span in (months, months.shift(-YEAR)))
            sides = (pd.DataFrame(side, wave.series, months) for side in (np.where(inside, actual, np.nan), before))
            yield Onset.of(start, next(sides), next(sides), costed=False)


def overtaken_at(study: EventStudy, expected: Floats, later: Iterable[Onset]) -> Indices:
    """For each series that was hit, the month from which it is overtaken, counted from the start; or NEVER.

    A later event is larger if it moved more visitors than this one had after as many months. It then overtakes
    those series that it moved by a greater share or, if it is a collapse, all that it hit.
    """
    months, first = month_range(study.start, LONGEST), study.windows["first"].to_numpy()
    effects = np.where(np.arange(LONGEST) >= first[:, None], study.actual(months) - expected, np.nan)
    at = np.full(len(study.hit), NEVER)
    for onset in later:
        lag = months_between(study.start, onset.start)
        if not 0 < lag < LONGEST or not (onset.costed or _is_another(onset, study, lag)):
            continue
        span = min(lag, YEAR)
        if onset.effects.iloc[:, :span].sum(axis=1).abs().sum() <= np.abs(np.nansum(effects[:, :span], 1)).sum():
            continue
        theirs, normal = (block(side, study.hit, onset.effects.columns) for side in (onset.effects, onset.expected))
        share, own = _share(theirs, normal), _share(effects[:, lag - span : lag], expected[:, lag - span : lag])
        # An undeclared fall may be this event's own relapse, unless it halves what was left.
        larger = share > (own if onset.costed else (1 + own) / 2)
        if _reaches_further(onset, study) and onset.effects.sum().sum() < -COLLAPSE * onset.expected.sum().sum():
            larger |= ~np.isnan(theirs).all(1) | (not onset.costed)
        at = np.where(larger & (first < lag), np.minimum(at, lag), at)
    return at


def _is_another(onset: Onset, study: EventStudy, lag: int) -> bool:
    """Whether an undeclared fall is more than the event itself arriving, or deepening within its declared months."""
    return lag >= SETTLED and (not study.event.end or _reaches_further(onset, study))


def _reaches_further(onset: Onset, study: EventStudy) -> bool:
    return not among(onset.effects.index, study.hit).all()


def _share(effects: Floats, expected: Floats) -> Floats:
    whole = np.nansum(np.where(np.isnan(effects), 0, expected), 1)
    return np.asarray(np.abs(np.nansum(effects, 1)) / np.where(whole > 0, whole, np.inf))
