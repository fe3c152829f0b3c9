"""A series' chart for a notebook, drawn as the report draws it."""

from dataclasses import dataclass, field
from itertools import accumulate
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from rich.cells import cell_len

from footfall.errors import SettingsError
from footfall.events import Impact
from footfall.forecasting import Outlook
from footfall.history.months import YEAR
from footfall.history.panel import Panel
from footfall.report import layers
from footfall.report.charts import Chart, chart
from footfall.report.templating import TEMPLATES
from footfall.report.wording import Words
from footfall.settings.presentation import Presentation

SWATCH, LETTER = 48, 7  # pixels that a legend's entry takes, and each letter of its label


@dataclass(frozen=True, repr=False)
class Plot:
    """A chart that a notebook shows by itself."""

    chart: Chart = field(compare=False)

    @property
    def svg(self) -> str:
        """The chart as an SVG document that needs nothing else."""
        lefts = accumulate((SWATCH + LETTER * cell_len(label) for _, label in self.chart.legend), initial=12)
        legend = [(left, *entry) for left, entry in zip(lefts, self.chart.legend, strict=False)]
        return TEMPLATES.get_template("plot.svg").render(chart=self.chart, legend=legend)

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the chart to a file whose name ends in .svg, and return its path."""
        if Path(path).suffix.lower() != ".svg":
            raise SettingsError(f"A plot is saved as SVG. Name it {Path(path).with_suffix('.svg')}.")
        Path(path).write_text(self.svg, encoding="utf-8")
        return Path(path)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return f"<Plot of {self.chart.title}: a notebook shows it, and .save('plot.svg') writes it>"


def plot_outlook(outlook: Outlook, series: str | None, **presentation: Any) -> Plot:
    """Four years of a series, then its forecast."""
    panel, words = outlook.panel, _words(outlook.panel, presentation)
    name = _chosen(series, outlook.in_full().names, panel)
    coming = outlook.named([name]).table().set_index("month")
    actual, unit = panel.actuals([name], 4 * YEAR).iloc[0], None
    if outlook.prices is not None:
        spent = panel.hierarchy.matrix([name]) @ (
            np.nan_to_num(outlook.prices)[:, None] * panel.estimated[:, -4 * YEAR :]
        )
        actual, words = actual.mask(actual.notna(), spent[0]), _words(panel, presentation | {"unit_size": 1})
        unit = words.currency(outlook.settings.currency or "")
    return Plot(chart(words, name, layers.fan(words, actual, coming, panel.settings.levels), unit=unit))


def plot_impact(impact: Impact, series: str | None, **presentation: Any) -> Plot:
    """A series around the event, against what was expected without it."""
    panel, summary = impact.tables.study.panel, impact.in_full().summary.set_index("series")
    hit = set(impact.tables.study.hit)
    whole = [name for name in summary.index if hit.issuperset(panel.hierarchy.members.get(name, [name]))]
    words, name = _words(panel, presentation), _chosen(series, whole if series is None else list(summary.index), panel)
    months, actual = impact.tables.periods([name]).monthly, panel.actuals([name]).iloc[0].dropna()
    return Plot(chart(words, name, layers.event(words, actual, summary.loc[name], months)))


def _words(panel: Panel[Any], given: dict[str, Any]) -> Words:
    return Words(Presentation.of(**panel.settings.model_dump(include=set(Presentation.model_fields)) | given))


def _chosen(series: str | None, names: list[str], panel: Panel[Any]) -> str:
    """The series asked for, or else the largest."""
    if series is None:
        return str(panel.actuals(names, 3 * YEAR).sum(axis=1).idxmax())
    if series not in names:
        raise SettingsError(f"There is no {series!r} to plot. Choose from {Words(Presentation()).names(names)}.")
    return series
