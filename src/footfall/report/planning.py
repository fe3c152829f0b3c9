"""What the report says of the plan: targets, scenarios, overrides, whole years and revenue."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from footfall.history.months import YEAR
from footfall.history.table import among
from footfall.report import scenarios, targets
from footfall.report.blocks import Block, Heading, Point, Section, Table
from footfall.report.contents import Contents, rows_of
from footfall.report.latest import change
from footfall.report.plan_cells import MARK, footnote, in_money, included, marked, money_range, names_of
from footfall.report.views import Views
from footfall.report.wording import relative_width

NOTICED = 3  # overrides that the first screen spells out
UNMARKED = "\u2060"  # has no width. An empty text would show in a view's cell as a dash


def section(contents: Contents) -> Section | None:
    words = contents.words
    parts = {
        "target.title": targets.blocks(contents),
        "scenario.title": scenarios.blocks(contents),
        "override.title": _overrides(contents),
        "plan.years": _years(contents),
        "revenue.title": _revenue(contents),
    }
    parts = {key: blocks for key, own in parts.items() if (blocks := list(filter(None, own)))}
    if len(parts) < 2:
        return next((Section(words(key), blocks) for key, blocks in parts.items()), None)
    return Section(words("plan.title"), [block for key, own in parts.items() for block in (Heading(words(key)), *own)])


def brief(contents: Contents) -> list[Block | Point]:
    """The same for a terminal."""
    if not contents.outlook:
        return []
    return [
        *_years(contents),
        targets.point(contents) or "",
        *targets.table(contents, 10),
        *scenarios.tables(contents)[:1],
        *_revenue(contents)[:1],
    ]


def view(views: Views) -> list[Block]:
    """What a series' own view says of its targets, its revenue and its scenarios."""
    contents, words = views.contents, views.contents.words
    if not contents.outlook:
        return []
    plan, blocks = contents.plan, list[Block]()
    if len(plan.targets):
        blocks.append(views.text(targets.sentences(contents, views.names)))
    if len(plan.revenue):
        coming = plan.revenue[(plan.revenue.period == "next 12 months") & among(plan.revenue.series, views.names)]
        blocks.append(
            views.text(pd.Series([_expected(contents, row, "") for _, row in coming.iterrows()], coming.series))
        )
    if len(plan.scenarios):
        rows = []
        for name, own in plan.scenarios[plan.scenarios.period == "next 12 months"].groupby("scenario", sort=False):
            own = own[own.difference != 0].set_index("series")
            forecast, low, high = (views.cell(own[column], "estimate") for column in ("forecast", "lo95", "hi95"))
            forecast += view_marks(views, own.reset_index())
            rows.append(
                [name, forecast, words("language.range", low=low, high=high), views.cell(own.difference, "effect")]
            )
        head = [words("scenario.column"), words("column.next_twelve"), words("language.level", level=95)]
        blocks.append(
            Table(words("scenario.table"), words("language.axis"), [*head, words("scenario.difference")], rows[1:])
        )
    return blocks


def view_notices(views: Views) -> pd.Series:
    """By name, the overrides that reach a series."""
    contents, words = views.contents, views.contents.words
    if not contents.outlook or not contents.outlook.overrides:
        return pd.Series(dtype=str)
    rows = views.forecast.dropna(subset="override")
    spans = rows.groupby(["series", "override"], sort=False).month.agg(["min", "max"])
    said = [words("override.view", period=words.period(*ends), reason=key[1]) for key, *ends in spans.itertuples()]
    return pd.Series(said, spans.index, str).groupby("series").agg(words("language.space").join)


def view_marks(views: Views, table: pd.DataFrame) -> str:
    """The marker of a mark, for the series that an override reaches in some rows of a forecast's table."""
    if "override" not in table:
        return ""
    return views.text(pd.Series(np.where(table.override.notna(), MARK, UNMARKED), table.series))


def notices(contents: Contents) -> list[str]:
    """That the forecast is not the model's alone."""
    if not contents.outlook or (table := contents.plan.overrides).empty:
        return []
    words, lead, reasons = contents.words, contents.lead, table.groupby("override", sort=False)
    listed = [
        words(
            "override.one",
            names=words.names(list(map(contents.label, rows.series))),
            period=words.period(rows["first"].min(), rows["last"].max()),
            reason=reason,
        )
        for reason, rows in list(reasons)[:NOTICED]
    ]
    year, alone = rows_of(contents.periods, lead.name).iloc[0], ""
    if not np.isclose(year.untouched, year.forecast):
        more = year.untouched - year.forecast
        alone = words("override.more" if more > 0 else "override.fewer", of=lead.of, amount=words.amount(abs(more)))
    return [
        words.sentences(words("override.notice", count=len(reasons), list=words.clauses(listed, len(reasons))), alone)
    ]


