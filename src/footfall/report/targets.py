"""What the report says of targets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from footfall.history.months import YEAR, months_between
from footfall.history.table import among
from footfall.report import layers
from footfall.report.blocks import Block, Point, Table
from footfall.report.charts import Chart, Layer, chart
from footfall.report.contents import Contents, rows_of
from footfall.report.latest import change
from footfall.report.plan import TARGET
from footfall.report.plan_cells import chance, footnote, in_currency, in_money, included, marked, names_of
from footfall.report.wording import BLANK, relative_width

RUNS = 7  # whose chances are shown: the first, and the latest
LIKELY = 0.7  # from this chance a target is shown as on course, and up to 1 less it as at risk


def point(contents: Contents) -> Point | None:
    """The result of a year that has just ended, or else the first target's chance; then the chance of the next."""
    if not contents.outlook or (rows := contents.plan.targets).empty:
        return None
    words, ended = contents.words, rows[rows["last"].between(contents.first_new_month, contents.as_of)]
    own = rows_of(rows, rows.series.iloc[0])
    row = next((one for _, one in rows_of(ended, own.series.iloc[0]).iterrows()), own.iloc[0])
    subject, state = contents.subject([row.series]), _state(contents, row)
    said = [_standing(contents, row, subject.of)]
    if len(ended) > 1 and row["last"] <= contents.as_of:
        missed = sum(_state(contents, one) == "missed" for _, one in ended.iterrows())
        said.append(words("target.results", count=missed, all=words.number(len(ended))))
    for _, later in own[(own["last"] > row["last"]) & (own.needed > 0)].head(1).iterrows():
        period, target = words.period(later["first"], later["last"]), words.amount(later.target)
        said.append(words("target.next", period=period, target=target, chance=chance(words, later.chance)))
    figure = words("target.figure", chance=chance(words, row.chance)) if state == "open" else words(f"target.{state}")
    label = words("target.label", period=words.period(row["first"], row["last"], "short")) + subject.heading
    tone = "gain" if row.chance >= LIKELY else "loss" if row.chance <= 1 - LIKELY else ""
    return Point(label, figure, words.sentences(*said), tone)


def sentences(contents: Contents, names: Sequence[str]) -> pd.Series:
    """By name, what a series' view says of its targets."""
    rows = contents.plan.targets
    if rows.empty:
        return pd.Series(dtype=str)
    rows = rows[among(rows.series, names)]
    said = pd.Series([_standing(contents, row, "") for _, row in rows.iterrows()], rows.series, str)
    return said.groupby("series").agg(contents.words("language.space").join)


