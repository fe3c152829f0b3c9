"""What the report says of the months to come."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from footfall.history.months import YEAR
from footfall.history.table import among
from footfall.report import layers, membership
from footfall.report.blocks import Block, Gallery, Link, Point, Section, Table
from footfall.report.caching import memoized
from footfall.report.charts import Layer, chart, sparks
from footfall.report.contents import Contents, rows_of
from footfall.report.latest import change, previous_forecast
from footfall.report.plan_cells import footnote, included, marked, names_of, untouched
from footfall.report.wording import relative_width

GALLERY = 12  # series with a chart of their own
VAGUE = 3  # where the range reaches this many times the forecast, the range is the headline


@memoized
def next_year(contents: Contents) -> pd.DataFrame:
    """Each series' next 12 months beside its last 12: all known, and ending no more than a quarter ago."""
    periods = contents.periods
    coming = periods[periods.period == "next 12 months"].set_index("series")
    years = sliding_window_view(contents.recent.reindex(coming.index).iloc[:, -15:], YEAR, axis=1).sum(axis=2)
    before = pd.DataFrame(years, coming.index).ffill(axis=1).iloc[:, -1]
    return coming.assign(before=before, change=change(coming.forecast, before))


@memoized
def expected(contents: Contents) -> Point:
    words, lead, coming = contents.words, contents.lead, next_year(contents)
    row = coming.loc[lead.name]
    figures = words.forecast(row.forecast, row.lo95, row.hi95)
    if row.hi95 > VAGUE * row.forecast:
        figure = words("language.range", **figures)
        sentences = [_total_sentence(contents, row)]
    else:
        now, before = contents.full.expected.iloc[:, :YEAR], contents.recent.iloc[:, -YEAR:]
        figure = figures["amount"]
        sentences = [
            _total_sentence(contents, row, _change_clause(contents, row)),
            membership.like_for_like(contents, "forecast.alike", now, before),
        ]
    sentences.append(_scope(contents))
    return Point(words("forecast.label") + lead.heading, words.figure(figure), words.sentences(*sentences), "forecast")


def last_year(contents: Contents, remark: str = "") -> Point | None:
    """The lead's last 12 months against the 12 before."""
    words, lead, recent = contents.words, contents.lead, contents.recent
    now, before = recent.iloc[:, -YEAR:], recent.iloc[:, -2 * YEAR : -YEAR]
    value, base = (months.loc[lead.name].sum(skipna=False) for months in (now, before))
    if pd.isna(value):
        return None
    against = words("latest.against", against=words.against(value, base)) if base > 0 else ""
    amount, when = words.amount(value), words.during(now.columns[0], now.columns[-1])
    sentence = words.sentences(
        words("latest.counted", amount=amount, of=lead.of, when=when, against=against),
        membership.like_for_like(contents, "latest.alike", now, before),
        remark,
    )
    return Point(words("column.last_twelve") + lead.heading, words.figure(amount), sentence)


def fan(contents: Contents, actual: pd.Series, coming: pd.DataFrame) -> list[Layer]:
    """A series' past and its rows of the forecast table."""
    return layers.fan(contents.words, actual, coming.set_index("month"), contents.levels)


