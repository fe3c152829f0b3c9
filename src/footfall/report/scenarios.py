"""What the report says of scenarios."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from footfall.history.months import YEAR
from footfall.report.blocks import Block, Gallery, Table
from footfall.report.caching import memoized
from footfall.report.charts import Chart, Layer, chart
from footfall.report.contents import Contents, rows_of
from footfall.report.latest import change
from footfall.report.plan_cells import chance, footnote, in_currency, in_money, marked, names_of
from footfall.report.wording import Words, relative_width
from footfall.settings.forecasting import Change
from footfall.settings.planning import BASELINE, Scenario

DRAWN = 12  # scenarios with a chart
MOVED = 5  # series that are listed for each scenario
NOTHING = 1e-9  # of a forecast: a smaller difference is the arithmetic's


def blocks(contents: Contents) -> list[Block]:
    words, coming = contents.words, contents.full.in_scenarios
    past = [words("plan.quoted", text=one.name) for one in contents.settings.scenarios if one.name not in coming]
    lapsed = words("scenario.lapsed", count=len(past), names=words.names(past)) if past else ""
    if not coming:
        return [lapsed]
    first, *others = tables(contents)
    return [words("scenario.text"), *definitions(contents), first, _charts(contents), *others, lapsed]


def definitions(contents: Contents) -> list[str]:
    """What each scenario with months to come assumes."""
    return [_definition(contents, one) for one in contents.settings.scenarios if one.name in contents.full.in_scenarios]


def _definition(contents: Contents, scenario: Scenario) -> str:
    """With a warning if the figures may show it already."""
    words, now = contents.words, f"{contents.as_of:%Y-%m}"
    changes = words("language.semicolon").join(_said(words, one) for one in scenario.changes)
    # A level that is set outright, or a closure, is the same whatever the baseline.
    begun = [
        one.start for one in scenario.changes if one.kind in ("factor", "add") and one.start <= now < (one.end or "")
    ]
    warning = words("scenario.begun", month=words.month(pd.Timestamp(min(begun)))) if begun else ""
    return words.sentences(words("scenario.defined", name=scenario.name, changes=changes), warning)


@memoized
def tables(contents: Contents) -> list[Block]:
    """The lead in each scenario beside the baseline, and then the other series that each one moves most."""
    words, rows, lead = contents.words, contents.plan.scenarios, contents.lead
    if rows.empty:
        return []
    # The current year is much the same as the next 12 months, so it is shown only for the sake of a target.
    targeted = rows.reindex(columns=["target"]).target.notna()
    rows = rows[(rows.period != "current year") | targeted].drop_duplicates(["scenario", "series", "first"])
    moved, found = rows.difference.abs() > NOTHING * rows.forecast, list[Block]()
    if lead.whole or moved[rows.series == lead.name].any() or not moved.any():
        # A year has rows only for the scenarios that move it, and for their baseline.
        needed = (rows.scenario == BASELINE) & moved.groupby([rows.series, rows["first"]]).transform("any")
        said = moved | needed | (rows.period == "next 12 months")
        own = rows_of(rows[said], lead.name).sort_values("first", kind="stable")
        found.append(_table(contents, words("scenario.table") + lead.heading, own, {}))
    # Those are compared over the first period in which the scenario moves any, and in the year of a target.
    others = rows[moved & (rows.series != lead.name)]
    first = others["first"].where(others.period != "current year").groupby(others.scenario).transform("min")
    sizes = others.difference.abs().where(others["first"] == first)
    ranks = sizes.groupby(others.scenario).rank(method="first", ascending=False)
    others = others.assign(rank=ranks)[(ranks <= MOVED) | targeted[others.index]]
    if len(others):
        others = others.iloc[np.lexsort((others["rank"], pd.factorize(others.scenario)[0]))]
        found.append(
            _table(contents, words("scenario.by_series"), others, {words("column.series"): names_of(contents, others)})
        )
    return found


def _table(contents: Contents, title: str, rows: pd.DataFrame, series: dict[str, Sequence[str]]) -> Table:
    words, is_baseline = contents.words, rows.scenario == BASELINE
    scale, widths = words.scale(rows.forecast), relative_width(rows.forecast, rows.lo95, rows.hi95)
    difference, baseline = rows.difference.mask(is_baseline), rows.forecast - rows.difference
    extra, periods = rows.reindex(columns=["chance", "money_difference"]), words.periods(rows["first"], rows["last"])
    labels = {words("scenario.column"): list(rows.scenario.mask(is_baseline, words("scenario.baseline"))), **series}
    labels |= {words("column.period"): periods} if len(set(periods)) > 1 else {}
    columns = labels | {
        words("column.forecast"): marked(scale.estimates(rows.forecast), rows),
        words("language.level", level=95): scale.ranges(rows.lo95, rows.hi95, widths),
        words("scenario.difference"): scale.estimates(difference, signed=True),
        words("column.percent"): words.changes(change(rows.forecast.mask(is_baseline), baseline)),
        words("scenario.chance"): [chance(words, share) for share in extra.chance],
        in_currency(contents, "revenue.title"): in_money(words, rows, "money"),
        in_currency(contents, "scenario.money_difference"): words.gains(extra.money_difference.mask(is_baseline)),
    }
    unit = scale.unit if len(set(periods)) > 1 else f"{periods[0]} · {scale.unit}"
    return Table.of(
        title, unit, columns, note=footnote(words, rows), text_columns=min(len(labels), 2), searchable=bool(series)
    )


def _charts(contents: Contents) -> Block:
    words, lead, table = contents.words, contents.lead, contents.plan.scenario_months
    names = list(contents.full.in_scenarios)[:DRAWN]
    moves = table.difference.abs().groupby([table.scenario, table.series]).sum().unstack()
    shown = moves.idxmax(axis=1).where((moves[lead.name] == 0) & moves.any(axis=1), lead.name)
    grids = table[table.series == table.scenario.map(shown)].set_index("month").groupby("scenario")

    def drawn(scenario: str) -> Chart:
        name, rows = shown[scenario], grids.get_group(scenario)
        actual = contents.recent.loc[name].iloc[-YEAR - 1 :]
        layers = [
            Layer("fan", words("language.level", level=95), rows.lo95, rows.hi95),
            Layer("expected", words("scenario.baseline"), rows.forecast - rows.difference),
            Layer("forecast", words("scenario.column"), rows.forecast),
            Layer("actual", words("column.actual"), actual),
        ]
        heading = "" if name == lead.name and len(names) > 1 else contents.subject([name]).heading
        return chart(words, scenario + heading, layers, small=len(names) > 1)

    charts = list(map(drawn, names))
    return (
        Gallery(words("scenario.chart") + lead.heading, words("forecast.own_scale"), charts)
        if charts[1:]
        else charts[0]
    )


def _said(words: Words, assumed: Change) -> str:
    """A change in words."""
    first, amount = pd.Timestamp(assumed.start), getattr(assumed, assumed.kind)
    when = words.during(first, pd.Timestamp(assumed.end or assumed.start))
    if assumed.kind == "factor":
        what = words("assumption.factor", percent=words.number(round(100 * amount, 2)))
    elif assumed.kind in ("closed", "replay"):
        what = words(f"assumption.{assumed.kind}", past=_past(words, assumed.replay or ""))
        when = when if assumed.end or assumed.closed else words("assumption.onward", month=words.month(first))
    else:
        figure = words("assumption.amount", amount=words.amount(abs(amount)))
        figure = words.number(abs(amount)) if assumed.driver else figure
        what = words(
            "assumption.fewer" if amount < 0 and assumed.add else f"assumption.{assumed.kind}",
            amount=("−" if amount < 0 and assumed.value else "") + figure,
        )
    who = words.names(assumed.series) if assumed.series else words("assumption.everything")
    if assumed.driver:
        who = words("assumption.driver_of", driver=assumed.driver, names=who) if assumed.series else assumed.driver
    return words("assumption.said", who=who, what=what, when=when)


def _past(words: Words, replay: str) -> str:
    if not re.fullmatch(r"[12]\d{3}(-(0?[1-9]|1[0-2]))?", replay):
        return words("plan.quoted", text=replay)
    month = pd.Timestamp(replay)
    return words("assumption.past_from", month=words.month(month)) if "-" in replay else words.month(month, "year")
