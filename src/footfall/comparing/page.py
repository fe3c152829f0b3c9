"""A comparison's page, and the files that go with it."""

from pathlib import Path

from footfall.comparing import verdict
from footfall.comparing.pictures import Pictures
from footfall.comparing.result import SLIGHT, Comparison
from footfall.comparing.telling import Telling
from footfall.methods import NAMES, make
from footfall.report.blocks import Block, Gallery, Heading, Section, Table
from footfall.report.exports import as_csv
from footfall.report.page import page as render
from footfall.report.wording import BLANK
from footfall.store.folder import Folder

PAGE = "compare.html"
GALLERY = 12  # series
LISTED = 50  # failures


def save(result: Comparison, path: Path) -> Path:
    folder = Folder(path)
    for name in ("table", "scores", "backtest", "forecast"):
        folder.put(f"compare-{name}.csv", as_csv(getattr(result, name)))
    folder.put(PAGE, page(result).encode())
    return Path(folder.address(PAGE))


def page(result: Comparison) -> str:
    say = Telling(result)
    draw = Pictures(result, say)
    row = draw.largest[0]
    parts: dict[str, list[Block | None]] = {
        "against": _against(result, say, draw),
        "errors": [
            draw.through(),
            draw.misses(row, False),
            draw.misses(row, True),
            draw.by_horizon() if result.plan.horizon > 1 else None,
        ],
        "ahead": _ahead(result, say, draw),
        "training": [draw.losses(row), *_seeds(result, say, draw)],
        "tested": _tested(result, say),
    }
    return render(
        say.words,
        result.settings.title or say("title"),
        verdict.dateline(result, say),
        [verdict.points(result, say), verdict.advice(result, say), verdict.ranking(result, say)],
        verdict.notices(result, say),
        [Section(say(key), list(filter(None, blocks))) for key, blocks in parts.items() if any(blocks)],
    )


def _against(result: Comparison, say: Telling, draw: Pictures) -> list[Block | None]:
    row, names = draw.largest[0], draw.names
    blocks: list[Block | None] = [draw.against(row, list(draw.styles)[:2], names[row])]
    if len(result.ranked) > 2:
        charts = [draw.against(row, [method], method, small=True) for method in result.ranked]
        blocks.append(Gallery(say("each_method"), names[row], charts))
    if len(names) > 1:
        charts = [draw.against(at, [result.best], names[at], small=True) for at in draw.largest[:GALLERY]]
        blocks += [Gallery(say("largest"), result.best, charts), _by_series(result, say, draw)]
    return blocks


def _by_series(result: Comparison, say: Telling, draw: Pictures) -> Table:
    names = [draw.names[row] for row in draw.largest]
    errors = result.scores.pivot_table("mae", "series", "method", "median").reindex(index=names, columns=result.ranked)
    winners = errors.dropna(how="all").idxmin(axis=1).reindex(names).fillna(BLANK)
    head = [say.words("column.series"), say("lowest"), *draw.styles]
    figures = map(say.column, errors[list(draw.styles)].to_numpy())
    rows = [[name, winner, *row] for (name, winner), row in zip(winners.items(), figures, strict=True)]
    note = say("wins", name=result.best, count=int((winners == result.best).sum()), all=say.words.number(len(names)))
    return Table(say("by_series"), f"MAE · {say.unit}", head, rows, note, words=2, searchable=True)


def _ahead(result: Comparison, say: Telling, draw: Pictures) -> list[Block | None]:
    picture = next(filter(None, map(draw.ahead, draw.largest)), None)
    return [say("ahead_text", name=result.best), picture] if picture else []


def _seeds(result: Comparison, say: Telling, draw: Pictures) -> list[Block | None]:
    scores = result.seeds.groupby("method")[result.ranked_by].agg(["size", "min", "median", "max"]).loc[result.ranked]
    scores = scores[scores["size"] > 1]
    if scores.empty:
        return [say("one_seed")] if any(one.random for one in result.trials) else []
    columns = {say("method"): list(scores.index)}
    columns |= {say(f"seed_{column}"): say.column(scores[column], 3) for column in ("min", "median", "max")}
    table = Table.of(say("spread", count=result.settings.seeds), result.ranked_by.upper(), columns)
    return [say("seeds_text"), draw.seeds() if scores.index.isin(list(draw.styles)).any() else None, table]


def _tested(result: Comparison, say: Telling) -> list[Block | None]:
    plan, words, first = result.plan, say.words, next(iter(result.pasts.values()))
    fields = {"first": say.time(plan.origins[0]), "ahead": say.length(plan.horizon), "step": say.length(plan.step)}
    drivers = [
        say(kind, names=words.names(list(getattr(first, kind))))
        for kind in ("known", "observed")
        if getattr(first, kind).size
    ]
    about = {name: make(name).about if name in NAMES else BLANK for name in result.table.method}
    measures = [("RMSE", "rmse"), ("MAE", "mae"), ("MAPE", "mape"), (say("mean_error"), "bias"), ("MASE", "mase")]
    measures += [(say("coverage", level=say.figure(result.settings.level)), "coverage"), (say("seconds_taken"), "time")]
    failures = result.failures.drop_duplicates(["method", "series"])[["method", "series", "reason"]]
    head, cut = [say("method"), words("column.series"), say("reason")], words.cut(LISTED, len(failures))
    return [
        words.sentences(say("walked", count=len(plan.origins), **fields), *drivers),
        say("test", percent=words.percent(SLIGHT)) * bool(result.leads),
        *(words("language.colon").join([name, say(f"about_{key}")]) for name, key in measures),
        Table.of(say("methods"), "", {say("method"): list(about), say("what"): list(about.values())}, words=2),
        Table(say("failures"), "", head, failures[:LISTED].to_numpy().tolist(), cut, 3) if len(failures) else None,
        Heading(say("read")) if result.notes else None,
        " ".join(result.notes),
    ]
