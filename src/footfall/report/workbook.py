"""report.xlsx: the report's figures as real numbers and dates, with a chart."""

import io

import numpy as np
import pandas as pd
from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.chart import Chart
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from footfall.events.tables import Periods
from footfall.history.months import YEAR, shifted
from footfall.history.table import among
from footfall.report import first_screen, plan_files, trend
from footfall.report.caching import memoized
from footfall.report.contents import DETAILED, Contents, Subject, rows_of
from footfall.report.event_story import stories
from footfall.report.latest import latest_month
from footfall.report.wording import Words
from footfall.report.xlsx import Column, with_rows

MAX_ROWS = 100_000  # in one sheet
A4, WIDTH = 9, 600  # the paper's code, and the pixels that fit across it
INK, BLUE, PALE = "#16232E", "#1763A6", "#9DC0E0"
COMPARISON = ["actual", "expected", "lo95", "hi95", "effect", "effect_lo95", "effect_hi95", "percent", "verdict"]
MONEY = ["money", "money_lo95", "money_hi95"]
THIS_MONTH = ["actual", "forecast", "missed", "before", "growth", "to_date", "to_date_growth"]
EVENT_SHEETS = {
    "summary": ["start", "end", "months", "months_left_out", *COMPARISON, "pre_event", "against_pre_event", *MONEY],
    "yearly": ["start", "end", *COMPARISON],
    "monthly": ["month", *COMPARISON[:2], *COMPARISON[4:8]],
    "cumulative": ["month", *COMPARISON[4:7]],
    "recovery": ["of_pre_event", "of_expected", "state", "month"],
    "sensitivity": ["variant", "effect", "percent"],
    "placebo": ["start", "end", *COMPARISON[:4], "percent"],
}
CODED = {"verdict": "verdict", "variant": "variant", "state": "state", "period": "period", "kind": "track"}
CODED |= {"direction": "direction"}


def workbook(contents: Contents) -> bytes:
    words, out, everything = contents.words, io.BytesIO(), contents.order
    names, filled = everything[:DETAILED], dict[int, list[Column]]()
    labels = dict(zip(names, map(contents.label, names), strict=True))
    subject, drawn = _chart_data(contents)
    sheets = {"chart": drawn, "actuals": _actuals(contents, names)}
    beyond = pd.Index(everything[DETAILED:], str)
    for key, table in _tables(contents, names).items():
        sheets[key] = table[~among(table.series, beyond)] if "series" in table else table
    remarks = [words("page.ranges")] if contents.outlook else []
    remarks.append(words("workbook.unit", unit_size=words.delivered()))
    if len(everything) > DETAILED:
        remarks.append(words("workbook.largest", most=words.number(DETAILED), all=words.number(len(everything))))
    if any(len(table) > MAX_ROWS for table in sheets.values()):
        remarks.append(words("workbook.cut", most=words.number(MAX_ROWS)))
    with Workbook(out, {"in_memory": True}) as book:
        # A fixed date: the same figures give the same bytes.
        book.set_properties({"title": first_screen.title(contents)[:255], "created": contents.as_of.to_pydatetime()})
        cover = book.add_worksheet(words("sheet.cover"))
        for key, table in sheets.items():
            if len(table):
                sheet = book.add_worksheet(words(f"sheet.{key}"))
                filled[sheet.index] = _sheet(book, sheet, words, table.head(MAX_ROWS), labels)
        _cover(book, cover, contents, words.sentences(*remarks), _cover_chart(book, words, subject, drawn))
    return with_rows(out.getvalue(), filled)


def _tables(contents: Contents, names: list[str]) -> dict[str, pd.DataFrame]:
    tables: dict[str, pd.DataFrame] = {}
    if contents.outlook:
        month = latest_month(contents).reindex(index=names, columns=THIS_MONTH).dropna(how="all")
        tables["month"] = month.rename_axis("series").reset_index()
        tables |= {"forecast": contents.forecast, "totals": contents.periods} | plan_files.sheets(contents)
    if contents.bridge is not None:
        tables["bridge"] = contents.bridge
    if contents.impacts:
        tables |= _event_tables(contents)
    if contents.outlook:
        tables["parts"] = contents.parts
        tables |= trend.sheets(contents, names)
    if contents.assessment and len(capacity := contents.assessment.capacity):
        tables["capacity"] = capacity.assign(chance=100 * capacity.chance)
    if contents.track:
        tables["track"] = contents.track.scores
    if contents.revisions is not None:
        tables["revisions"] = contents.revisions
    return tables


