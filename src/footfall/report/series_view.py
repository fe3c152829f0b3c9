"""Every series' own view: its chart, months, years, events, trend, track record and parts."""

import numpy as np
import pandas as pd

from footfall.events.effects import VERDICTS
from footfall.history.months import YEAR, shifted, year_start
from footfall.history.table import among
from footfall.report import doubts, layers, planning, track_record, trend
from footfall.report.blocks import Block, Point, Section, Table
from footfall.report.charts import Layer
from footfall.report.event_story import EventStory, quotable, stories
from footfall.report.forecast import VAGUE, next_year
from footfall.report.latest import change, counted, latest_month
from footfall.report.plan_cells import marked
from footfall.report.views import FEW, Views, marker
from footfall.report.wording import BLANK

TREND = 10 * YEAR  # months of a view's trend
YEARS = 5  # past years in a view's table


def view(views: Views) -> list[Section]:
    """The first section has no title, and opens the view."""
    contents, words = views.contents, views.contents.words
    coming = _coming(views)
    past = views.actual.iloc[-3 * YEAR :]
    drawn = [Layer("actual", words("column.actual"), past)]
    if contents.outlook:
        drawn = layers.fan(words, past, coming, contents.levels)
    picture = views.chart(words("page.chart"), drawn, words("page.ranges") if contents.outlook else "")
    return [
        Section("", [_cautions(views), _points(views), picture]),
        Section(words("plan.title"), planning.view(views)),
        Section(words("view.parts"), [_parts(views)]),
        Section(words("view.figures"), [*_months(views, coming), _years(views)]),
        Section(words("trend.title"), _trend(views)),
        Section(words("view.events"), _events(views)),
        Section(words("track.title"), track_record.view(views)),
    ]


def _coming(views: Views) -> pd.DataFrame:
    """The slots of the forecast and its ranges, with a row a month."""
    contents = views.contents
    if not contents.outlook:
        return pd.DataFrame()
    rows = views.forecast.set_index(["series", "month"])
    if "override" in rows:  # the model's own line is drawn only for a series that has another
        rows["untouched"] = rows.untouched.where(rows.override.notna().groupby("series").transform("any"))
    columns = rows.filter(regex=r"^(forecast|lo|hi|untouched)")
    return pd.DataFrame({name: views.grid(rows[name].unstack()) for name in columns})


def _cautions(views: Views) -> str:
    contents, words = views.contents, views.contents.words
    said = pd.Series(doubts.late_notices(contents), views.names, dtype=str).fillna("")
    odd = contents.doubts[among(contents.doubts.series, views.names) & contents.doubts.month.isin(views.past[-YEAR:])]
    for name, months in odd.groupby("series").month:
        doubt = words("view.doubt", count=len(months), months=words.names(list(map(words.month, months))))
        said[name] = words.sentences(said[name], doubt)
    outlook = contents.outlook
    for key, names in {"short": outlook.short, "left_out": outlook.left_out}.items() if outlook else ():
        said[among(said.index, names)] += words("language.space") + words(f"view.{key}")
    said += words("language.space") + planning.view_notices(views).reindex(said.index, fill_value="")
    return views.text(said.str.strip())


