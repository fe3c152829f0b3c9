"""A comparison's page."""

from footfall.comparing.result import MIN_LEAD, Comparison
from footfall.report.blocks import Block, Gallery, Heading, Section, Table
from footfall.report.comparison import ranking
from footfall.report.comparison.charts import ComparisonCharts
from footfall.report.comparison.formatting import Formatter
from footfall.report.page import page as render
from footfall.report.wording import BLANK

GALLERY_SERIES = 12  # series
MAX_FAILURES = 50  # failures


def comparison_page(result: Comparison) -> str:
    say = Formatter(result)
    draw = ComparisonCharts(result, say)
    row = draw.largest[0]
    parts: dict[str, list[Block | None]] = {
        "against": _against(result, say, draw),
        "errors": [
            draw.through(),
            draw.errors(row, relative=False),
            draw.errors(row, relative=True),
            draw.by_horizon() if result.plan.horizon > 1 else None,
        ],
        "ahead": _ahead(result, say, draw),
        "training": [draw.losses(row), *_seeds(result, say, draw)],
        "tested": _tested(result, say),
    }
    return render(
        say.words,
        result.settings.title or say("title"),
        ranking.dateline(result, say),
        [ranking.points(result, say), ranking.advice(result, say), ranking.table(result, say)],
        ranking.notices(result, say),
        [Section(say(key), list(filter(None, blocks))) for key, blocks in parts.items() if any(blocks)],
    )


def _against(result: Comparison, say: Formatter, draw: ComparisonCharts) -> list[Block | None]:
    row, names = draw.largest[0], draw.names
    blocks: list[Block | None] = [draw.against(row, list(draw.styles)[:2], names[row])]
    if len(result.ranked) > 2:
        charts = [draw.against(row, [method], method, small=True) for method in result.ranked]
        blocks.append(Gallery(say("each_method"), names[row], charts))
    if len(names) > 1:
        charts = [draw.against(at, [result.best], names[at], small=True) for at in draw.largest[:GALLERY_SERIES]]
        blocks += [Gallery(say("largest"), result.best, charts), _by_series(result, say, draw)]
    return blocks


def _by_series(result: Comparison, say: Formatter, draw: ComparisonCharts) -> Table:
    names = [draw.names[row] for row in draw.largest]
    errors = result.scores.pivot_table("mae", "series", "method", "median").reindex(index=names, columns=result.ranked)
    winners = errors.dropna(how="all").idxmin(axis=1).reindex(names).fillna(BLANK)
    head = [say.words("column.series"), say("lowest"), *draw.styles]
    figures = map(say.column, errors[list(draw.styles)].to_numpy())
    rows = [[name, winner, *row] for (name, winner), row in zip(winners.items(), figures, strict=True)]
    note = say("wins", name=result.best, count=int((winners == result.best).sum()), all=say.words.number(len(names)))
    return Table(say("by_series"), f"MAE · {say.unit}", head, rows, note, text_columns=2, searchable=True)


def _ahead(result: Comparison, say: Formatter, draw: ComparisonCharts) -> list[Block | None]:
    picture = next(filter(None, map(draw.ahead, draw.largest)), None)
    return [say("ahead_text", name=result.best), picture] if picture else []


def _seeds(result: Comparison, say: Formatter, draw: ComparisonCharts) -> list[Block | None]:
    scores = result.seeds.groupby("method")[result.ranked_by].agg(["size", "min", "median", "max"]).loc[result.ranked]
    scores = scores[scores["size"] > 1]
    if scores.empty:
        return [say("one_seed")] if any(one.random for one in result.trials) else []
    columns = {say("method"): list(scores.index)}
    columns |= {say(f"seed_{column}"): say.column(scores[column], 3) for column in ("min", "median", "max")}
    table = Table.of(say("spread", count=result.settings.seeds), result.ranked_by.upper(), columns)
    return [say("seeds_text"), draw.seeds() if scores.index.isin(list(draw.styles)).any() else None, table]


def _tested(result: Comparison, say: Formatter) -> list[Block | None]:
    plan, words, first = result.plan, say.words, next(iter(result.pasts.values()))
    fields = {"first": say.time(plan.origins[0]), "ahead": say.length(plan.horizon), "step": say.length(plan.step)}
    drivers = [
        say(kind, names=words.names(list(getattr(first, kind))))
        for kind in ("known", "observed")
        if getattr(first, kind).size
    ]
    about = {name: say.about(name) or BLANK for name in result.table.method}
    measures = [("RMSE", "rmse"), ("MAE", "mae"), ("MAPE", "mape"), (say("mean_error"), "bias"), ("MASE", "mase")]
    measures += [(say("coverage", level=say.figure(result.settings.level)), "coverage"), (say("seconds_taken"), "time")]
    failures = result.failures.drop_duplicates(["method", "series"])[["method", "series", "reason"]]
    head, cut = [say("method"), words("column.series"), say("reason")], words.cut(MAX_FAILURES, len(failures))
    return [
        words.sentences(say("walked", count=len(plan.origins), **fields), *drivers),
        say("test", percent=words.percent(MIN_LEAD)) if result.leads else None,
        *(words("language.colon").join([name, say(f"about_{key}")]) for name, key in measures),
        Table.of(say("methods"), "", {say("method"): list(about), say("what"): list(about.values())}, text_columns=2),
        Table(say("failures"), "", head, failures[:MAX_FAILURES].to_numpy().tolist(), cut, 3)
        if len(failures)
        else None,
        Heading(say("read")) if result.notes else None,
        words.sentences(*result.notes),
    ]
