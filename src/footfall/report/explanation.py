"""Why the forecast is what it is, and how earlier forecasts fared."""

import numpy as np
import pandas as pd

from footfall.history.months import YEAR, shifted
from footfall.report.blocks import Block, Section, Table
from footfall.report.charts import Chart, Layer, chart
from footfall.report.contents import Contents, rows_of
from footfall.report.forecast import monthly_width, next_year
from footfall.report.wording import Scale, relative_width

PARTS = ["level", "trend", "season", "holidays", "recovery", "drivers"]
VINTAGES = 24  # earlier forecasts drawn, of each kind
FAILING = 60  # per cent held by 95 % ranges. Of one series' six months, three must miss: 1 in 450 by chance


def parts(contents: Contents) -> Section:
    words, lead = contents.words, contents.lead
    months = rows_of(contents.full.parts(), lead.name).set_index("month")[PARTS].iloc[:YEAR]
    forecast = months.sum(axis=1)
    months = months.loc[:, (months.abs().max() > 1e-6 * forecast.max()) | (months.columns == "level")]
    # Each part stands on those before it that have its sign.
    ends = months.clip(lower=0).cumsum(axis=1).where(months >= 0, months.clip(upper=0).cumsum(axis=1))
    bars = [Layer(part, words(f"parts.{part}"), ends[part], ends[part] - months[part], bars=True) for part in months]
    layers = [*bars[::-1], Layer("actual", words("column.forecast"), forecast)]
    ranks = {"busiest": forecast.idxmax(), "quietest": forecast.idxmin()}
    scale, year = words.scale(forecast), next_year(contents).loc[lead.name]
    columns = {
        words("parts.part"): [*(words(f"parts.{part}") for part in months), words("column.forecast")],
        **{
            words(f"parts.{rank}", month=words.month(month, "short")): _adding_up(
                scale, months.loc[month], monthly_width(contents)
            )
            for rank, month in ranks.items()
        },
        words("column.next_twelve"): _adding_up(
            scale, months.sum(), relative_width(year.forecast, year.lo95, year.hi95)
        ),
    }
    meanings = words.sentences(*(words(f"parts.{part}_means") for part in months))
    return Section(
        words("parts.title"),
        [
            words.sentences(words("parts.text"), meanings),
            chart(words, words("parts.chart") + lead.heading, layers),
            Table.of(words("parts.table") + lead.heading, scale.unit, columns, total=True),
        ],
    )


def _adding_up(scale: Scale, amounts: pd.Series, width: float) -> list[str]:
    """The parts, rounded to one step as a small one is known no better than a large one; then their sum."""
    step = 10 ** np.floor(np.log10(amounts.abs().max() * scale.factor or 1) - 2) / scale.factor
    cells = [scale.actual(round(amount / step) * step, signed=part != "level") for part, amount in amounts.items()]
    return cells + scale.estimates([max(amounts.sum(), 0)], width)


def recent_record(contents: Contents) -> str:
    """How the latest months went, against the seasonal naive."""
    if not contents.track or not (recent := contents.track.recent):
        return ""
    words = contents.words
    errors = {"error": words.percent(recent.error), "naive": words.percent(recent.naive_error)}
    text = words(f"track.recent_{recent.kind}", period=words.period(recent.first, recent.last), **errors)
    return words.sentences(words("track.worse"), text, words("track.care")) if recent.worse else text


def undercoverage(contents: Contents) -> str:
    """A notice of ranges that have lately held far fewer outcomes than they promise."""
    if not contents.track or not (recent := contents.track.recent) or not recent.held <= FAILING:
        return ""
    words = contents.words
    return words("track.strayed", period=words.period(recent.first, recent.last), share=words.percent(recent.held))


def scores(contents: Contents) -> list[Table]:
    if not contents.track or contents.track.scores.empty:
        return []
    words, tables = contents.words, list[Table]()
    for kind, rows in contents.track.scores.groupby("kind"):
        reach = zip(rows.nearest, rows.furthest, strict=True)
        columns = {
            words("track.ahead"): [words("language.range", low=a, high=b) if a < b else str(a) for a, b in reach],
            words("track.forecasts"): list(map(words.number, rows.forecasts)),
            words("track.error"): list(map(words.percent, rows.error)),
            words("track.naive"): list(map(words.percent, rows.naive_error)),
        } | {
            words("track.inside", level=name.removeprefix("inside")): list(map(words.percent, rows[name]))
            for name in rows.filter(like="inside")
        }
        note = words.sentences(words("track.measure"), words("track.middle") if contents.lead.heading else "")
        tables.append(Table.of(words(f"track.{kind}"), "", columns, note="" if tables else note))
    return tables


def track(contents: Contents) -> Section:
    words, tables = contents.words, scores(contents)
    if not contents.track or not tables:
        return Section(words("track.title"), [words("track.none")])
    rows = rows_of(contents.track.checked, contents.lead.name)
    backfilled = words("track.apart") if (contents.track.scores.kind == "reconstructed").any() else ""
    blocks: list[Block] = [words.sentences(recent_record(contents) or words("track.early"), backfilled)]
    return Section(words("track.title"), [*blocks, *([_vintages(contents, rows)] if len(rows) else []), *tables])


def _vintages(contents: Contents, rows: pd.DataFrame) -> Chart:
    words = contents.words
    rows = rows[rows.groupby("kind").as_of.rank(method="dense", ascending=False) <= VINTAGES]
    actual = contents.actual(contents.lead.name).loc[shifted(rows.month.min(), -YEAR) : rows.month.max()]
    earlier = [
        Layer(kind, words(f"track.{kind}"), pd.concat([actual.loc[made:made], some.set_index("month").forecast]))
        for (kind, made), some in rows.sort_values("month").groupby(["kind", "as_of"])
    ]
    layers = [*earlier[::-1], Layer("actual", words("column.actual"), actual)]
    return chart(words, words("track.chart") + contents.lead.heading, layers, words("track.reading"))
