"""This month's news: what came in, which series surprised, and what moved the forecast."""

import numpy as np
import pandas as pd

from footfall.history.months import YEAR, shifted, year_start
from footfall.report import membership
from footfall.report.blocks import Block, Heading, Highlights, Link, Point, Section, Table, links
from footfall.report.caching import memoized
from footfall.report.charts import bars
from footfall.report.contents import Contents
from footfall.report.event_story import stories
from footfall.report.latest import (
    SURPRISING,
    change,
    latest_month,
    overridden,
    previous_forecast,
    previous_level,
)
from footfall.report.plan_cells import footnote, marked
from footfall.report.wording import BLANK, agreeing

SHOWN = 4  # series picked out on the first screen
NEWS = 0.005  # of the whole file's month: a smaller miss does not make the headline
MOVERS = 3  # named in a sentence
EXCUSED = ("doubt", "corrected")  # the sides of a miss that is no news
CAUSES = ["new_figures", "revisions", "settings"]
FAINT = 0.05  # of all that moved a forecast: a cause or a series with less is not named


@memoized
def headline(contents: Contents) -> str:
    """The one thing to know: a series that missed its forecast, the whole doing so, a young event, or a quiet month."""
    words, lead, month = contents.words, contents.lead, contents.words.month(contents.as_of)
    whole, odd = latest_month(contents).loc[lead.name], _surprises(contents)
    # A miss that comes from a doubtful or a corrected figure is no news, and has its notice.
    in_doubt = _own_series(contents).loc[lambda rows: rows.side.isin(EXCUSED)].miss.abs().sum()
    told = lead.whole and pd.notna(whole.missed) and whole.side not in EXCUSED and 2 * in_doubt <= abs(whole.miss)
    general = told and abs(whole.missed) >= SURPRISING and abs(whole.miss) > 2 * odd.miss.abs().max()
    if lead.heading and len(odd) and not general and not (lead.whole and abs(odd.miss.iloc[0]) < NEWS * whole.actual):
        row, name = odd.iloc[0], contents.label(odd.index[0])
        return words("news.series", name=name, month=month, **_against_forecast(contents, row))
    event = next((story.headline() for story in stories(contents)), "") or undeclared_fall(contents)
    if not told or (event and not (general or whole.side)):
        return event
    key = "news.outside" if whole.side else "news.inside" if whole.low <= whole.actual <= whole.high else "news.whole"
    return words(key, of=lead.of, month=month, **_against_forecast(contents, whole))


def undeclared_fall(contents: Contents) -> str:
    """The largest fall under way that no declared event counts, unless it is small beside the leading total."""
    if not contents.assessment or contents.assessment.undeclared.empty:
        return ""
    words, lead, fall = contents.words, contents.lead, contents.assessment.undeclared.iloc[0]
    if lead.whole and fall.loss < NEWS * contents.actual(lead.name).loc[fall.start : fall.end].sum():
        return ""
    against, of = words.against(100 + fall.percent, 100), contents.subject([fall.series]).of
    return words("news.undeclared", month=words.month(fall.start), of=of, against=against)


@memoized
def came_in(contents: Contents) -> Point | None:
    """The lead's latest month."""
    words, lead, row = contents.words, contents.lead, latest_month(contents).loc[contents.lead.name]
    if pd.isna(row.actual):
        return None
    against = words("latest.against", against=words.against(row.actual, row.before)) if row.before > 0 else ""
    amount, forecast = words.amount(row.actual), ""
    if pd.notna(row.missed):
        fields = _against_forecast(contents, row)
        amount = fields["actual"] if row.compared == row.actual else amount
        forecast = words("news.forecast" if row.compared == row.actual else "news.forecast_alike", **fields)
    recent, known = contents.recent, shifted(contents.first_new_month, -1)
    sentence = words.sentences(
        words("latest.counted", amount=amount, of=lead.of, when=words.during(*[contents.as_of] * 2), against=against),
        forecast,
        words("news.skipped", month=words.month(known))
        if forecast and contents.first_new_month < contents.as_of
        else "",
        words("override.then") if forecast and pd.notna(row.override) else "",
        membership.like_for_like(contents, "latest.alike", recent.iloc[:, -1:], recent.iloc[:, -1 - YEAR : -YEAR]),
    )
    return Point(words.month(contents.as_of) + lead.heading, words.figure(amount), sentence)