def _points(views: Views) -> list[Point]:
    contents, words = views.contents, views.contents.words
    month = latest_month(contents).loc[views.names]
    outside = month.side.isin(["above", "below"])

    def point(label: str, amounts: list[str], *sentences: list[str], tone: str = "") -> Point:
        figure = views.text([words.figure(amount) if amount != BLANK else "" for amount in amounts])
        said = [
            words.sentences(*own) if amount != BLANK else "" for amount, *own in zip(amounts, *sentences, strict=True)
        ]
        return Point(label, figure, views.text(said), tone)

    def compared(key: str, changes: pd.Series) -> list[str]:
        return [words(key, against=words.against(100 + own, 100)) if np.isfinite(own) else "" for own in changes]

    points = [
        point(
            words.month(contents.as_of),
            list(map(words.amount, month.actual)),
            compared("view.missed", month.missed.mask(outside)),
            compared("view.outside", month.missed.where(outside)),
            marked([""] * len(month), month, words("override.then")),
            compared("view.growth", month.growth),
        )
    ]
    if (first := year_start(contents.as_of, contents.settings.year_starts)) < contents.as_of:
        label = words("news.year") + words("language.heading", name=words.period(first, contents.as_of, "short"))
        points.append(
            point(label, list(map(words.amount, month.to_date)), compared("view.growth", month.to_date_growth))
        )
    if contents.outlook:
        year = next_year(contents).reindex(views.names)
        figures = list(map(words.forecast, year.forecast, year.lo95, year.hi95))
        vague = year.hi95 > VAGUE * year.forecast
        points.append(
            point(
                words("forecast.label"),
                [own["amount"] for own in figures],
                compared("view.change", year.change.mask(vague)),
                [
                    words("view.vague" if wide else "view.range", **own)
                    for own, wide in zip(figures, vague, strict=True)
                ],
                marked([""] * len(year), year, words("override.included")),
                tone="forecast",
            )
        )
    return points


def _parts(views: Views) -> Table:
    contents, words = views.contents, views.contents.words
    month = latest_month(contents)
    columns = {
        words("column.series"): [words("column.series")],
        words.month(contents.as_of, "short"): [marker(views.actual.iloc[-1], "count")],
        words("news.missed"): [views.cell(month.missed, "change")],
        words("news.growth"): [views.cell(month.growth, "change")],
    }
    if contents.outlook:
        year = next_year(contents)
        columns |= {
            words("column.last_twelve"): [views.cell(year.before, "count")],
            words("column.next_twelve"): [views.cell(year.forecast, "estimate")],
            words("column.change"): [views.cell(year.change, "change")],
        }
    return Table.of(
        words("view.parts_table"), words("language.axis"), columns, searchable=True, shown=20, of_parts=True
    )


def _months(views: Views, coming: pd.DataFrame) -> list[Table]:
    contents, words = views.contents, views.contents.words

    def year_before(months: pd.DatetimeIndex) -> list[str]:
        slots = views.actual.reindex(months.shift(-YEAR, "MS"))
        return [marker(int(slot), "count") if pd.notna(slot) else BLANK for slot in slots]

    months, tables = views.past[-YEAR:], []
    if contents.outlook:
        marks = views.forecast.filter(["series", "month", "override"])
        ranges = {
            words("language.level", level=level): [
                words("language.range", low=marker(low, "estimate"), high=marker(high, "estimate"))
                for low, high in zip(coming[f"lo{level}"], coming[f"hi{level}"], strict=True)
            ]
            for level in map("{:g}".format, contents.levels)
        }
        columns = {
            words("column.month"): words.months(coming.index),
            words("column.forecast"): [
                marker(slot, "estimate") + planning.view_marks(views, marks[marks.month == month])
                for month, slot in coming.forecast.items()
            ],
        }
        tables.append(Table.of(words("forecast.by_month"), words("language.axis"), columns | ranges))
    before = views.actuals.reindex(columns=months.shift(-YEAR, "MS")).set_axis(months, axis=1)
    columns = {
        words("column.month"): words.months(months),
        words("column.actual"): [marker(slot, "count") for slot in views.actual[months]],
        words("column.year_before"): year_before(months),
        words("column.change"): [views.cell(change(views.actuals[month], before[month]), "change") for month in months],
    }
    return [*tables, Table.of(words("column.last_twelve"), words("language.axis"), columns)]


