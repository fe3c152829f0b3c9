"""How earlier forecasts fared: those of the series shown, and those of the typical series."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from footfall.history.months import YEAR, shifted
from footfall.history.table import among
from footfall.report.blocks import Block, Section, Table
from footfall.report.caching import memoized
from footfall.report.charts import Chart, Layer, chart
from footfall.report.contents import Contents, rows_of
from footfall.report.views import Style, Views
from footfall.report.wording import Words
from footfall.track import HORIZON_BANDS, JUDGED_MONTHS, MIN_MONTHS, without_overrides

VINTAGES = 24  # earlier forecasts drawn, of each kind
FAILING = 60  # per cent held by 95 % ranges. Of one series' six months, three must miss: 1 in 450 by chance


def recent_record(contents: Contents) -> str:
    """How the latest months went against the seasonal naive, for the typical series."""
    if not contents.track or not (recent := contents.track.recent):
        return ""
    words = contents.words
    errors = {"error": words.percent(recent.error), "naive": words.percent(recent.naive_error)}
    of = words("track.typical") if contents.lead.heading else ""
    period = words.period(recent.first, recent.last)
    text = words(f"track.recent_{_shown(contents, recent.kind)}", period=period, of=of, **errors)
    return words.sentences(words("track.worse"), text, words("track.care")) if recent.worse else text


def undercoverage(contents: Contents) -> str:
    """A notice of ranges that have lately held far fewer outcomes than they promise."""
    if not contents.track or not (recent := contents.track.recent) or not recent.held <= FAILING:
        return ""
    words = contents.words
    return words("track.strayed", period=words.period(recent.first, recent.last), share=words.percent(recent.held))


@memoized
def scores(contents: Contents) -> list[Table]:
    """The lead's own scores; then, of several series, the median one's."""
    if not contents.track or contents.track.scores.empty:
        return []
    words, lead = contents.words, contents.lead
    own = _scores(rows_of(_checked(contents), lead.name)).reset_index()
    tables = [_table(contents, kind, lead.heading, rows) for kind, rows in own.groupby("kind")]
    if lead.heading:
        heading = words("language.heading", name=words("track.median"))
        medians = (_table(contents, kind, heading, rows) for kind, rows in contents.track.scores.groupby("kind"))
        tables += [replace(table, note=words("track.median_note")) for table in medians]
    return tables


def section(contents: Contents) -> Section:
    words, tables = contents.words, scores(contents)
    if not contents.track or not tables:
        return Section(words("track.title"), [words("track.none")])
    rows = rows_of(_checked(contents), contents.lead.name)
    backfilled = words("track.apart") if (contents.track.scores.kind == "reconstructed").any() else ""
    record = words.sentences(_own_record(contents, rows), recent_record(contents)) or words("track.early")
    blocks: list[Block] = [words.sentences(record, backfilled), _vintages(contents, rows) if len(rows) else ""]
    return Section(words("track.title"), [*blocks, *tables, _measure(contents)])


def view(views: Views) -> list[Block]:
    """Each series' own record."""
    contents, words = views.contents, views.contents.words
    if not contents.track or contents.track.scores.empty:
        return []
    rows = _checked(contents).loc[lambda rows: among(rows.series, views.names)]
    blocks: list[Block] = []
    nearest = rows[(rows.ahead == 1) & rows.month.isin(views.past[-2 * YEAR :])]
    if len(nearest):
        nearest = nearest.sort_values("kind").drop_duplicates(["series", "month"])  # what was published comes first
        forecast, *ends = (
            views.grid(nearest.pivot(index="series", columns="month", values=column))
            for column in ["forecast", *nearest.columns.intersection(["lo95", "hi95"])]
        )
        layers = [Layer("fan", words("language.level", level=95), ends[0], ends[1])] if ends else []
        actual = views.actual[shifted(forecast.index[0], -YEAR // 2) :]
        layers += [Layer("forecast", words("track.month_before"), forecast)]
        layers += [Layer("actual", words("column.actual"), actual)]
        blocks.append(views.chart(words("track.chart"), layers, _alone(contents), needs=forecast))
    for kind, own in _scores(rows).groupby("kind"):
        bands = [band.droplevel(["kind", "band"]) for _, band in own.groupby("band")]
        columns = {words("track.ahead"): [_reach(words, band.nearest.min(), band.furthest.max()) for band in bands]}
        for column, heading in _headings(words, own).items():
            style: Style = "number" if column == "forecasts" else "share"
            columns[heading] = [views.cell(band[column], style) for band in bands]
        blocks.append(Table.of(words(f"track.{_shown(contents, kind)}"), "", columns, note=_measure(contents)))
    return blocks


@memoized
def _alone(contents: Contents) -> str:
    """That the record is the model's own, if any forecast in it was published with an override."""
    rows = contents.track.checked if contents.track else pd.DataFrame()
    return contents.words("track.no_overrides") if "override" in rows and rows.override.notna().any() else ""


def _shown(contents: Contents, kind: str) -> str:
    """The wording's key for a kind of forecast: the model's figures are not called published where others were."""
    return "alone" if kind == "live" and _alone(contents) else kind


def _measure(contents: Contents) -> str:
    return contents.words.sentences(contents.words("track.measure"), _alone(contents))


@memoized
def _checked(contents: Contents) -> pd.DataFrame:
    """The model's checked forecasts, and their sums for the totals that are no rows of the data files."""
    assert contents.track
    checked, hierarchy = without_overrides(contents.track.checked), contents.hierarchy
    implied = sorted(hierarchy.implied.intersection(hierarchy.members))
    leaves = contents.panel.leaves.get_indexer(checked.series)
    parts, keys = checked[leaves >= 0], ["kind", "as_of", "month", "ahead"]
    if not implied or parts.empty:
        return checked
    vintages = parts.groupby(keys)
    cells, shape = (leaves[leaves >= 0], vintages.ngroup()), (len(hierarchy.leaves), vintages.ngroups)
    values = {name: parts[name] for name in ("forecast", "actual", "naive")} | {"parts": np.ones(len(parts))}
    sums = {
        name: (hierarchy.matrix(implied) @ csr_array((own, cells), shape)).toarray() for name, own in values.items()
    }
    rows = pd.DataFrame({"series": implied}).merge(vintages.size().index.to_frame(index=False), how="cross")
    rows = rows.assign(**{name: grid.ravel() for name, grid in sums.items()})
    return pd.concat([checked, rows[rows.pop("parts") > 0]], ignore_index=True)


def _scores(rows: pd.DataFrame, banded: bool = True) -> pd.DataFrame:
    """The columns of `TrackRecord.scores`, by kind, band of months ahead, and series."""
    band = pd.Series(np.searchsorted(HORIZON_BANDS, rows.ahead) if banded else 0, rows.index, name="band")
    inside = {
        f"inside{low[2:]}": 100
        * rows.actual.between(rows[low], rows[f"hi{low[2:]}"]).astype(float).where(rows[low].notna())
        for low in rows.filter(regex=r"^lo\d")
    }
    misses = {"error": (rows.forecast - rows.actual).abs(), "naive_error": (rows.naive - rows.actual).abs()}
    groups = rows.assign(**inside, **misses).groupby([rows.kind, band, rows.series])
    actual = groups.actual.sum()
    errors = 100 * groups[list(misses)].sum().div(actual.where(actual > 0), axis=0)
    reach = groups.agg(nearest=("ahead", "min"), furthest=("ahead", "max"), forecasts=("as_of", "nunique"))
    return pd.concat([reach, errors, groups[list(inside)].mean()], axis=1)


def _own_record(contents: Contents, rows: pd.DataFrame) -> str:
    """The lead's latest months, where it is one of several series."""
    words, recent = contents.words, contents.track and contents.track.recent
    if not recent or not contents.lead.heading:
        return ""
    rows = rows[(rows.kind == recent.kind) & (rows.month > shifted(contents.as_of, -JUDGED_MONTHS))]
    if rows.month.nunique() < MIN_MONTHS or pd.isna((own := _scores(rows, banded=False).iloc[0]).error):
        return ""
    return words(
        f"track.recent_{_shown(contents, recent.kind)}",
        period=words.period(rows.month.min(), rows.month.max()),
        of=contents.lead.of or words("language.of", name=contents.lead.name),
        error=words.percent(own.error),
        naive=words.percent(own.naive_error),
    )


def _headings(words: Words, scores: pd.DataFrame) -> dict[str, str]:
    levels = {name: words("track.inside", level=name.removeprefix("inside")) for name in scores.filter(like="inside")}
    return {
        "forecasts": words("track.forecasts"),
        "error": words("track.error"),
        "naive_error": words("track.naive"),
    } | levels


def _reach(words: Words, nearest: int, furthest: int) -> str:
    return words("language.range", low=nearest, high=furthest) if nearest < furthest else str(nearest)


def _table(contents: Contents, kind: str, heading: str, rows: pd.DataFrame) -> Table:
    words = contents.words
    columns = {words("track.ahead"): [_reach(words, *reach) for reach in zip(rows.nearest, rows.furthest, strict=True)]}
    for column, head in _headings(words, rows).items():
        columns[head] = list(map(words.number if column == "forecasts" else words.percent, rows[column]))
    return Table.of(words(f"track.{_shown(contents, kind)}") + heading, "", columns)


def _vintages(contents: Contents, rows: pd.DataFrame) -> Chart:
    words = contents.words
    rows = rows[rows.groupby("kind").as_of.rank(method="dense", ascending=False) <= VINTAGES]
    actual = contents.actual(contents.lead.name).loc[shifted(rows.month.min(), -YEAR) : rows.month.max()]
    earlier = [
        Layer(
            kind,
            words(f"track.{_shown(contents, kind)}"),
            pd.concat([actual.loc[made:made], some.set_index("month").forecast]),
            read_from=int(made in actual.index),
            detail=words("track.made", month=words.month(made, "short")),
        )
        for (kind, made), some in rows.sort_values("month").groupby(["kind", "as_of"])
    ]
    layers = [*earlier[::-1], Layer("actual", words("column.actual"), actual)]
    return chart(words, words("track.chart") + contents.lead.heading, layers, words("track.reading"))