def by_month(contents: Contents, most: int | None = None) -> Table:
    words, name = contents.words, contents.lead.name
    rows = contents.lead_forecast.set_index("month").iloc[:most]
    rows = rows.assign(
        before=contents.actual(name).reindex(rows.index.shift(-YEAR, "MS")).to_numpy(), then=_previous(contents)
    )
    labels = words.months(rows.index)
    months = len(rows)
    if total := months == YEAR:
        rows = pd.concat([rows, next_year(contents).loc[[name]].assign(before=rows.before.sum(skipna=False))])
        labels.append(words("forecast.twelve"))
    scale, widths = words.scale(rows.forecast), np.array(relative_width(rows.forecast, rows.lo95, rows.hi95))
    widths[:months] = np.median(np.nan_to_num(widths[:months], posinf=1))  # they are read against each other
    then = rows.assign(override=_previously_overridden(contents))
    columns = {
        words("column.month"): labels,
        words("column.forecast"): marked(scale.estimates(rows.forecast), rows),
        words("override.untouched"): scale.estimates(untouched(rows)),
        **scale.intervals(rows, contents.levels, widths),
        words("column.year_before"): list(map(scale.actual, rows.before)),
        words("column.previous"): marked(scale.estimates(rows.then), then),
    }
    title = words("forecast.by_month") + contents.lead.heading
    note = words.sentences(words("forecast.ranges") if total else "", footnote(words, rows) or footnote(words, then))
    return Table.of(title, scale.unit, columns, note=note, total=total)


def by_series(contents: Contents, most: int, drawn: int = 0) -> Table:
    assert contents.outlook
    words, coming = contents.words, next_year(contents)
    rows = coming.loc[contents.ranked(coming.index)[:most]]
    scale, widths = words.scale(rows.forecast), relative_width(rows.forecast, rows.lo95, rows.hi95)
    short = contents.recent.reindex(contents.outlook.short)
    marks = {
        name: "forecast.new" if new else "forecast.short"
        for name, new in short.iloc[:, :-YEAR].isna().all(axis=1).items()
    }
    columns: dict[str, Sequence[str]] = {
        words("column.series"): [
            Link(words(marks[name], name=name) if name in marks else contents.label(name), name) for name in rows.index
        ],
        words("column.last_twelve"): list(map(scale.actual, rows.before)),
        words("column.next_twelve"): marked(scale.estimates(rows.forecast), rows),
        words("language.level", level=95): scale.ranges(rows.lo95, rows.hi95, widths),
        words("column.change"): words.changes(rows.change),
    }
    names = rows.index[:drawn]
    lines = {"forecast": contents.full.expected.loc[names], "actual": contents.recent.iloc[:, -2 * YEAR :].loc[names]}
    note = words.sentences(words("forecast.order"), footnote(words, rows), words.cut(len(rows), len(coming)))
    small = {"sparks": sparks(lines), "spark_head": words("column.spark")}
    return Table.of(words("forecast.by_series"), scale.unit, columns, note=note, searchable=True, **small)


def section(contents: Contents) -> Section:
    assert contents.outlook
    words, lead = contents.words, contents.lead
    actual, coming = contents.recent.loc[lead.name].iloc[-13:].dropna(), contents.lead_forecast
    drawn = fan(contents, actual, coming)
    drawn.insert(-2, Layer("earlier", words("column.previous"), _previous(contents)))
    blocks: list[Block] = [
        _current_year(contents),
        chart(words, words("forecast.chart") + lead.heading, drawn, words("forecast.reading")),
        by_month(contents),
        *_capacity(contents),
    ]
    if len(contents.full.names) > 1:
        blocks += [_breadth(contents), _gallery(contents), by_series(contents, contents.listed, Table.DRAWN)]
    return Section(words("forecast.title"), blocks)


def _scope(contents: Contents) -> str:
    """How much of the file the lead stands for, where that is not all of it."""
    words, lead, hierarchy = contents.words, contents.lead, contents.full.hierarchy
    own = set(hierarchy.leaves) - hierarchy.remainders.keys()
    if not lead.whole:
        return words("forecast.one_of", count=len(own))
    held = own.intersection(hierarchy.members.get(lead.name, own))
    declared = lead.name in contents.settings.groups
    return words("forecast.part_of", held=words.number(len(held)), count=len(own)) if declared and held != own else ""


def _previous(contents: Contents) -> pd.Series:
    return previous_forecast(contents).loc[contents.lead.name]