def blocks(contents: Contents) -> list[Block]:
    if contents.plan.targets.empty:
        return []
    row = contents.plan.targets.iloc[0]
    standing = _standing(contents, row, contents.subject([row.series]).of)
    text = contents.words.sentences(standing, _pace(contents, row) if _state(contents, row) == "open" else "")
    return [text, *_chart(contents, row), *table(contents, contents.listed // 4), *_paces(contents), *_by_run(contents)]


def table(contents: Contents, most: int) -> list[Block]:
    words, rows = contents.words, contents.plan.targets.head(most)
    if rows.empty:
        return []
    scale, widths = words.scale(rows.target), relative_width(rows.forecast, rows.lo95, rows.hi95)
    states = [_state(contents, row) for _, row in rows.iterrows()]
    chances = [
        chance(words, share) if state == "open" else words(f"target.{state}")
        for share, state in zip(rows.chance, states, strict=True)
    ]
    is_open, certain = np.array(states) == "open", rows.lo95 == rows.hi95
    columns = _labels(contents, rows) | {
        words("target.target"): list(map(scale.actual, rows.target)),
        words("column.forecast"): marked(scale.estimates(rows.forecast), rows),
        words("language.level", level=95): scale.ranges(rows.lo95.mask(certain), rows.hi95.mask(certain), widths),
        words("target.column"): marked(chances, rows.where(pd.Series(is_open, rows.index), axis=0)),
        words("target.previous"): [chance(words, share) for share in rows.previous_chance.where(is_open)],
        in_currency(contents, "target.worth"): in_money(words, rows, "money_target"),
        in_currency(contents, "target.revenue"): in_money(words, rows, "money"),
    }
    note = words.sentences(
        words("target.note"), footnote(words, rows), words.cut(len(rows), len(contents.plan.targets))
    )
    return [_table(contents, "target.table", scale.unit, columns, note)]


def _paces(contents: Contents) -> list[Block]:
    words, rows = contents.words, contents.plan.targets.head(contents.listed // 4)
    rows = rows[(rows["last"] > contents.as_of) & (rows.needed > 0) & ((rows.to_date > 0) | (rows.year_before > 0))]
    if rows.empty:
        return []
    scale, begun = words.scale(rows.target), rows["first"] <= contents.as_of

    def against(figures: pd.Series, base: pd.Series) -> list[str]:
        return words.changes(change(figures, base))

    columns = _labels(contents, rows) | {
        words("target.to_date"): list(map(scale.actual, rows.to_date.where(begun))),
        words("target.due"): list(map(scale.actual, rows.due.where(begun))),
        words("target.ahead"): against(rows.to_date, rows.due),
        words("target.needed"): list(map(scale.actual, rows.needed)),
        words("target.growth_needed"): against(rows.needed, rows.year_before),
        words("target.growth_expected"): marked(against(rows.forecast - rows.to_date, rows.year_before), rows),
    }
    return [
        _table(
            contents,
            "target.pace_table",
            scale.unit,
            columns,
            words.sentences(words("target.pace_note"), footnote(words, rows)),
        )
    ]


def _by_run(contents: Contents) -> list[Block]:
    words, rows = contents.words, contents.plan.targets.head(contents.listed // 4)
    runs = contents.plan.chances.pivot(index=TARGET, columns="as_of", values="chance")
    rows = rows[rows["last"] > contents.as_of]
    if runs.shape[1] < 3 or rows.empty:  # the first table has the last two
        return []
    runs = runs.reindex(pd.MultiIndex.from_frame(rows[TARGET])).dropna(axis=1, how="all")
    runs = runs.drop(columns=runs.columns[1 : 1 - RUNS])
    columns = {words.month(month, "short"): [chance(words, share) for share in runs[month]] for month in runs}
    return [_table(contents, "target.runs", "", _labels(contents, rows) | columns, words("target.runs_note"))]


def _chart(contents: Contents, row: pd.Series) -> list[Chart]:
    """The year's running total, less what is due. Drawn as they are, the two would lie on top of each other."""
    words, running = contents.words, contents.plan.running_total
    if running.due.isna().any():
        return []
    ahead = running[["forecast", "lo95", "hi95"]].sub(running.due, axis=0)
    past, coming = ahead[ahead.index <= contents.as_of], ahead[ahead.index > contents.as_of]
    drawn = [Layer("actual", words("column.actual"), past.forecast)]
    if len(coming):
        drawn = layers.fan(words, past.forecast, coming, [95])
    note = words.sentences(words("target.chart_note"), included(words, row))
    return [chart(words, words("target.chart") + contents.subject([row.series]).heading, drawn, note)]


def _standing(contents: Contents, row: pd.Series, of: str) -> str:
    words, state = contents.words, _state(contents, row)
    fields = {"of": of, "target": words.amount(row.target), "when": words.during(row["first"], row["last"])}
    if state != "open":
        return words(f"target.{state}_text", amount=words.amount(row.to_date), **fields)
    said = words("target.chance", chance=chance(words, row.chance), moved=_moved(contents, row), **fields)
    return words.sentences(said, included(words, row), _to_date(contents, row))


def _state(contents: Contents, row: pd.Series) -> str:
    if np.isclose(row.needed / row.target, 0):
        return "reached"
    return "missed" if row["last"] <= contents.as_of else "open"


def _moved(contents: Contents, row: pd.Series) -> str:
    words = contents.words
    if (before := chance(words, row.previous_chance)) == BLANK:
        return ""
    way = "same" if before == chance(words, row.chance) else "up" if row.chance > row.previous_chance else "down"
    return words(f"target.{way}", chance=before)


def _to_date(contents: Contents, row: pd.Series) -> str:
    words = contents.words
    if not row.due > 0:
        return ""
    return words("target.so_far", amount=words.amount(row.to_date), against=words.against(row.to_date, row.due))


def _pace(contents: Contents, row: pd.Series) -> str:
    words, count = contents.words, min(months_between(contents.as_of, row["last"]), YEAR)
    against = ""
    if row.year_before > 0:
        against = words("target.pace_against", against=words.against(row.needed, row.year_before))
    amounts = {"amount": row.needed, "monthly": row.needed / count, "expected": row.forecast - row.to_date}
    return words(
        "target.pace", count=count, against=against, **{key: words.amount(one) for key, one in amounts.items()}
    )


def _labels(contents: Contents, rows: pd.DataFrame) -> dict[str, Any]:
    words = contents.words
    return {
        words("column.series"): names_of(contents, rows),
        words("plan.year"): words.periods(rows["first"], rows["last"]),
    }


def _table(contents: Contents, key: str, unit: str, columns: dict[str, Any], note: str) -> Table:
    return Table.of(
        contents.words(key), unit, columns, note=note, text_columns=1 + bool(contents.lead.heading), searchable=True
    )
