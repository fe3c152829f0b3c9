"""Why this model? The answer in words, and the table behind it."""

import numpy as np

from footfall.comparing.result import MIN_LEAD, MIN_STRETCHES, Comparison, Lead
from footfall.methods import NAMES
from footfall.report.blocks import Point, Table
from footfall.report.comparison.formatting import Formatter
from footfall.report.text import as_text
from footfall.report.wording import BLANK

BASELINES = ("naive", "seasonal-naive", "weekly-naive")
MAX_NAMED = 3  # series, for the dateline to list them
UNUSUAL_MASE = 2  # a MASE that no method gets below, though it looks no more than a season ahead
COVERAGE_TOLERANCE = 10  # points between an interval's coverage and its level, for it to be worth a word


def comparison_text(result: Comparison) -> str:
    say = Formatter(result)
    sentences = [point.sentence for point in points(result, say)]
    return as_text([dateline(result, say), table(result, say), *sentences, advice(result, say), *notices(result, say)])


def dateline(result: Comparison, say: Formatter) -> str:
    count = len(result.pasts)
    subject = say.words.names(list(result.pasts)) if count <= MAX_NAMED else say("series", count=count)
    return " · ".join(filter(None, [result.source, subject, say.period(*result.plan.times[[0, -1]])]))


def baseline(result: Comparison) -> str | None:
    """The best of the methods that only repeat the past."""
    return next((name for name in result.ranked if name in BASELINES), None)


def points(result: Comparison, say: Formatter) -> list[Point]:
    words, best, plain = say.words, result.table.iloc[0], baseline(result)
    size = np.nanmean(np.abs(result.actuals))
    missed = say(
        "missed",
        name=result.best,
        ahead=say.length(result.plan.horizon),
        error=say.figure(best.mae),
        size=say.figure(size),
    )
    if about := say.about(result.best):
        missed = words.sentences(say("described", name=result.best, about=about), missed)
    found = [Point(say("best" if result.leads else "only"), result.best, missed, "forecast")]
    for name in dict.fromkeys([*result.ranked[1:2], plain]):
        if name in result.leads:
            lead = result.leads[name]
            label = say("over_baseline" if name == plain else "over_next")
            kind = "clear" if lead.clear else "slight" if lead.percent < MIN_LEAD else "unclear"
            figure = say(f"{kind}_figure", percent=words.percent(lead.percent))
            found.append(Point(label, figure, _lead(lead, say), "gain" if lead.clear else ""))
    return found


def _lead(lead: Lead, say: Formatter) -> str:
    fields = {"name": lead.over, "percent": say.words.percent(lead.percent), "won": lead.won, "all": lead.stretches}
    if lead.percent < MIN_LEAD:
        return say("lead_slight", **fields)
    return say(
        "lead_short" if lead.stretches < MIN_STRETCHES else "lead_clear" if lead.clear else "lead_unclear", **fields
    )


def advice(result: Comparison, say: Formatter) -> str:
    close = [name for name, lead in result.leads.items() if not lead.clear]
    plain, tied = baseline(result), say("advice_tied", name=result.best, names=say.words.names(close)) if close else ""
    if plain is None:
        return say.words.sentences(tied, say("advice_no_baseline"))
    if not result.leads:
        return ""
    if plain == result.best or plain in close:
        return say("advice_baseline", name=plain)
    # A run is monthly, and has no observed drivers.
    past = next(iter(result.pasts.values()))
    adoptable = result.best in NAMES and result.best != "default" and past.monthly and not past.observed.size
    adopt = "adopt_driven" if past.known.size else "adopt"
    return tied or say.words.sentences(
        say("advice_clear", name=result.best), say(adopt, name=result.best) if adoptable else ""
    )


def notices(result: Comparison, say: Formatter) -> list[str]:
    """Warnings: methods that failed, a test period unlike the past, and intervals that were too narrow."""
    found = []
    for name, rows in result.failures.groupby("method", sort=False):
        key = "failed_some" if name in result.ranked else "failed_all"
        found.append(
            say(key, name=name, count=rows.series.nunique(), series=rows.series.iloc[0], why=rows.reason.iloc[0])
        )
    # Without the seasonal baseline, large errors may only show that the methods are poor.
    within = "seasonal-naive" in result.ranked and result.plan.horizon <= next(iter(result.pasts.values())).season
    if within and (least := result.table.mase.min()) > UNUSUAL_MASE:
        found.append(say("unusual", times=say.words.number(least, 1)))
    coverage, level = result.table.coverage[0], result.settings.level
    if coverage < level - COVERAGE_TOLERANCE:
        found.append(say("narrow", name=result.best, level=say.figure(level), share=say.words.percent(coverage)))
    return found


def table(result: Comparison, say: Formatter) -> Table:
    scores, words = result.table, say.words
    close = {name for name, lead in result.leads.items() if not lead.clear}
    ranks = [f"{place} ≈" if name in close else str(place) for place, name in enumerate(result.ranked, 1)]
    errors = np.reshape(say.column([*scores.rmse, *scores.mae, *scores.mean_error], _decimals(scores.mae[0])), (3, -1))
    columns = {
        say("method"): list(scores.method),
        say("rank"): ranks + [BLANK] * (len(scores) - len(ranks)),
        "RMSE": list(errors[0]),
        "MAE": list(errors[1]),
        "MAPE %": say.column(scores.mape, 1),
        say("mean_error"): list(errors[2]),
        "MASE": say.column(scores.mase, 3),
        say("coverage", level=say.figure(result.settings.level)): list(map(words.percent, scores.coverage)),
        say("seconds_taken"): say.column(scores.seconds.where(scores.mae.notna()), 1),
        say("failed"): [words.number(count) if count else BLANK for count in scores.failed],
    }
    zeros, by_rmse = result.zeros, scores.method[scores.rmse.idxmin()]
    note = words.sentences(
        say("ranked_by", metric=result.ranked_by.upper(), first=say.time(result.plan.origins[0])),
        say("by_rmse", name=by_rmse) if scores.rmse[0] > scores.rmse.min() else "",
        say("close") if close else "",
        say("median", count=result.settings.seeds) if len(result.trials) > len(scores) else "",
        say("zeros", share=words.percent(zeros) if zeros >= 1 else "<" + words.percent(1)) if zeros else "",
    )
    return Table.of(
        say("ranking"), say("held", period=say.period(*result.plan.test_times[[0, -1]])), columns, note=note
    )


def _decimals(error: float) -> int:
    """Enough for three digits of the best method's error."""
    return max(0, 2 - int(np.floor(np.log10(error)))) if error else 2
