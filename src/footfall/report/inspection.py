"""How a file was read, for a person to check: in the terminal, and as a page that shows the sheet itself."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.intake.verdict import Verdict
from footfall.languages import Place, translated
from footfall.reading import Delivery
from footfall.reading.grid import Grid, Kind, letters
from footfall.reading.marking import MarkedSheet, Role, cell_names, marked, places_named
from footfall.reading.shapes import Table
from footfall.report.notes import line
from footfall.report.templating import TEMPLATES
from footfall.report.wording import Words
from footfall.settings.presentation import Presentation

FIRST, LAST = 8, 2  # series whose ends are listed. The last of a table are where a misreading tends to show
TOTALS = 15  # that are listed
WARNINGS = 3  # of each rule, in the terminal
SHEETS, CELLS = 30, 40_000  # on a page
ROWS, COLUMNS = 200, 60  # of one sheet
GLIMPSE = 25  # rows of a sheet that gave no figures
TITLE = 16  # characters, beyond which a text may run on
LONGEST = 300  # characters of a cell


@dataclass(frozen=True)
class Figure:
    month: str
    value: float
    cell: str


@dataclass(frozen=True)
class Ends:
    """A series' first and last figure."""

    series: str
    months: int
    first: Figure
    last: Figure


@dataclass
class _Cell:
    text: str
    classes: str
    hint: str = ""
    span: int = 1


