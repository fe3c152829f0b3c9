"""Charts of months, or of numbered steps, as geometry for inline SVG.

Marks are drawn on a square that stretches to the page, and labels are placed by per cent outside it,
so that one drawing has the same type size on a phone, a desktop and paper.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from footfall.history.months import YEAR
from footfall.report.wording import Words

SIDE = 1000  # of that square, in SVG units


@dataclass(frozen=True)
class Layer:
    """A line through `values`; with `other`, the band or the bars between the two. `style` is a class of the page."""

    style: str
    label: str
    values: pd.Series
    other: pd.Series | None = None
    bars: bool = False


@dataclass(frozen=True)
class Tick:
    at: float  # per cent, from the left or the top
    label: str
    minor: bool = False  # left out where the chart is narrow


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    marks: Sequence[tuple[str, str]]  # style, SVG path
    legend: Sequence[tuple[str, str]] = ()  # style, label
    x: Sequence[Tick] = ()
    y: Sequence[Tick] = ()
    note: str = ""


def chart(
    words: Words,
    title: str,
    layers: Sequence[Layer],
    note: str = "",
    small: bool = False,
    unit: str | None = None,
    ticks: Mapping[int, str] | None = None,
) -> Chart:
    """Layers are drawn in order. The axis always includes zero. Layers on whole numbers, not months, need `ticks`."""
    months, low, high = _extent(layers)
    step = _nice_step((high - low) / (2.5 if small else 5))
    # A line may run a little past the last gridline, rather than leave most of a step empty.
    gridlines = step * np.arange(math.floor(low / step + 0.4), math.ceil(high / step - 0.4) + 1)
    low, high = min(low, gridlines[0]), max(high, gridlines[-1])
    y = [
        Tick(round(100 * (high - value) / (high - low), 2), words.tick(value, max(high, -low)), minor=bool(value))
        for value in gridlines
    ]
    # The legend starts with what is drawn on top.
    legend = {layer.label: _style(layer) for layer in reversed(layers) if layer.label and layer.values.notna().any()}
    return Chart(
        title,
        words("language.axis") if unit is None else unit,
        _marks(layers, months, low, high),
        [(style, label) for label, style in legend.items()],
        _month_ticks(words, months) if ticks is None else _step_ticks(ticks, months),
        y,
        note,
    )


def spark(layers: Sequence[Layer]) -> Chart:
    """A chart the size of a word, with no axes."""
    return Chart("", "", _marks(layers, *_extent(layers)))


def _style(layer: Layer) -> str:
    return f"{'line' if layer.other is None else 'area'} {layer.style}"


def _positions(months: pd.Index) -> np.ndarray:
    return np.asarray(months).astype("datetime64[M]").astype(int)  # a whole number stays itself


def _extent(layers: Sequence[Layer]) -> tuple[range, float, float]:
    months = np.concatenate([_positions(layer.values.index) for layer in layers])
    drawn = [side.to_numpy(float) for layer in layers for side in (layer.values, layer.other) if side is not None]
    values = np.concatenate([[0], *drawn])
    low, high = np.nanmin(values), np.nanmax(values)
    return range(months.min(), months.max() + 1), low, high if high > low else 1


def _nice_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= least * 0.999)


def _month_ticks(words: Words, months: range) -> list[Tick]:
    every = next((step for step in (1, 3, 12, 24, 60) if len(months) <= (10 if step == 3 else 13) * step), 120)
    ticks = []
    for place, number in enumerate(months):
        if number % every == 0:
            month = pd.Timestamp(np.datetime64(number, "M"))
            label = words.month(month, "year_tick" if every >= YEAR else "short" if month.month == 1 else "month_tick")
            minor = len(months) > 5 * every and bool(number // every % (3 if every == 1 else 2))
            ticks.append(Tick(round(100 * (place + 0.5) / len(months), 2), label, minor))
    return ticks


def _step_ticks(ticks: Mapping[int, str], steps: range) -> list[Tick]:
    return [
        Tick(round(100 * (step - steps.start + 0.5) / len(steps), 2), label, minor=len(ticks) > 3 and bool(place % 2))
        for place, (step, label) in enumerate(ticks.items())
    ]


def _marks(layers: Sequence[Layer], months: range, low: float, high: float) -> list[tuple[str, str]]:
    width = SIDE / len(months)
    marks = []
    for layer in layers:
        numbers = _positions(layer.values.index)
        sides = [layer.values, layer.values if layer.other is None else layer.other]
        top, bottom = (SIDE * (high - side.to_numpy(float)) / (high - low) for side in sides)
        known = np.isfinite(top + bottom)
        points = np.column_stack([(numbers - months.start + 0.5) * width, top, bottom])[known]
        # A missing month breaks a line; every bar stands alone.
        breaks = np.flatnonzero((np.diff(numbers[known]) > 1) | layer.bars) + 1
        runs = [run for run in np.split(points, breaks) if len(run)]
        marks.append((_style(layer), "".join(_path(run, layer, width) for run in runs)))
    return marks


def _path(run: np.ndarray, layer: Layer, width: float) -> str:
    if len(run) == 1:
        run = run + np.array([[-0.3 * width, 0, 0], [0.3 * width, 0, 0]])
    outline = run[:, :2] if layer.other is None else np.vstack([run[:, :2], run[::-1, ::2]])
    points = " ".join(map(str, np.rint(outline).astype(int).ravel().tolist()))
    return f"M{points}" if layer.other is None else f"M{points}Z"