def _event_tables(contents: Contents) -> dict[str, pd.DataFrame]:
    """Each with the rows of all events."""
    impacts, tables = contents.impacts, {}
    periods = [story.all_periods for impact in impacts for story in stories(contents) if story.impact is impact]
    events = [impact.event.name for impact in impacts]
    for name, columns in EVENT_SHEETS.items():
        parts = [getattr(source, name) for source in (periods if name in Periods._fields else impacts)]
        table = pd.concat(parts, keys=events, names=["event"]).reindex(columns=["series", *columns])
        tables[name] = table.reset_index("event").infer_objects()  # an empty table has no types
    return tables


def _actuals(contents: Contents, names: list[str]) -> pd.DataFrame:
    """A row a month and a column a series. A column goes by its place in `names`, as a name could be any word."""
    table = contents.panel.actuals(names).reset_index(drop=True).T
    return table.loc[table.first_valid_index() :].reset_index()


def _chart_data(contents: Contents) -> tuple[Subject, pd.DataFrame]:
    """The charted series and its months: the last ten years, or back to the year before its main event."""
    events = stories(contents)
    subject = events[0].subject if events and not contents.outlook else contents.lead
    columns, first = [contents.actual(subject.name).rename("actual")], shifted(contents.as_of, 1 - 10 * YEAR)
    if main := next(
        (event for event in events if event.subject.name == subject.name and event.row.verdict != "too long"), None
    ):
        columns.append(main.periods.monthly.set_index("month").expected)
        first = min(first, shifted(main.row.start, -YEAR))
    if contents.outlook:
        columns.append(rows_of(contents.forecast, subject.name).set_index("month")[["forecast", "lo95", "hi95"]])
    table = pd.concat(columns, axis=1, sort=True).loc[first:]
    return subject, table.asfreq("MS").rename_axis("month").reset_index()


def _heading(words: Words, column: str) -> str:
    stem = column.rstrip("0123456789.")
    return words(f"heading.{stem}", level=column.removeprefix(stem))