@memoized
def revised(contents: Contents) -> Point | None:
    """What changed since the last forecast, over those of the next twelve months that both cover."""
    words, lead, hierarchy = contents.words, contents.lead, contents.hierarchy
    then, now = previous_forecast(contents).align(contents.full.expected.iloc[:, :YEAR], join="inner")
    sums = pd.DataFrame({"now": now.where(then.notna()).sum(axis=1), "then": then.sum(axis=1)})
    parts = sums.reindex(hierarchy.members.get(lead.name, [lead.name])).dropna()
    regrouped = False
    if lead.name in hierarchy.members.keys() - hierarchy.stated:  # compared through the parts that both forecasts hold
        sums.loc[lead.name] = parts.sum()
        if lead.name in contents.settings.groups and contents.previous is not None:
            own = contents.previous[(contents.previous.series == lead.name) & contents.previous.month.isin(now.columns)]
            regrouped = not np.allclose([now.loc[lead.name].sum(), own.forecast.sum()], parts.sum(), rtol=1e-4)
    changes = change(sums.now, sums.then).reindex([lead.name] if lead.whole else hierarchy.leaves).dropna()
    if changes.empty:
        return None
    percent, period = changes.median(), words.period(now.columns[0], now.columns[-1])
    against = words.against(100 + percent, 100)
    sentence = words.sentences(
        words("change.revised" if lead.whole else "change.breadth", of=lead.of, period=period, against=against),
        words("change.regrouped") if regrouped else "",
        _movers(contents, 1, FAINT),
        _causes(contents),
    )
    figure = words.percent(percent, signed=True) if abs(percent) >= 0.5 else words("change.none")
    return Point(words("change.label"), against if percent >= 100 else figure, sentence)


def highlights(contents: Contents) -> Highlights | None:
    """The few series that surprised. With no forecast to go by, those that changed most on a year before."""
    words, rows = contents.words, _own_series(contents)
    if len(rows) < 2:
        return None
    if rows.low.notna().any():
        key, shown, note = "surprises", _surprises(contents).head(SHOWN), _breadth(contents)
        pairs = zip(shown.index, shown.actual, shown.forecast, strict=True)
    else:
        key, note = "changes", words("news.changes_note")
        moved = rows.assign(miss=rows.actual - rows.before, missed=rows.growth)[rows.side != "doubt"]
        shown = _largest_first(contents, moved[moved.missed.abs() >= 0.5]).head(SHOWN)
        pairs = zip(shown.index, shown.actual, shown.before, strict=True)
    points = []
    for name, actual, base in pairs:
        now, then = words.pair(actual, base)
        figure = words.percent(100 * (actual / base - 1), signed=True) if base > 0 else ""
        sentence = words(f"news.{key}_item", actual=now, base=then)
        if key == "surprises" and pd.notna(rows.override[name]):
            sentence = words("override.surprise", sentence=sentence)
        points.append(Point(Link(contents.label(name), name), figure, sentence, "gain" if actual > base else "loss"))
    return Highlights(words(f"news.{key}"), points, note) if points or key == "surprises" else None


def section(contents: Contents) -> Section:
    words, lead = contents.words, contents.lead
    row, first = latest_month(contents).loc[lead.name], year_start(contents.as_of, contents.settings.year_starts)
    against = words.against(100 + row.to_date_growth, 100) if pd.notna(row.to_date_growth) else ""
    to_date = words(
        "news.to_date",
        amount=words.amount(row.to_date),
        of=lead.of,
        period=words.period(first, contents.as_of),
        against=words("latest.against", against=against) if against else "",
    )
    now = contents.recent.loc[:, first:]
    alike = membership.like_for_like(contents, "latest.alike", now, contents.recent[now.columns.shift(-YEAR, "MS")])
    year = [to_date, alike] if pd.notna(row.to_date) and first < contents.as_of else []
    opening = words.sentences(*year, _breadth(contents))
    title = words("news.title" if lead.heading else "news.title_alone")
    return Section(title, [opening, by_series(contents, contents.listed), *_bridge(contents)])


