"""Charts of months, or of numbered steps, as geometry for SVG. Every chart of every page is laid out here.

Marks are drawn on a rectangle that stretches to the page, and labels are placed by per cent outside it,
so that one drawing has the same type size on a phone, a desktop and paper.

A chart is first laid out with a numbered slot in the place of each figure. `chart` fills the slots at once.
A `stencil` leaves them to the page, so that thousands of series share one drawing.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from footfall.history.months import YEAR, Flags, Floats
from footfall.report.wording import Words

WIDTH, HEIGHT = 2000, 800  # of that rectangle, in SVG units
AXES_A_DECADE = 24  # series within a tenth of each other's size share a stencil's axis


@dataclass(frozen=True)
class Layer:
    """A line through `values`; with `other`, the band or the bars between the two. `style` is a class of the page."""

    style: str
    label: str
    values: pd.Series
    other: pd.Series | None = None
    bars: bool = False
    read_from: int | None = 0  # the first point that the read-out gives; with None, it gives none
    detail: str = ""  # what the read-out calls it, where several layers share a label

    @property
    def sides(self) -> list[pd.Series]:
        return [self.values] if self.other is None else [self.values, self.other]

    @property
    def classes(self) -> str:
        return f"{'line' if self.other is None else 'area'} {self.style}"


@dataclass(frozen=True)
class Tick:
    at: float  # per cent, from the left or the top
    label: str
    minor: bool = False  # left out where the chart is narrow


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[Tick] = ()


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    marks: Sequence[tuple[str, str]]  # style, SVG path
    legend: Sequence[tuple[str, str]] = ()  # style, label
    x: Sequence[Tick] = ()
    y: Sequence[Tick] = ()
    note: str = ""
    readout: Mapping[str, Any] = field(default_factory=dict)  # what the page shows on hover, tap and keyboard


@dataclass(frozen=True)
class Stencil:
    """A chart for many series. Each has a slot that picks its axis, and one for each layer that picks its outline."""

    chart: Chart
    axes: Sequence[Axis]
    outlines: Sequence[Sequence[str]]  # of each layer: one for each pattern of missing figures
    picks: Sequence[int]
    needs: Sequence[int]  # slots: a series with no figure in any of them goes without the chart


class Slots:
    """Figures with a row for each series, whose columns are numbered as they are added."""

    def __init__(self) -> None:
        self._grids: list[Floats] = []

    def add(self, grid: Floats, index: pd.Index | None = None) -> pd.Series:
        """Return the numbers of the new columns, on that index."""
        first = sum(own.shape[1] for own in self._grids)
        self._grids.append(grid)
        return pd.Series(np.arange(first, first + grid.shape[1]), index)

    @property
    def figures(self) -> Floats:
        return np.hstack(self._grids)


def chart(
    words: Words,
    title: str,
    layers: Sequence[Layer],
    note: str = "",
    small: bool = False,
    unit: str | None = None,
    ticks: Mapping[int, str] | None = None,
    labels: Mapping[int, str] | None = None,
) -> Chart:
    """Layers are drawn in order. The axis always includes zero.

    Layers on whole numbers, not months, need `ticks`, and `labels` to head each step's read-out.
    """
    slots, numbered = Slots(), []
    for layer in layers:
        values, *other = (slots.add(side.to_numpy(float)[None], side.index) for side in layer.sides)
        label = layer.label if layer.values.notna().any() else ""
        numbered.append(replace(layer, label=label, values=values, other=other[0] if other else None))
    (figures,) = slots.figures
    axis, frame = _axis(words, *_extent(figures), small), _frame(words, title, numbered, note, unit, ticks, labels)
    exact = [figure if math.isfinite(figure) else None for figure in readable(figures * words.size).tolist()]
    marks = _marks(numbered, _steps(numbered), figures, axis)
    return replace(frame, marks=marks, y=axis.ticks, readout={**frame.readout, "figures": exact})


def stencil(
    words: Words, title: str, layers: Sequence[Layer], slots: Slots, note: str, needs: Sequence[int]
) -> Stencil:
    """From layers whose values are numbers of `slots`, to which it adds its picks. Those figures are in units of 1."""
    figures, steps = slots.figures, _steps(layers)
    known, outlines = np.isfinite(figures), []
    ends = np.column_stack(_extent(figures[:, np.concatenate([side for layer in layers for side in layer.sides])]))
    with np.errstate(divide="ignore"):
        ends = np.sign(ends) * 10 ** (np.ceil(np.log10(np.abs(ends)) * AXES_A_DECADE) / AXES_A_DECADE)
    ends, axis = np.unique(ends, axis=0, return_inverse=True)
    picks = [axis]
    for layer in layers:
        patterns = np.ascontiguousarray(np.packbits(_drawn(layer, known), axis=1))
        _, rows, pick = np.unique(patterns.view(f"V{patterns.shape[1]}")[:, 0], return_index=True, return_inverse=True)
        outlines.append([_outline(layer, steps, drawn) for drawn in _drawn(layer, known[rows])])
        picks.append(pick)
    axes = [_axis(words, low / words.size, high / words.size) for low, high in ends.tolist()]
    return Stencil(
        replace(_frame(words, title, layers, note), marks=[(layer.classes, "") for layer in layers]),
        [replace(axis, low=axis.low * words.size, high=axis.high * words.size) for axis in axes],
        outlines,
        slots.add(np.column_stack(picks).astype(float)).tolist(),
        needs,
    )


def readable(figures: Floats, rough: bool = False) -> Floats:
    """Whole numbers from 100 up, and three digits below that; or, if `rough`, three digits throughout."""
    with np.errstate(all="ignore"):
        decimals = np.nan_to_num(2 - np.floor(np.log10(np.abs(figures))), posinf=0, neginf=0)
    decimals = decimals.clip(None if rough else 0, 12)
    up, down = 10 ** decimals.clip(0), 10 ** (-decimals).clip(0)  # whole numbers, which divide exactly
    return np.asarray(np.round(figures * up / down) * down / up + 0)


def sparks(grids: Mapping[str, pd.DataFrame]) -> list[Chart]:
    """For each row, a chart the size of a word, with no axes. Each grid of rows by months is a line of its style."""
    slots = Slots()
    layers = [Layer(style, "", slots.add(grid.to_numpy(float), grid.columns)) for style, grid in grids.items()]
    steps = _steps(layers)
    return [Chart("", "", _marks(layers, steps, figures, Axis(*_extent(figures)))) for figures in slots.figures]


def bars(changes: Sequence[float]) -> list[Chart]:
    """For each change, a bar the size of a word. All have one zero and one scale."""
    low, high = _extent(np.array(changes))
    zero, *ends = np.nan_to_num(WIDTH * (np.array([0, *changes]) - low) / (high - low))
    return [
        Chart("", "", [(f"bar {'gain' if end > zero else 'loss'}", f"M{zero:.0f} 0H{end:.0f}V{HEIGHT}H{zero:.0f}Z")])
        for end in ends
    ]


def _frame(
    words: Words,
    title: str,
    layers: Sequence[Layer],
    note: str,
    unit: str | None = None,
    ticks: Mapping[int, str] | None = None,
    labels: Mapping[int, str] | None = None,
) -> Chart:
    """All of a chart that does not depend on its figures."""
    steps = _steps(layers)
    if ticks is None:
        x, headings = _month_ticks(words, steps), [words.month(_month(step)) for step in steps]
    else:
        x, headings = _step_ticks(ticks, steps), [(ticks if labels is None else labels).get(step, "") for step in steps]
    # The legend and the read-out start with what is drawn on top.
    legend = {layer.label: layer.classes for layer in reversed(layers) if layer.label}
    read = [
        {
            "label": layer.detail or layer.label,
            "bars": layer.bars,
            "steps": (_positions(layer.values.index) - steps.start)[layer.read_from :].tolist(),
            "slots": [side.tolist()[layer.read_from :] for side in layer.sides],
        }
        for layer in reversed(layers)
        if layer.read_from is not None
    ]
    return Chart(
        title,
        words("language.axis") if unit is None else unit,
        marks=(),
        legend=[(style, label) for label, style in legend.items()],
        x=x,
        note=note,
        readout={"headings": headings, "layers": read},
    )


def _positions(months: pd.Index) -> np.ndarray:
    return np.asarray(months).astype("datetime64[M]").astype(int)  # a whole number stays itself


def _month(position: int) -> Any:
    return np.datetime64(position, "M").item()


def _steps(layers: Sequence[Layer]) -> range:
    positions = np.concatenate([_positions(layer.values.index) for layer in layers])
    return range(positions.min(), positions.max() + 1)


def _extent(figures: Floats) -> tuple[Any, Any]:
    """The lowest and highest along the last axis, with zero between them."""
    low, high = np.fmin.reduce(figures, -1, initial=0), np.fmax.reduce(figures, -1, initial=0)
    return low, high + (high == low)


def _axis(words: Words, low: float, high: float, small: bool = False) -> Axis:
    step = _nice_step((high - low) / (2.5 if small else 5))
    # A line may run a little past the last gridline, rather than leave most of a step empty.
    gridlines = step * np.arange(math.floor(low / step + 0.4), math.ceil(high / step - 0.4) + 1)
    low, high = min(low, gridlines[0]), max(high, gridlines[-1])
    ticks = [
        Tick(round(100 * (high - value) / (high - low), 2), words.tick(value, max(high, -low)), minor=bool(value))
        for value in gridlines
    ]
    return Axis(low, high, ticks)


def _nice_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= least * 0.999)


def _month_ticks(words: Words, months: range) -> list[Tick]:
    every = next((step for step in (1, 3, 12, 24, 60) if len(months) <= (10 if step == 3 else 13) * step), 120)
    ticks = []
    for place, number in enumerate(months):
        if number % every == 0:
            month = _month(number)
            label = words.month(month, "year_tick" if every >= YEAR else "short" if month.month == 1 else "month_tick")
            minor = len(months) > 5 * every and bool(number // every % (3 if every == 1 else 2))
            ticks.append(Tick(round(100 * (place + 0.5) / len(months), 2), label, minor))
    return ticks


def _step_ticks(ticks: Mapping[int, str], steps: range) -> list[Tick]:
    return [
        Tick(round(100 * (step - steps.start + 0.5) / len(steps), 2), label, minor=len(ticks) > 3 and bool(place % 2))
        for place, (step, label) in enumerate(ticks.items())
    ]


def _drawn(layer: Layer, known: Flags) -> Flags:
    """Which of a layer's points have all their figures."""
    return np.asarray(np.all([known[..., side.to_numpy()] for side in layer.sides], axis=0))