def _sheet(book: Workbook, sheet: Worksheet, words: Words, table: pd.DataFrame, labels: dict[str, str]) -> list[Column]:
    """Set a sheet up with its headings, and return the columns that go under them."""
    table, columns, headings = table.dropna(axis=1, how="all"), [], list(labels.values())
    for place, (name, column) in enumerate(table.items()):
        if name in CODED:
            column = column.map({code: words(f"{CODED[name]}.{code}") for code in column.dropna().unique()})
        elif name == "series":
            column = column.astype(str).replace({own: label for own, label in labels.items() if own != label})
        if pd.api.types.is_datetime64_any_dtype(column):
            column, width, style = _days(column), 11, "yyyy-mm"
        elif pd.api.types.is_numeric_dtype(column):
            width, style = 16, _number_format(column)
        else:
            width, style = min(50, max(12, *map(cell_len, column.dropna().unique().tolist())) + 2), "@"
        head, cells = _formats(book, style)
        heading = headings[name] if isinstance(name, int) else _heading(words, name)
        sheet.write_string(0, place, heading, head)  # `write` takes =1+1 for a formula
        sheet.set_column(place, place, width, cells)
        columns.append((column, cells))
    sheet.set_row(0, 48)  # the filter's buttons sit below two lines of heading
    sheet.set_landscape()
    sheet.set_paper(A4)
    sheet.fit_to_pages(1 + table.shape[1] // 20, 0)
    sheet.repeat_rows(0)
    sheet.repeat_columns(0)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    return columns


@memoized
def _formats(book: Workbook, style: str) -> tuple[Format, Format]:
    """Those of a column's heading and of its cells. Only the first of two formats that are alike is given a number."""
    side = {"align": "left", "indent": 1} if style == "@" else {"align": "right"}
    head = {"bold": True, "bottom": 1, "text_wrap": True, "valign": "top", "font_color": INK}
    return book.add_format(head | side), book.add_format({"num_format": style} | side)


def _days(months: pd.Series) -> pd.Series:
    """As a spreadsheet counts them."""
    return pd.Series((months.to_numpy() - np.datetime64("1899-12-30")) / np.timedelta64(1, "D"))


def _number_format(column: pd.Series) -> str:
    sizes = np.abs(column.to_numpy(float))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if (sizes.round() == sizes).all() or (typical := np.median(sizes)) >= 100:
        return "#,##0"
    return "#,##0.0" if typical >= 1 else "0.000" if typical >= 0.01 else "0.00E+00"


def _cover(book: Workbook, sheet: Worksheet, contents: Contents, remarks: str, picture: Chart) -> None:
    lines: list[tuple[str, dict[str, object]]] = [
        (first_screen.title(contents), {"bold": True}),
        (first_screen.dateline(contents), {}),
    ]
    if headline := first_screen.headline(contents):
        lines += [("", {}), (headline, {"bold": True})]
    lines += [(notice, {"bg_color": "#FDF3DC"}) for notice in first_screen.notices(contents)]
    for point in first_screen.points(contents):
        lines += [("", {}), (point.label, {"bold": True}), (point.sentence, {})]
    lines += [("", {}), (remarks, {"italic": True})]
    sheet.hide_gridlines(2)
    sheet.set_column_pixels(0, 0, WIDTH)
    sheet.set_paper(A4)
    sheet.fit_to_pages(1, 1)
    for row, (text, style) in enumerate(lines):
        # A file cannot ask for a row to fit its text, so its lines are counted, generously.
        points = 18 if row == 0 else 11
        sheet.set_row(row, 1.4 * points * (1 + cell_len(text) * points // 850))
        sheet.write_string(
            row,
            0,
            text,
            book.add_format({"text_wrap": True, "valign": "top", "font_color": INK, "font_size": points} | style),
        )
    sheet.insert_chart(len(lines) + 1, 0, picture)


def _cover_chart(book: Workbook, words: Words, subject: Subject, drawn: pd.DataFrame) -> Chart:
    picture, source = book.add_chart({"type": "line"}), words("sheet.chart")
    colours = {"actual": INK, "expected": "#B4491F", "forecast": BLUE}
    for place, name in enumerate(drawn.dropna(axis=1, how="all").columns[1:], start=1):
        picture.add_series(
            {
                "name": [source, 0, place],
                "categories": [source, 1, 0, len(drawn), 0],
                "values": [source, 1, place, len(drawn), place],
                # The chart's own copy of its figures, for a viewer that does not read them from the sheet.
                "categories_data": _days(drawn.month).tolist(),
                "values_data": [None if pd.isna(figure) else figure for figure in drawn[name]],
                "line": {"color": colours.get(name, PALE), "width": 2 if name in colours else 1},
            }
        )
    picture.set_title({"name": _chart_text(words("page.chart") + subject.heading), "name_font": {"size": 12}})
    ticks = {"major_unit": len(drawn) // 72 + 1, "major_unit_type": "years"} if len(drawn) > 36 else {}
    picture.set_x_axis({"date_axis": True, "num_format": "yyyy-mm"} | ticks)
    unit = {
        "name": _chart_text(words.delivered()),
        "name_font": {"bold": False},
        "num_format": _number_format(drawn.actual),
    }
    picture.set_y_axis({"min": 0, "major_gridlines": {"visible": True, "line": {"color": "#E3E7EA"}}} | unit)
    picture.set_legend({"position": "bottom"})
    picture.set_size({"width": WIDTH, "height": 360})
    return picture


def _chart_text(text: str) -> str:
    """XlsxWriter takes a title such as Expo!A1 for a reference to a cell, unless a word joiner parts it."""
    return text[:200].replace("!", "!\u2060")