def by_series(contents: Contents, most: int) -> Table:
    words, table = contents.words, latest_month(contents)
    table = table[table.actual.notna() | (table.forecast > 0)]
    ranked = table.loc[contents.ranked(table.index)]
    totals = ranked.index.isin(contents.totals[:1])
    rows = pd.concat([ranked[totals], _largest_first(contents, ranked[~totals])]).head(most)
    whole = rows.actual.isna() | (rows.compared == rows.actual)
    forecasts = [agreeing(*pair, exact=True)[1] for pair in zip(rows.actual, rows.forecast.where(whole), strict=True)]
    first = year_start(contents.as_of, contents.settings.year_starts)
    # A dash beside a large miss would be read as inside the range.
    sides = rows.side.mask((rows.side == "") & rows.low.isna() & (rows.missed.abs() >= SURPRISING), "no_range")
    columns = {
        words("column.series"): links(contents, rows.index),
        words("column.actual"): words.counts(rows.actual),
        words("column.forecast"): marked(words.counts(forecasts), rows.where(whole, axis=0)),
        words("news.missed"): words.changes(rows.missed),
        words("column.verdict"): [words(f"news.{side}") if side else BLANK for side in sides],
        words("column.year_before"): words.counts(rows.before),
        words("news.growth"): words.changes(rows.growth),
    }
    if first < contents.as_of:
        columns[words("news.year")] = words.counts(rows.to_date)
        columns[words("news.to_date_growth")] = words.changes(rows.to_date_growth)
    order = words("news.order") if rows.miss.count() > 2 else ""
    notes = order, _estimates_note(contents), footnote(words, rows), words.cut(len(rows), len(table))
    title = words("news.table" if rows.forecast.count() else "news.table_first", month=words.month(contents.as_of))
    return Table.of(title, words("language.axis"), columns, note=words.sentences(*notes), searchable=True)


def _estimates_note(contents: Contents) -> str:
    """The sums whose latest figure holds an estimate."""
    panel, latest = contents.panel, contents.panel.totals.iloc[:, -1]
    stated = panel.stated.iloc[:, -1].reindex(latest.index) > 0
    sums = latest.index[(panel.hierarchy.summing @ panel.awaited[:, -1] > 0) & latest.notna() & ~stated]
    return (
        contents.words("news.estimated", names=contents.words.names(list(map(contents.label, sums))))
        if len(sums)
        else ""
    )


@memoized
def _own_series(contents: Contents) -> pd.DataFrame:
    """The latest month of the series that have no parts, without the remainders."""
    hierarchy = contents.hierarchy
    return latest_month(contents).iloc[: len(hierarchy.leaves)].drop([*hierarchy.remainders, *hierarchy.apart])


@memoized
def _surprises(contents: Contents) -> pd.DataFrame:
    rows = _own_series(contents)
    return _largest_first(contents, rows[rows.side.isin(["above", "below"])])


def _largest_first(contents: Contents, rows: pd.DataFrame) -> pd.DataFrame:
    """By the size of the miss; in per cent where the series do not count the same thing."""
    return rows.sort_values("miss" if contents.lead.whole else "missed", key=abs, ascending=False, kind="stable")


def _against_forecast(contents: Contents, row: pd.Series) -> dict[str, str]:
    words = contents.words
    actual, forecast = words.pair(row.compared, row.forecast)
    against = words.against(row.compared, row.forecast) if row.forecast > 0 else words("news.above_nothing")
    came = words("news.at", against=against) if row.missed >= 100 else against
    return {"actual": actual, "forecast": forecast, "against": against, "came": came}


@memoized
def _breadth(contents: Contents) -> str:
    """How many series fell outside their ranges, beside how many chance alone would put there."""
    words, rows = contents.words, _own_series(contents).dropna(subset=["actual", "low"])
    if len(rows) < 2:
        return ""
    level, odd = previous_level(contents), len(_surprises(contents))
    usual = round(len(rows) * (1 - float(level) / 100))
    return words.sentences(
        words("news.breadth", count=odd, all=words.number(len(rows)), level=level),
        words("news.by_chance", count=usual) if odd and usual else "",
    )


@memoized
def _moves(contents: Contents) -> pd.DataFrame:
    """The bridge by name, with each one's whole move."""
    assert contents.bridge is not None
    return contents.bridge.set_index("series").assign(move=lambda rows: rows.forecast - rows.previous)


