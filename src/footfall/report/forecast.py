"""What the report says of the months to come."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from footfall.history.months import YEAR
from footfall.report import membership
from footfall.report.blocks import Block, Gallery, Point, Section, Table
from footfall.report.charts import Layer, chart, spark
from footfall.report.contents import Contents, rows_of
from footfall.report.wording import BLANK, relative_width

GALLERY = 12  # series with a chart of their own
SPARKS = 500  # series with a small one in the table
VAGUE = 3  # where the range reaches this many times the forecast, the range is the headline


def next_year(contents: Contents) -> pd.DataFrame:
    """Each series' next 12 months beside its last 12: all known, and ending no more than a quarter ago."""
    periods = contents.periods
    coming = periods[periods.period == "next 12 months"].set_index("series")
    years = sliding_window_view(contents.recent.reindex(coming.index).iloc[:, -15:], YEAR, axis=1).sum(axis=2)
    before = pd.DataFrame(years, coming.index).ffill(axis=1).iloc[:, -1]
    return coming.assign(before=before, change=100 * (coming.forecast / before.where(before > 0) - 1))


def expected(contents: Contents) -> Point:
    words, lead, coming = contents.words, contents.lead, next_year(contents)
    row = coming.loc[lead.name]
    figures = words.estimate(row.forecast, row.lo95, row.hi95)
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
    sentences.append(words("forecast.one_of", count=len(coming)) if not lead.whole else "")
    return Point(words("forecast.label") + lead.heading, figure, words.sentences(*sentences), "forecast")


def revised(contents: Contents) -> Point | None:
    """What changed since the last forecast, over the months that both cover."""
    words, lead, previous = contents.words, contents.lead, contents.previous
    if previous is None:
        return None
    both = contents.forecast.merge(previous[["series", "month", "forecast"]], on=["series", "month"])
    # A group's members may have changed, so it is compared through those that both forecasts hold.
    kept = sorted({*_compared_series(contents)}.intersection(previous.series.unique()))
    both = both[both.series.isin(kept)].assign(series=lead.name) if lead.whole else both
    sums = both.groupby("series")[["forecast_x", "forecast_y"]].sum().query("forecast_y > 0")
    if sums.empty:
        return None
    ratio = (sums.forecast_x / sums.forecast_y).median()
    sentence = words(
        "change.revised" if lead.whole else "change.breadth",
        of=lead.of,
        period=words.period(both.month.min(), both.month.max()),
        against=words.against(ratio, 1),
    )
    then = previous[previous.series.isin(kept) & (previous.month == contents.as_of)].forecast.sum()
    actual = contents.recent[contents.as_of]
    if lead.whole and then > 0 and pd.notna(actual.get(lead.name)):
        against = words.against(actual.reindex(kept).sum(), then)
        sentence = words.sentences(sentence, words("change.came", month=words.month(contents.as_of), against=against))
    if lead.name in contents.settings.groups:
        whole = [rows_of(table, lead.name) for table in (contents.forecast, previous)]
        stated = [rows.forecast[rows.month.isin(both.month)].sum() for rows in whole]
        sentence = words.sentences(sentence, words("change.regrouped") if not np.allclose(stated, sums.iloc[0]) else "")
    figure = words.percent(100 * (ratio - 1), signed=True) if abs(ratio - 1) >= 0.005 else words("change.none")
    return Point(words("change.label"), words.against(ratio, 1) if ratio >= 2 else figure, sentence)


def _compared_series(contents: Contents) -> list[str]:
    """The series through which the lead is compared with an earlier forecast: itself, if the file states it."""
    name = contents.lead.name
    return [name] if name in contents.hierarchy.stated else contents.full.hierarchy.members.get(name, [name])


def latest(contents: Contents, months: int, remark: str = "") -> Point | None:
    """The lead's latest figures against a year before."""
    words, lead = contents.words, contents.lead
    figures = contents.recent.loc[lead.name]
    now, before = figures.iloc[-months:], figures.iloc[-months - YEAR : -YEAR].sum(skipna=False)
    if now.isna().any():
        return None
    against = words("latest.against", against=words.against(now.sum(), before)) if before > 0 else ""
    amount, when = words.amount(now.sum()), words.during(now.index[0], now.index[-1])
    sentence = words("latest.counted", amount=amount, of=lead.of, when=when, against=against)
    alike = membership.like_for_like(
        contents, "latest.alike", contents.recent.iloc[:, -months:], contents.recent.iloc[:, -months - YEAR : -YEAR]
    )
    return Point(words("latest.label", count=months) + lead.heading, amount, words.sentences(sentence, alike, remark))