@dataclass(frozen=True)
class Inspection:
    """A file, with its series named as they would be stored, and the gate's verdict or why there is none."""

    name: str
    outcome: Verdict | DataError
    delivery: Delivery | None = None
    as_of: str | None = None  # of the history that it was checked against
    reading: dict[str, Any] = field(default_factory=dict)  # the settings that it was read with

    def ends(self) -> list[Ends]:
        """Of the first few series and the last few, in the file's order."""
        if not self.delivery:
            return []
        table = self.delivery.table
        names = table.series.unique().tolist()
        rows = table[table.series.isin([*names[:FIRST], *names[-LAST:]])]
        spans = rows.groupby("series", sort=False, observed=True).month.agg(["count", "idxmin", "idxmax"])
        first, last = (_figures(table.loc[spans[end]], self.delivery.tables) for end in ("idxmin", "idxmax"))
        return list(map(Ends, spans.index, spans["count"].tolist(), first, last))

    def text(self) -> str:
        if not self.delivery:
            return ""
        delivery, months, ends = self.delivery, self.delivery.table.month, self.ends()
        count = delivery.table.series.nunique()
        series = [f"  {one.series}: {_span(one)}" for one in ends]
        if count > len(ends):
            series.insert(FIRST, f"  ... and {count - len(ends):,} more, which --html shows and --json lists")
        parts = [f"{self.name}: {len(months):,} figures, {months.min():%Y-%m} to {months.max():%Y-%m}."]
        parts += [f"{count:,} series:", *series]
        sections = {
            "How it was read:": delivery.notes,
            "These look like totals, and are never added to their parts:": delivery.totals[:TOTALS],
            "Left out:": [f"{one.what}: {one.why}" for one in delivery.left_out],
        }
        for heading, items in sections.items():
            parts += ["", heading, *(f"  {item}" for item in items)] if items else []
        if isinstance(self.outcome, Verdict):
            against = f"against the history as of {self.as_of}" if self.as_of else "as a first delivery"
            parts += ["", f"Checked {against}: {_brief(self.outcome)}"]
        return "".join(f"{part}\n" for part in parts)

    def page(self, sheets: Sequence[Grid], settings: Presentation) -> str:
        words, outcome = Words(settings), self.outcome
        read = {table.sheet for table in self.delivery.tables} if self.delivery else set()
        if isinstance(outcome, Verdict):
            passed = outcome.passed
            errors, warnings = ([line(words, one) for one in some] for some in (outcome.errors, outcome.warnings))
            faults = " ".join(finding.row or "" for finding in outcome.errors)
        else:
            passed, errors, warnings, faults = False, [translated(outcome, words.language)], [], str(outcome)
        filled = sorted((sheet for sheet in sheets if sheet.codes.size), key=lambda sheet: sheet.sheet not in read)
        shown, summed = [], not self.reading.keys().isdisjoint(("sum_days", "sum_rows"))
        for sheet in filled[:SHEETS]:
            wanted = sheet.sheet in read or not read
            room = CELLS // min(len(read) or len(filled), SHEETS) // min(len(sheet.columns), COLUMNS)
            height = min(max(room, GLIMPSE), ROWS) if wanted else GLIMPSE
            marks = marked(sheet, self.delivery, height, COLUMNS, summed)
            rows = list(self._rows(marks, places_named(faults, sheet.sheet)))
            heads = list(zip(marks.hidden_columns, map(letters, marks.grid.columns), strict=True))
            shown.append({"name": sheet.sheet, "wanted": wanted, "heads": heads, "rows": rows})
        return TEMPLATES.get_template("inspection.html").render(
            words=words,
            file=self,
            passed=passed,
            errors=errors,
            warnings=warnings,
            sheets=shown,
            more=len(filled) - len(shown),
            roles=list(Role),
            written=_written,
            place=lambda cell: translated(Place(cell), words.language),
            said=lambda text: translated(text, words.language),
        )

    def _rows(self, marks: MarkedSheet, faults: set[str]) -> Iterator[tuple[int, int, list[_Cell]]]:
        """For each row: how many are hidden before it, its number, and its cells."""
        grid, hints = marks.grid, np.full(marks.figures.shape, "", object)
        if self.delivery:
            figures = self.delivery.table.iloc[marks.figures[marks.figures >= 0]]
            read = zip(figures.series, figures.month, figures.value, strict=True)
            hints[marks.figures >= 0] = [f"{name}, {month:%Y-%m}: {_written(value)}" for name, month, value in read]
        columns = list(map(letters, grid.columns))
        for row, number in enumerate(grid.rows + 1):
            cells: list[_Cell] = []
            alone = not (grid.kinds[row] == Kind.NUMBER).any()
            for column, code in enumerate(grid.codes[row]):
                if marks.hidden_columns[column]:
                    cells.append(_Cell("", "gap"))
                elif not code and alone and cells and len(cells[-1].text) > max(TITLE, cells[-1].span):
                    cells[-1].span += 1  # a title runs on over empty cells, as it does in a spreadsheet
                    continue
                stored, numeric = code >= len(grid.cells.written), grid.kinds[row, column] == Kind.NUMBER
                text = f"{grid.cells.approximate[code]:.12g}" if stored else grid.cells[code][:LONGEST]
                fault = f"{columns[column]}{number}" in faults or (bool(hints[row, column]) and str(number) in faults)
                classes = marks.roles[row, column], "number" if numeric else "", "fault" if fault else ""
                hint = hints[row, column] or ("" if numeric else text)
                cells.append(_Cell(text.removesuffix(" 00:00:00"), " ".join(filter(None, classes)), hint))
            yield marks.hidden_rows[row], number, cells


def _figures(rows: pd.DataFrame, tables: Sequence[Table]) -> list[Figure]:
    return list(map(Figure, rows.month.dt.strftime("%Y-%m"), rows.value.tolist(), cell_names(rows, tables)))


def _brief(verdict: Verdict) -> Verdict:
    """With only the first few warnings of each rule, which would otherwise push the reading off the screen."""
    seen, kept = Counter[str](), []
    for finding in verdict.findings:
        seen[finding.rule] += finding.severity == "warning"
        kept += [finding] if seen[finding.rule] <= WARNINGS else []
    more = seen - Counter(dict.fromkeys(seen, WARNINGS))
    return replace(verdict, findings=tuple(kept), unlisted=dict(more + Counter(verdict.unlisted)))


def _span(ends: Ends) -> str:
    first, last = (f"{one.month} = {_written(one.value)} ({one.cell})" for one in (ends.first, ends.last))
    return f"{ends.months:,} months, from {first} to {last}" if ends.months > 1 else first


def _written(value: float) -> str:
    return f"{value:,.12g}"
