"""One view for thousands of series: blocks with markers in the place of figures, and each series' figures beside them.

The page fills the markers in when a series is opened. It drops any sentence, row or column whose markers are all blank.
"""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from footfall.history.months import YEAR, shifted
from footfall.history.table import among
from footfall.report.charts import Layer, Slots, Stencil, readable, stencil
from footfall.report.contents import Contents
from footfall.report.tree import parents

FEW = 1000  # series: with more, a view's charts reach back three years and not ten

Style = Literal["count", "estimate", "effect", "change", "share", "number"]
PLAIN = ("change", "share", "number")  # not in the file's unit


class Views:
    """Gathers the figures and texts of the series `names`, and hands out a slot or a marker for each."""

    def __init__(self, contents: Contents, names: Sequence[str]) -> None:
        self.contents, self.names, self.index = contents, list(names), pd.Index(names)
        self._slots, self._texts = Slots(), list[list[str]]()

    @cached_property
    def past(self) -> pd.DatetimeIndex:
        """The months that a long chart shows."""
        contents = self.contents
        first = shifted(contents.as_of, 1 - 3 * YEAR)
        if len(self.names) <= FEW:
            events = (shifted(pd.Timestamp(impact.event.start), -YEAR) for impact in contents.impacts)
            first = min([shifted(contents.as_of, 1 - 10 * YEAR), *events])
        return contents.panel.months[contents.panel.months >= first]

    @cached_property
    def forecast(self) -> pd.DataFrame:
        """Their rows of the forecast's table."""
        return self.contents.forecast[among(self.contents.forecast.series, self.index)]

    @cached_property
    def actuals(self) -> pd.DataFrame:
        return self.contents.panel.actuals(self.names, len(self.past))

    @cached_property
    def actual(self) -> pd.Series:
        """The slots of `actuals`."""
        return self.grid(self.actuals)

    def grid(self, figures: pd.DataFrame, rough: bool = False) -> pd.Series:
        """A slot for each column of a grid with a row a name. Rough figures keep three digits, and take less room."""
        values = figures.reindex(self.index).to_numpy(float) * self.contents.words.size
        return self._slots.add(readable(values, rough), figures.columns)

    def cell(self, figures: pd.Series, style: Style) -> str:
        """The marker of a figure that each name has."""
        if style in PLAIN:
            values = figures.reindex(self.index).to_numpy(float)[:, None]
            nearly_all = np.ceil(-values if style == "change" else values) == 100
            slots = self._slots.add(np.where(nearly_all, values.round(1), values.round()))
        else:
            slots = self.grid(figures.to_frame(), rough=style != "count")
        return marker(slots.iloc[0], style)

    def text(self, texts: pd.Series | Iterable[str]) -> str:
        """The marker of a text that each name has: by name, or in the order of `names`."""
        self._texts.append(
            list(texts.reindex(self.index).fillna("").tolist() if isinstance(texts, pd.Series) else texts)
        )
        return marker(len(self._texts) - 1, "text")

    def chart(self, title: str, layers: Sequence[Layer], note: str = "", needs: pd.Series | None = None) -> Stencil:
        """From layers of slots. A series that has no figure in the slots `needs` goes without it."""
        return stencil(self.contents.words, title, layers, self._slots, note, [] if needs is None else needs.tolist())

    def json(self, template: str) -> str:
        """All that the page needs to show any of the series."""
        places, above = {name: place for place, name in enumerate(self.names)}, parents(self.contents)
        described = {
            "template": template,
            "names": self.names,
            "labels": {name: label for name in self.names if (label := self.contents.label(name)) != name},
            "totals": [[places[total] for total in above.get(name, ()) if total in places] for name in self.names],
            "texts": self._texts,
        }
        figures = pd.DataFrame(self._slots.figures).to_json(orient="values").replace(".0,", ",")
        return f"[{json.dumps(described, ensure_ascii=False)},{figures}]"


def marker(slot: int, style: Style | Literal["text"]) -> str:
    """Stands for a slot in a text. Its brackets are private-use characters, which no language has."""
    return f"\ue000{style} {slot}\ue001"