def fan(contents: Contents, actual: pd.Series, coming: pd.DataFrame) -> list[Layer]:
    """A series' past and its forecast, which sets out from the last figure."""
    words, coming = contents.words, coming.set_index("month")
    start = actual[actual.index == contents.as_of]

    def joined(column: str) -> pd.Series:
        return pd.concat([start, coming[column]])

    bands = [
        Layer(style, words("language.level", level=f"{level:g}"), joined(f"lo{level:g}"), joined(f"hi{level:g}"))
        for level, style in zip(contents.levels[::-1], ("fan", "fan inner", "fan core"), strict=False)
    ]
    return [
        *bands,
        Layer("forecast", words("column.forecast"), joined("forecast")),
        Layer("actual", words("column.actual"), actual),
    ]


def monthly_width(contents: Contents) -> float:
    """The one relative width by which all of the lead's months are rounded, as they are read against each other."""
    rows = rows_of(contents.forecast, contents.lead.name)
    return float(np.median(np.nan_to_num(relative_width(rows.forecast, rows.lo95, rows.hi95))))


def by_month(contents: Contents) -> Table:
    words, name = contents.words, contents.lead.name
    rows = rows_of(contents.forecast, name).set_index("month")
    rows = rows.assign(
        before=contents.actual(name).reindex(rows.index.shift(-YEAR, "MS")).to_numpy(), then=_previous(contents)
    )
    labels = [words.month(month, "short") for month in rows.index]
    months = len(rows)
    if total := months == YEAR:
        rows = pd.concat([rows, next_year(contents).loc[[name]].assign(before=rows.before.sum(skipna=False))])
        labels.append(words("forecast.twelve"))
    scale, widths = words.scale(rows.forecast), np.array(relative_width(rows.forecast, rows.lo95, rows.hi95))
    widths[:months] = monthly_width(contents)
    columns = {
        words("column.month"): labels,
        words("column.forecast"): scale.estimates(rows.forecast, widths),
        **{
            words("language.level", level=level): scale.ranges(rows[f"lo{level}"], rows[f"hi{level}"], widths)
            for level in map("{:g}".format, contents.levels)
        },
        words("column.year_before"): list(map(scale.actual, rows.before)),
        words("column.previous"): scale.estimates(rows.then, widths),
    }
    title = words("forecast.by_month") + contents.lead.heading
    return Table.of(title, scale.unit, columns, note=words("forecast.ranges") if total else "", total=total)


def by_series(contents: Contents, most: int, sparks: int = 0) -> Table:
    assert contents.outlook
    words, coming = contents.words, next_year(contents)
    rows = coming.loc[contents.ranked(coming.index)[:most]]
    scale, widths = words.scale(rows.forecast), relative_width(rows.forecast, rows.lo95, rows.hi95)
    short = contents.recent.reindex(contents.outlook.short)
    marks = {
        name: "forecast.new" if new else "forecast.short"
        for name, new in short.iloc[:, :-YEAR].isna().all(axis=1).items()
    }
    columns = {
        words("column.series"): [
            words(marks[name], name=name) if name in marks else contents.label(name) for name in rows.index
        ],
        words("column.last_twelve"): list(map(scale.actual, rows.before)),
        words("column.next_twelve"): scale.estimates(rows.forecast, widths),
        words("language.level", level=95): scale.ranges(rows.lo95, rows.hi95, widths),
        words("column.change"): [words.percent(change, signed=True) for change in rows.change],
    }
    past, ahead = contents.recent.iloc[:, -2 * YEAR :].reindex(rows.index[:sparks]), contents.full.expected
    drawn = [
        spark([Layer("forecast", "", ahead.loc[name]), Layer("actual", "", actual)]) for name, actual in past.iterrows()
    ]
    note = words.sentences(words("forecast.order"), words.cut(len(rows), len(coming)))
    return Table.of(words("forecast.by_series"), scale.unit, columns, note=note, sparks=drawn, searchable=True)


