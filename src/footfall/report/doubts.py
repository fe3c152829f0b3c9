"""Figures that the report does not take at their word: in doubt, corrected, not reported, or too late to use."""

import numpy as np
import pandas as pd

from footfall.history import IDLE
from footfall.history.months import YEAR, shifted
from footfall.history.status import Status
from footfall.history.table import among
from footfall.report.blocks import Table, links
from footfall.report.contents import Contents
from footfall.report.latest import corrections
from footfall.report.wording import rounded

NAMED, LISTED = 3, 200  # figures in doubt on the first screen, and in the table
FELT = 0.002  # of the leading total's month: a smaller correction is not worth a notice
SLIGHT = 0.01  # of the leading total: an estimate for less is not worth a notice


def notices(contents: Contents) -> list[str]:
    return [
        _in_doubt_notice(contents),
        _corrections_notice(contents),
        _unfilled_months_notice(contents) or _later_figures_notice(contents),
        *_late_parts_notices(contents),
        late_notices(contents).get(contents.lead.name, "") if contents.outlook else "",
    ]


def late_notices(contents: Contents) -> dict[str, str]:
    """For each series whose latest figure is still awaited, a sentence that says so."""
    panel, words = contents.panel, contents.words
    late = panel.leaves[panel.awaited[:, -1] & np.isnan(panel.figures[:, -1])]
    month, named = words.month(contents.as_of), bool(contents.lead.heading)
    return {
        name: words("page.late", month=month, of=words("language.of", name=name) if named else "")
        for name in late.difference(list(contents.hierarchy.remainders))
    }


def table(contents: Contents) -> list[Table]:
    words, doubts = contents.words, contents.doubts
    rows = doubts.sort_values("month", ascending=False, kind="stable").head(LISTED)
    columns = {
        words("column.series"): links(contents, rows.series),
        words("column.month"): words.months(rows.month),
        words("doubt.value"): list(map(words.number, rows.value)),
        words("doubt.usual"): [words.number(rounded(value, width=1)) for value in rows.expected],
    }
    note = words.sentences(words("doubt.note"), words.cut(len(rows), len(doubts)))
    return [Table.of(words("doubt.title"), words.delivered(), columns, note=note, text_columns=2)] if len(rows) else []


def _in_doubt_notice(contents: Contents) -> str:
    """The last year's, the latest and then the largest first. A first report also names older ones that matter."""
    words, doubts = contents.words, contents.doubts
    doubts = doubts.assign(latest=doubts.month == contents.as_of, miss=(doubts.value - doubts.expected).abs())
    named = doubts.month > shifted(contents.as_of, -YEAR)
    if contents.previous is None:
        usual = contents.recent.loc[contents.lead.name].mean()
        named |= (doubts.month > shifted(contents.as_of, -5 * YEAR)) & (doubts.miss > usual / 4)
    for impact in contents.impacts:  # one that a declared event's effect hangs on
        if impact.detected:
            continue
        rows = doubts.join(impact.summary.set_index("series")[["start", "end", "effect"]], on="series")
        named |= rows.month.between(rows.start, rows.end) & (rows.miss > rows.effect.abs() / 4)
    doubts = doubts[named].sort_values(["latest", "miss"], ascending=False, kind="stable")
    if doubts.empty:
        return ""
    figures = [
        words(
            "doubt.figure",
            value=words.number(row.value),
            of=words("language.of", name=contents.label(row.series)) if contents.lead.heading else "",
            month=words.month(row.month),
            expected=words.number(rounded(row.expected, width=1)),
        )
        for row in doubts.head(NAMED).itertuples()
    ]
    listed = words.clauses(figures, len(doubts))
    return words.sentences(words("doubt.notice", figures=listed), words("doubt.remedy", count=len(doubts)))


def _corrections_notice(contents: Contents) -> str:
    """An earlier report may have made news of the wrong figure."""
    words, rows = contents.words, corrections(contents)
    if contents.lead.whole:
        rows = rows[rows.by > FELT * contents.recent.loc[contents.lead.name].mean()]
    figures = [
        words(
            "doubt.correction",
            month=words.month(row.month),
            of=words("language.of", name=row.series) if contents.lead.heading else "",
            old=words.number(row.old),
            new=words.number(row.new),
        )
        for row in rows.head(NAMED).itertuples()
    ]
    return words("doubt.corrected", figures=words.clauses(figures, len(rows))) if figures else ""


def _unfilled_months_notice(contents: Contents) -> str:
    """Months of zeros in every series, in the last year or after the as-of month."""
    panel, later = contents.panel, contents.history[contents.history.month > contents.as_of]
    inside = ((panel.status[:, -YEAR:] == Status.NOT_REPORTED) & (panel.figures[:, -YEAR:] == 0)).any(0)
    months = panel.months[-YEAR:][inside]
    if len(later) and not later.value.any():
        months = months.union(pd.DatetimeIndex(later.month.unique()))
    return contents.words("page.unfilled", when=contents.words.during(months[0], months[-1])) if len(months) else ""


def _later_figures_notice(contents: Contents) -> str:
    late = contents.history.month.max() > contents.as_of
    return contents.words("page.ragged", month=contents.words.month(contents.as_of)) if late else ""


def _late_parts_notices(contents: Contents) -> list[str]:
    """Parts of the leading total with no latest figure: estimated in it, left out of it, or gone from it."""
    panel, words = contents.panel, contents.words
    held = among(panel.leaves, contents.hierarchy.members.get(contents.lead.name, []))
    sizes = pd.Series(panel.estimated[:, -1], panel.leaves)
    listed = ~among(panel.leaves, list(contents.hierarchy.remainders))
    omitted, idle = panel.omitted[:, -1], panel.awaited[:, -IDLE:].all(1)
    kinds = {
        "awaited": np.isnan(panel.known[:, -1]) & ~omitted & ~idle,
        "omitted": omitted & ~idle,
        "departed": omitted & idle,
    }
    late = {kind: sizes[flags & held & listed].sort_values(ascending=False) for kind, flags in kinds.items()}
    return [
        words(f"page.{kind}", month=words.month(contents.as_of), names=words.names(parts.index.tolist()))
        for kind, parts in late.items()
        if parts.sum() > SLIGHT * sizes[held].sum()
    ]