def _marks(layers: Sequence[Layer], steps: range, figures: Floats, axis: Axis) -> list[tuple[str, str]]:
    known = np.isfinite(figures)
    heights = np.rint(HEIGHT * (axis.high - np.where(known, figures, 0)) / (axis.high - axis.low)).astype(int).tolist()
    return [(layer.classes, _outline(layer, steps, _drawn(layer, known)).format(*heights)) for layer in layers]


def _outline(layer: Layer, steps: range, drawn: Flags) -> str:
    """A layer's SVG path through the points that are `drawn`, with each height left open as its slot: {7}."""
    width, positions = WIDTH / len(steps), _positions(layer.values.index)[drawn]
    xs = ((positions - steps.start + 0.5) * width).tolist()
    points = list(zip(xs, *(side.to_numpy()[drawn].tolist() for side in layer.sides), strict=True))
    # A missing month breaks a line; every bar stands alone.
    breaks = (np.flatnonzero((np.diff(positions) > 1) | layer.bars) + 1).tolist()
    path = ""
    for run in filter(None, map(points.__getitem__, map(slice, [0, *breaks], [*breaks, None]))):
        if len(run) == 1:
            run = [(run[0][0] + side * width, *run[0][1:]) for side in (-0.3, 0.3)]
        there, back = [point[:2] for point in run], [(x, slot) for x, _, *other in run[::-1] for slot in other]
        path += "M" + " ".join(f"{x:.0f} {{{slot}}}" for x, slot in there + back) + ("Z" if back else "")
    return path