def _previously_overridden(contents: Contents) -> pd.Series:
    """True for each month in which an override reached the lead's previous forecast. The others are left out."""
    previous, name = contents.previous, contents.lead.name
    if previous is None or "override" not in previous:
        return pd.Series(dtype=object)
    own = among(previous.series, [name, *contents.hierarchy.members.get(name, ())])
    return pd.Series(True, previous.month[own & previous.override.notna()].unique())


def _change_clause(contents: Contents, row: pd.Series) -> str:
    """The clause that compares the forecast with the lead's latest 12 known months."""
    if not row.before > 0:
        return ""
    words, until = contents.words, contents.recent.loc[contents.lead.name].rolling(YEAR).sum().last_valid_index()
    key = "forecast.against" if until == contents.as_of else "forecast.against_earlier"
    return words(key, against=words.against(row.forecast, row.before), month=words.month(until))


def _total_sentence(contents: Contents, row: pd.Series, against: str = "") -> str:
    words = contents.words
    when, figures = words.during(row["first"], row["last"]), words.forecast(row.forecast, row.lo95, row.hi95)
    key = (
        "forecast.vague" if row.hi95 > VAGUE * row.forecast else "forecast.expected" if row.hi95 else "forecast.nothing"
    )
    return words.sentences(words(key, of=contents.lead.of, when=when, against=against, **figures), included(words, row))


def _current_year(contents: Contents) -> str:
    words, lead = contents.words, contents.lead
    rows = rows_of(contents.periods, lead.name).set_index("period")
    row = rows.loc["current year"]
    if not (row["first"] <= contents.as_of < row["last"] and row.forecast >= 0):
        row = rows.loc["next 12 months"]
    counted = words("forecast.counted", amount=words.amount(row.actual)) if row.actual else ""
    coming = contents.lead_forecast.iloc[:YEAR]
    top = coming.loc[coming.forecast.idxmax()]
    peak = words("forecast.peak", month=words.month(top.month), amount=words.amount(top.forecast))
    return words.sentences(
        _total_sentence(contents, row), counted, peak if top.forecast > 1.05 * coming.forecast.median() else ""
    )


def _breadth(contents: Contents) -> str:
    words, sums = contents.words, [*contents.totals, *contents.hierarchy.remainders]
    coming = next_year(contents).drop(sums, errors="ignore").dropna(subset="before")
    rise = words("forecast.rising", count=(coming.lo95 > coming.before).sum())
    fall = words("forecast.falling", count=(coming.hi95 < coming.before).sum())
    return words("forecast.breadth", count=len(coming), rise=rise, fall=fall) if len(coming) > 2 else ""


def _gallery(contents: Contents) -> Gallery:
    words, names = contents.words, contents.ranked(contents.full.names)[1 : GALLERY + 1]
    coming = contents.forecast[contents.forecast.series.isin(names)]
    past = contents.recent.reindex(names)
    charts = [
        chart(words, Link(contents.label(name), name), fan(contents, past.loc[name], rows_of(coming, name)), small=True)
        for name in names
    ]
    title = "forecast.largest" if len(contents.full.names) > GALLERY + 1 else "forecast.others"
    return Gallery(words(title), words("forecast.own_scale"), charts)


def _capacity(contents: Contents) -> list[Block]:
    if not contents.assessment or contents.assessment.capacity.empty:
        return []
    words, capacity = contents.words, contents.assessment.capacity
    risky = capacity[capacity.chance >= 0.05]
    if risky.empty:
        return [words("capacity.none")]
    rows = risky.nlargest(24, "chance").sort_index()
    scale = words.scale(rows.capacity)
    columns = {
        words("column.series"): names_of(contents, rows),
        words("column.month"): words.months(rows.month),
        words("column.capacity"): list(map(scale.actual, rows.capacity)),
        words("column.chance"): list(map(words.chance, rows.chance)),
    }
    note = words.sentences(words("capacity.note"), words.cut(len(rows), len(risky)))
    return [
        Table.of(words("capacity.title"), scale.unit, columns, note=note, text_columns=1 + bool(contents.lead.heading))
    ]
