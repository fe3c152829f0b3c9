"""Why this model? The answer in words, and the table behind it."""

import numpy as np

from footfall.comparing.result import MIN_STRETCHES, SLIGHT, Comparison, Lead
from footfall.comparing.telling import Telling
from footfall.methods import NAMES, make
from footfall.report.blocks import Point, Table
from footfall.report.text import as_text
from footfall.report.wording import BLANK

BASELINES = ("naive", "seasonal-naive", "weekly-naive")
NAMED = 3  # series, for the dateline to list them
UNUSUAL = 2  # a MASE that no method gets below, though it looks no more than a season ahead
ASTRAY = 10  # points between an interval's coverage and its level, for it to be worth a word


def summary(result: Comparison) -> str:
    say = Telling(result)
    sentences = [point.sentence for point in points(result, say)]
    return as_text(
        [dateline(result, say), ranking(result, say), *sentences, advice(result, say), *notices(result, say)]
    )


def dateline(result: Comparison, say: Telling) -> str:
    count = len(result.pasts)
    subject = say.words.names(list(result.pasts)) if count <= NAMED else say("series", count=count)
    return " · ".join(filter(None, [result.source, subject, say.period(*result.plan.times[[0, -1]])]))


def baseline(result: Comparison) -> str | None:
    """The best of the methods that only repeat the past."""
    return next((name for name in result.ranked if name in BASELINES), None)


def points(result: Comparison, say: Telling) -> list[Point]:
    words, best, plain = say.words, result.table.iloc[0], baseline(result)
    size = np.nanmean(np.abs(result.actuals))
    missed = say(
        "missed",
        name=result.best,
        ahead=say.length(result.plan.horizon),
        error=say.figure(best.mae),
        size=say.figure(size),
    )
    if result.best in NAMES and words.language == "en":
        missed = words.sentences(f"{result.best}: {make(result.best).about}.", missed)
    found = [Point(say("best" if result.leads else "only"), result.best, missed, "forecast")]
    for name in dict.fromkeys([*result.ranked[1:2], *[plain] * (plain != result.best)]):
        if name:
            lead = result.leads[name]
            label = say("over_baseline" if name == plain else "over_next")
            kind = "clear" if lead.clear else "slight" if lead.percent < SLIGHT else "unclear"
            figure = say(f"{kind}_figure", percent=words.percent(lead.percent))
            found.append(Point(label, figure, _lead(lead, say), "gain" if lead.clear else ""))
    return found


def _lead(lead: Lead, say: Telling) -> str:
    fields = {"name": lead.over, "percent": say.words.percent(lead.percent), "won": lead.won, "all": lead.stretches}
    if lead.percent < SLIGHT:
        return say("lead_slight", **fields)
    return say(
        "lead_short" if lead.stretches < MIN_STRETCHES else "lead_clear" if lead.clear else "lead_unclear", **fields
    )


def advice(result: Comparison, say: Telling) -> str:
    close = [name for name, lead in result.leads.items() if not lead.clear]
    plain, tied = baseline(result), say("advice_tied", name=result.best, names=say.words.names(close)) * bool(close)
    if plain is None:
        return say.words.sentences(tied, say("advice_no_baseline"))
    if not result.leads:
        return ""
    if plain == result.best or plain in close:
        return say("advice_baseline", name=plain)
    adoptable = result.best in NAMES and result.best != "default" and result.plan.times.freqstr == "MS"
    return tied or say.words.sentences(
        say("advice_clear", name=result.best), say("adopt", name=result.best) * adoptable
    )


def notices(result: Comparison, say: Telling) -> list[str]:
    """What would mislead if it went unsaid."""
    found = []
    for name, rows in result.failures.groupby("method", sort=False):
        key = "failed_some" if name in result.ranked else "failed_all"
        found.append(
            say(key, name=name, count=rows.series.nunique(), series=rows.series.iloc[0], why=rows.reason.iloc[0])
        )
    # Without the seasonal baseline, large errors may only show that the methods are poor.
    within = "seasonal-naive" in result.ranked and result.plan.horizon <= next(iter(result.pasts.values())).season
    if within and (least := result.table.mase.min()) > UNUSUAL:
        found.append(say("unusual", times=say.words.number(least, 1)))
    coverage, level = result.table.coverage[0], result.settings.level
    if coverage < level - ASTRAY:
        found.append(say("narrow", name=result.best, level=say.figure(level), share=say.words.percent(coverage)))
    return found


def ranking(result: Comparison, say: Telling) -> Table:
    table, words = result.table, say.words
    close = {name for name, lead in result.leads.items() if not lead.clear}
    ranks = [f"{place}{' ≈' * (name in close)}" for place, name in enumerate(result.ranked, 1)]
    errors = np.reshape(say.column([*table.rmse, *table.mae, *table.mean_error], _decimals(table.mae[0])), (3, -1))
    columns = {
        say("method"): list(table.method),
        say("rank"): ranks + [BLANK] * (len(table) - len(ranks)),
        "RMSE": list(errors[0]),
        "MAE": list(errors[1]),
        "MAPE %": say.column(table.mape, 1),
        say("mean_error"): list(errors[2]),
        "MASE": say.column(table.mase, 3),
        say("coverage", level=say.figure(result.settings.level)): list(map(words.percent, table.coverage)),
        say("seconds_taken"): say.column(table.seconds.where(table.mae.notna()), 1),
        say("failed"): [words.number(count) if count else BLANK for count in table.failed],
    }
    zeros, by_rmse = result.zeros, table.method[table.rmse.idxmin()]
    note = words.sentences(
        say("ranked_by", metric=result.ranked_by.upper()),
        say("by_rmse", name=by_rmse) * bool(table.rmse[0] > table.rmse.min()),
        say("close") * bool(close),
        say("median", count=result.settings.seeds) * (len(result.trials) > len(table)),
        say("zeros", share=words.percent(zeros) if zeros >= 1 else "<" + words.percent(1)) * bool(zeros),
    )
    return Table.of(say("ranking"), say("held", period=say.period(*result.plan.held[[0, -1]])), columns, note=note)


def _decimals(error: float) -> int:
    """Enough for three digits of the best method's error."""
    return max(0, 2 - int(np.floor(np.log10(error)))) if error else 2