def _overrides(contents: Contents) -> list[Block]:
    words, rows, blocks = contents.words, contents.plan.overrides, list[Block]()
    if len(rows):
        scale = words.scale(rows[["untouched", "forecast"]])
        columns = {
            words("column.series"): names_of(contents, rows),
            words("override.reason"): list(rows.override),
            words("column.period"): words.periods(rows["first"], rows["last"]),
            words("override.untouched"): scale.estimates(rows.untouched),
            words("override.published"): scale.estimates(rows.forecast),
        }
        note = words("override.note")
        blocks.append(
            Table.of(words("override.table"), scale.unit, columns, note=note, text_columns=2, searchable=True)
        )
    if lapsed := [one.reason for one in contents.settings.overrides if not contents.full.in_force(one)]:
        quoted = [words("plan.quoted", text=reason) for reason in dict.fromkeys(lapsed)]
        blocks.append(words("override.lapsed", count=len(quoted), names=words.names(quoted)))
    if contents.track and len(rows := contents.track.overrides):
        scale = words.scale(rows[["untouched", "forecast", "actual"]])
        columns = {
            words("override.reason"): list(rows.override),
            words("column.period"): words.periods(rows["first"], rows["last"]),
            words("override.untouched"): scale.estimates(rows.untouched),
            words("override.published"): scale.estimates(rows.forecast),
            words("column.actual"): scale.estimates(rows.actual),
            words("column.verdict"): [words("override.helped" if one else "override.hurt") for one in rows.helped],
        }
        blocks += [
            words("override.record", count=len(rows), helped=words.number(rows.helped.sum())) if len(rows) > 1 else "",
            Table.of(words("override.record_table"), scale.unit, columns, note=words("override.record_note")),
        ]
    return blocks


def _years(contents: Contents) -> list[Block]:
    words, rows = contents.words, rows_of(contents.periods, contents.lead.name).iloc[1:]
    if len(rows) < 2:
        return []
    scale, widths = words.scale(rows.forecast), relative_width(rows.forecast, rows.lo95, rows.hi95)
    ended = contents.actual(contents.lead.name).reindex(
        pd.date_range(end=rows["first"].iloc[0], periods=YEAR + 1, freq="MS")
    )
    before = rows.forecast.shift(fill_value=ended.iloc[:-1].sum(skipna=False))
    columns = {
        words("plan.year"): words.periods(rows["first"], rows["last"]),
        words("column.forecast"): marked(scale.estimates(rows.forecast), rows),
        **scale.intervals(rows, contents.levels, widths),
        words("plan.on_year"): words.changes(change(rows.forecast, before)),
    }
    note = words.sentences(words("plan.years_note"), footnote(words, rows))
    return [Table.of(words("plan.by_year") + contents.lead.heading, scale.unit, columns, note=note)]


def _revenue(contents: Contents) -> list[Block]:
    words, table = contents.words, contents.plan.revenue
    if table.empty:
        return []
    coming = table[table.period == "next 12 months"].set_index("series", drop=False)
    subject, currency = contents.subject(coming.index), contents.settings.currency
    own = rows_of(table, subject.name).drop_duplicates("first")
    unit = words("revenue.in", currency=words.currency(currency)) if currency else ""

    def listed(title: str, head: str, labels: Sequence[str], rows: pd.DataFrame, note: str = "") -> Table:
        columns = {
            head: labels,
            words("revenue.title"): marked(in_money(words, rows), rows),
            words("language.level", level=95): money_range(words, rows),
        }
        return Table.of(title, unit, columns, note=words.sentences(note, footnote(words, rows)), searchable=bool(note))

    blocks: list[Block] = [words.sentences(_expected(contents, own.iloc[0], subject.of), words("revenue.certain"))]
    if len(own) > 1:
        blocks.append(
            listed(
                words("revenue.by_period") + subject.heading,
                words("column.period"),
                words.periods(own["first"], own["last"]),
                own,
            )
        )
    if len(coming) > 1:
        rows = coming.iloc[
            np.lexsort([-coming.forecast, ~among(coming.index, contents.totals)])[: contents.listed // 4]
        ]
        note = words.sentences(words("revenue.priced"), words.cut(len(rows), len(coming)))
        blocks.append(listed(words("revenue.by_series"), words("column.series"), names_of(contents, rows), rows, note))
    return blocks


def _expected(contents: Contents, row: pd.Series, of: str) -> str:
    words, currency = contents.words, contents.words.after_amount(contents.settings.currency)
    figures, when = words.forecast(row.forecast, row.lo95, row.hi95, size=1), words.during(row["first"], row["last"])
    return words.sentences(
        words("revenue.expected", of=of, when=when, currency=currency, **figures), included(words, row)
    )