def _years(views: Views) -> Table:
    """The years that are over, the one that the next month lies in, and each later one that the horizon holds."""
    contents, words = views.contents, views.contents.words
    current = year_start(shifted(contents.as_of, 1), contents.settings.year_starts)

    def ended(first: pd.Timestamp) -> pd.Series:
        return counted(contents, shifted(first, -YEAR), shifted(first, -1), throughout=True)

    def row(first: pd.Timestamp, cells: list[str], whole: pd.Series, before: pd.Series) -> list[str]:
        period = words.period(first, shifted(first, YEAR - 1), "short")
        return [period, *cells, views.cell(change(whole, before), "change")]

    rows = []
    for first in (shifted(current, -YEAR * back) for back in range(YEARS, 0, -1)):
        actual = counted(contents, first, shifted(first, YEAR - 1))
        rows.append(row(first, [views.cell(actual, "count"), BLANK, BLANK], actual, ended(first)))
    if contents.outlook:
        years, before = contents.periods[contents.periods.period != "next 12 months"], ended(current)
        for first, year in years.set_index("series").groupby("first"):
            forecast, low, high = (views.cell(year[column], "estimate") for column in ("forecast", "lo95", "hi95"))
            so_far = BLANK if first > contents.as_of else words("view.so_far", amount=views.cell(year.actual, "count"))
            forecast += planning.view_marks(views, year.reset_index())
            cells = [so_far, forecast, words("language.range", low=low, high=high)]
            rows.append(row(first, cells, year.forecast, before))
            before = year.forecast
    head = [*(words(f"column.{key}") for key in ("year", "actual", "forecast")), words("language.level", level=95)]
    return Table(words("view.years"), words("language.axis"), [*head, words("column.change")], rows)


def _trend(views: Views) -> list[Block]:
    contents, words = views.contents, views.contents.words
    if not contents.outlook or not (names := trend.smoothed(contents, views.names)):
        return []
    grids = contents.adjustment.grids(names, min(len(views.past), TREND))
    line = views.grid(grids.trend, rough=True)
    drawn = [Layer("adjusted", words("column.actual"), views.actual), Layer("tendency", words("trend.trend"), line)]
    if len(views.names) <= FEW:
        drawn[0] = Layer("adjusted", words("trend.adjusted"), views.grid(grids.adjusted, rough=True))
    picture = views.chart(words("view.trend"), drawn, words("trend.note") if len(views.names) <= FEW else "", line)
    return [views.text(trend.sentences(contents, views.names)), picture]


def _events(views: Views) -> list[Block]:
    contents, words = views.contents, views.contents.words
    rows, charts = [], list[Block]()
    for story in stories(contents):
        own = story.impact.summary.set_index("series").loc[lambda rows: among(rows.index, views.names)]
        said = quotable(own)
        low, high = (views.cell(said[f"effect_{end}95"], "effect") for end in ("lo", "hi"))
        rows.append(
            [
                story.name,
                views.text(pd.Series(words.periods(own.start, own.end), own.index)),
                views.cell(said.effect, "effect"),
                words("language.range", low=low, high=high),
                views.cell(said.percent, "change"),
                views.cell(said.money / words.size, "effect"),
                views.text(own.verdict.map({verdict: words(f"verdict.{verdict}") for verdict in VERDICTS})),
                views.text(pd.Series(story.recoveries(own), own.index).replace(BLANK, "")),
            ]
        )
        charts += _event_chart(views, story, own)
    if not rows:
        return []
    head = [words(f"column.{key}") for key in ("event", "period", "effect")] + [words("language.level", level=95)]
    head += [words("column.percent"), story.money_heading, words("column.verdict"), words("recovery.label")]
    return [Table(words("view.effects"), words("language.axis"), head, rows, text_columns=2), *charts]


def _event_chart(views: Views, story: EventStory, summary: pd.DataFrame) -> list[Block]:
    """From the year before an event to the year after, as far as the view's past reaches."""
    words, study, contrast = views.contents.words, story.impact.tables.study, story.impact.tables.contrast
    rows = pd.Index(study.names).get_indexer(summary.index)
    grid = np.where(contrast.counted[rows], contrast.expected[rows], np.nan)
    grid[summary.verdict == "too long", YEAR:] = np.nan
    expected = pd.DataFrame(grid, summary.index, contrast.months).loc[:, views.past[0] :].dropna(axis=1, how="all")
    if expected.empty:
        return []
    months = pd.DataFrame({"expected": views.grid(expected, rough=True), "actual": views.actual[expected.columns]})
    around = views.actual[shifted(months.index[0], -YEAR) : shifted(months.index[-1], YEAR)]
    drawn = [*layers.gap(words, around.iloc[:0], months, "unclear"), Layer("actual", words("column.actual"), around)]
    return [views.chart(story.name, drawn, needs=months.expected)]