def section(contents: Contents) -> Section:
    assert contents.outlook
    words, lead = contents.words, contents.lead
    actual, coming = contents.recent.loc[lead.name].iloc[-13:].dropna(), rows_of(contents.forecast, lead.name)
    layers = fan(contents, actual, coming)
    layers.insert(-2, Layer("earlier", words("column.previous"), _previous(contents)))
    blocks: list[Block] = [
        _current_year(contents),
        chart(words, words("forecast.chart") + lead.heading, layers, words("forecast.reading")),
        by_month(contents),
        *_capacity(contents),
    ]
    if len(contents.full.names) > 1:
        blocks += [_breadth(contents), _gallery(contents), by_series(contents, contents.listed, SPARKS)]
    return Section(words("forecast.title"), blocks)


def _previous(contents: Contents) -> pd.Series:
    earlier = contents.forecast.iloc[:0] if contents.previous is None else contents.previous
    if contents.lead.name in contents.hierarchy.implied:  # no row of the data files, but the sum of some
        parts = earlier[earlier.series.isin(contents.hierarchy.members[contents.lead.name])]
        return parts.groupby("month").forecast.sum()
    return rows_of(earlier, contents.lead.name).set_index("month").forecast


def _change_clause(contents: Contents, row: pd.Series) -> str:
    """The clause that compares the forecast with the lead's latest 12 known months."""
    if not row.before > 0:
        return ""
    words, until = contents.words, contents.recent.loc[contents.lead.name].rolling(YEAR).sum().last_valid_index()
    key = "forecast.against" if until == contents.as_of else "forecast.against_earlier"
    return words(key, against=words.against(row.forecast, row.before), month=words.month(until))


def _total_sentence(contents: Contents, row: pd.Series, against: str = "") -> str:
    words = contents.words
    when, figures = words.during(row["first"], row["last"]), words.estimate(row.forecast, row.lo95, row.hi95)
    key = (
        "forecast.vague" if row.hi95 > VAGUE * row.forecast else "forecast.expected" if row.hi95 else "forecast.nothing"
    )
    return words(key, of=contents.lead.of, when=when, against=against, **figures)


def _current_year(contents: Contents) -> str:
    words, lead = contents.words, contents.lead
    rows = rows_of(contents.periods, lead.name).set_index("period")
    row = rows.loc["current year"]
    if not (row["first"] <= contents.as_of < row["last"] and row.forecast >= 0):
        row = rows.loc["next 12 months"]
    counted = words("forecast.counted", amount=words.amount(row.actual)) if row.actual else ""
    coming = rows_of(contents.forecast, lead.name).iloc[:YEAR]
    top = coming.loc[coming.forecast.idxmax()]
    amount = words.large(top.forecast * words.size, monthly_width(contents))
    peak = words("forecast.peak", month=words.month(top.month), amount=amount)
    return words.sentences(
        _total_sentence(contents, row), counted, peak if top.forecast > 1.05 * coming.forecast.median() else ""
    )


def _breadth(contents: Contents) -> str:
    words, sums = contents.words, [*contents.totals, *contents.hierarchy.remainders]
    coming = next_year(contents).drop(sums, errors="ignore").dropna(subset="before")
    rise, fall = words.some((coming.lo95 > coming.before).sum()), words.some((coming.hi95 < coming.before).sum())
    return words("forecast.breadth", count=len(coming), rise=rise, fall=fall) if len(coming) > 2 else ""


def _gallery(contents: Contents) -> Gallery:
    words, names = contents.words, contents.ranked(contents.full.names)[1 : GALLERY + 1]
    coming = contents.forecast[contents.forecast.series.isin(names)]
    past = contents.recent.reindex(names)
    charts = [
        chart(words, contents.label(name), fan(contents, past.loc[name], rows_of(coming, name)), small=True)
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
        words("column.series"): list(rows.series) if contents.lead.heading else [BLANK] * len(rows),
        words("column.month"): [words.month(month, "short") for month in rows.month],
        words("column.capacity"): list(map(scale.actual, rows.capacity)),
        words("column.chance"): list(map(words.chance, rows.chance)),
    }
    note = words.sentences(words("capacity.note"), words.cut(len(rows), len(risky)))
    return [Table.of(words("capacity.title"), scale.unit, columns, note=note, words=1 + bool(contents.lead.heading))]