def _movers(contents: Contents, most: int, least: float = 0) -> str:
    """The parts of the lead that moved its forecast most, of those with over the `least` share of all moves."""
    words, hierarchy = contents.words, contents.hierarchy
    if contents.bridge is None or contents.lead.name not in hierarchy.members:
        return ""
    moves = _moves(contents).move
    gone = moves.index.difference(hierarchy.names)
    moves = moves.reindex([*hierarchy.members[contents.lead.name], *gone]).dropna()
    largest = moves[moves.abs() > least * moves.abs().sum()].sort_values(key=abs, ascending=False).head(most)
    named = [
        words(f"bridge.{'up' if move > 0 else 'down'}", name=contents.label(name), amount=words.amount(abs(move)))
        for name, move in largest.items()
    ]
    return words("bridge.movers", count=len(named), names=words.names(named)) if named else ""


def _causes(contents: Contents, always: bool = False) -> str:
    """What moved the lead's forecast. New figures alone are the usual month, and go without saying."""
    words = contents.words
    if contents.bridge is None or contents.lead.name not in (moves := _moves(contents)).index:
        return ""
    causes = moves.loc[contents.lead.name, CAUSES].astype(float)
    causes = causes[causes.abs() > FAINT * causes.abs().sum()]
    if not causes.index.isin(CAUSES[1:]).any():
        return words("bridge.only_new") if always and not moves[CAUSES[1:]].any(axis=None) else ""
    if any(table is not None and "override" in table for table in (contents.previous, contents.forecast)):
        causes = causes.rename({"settings": "overrides"})
    named = [
        words(
            "bridge.added" if move > 0 else "bridge.took",
            cause=words(f"bridge.by_{key}"),
            amount=words.amount(abs(move)),
        )
        for key, move in causes.items()
    ]
    return words("bridge.causes", causes=words.names(named))


def _adding_up(bridge: pd.DataFrame) -> pd.DataFrame:
    """Each row rounded to one step: its largest figure's fourth digit, or its third if that figure is under 1,000."""
    largest = bridge.abs().max(axis=1)
    step = 10 ** (np.floor(np.log10(largest.where(largest > 0, 1))) - np.where(largest < 1000, 2, 3))
    steps = bridge.div(step, axis=0).round()
    steps["new_figures"] = steps.forecast - steps.previous - steps.revisions - steps.settings
    return steps.mul(step, axis=0)


def _bridge(contents: Contents) -> list[Block]:
    if contents.bridge is None:
        return []
    words, moves = contents.words, _moves(contents)
    moves = moves.assign(miss=moves.move, missed=change(moves.forecast, moves.previous))
    lead = moves.index.isin(contents.totals[:1])
    rows = pd.concat([moves[lead], _largest_first(contents, moves[~lead])]).head(contents.listed)
    figures = _adding_up(rows[["previous", *CAUSES, "forecast"]] * words.size)
    causes = [cause for cause in CAUSES if moves[cause].any()]
    months = pd.date_range(rows["first"].iloc[0], rows["last"].iloc[0], freq="MS")
    then, now = (
        rows.assign(override=overridden(contents, table, months)) for table in (contents.previous, contents.forecast)
    )
    columns = {
        words("column.series"): links(contents, rows.index),
        words("column.previous"): marked(list(map(words.number, figures.previous)), then),
        **{words(f"bridge.{cause}"): list(map(words.signed, figures[cause])) for cause in causes},
        words("bridge.now"): marked(list(map(words.number, figures.forecast)), now),
        words("column.change"): words.changes(rows.missed),
    }
    title = words("bridge.title", period=words.period(months[0], months[-1]))
    note = words.sentences(
        words("bridge.note"), footnote(words, pd.concat([then, now])), words.cut(len(rows), len(moves))
    )
    drawn = bars(rows.move.head(Table.DRAWN).tolist()) if contents.lead.whole and len(rows) > 1 else ()
    table = Table.of(title, words("language.axis"), columns, note=note, searchable=True, shown=10, sparks=drawn)
    why = words.sentences(_movers(contents, MOVERS), _causes(contents, always=True))
    return [Heading(words("bridge.heading")), why, table]
