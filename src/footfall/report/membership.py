"""Series that opened, closed or fell silent: they move a total although nobody's visitors have changed."""

import numpy as np
import pandas as pd

from footfall.history import within
from footfall.history.panel import after_last
from footfall.report.contents import Contents

IDLE = 3  # months without visitors that ask for an explanation, and for which a series is new
SLIGHT = 0.01  # a series under this share of the whole is not worth a notice


def parts(contents: Contents) -> pd.Index:
    """The series that the lead adds up: a group's members, or the others if a stated total is their sum."""
    recent, name = contents.recent, contents.lead.name
    if name in contents.groups:
        return recent.index.intersection(contents.members[name])
    others, latest = recent.index.difference(contents.totals), recent.iloc[:, -1]
    adds_up = name in contents.stated and np.isclose(latest[others].sum(), latest.get(name, np.nan), rtol=0.005)
    return others if adds_up else others[:0]


def like_for_like(contents: Contents, key: str, now: pd.DataFrame, before: pd.DataFrame) -> str:
    """The lead's change without the parts that were not open throughout. Both tables are series by month."""
    words, both = contents.words, pd.concat([before, now], axis=1).reindex(parts(contents))
    both = both[both.sum(axis=1) > 0]
    unlike = both.isna().any(axis=1) | within(contents.settings.closures, both.index.tolist(), both.columns).any(axis=1)
    value, base = (both.loc[~unlike, side.columns].to_numpy().sum() for side in (now, before))
    if not (unlike.any() and base > 0):
        return ""
    return words(key, names=words.names(both.index[unlike].tolist()), against=words.against(value, base))


def notices(contents: Contents) -> list[str]:
    """What only the analyst can explain, and the lead's figures are wrong without."""
    if not contents.outlook:
        return []
    words, recent = contents.words, contents.recent.reindex(contents.outlook.series)
    recent = recent[~recent.index.isin(contents.stated)]
    peaks, names = recent.max(axis=1), recent.index.tolist()
    undeclared = ~within(contents.settings.closures, names, recent.columns[-1:])[:, 0]
    # Last year's months tell a closure from a site that shuts every winter.
    seasonal = (recent.iloc[:, -12 - IDLE : -12] == 0).any(axis=1) & (recent.iloc[:, -12:] > 0).any(axis=1)
    idle = undeclared & ~seasonal & (after_last(recent.to_numpy() > 0).sum(axis=1) >= IDLE)
    latest = recent.iloc[:, -1]
    new = recent.iloc[:, :-IDLE].isna().all(axis=1) & (contents.lead.name in contents.groups)
    found = {
        "silent": idle & latest.isna(),
        "shut": idle & (latest == 0) & ((latest > 0).mean() >= 0.5),  # where most are shut, that is the event
        "ungrouped": new & ~recent.index.isin([part for group in contents.groups.values() for part in group]),
    }
    return [_unforeseen(contents)] + [
        words(f"page.{key}", names=words.names(recent.index[named].tolist()), name=contents.lead.name)
        for key, flags in found.items()
        if (named := flags & (peaks > SLIGHT * peaks.sum())).any()
    ]


def _unforeseen(contents: Contents) -> str:
    """A stated total is forecast from its own past, so it misses a part's closure that begins or ends ahead."""
    name, closures = contents.lead.name, contents.settings.closures
    if name not in contents.stated or not closures:
        return ""
    names, months = parts(contents), pd.date_range(contents.as_of, periods=13, freq="MS")
    closed = within(closures, names.tolist(), months) & ~within(closures, [name], months)
    changing = names[closed.any(axis=1) & ~closed.all(axis=1)].tolist()
    return contents.words("page.unforeseen", name=name, names=contents.words.names(changing)) * bool(changing)
