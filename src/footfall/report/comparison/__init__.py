"""A comparison of methods as a page, as files and as text for a terminal."""

from os import PathLike
from pathlib import Path
from typing import Any

from footfall.comparing import Comparison, Methods, rank_methods
from footfall.reading.frames import Figures
from footfall.report.comparison.page import comparison_page
from footfall.report.comparison.ranking import comparison_text
from footfall.report.formats import as_csv
from footfall.settings.comparing import Comparing
from footfall.store.folder import Folder

PAGE = "compare.html"


class ComparisonReport(Comparison):
    """A comparison that can show itself."""

    def page(self) -> str:
        """The verdict and its charts, as one HTML file that needs nothing else."""
        return comparison_page(self)

    def save(self, folder: str | PathLike[str] = "footfall-compare") -> Path:
        """Write the page and four CSV tables into a folder, and return the page's path."""
        out = Folder(Path(folder))
        for name in ("table", "scores", "backtest", "forecast"):
            out.put(f"compare-{name}.csv", as_csv(getattr(self, name)))
        out.put(PAGE, self.page().encode())
        return Path(out.address(PAGE))

    def __repr__(self) -> str:
        return comparison_text(self)


def compare(data: Figures, methods: Methods | None = None, **settings: Any) -> ComparisonReport:
    """Rank methods by a rolling-origin backtest, on figures of any regular frequency.

    Args:
        data: A file, a Series on times, or a pandas, polars or Arrow table, wide or long.
        methods: Names, "quick" (the default), "all", or instances of your own `Method`. A dict gives them labels.
        **settings: The flags of `footfall compare`, such as `horizon`, `until`, `known` and `seeds`.

    Returns:
        The ranking in `table`, the winner's name in `best`, and every forecast in `backtest` and `forecast`.
    """
    return ComparisonReport(**vars(rank_methods(data, methods, Comparing.of(**settings))))
