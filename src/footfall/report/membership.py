"""Series that opened, closed or fell silent: they move a total although nobody's visitors have changed."""

import numpy as np
import pandas as pd

from footfall.history import IDLE, within
from footfall.history.months import YEAR, after_last
from footfall.history.status import Status
from footfall.history.table import among
from footfall.report.contents import Contents

NOTICEABLE = 0.002  # of two years of a total: parts that come to less cannot move its change by half a point
STEP = 0.05  # of a total: a smaller part makes no step that can be seen in its chart
SLIGHT = 0.01  # a series under this share of the whole is not worth a notice


def like_for_like(contents: Contents, key: str, now: pd.DataFrame, before: pd.DataFrame) -> str:
    """The lead's change without the parts that were not open throughout. Both tables are series by month."""
    words, panel, hierarchy = contents.words, contents.panel, contents.hierarchy
    names, months = pd.Index(hierarchy.members.get(contents.lead.name, []), str), before.columns.append(now.columns)
    both, rows = (
        np.hstack([side.reindex(names).to_numpy(float) for side in (before, now)]),
        panel.leaves.get_indexer(names),
    )
    attended, columns = np.nansum(both, 1) > 0, panel.months.get_indexer(months)
    row, column = np.nonzero(np.isnan(both) & (columns >= 0))
    cells = rows[row], columns[column]  # a late figure counts as it does in the total
    both[row, column] = np.where(panel.awaited[cells] & ~panel.omitted[cells], panel.estimated[cells], np.nan)
    outdated = (panel.status[rows, -2 * YEAR :] == Status.IGNORED).any(1) & among(names, hierarchy.remainders.keys())
    closed = within(hierarchy.resolved(contents.settings).closures, names.tolist(), months).any(1)
    unlike = attended & (np.isnan(both).any(1) | outdated | closed)
    base, value = (side[attended & ~unlike].sum() for side in np.hsplit(both, [before.shape[1]]))
    if not (base > 0 and np.nansum(both[unlike]) > NOTICEABLE * (value + base)):
        return ""
    return words(key, names=words.names(list(map(contents.label, names[unlike]))), against=words.against(value, base))


def newcomers(contents: Contents, since: pd.Timestamp) -> str:
    """The parts of the lead that opened after that month, and so make a step in its chart."""
    words, panel = contents.words, contents.panel
    held = among(panel.leaves, contents.hierarchy.members.get(contents.lead.name, []))
    held &= ~among(panel.leaves, list(contents.hierarchy.remainders))
    opening = panel.months[(panel.status != Status.NOT_YET_OPEN).argmax(1)]
    sizes = panel.estimated[:, -YEAR:].sum(1)
    new = np.flatnonzero(held & (opening > since) & (sizes > STEP * sizes[held].sum()))
    named = [words("page.since", name=panel.leaves[row], month=words.month(opening[row])) for row in new]
    return words("page.opened", names=words.names(named)) if named else ""


def notices(contents: Contents) -> list[str]:
    """What only the analyst can explain, and the lead's figures are wrong without."""
    if not contents.outlook:
        return []
    words, leaves = contents.words, pd.Index(contents.outlook.hierarchy.leaves)
    recent = contents.recent.reindex(leaves[~among(leaves, contents.hierarchy.remainders.keys())])
    peaks = recent.max(axis=1)
    status = contents.panel.status[contents.panel.leaves.get_indexer(recent.index), -YEAR:]
    quiet = after_last(recent.to_numpy() > 0)[:, -YEAR:] & (status != Status.OUT_OF_SEASON)
    idle = (status[:, -1] != Status.CLOSED) & quiet[:, -1] & (quiet.sum(axis=1) >= IDLE)
    latest = recent.iloc[:, -1]
    found = {
        "silent": idle & latest.isna(),
        "shut": idle & (latest == 0) & ((latest > 0).mean() >= 0.5),  # where most are shut, that is the event
    }
    return [
        words(f"page.{key}", names=words.names(recent.index[named].tolist()))
        for key, flags in found.items()
        if (named := flags & (peaks > SLIGHT * peaks.sum())).any()
    ]
