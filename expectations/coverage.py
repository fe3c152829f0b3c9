"""Rules about which series are there, and whether they add up."""

from difflib import get_close_matches

import numpy as np
import pandas as pd

from footfall.expectations.case import Case, Mask
from footfall.expectations.norms import earlier
from footfall.expectations.rule import rule
from footfall.history import matching, require, within
from footfall.intake.aligning import labels

FEW = 5


def _attended(present: Mask) -> Mask:
    """The months that more than a few early reporters have a figure for."""
    count = pd.Series(present.sum(axis=0))
    return np.asarray((count > 0) & (4 * count > count.rolling(4, min_periods=1).max()))


def _awaited(case: Case) -> Mask:
    """In each month that the delivery adds to, the series that were open in the last attended month before it."""
    columns = np.arange(len(case.numbers))
    last = np.maximum.accumulate(np.r_[0, np.where(_attended(case.known), columns, 0)[:-1]])
    # Some places send nothing in their closed season.
    off_season = earlier(~case.known & ~np.isnan(case.since), 12, fill=False)
    shut = off_season | within(case.settings.closures, case.sides.names.tolist(), case.months)
    return np.asarray((case.value[:, last] > 0) & ~shut & case.new.any(axis=0) & (columns > 0))


def _lacking(case: Case, awaited: Mask, lacking: Mask) -> pd.DataFrame:
    count, of = lacking.sum(axis=0), awaited.sum(axis=0)
    table = case.by_month(awaited, measure=count / of, count=count, of=of).assign(position=-1)
    return table.assign(examples=[case.examples(lacking[:, column]) for column in table.index])


@rule(
    at_most=0.35,
    cause="{count} of the {of} series that were reporting are not in the file ({examples}).",
    remedy="Send the whole table. If they were shut, enter zeros or declare `closures`. For a new name, use `rename`.",
    explains=True,
)
def missing(case: Case) -> pd.DataFrame:
    """Series that the file lacks altogether. Late ones, whose earlier months are there, are only `absent`."""
    awaited = _awaited(case) & (case.numbers > case.numbers[_attended(case.held)].max(initial=0))
    table = _lacking(case, awaited, awaited & ~case.known & ~case.sent.any(axis=1, keepdims=True))
    # One place of two or three may simply have closed.
    return table[(table["count"] > 1) | (table["count"] == table["of"])]


@rule(
    at_most=0,
    cause="{count} of the {of} series that were reporting have no figure for this month ({examples}).",
    remedy="Their history is kept. Send figures as they come. If they were shut, enter zeros or declare `closures`.",
    severity="warning",
)
def absent(case: Case) -> pd.DataFrame:
    awaited = _awaited(case) & case.recent.any(axis=0)
    return _lacking(case, awaited, awaited & ~case.known)


@rule(
    at_most=0,
    cause='This name is new, and "{old}" is not in the file: they may be the same series.',
    remedy='If so, add "{new}" = "{old}" under [rename] in footfall.toml, or have the same columns name the series in '
    "every file with the settings `keys` and `columns`.",
    explains=True,
)
def replaced(case: Case) -> pd.DataFrame:
    """A changed heading or a misspelt name, in a file with no past months by which `renamed` could know it."""
    names, here, held = case.sides.names, case.sent.any(axis=1), case.held.any(axis=1)
    last = np.flatnonzero(_attended(case.held)).max(initial=0)
    arrived, gone = np.flatnonzero(here & ~held), np.flatnonzero(case.held[:, last] & ~here)
    strangers, rows = not (here & held).any(), []
    # Among many series, some open and some close every month.
    for new in arrived[:FEW] if len(gone) and (strangers or len(arrived) <= FEW >= len(gone)) else []:
        month, own = case.sent[new].argmax(), labels(names[new])
        distance = np.abs(case.norms.size[new, month] - case.norms.expected[gone, month])
        nearest = gone[np.argsort(distance, kind="stable")]
        alike = [old for old in names[nearest] if (parts := labels(old)) < own or own < parts]
        alike += get_close_matches(names[new], names[nearest[:1000]].tolist(), n=1, cutoff=0.85)
        if len(arrived) == len(gone) and (strangers or (distance < np.log(1.5)).any()):
            alike.append(names[nearest[0]])
        rows += [(names[new], case.months[month], case.position[new, month], old) for old in alike[:1]]
    table = pd.DataFrame(rows, columns=["series", "month", "position", "old"])
    return table.assign(measure=1, new=table.series)


@rule(
    at_most=0,
    cause="This series is new, with {months} month(s) of figures.",
    remedy="If it is an existing series under a new name, add it to `rename` to join the two.",
    severity="warning",
)
def new_series(case: Case) -> pd.DataFrame:
    first = case.sent & ~case.held.any(axis=1, keepdims=True) & np.isnan(case.since) & (not case.first_delivery)
    months = case.sent.sum(axis=1, keepdims=True)
    return case.figures(first, measure=months, months=months)


@rule(
    at_most=1,
    cause="Its parts add up to {parts}, which is more than the total of {value}.",
    remedy="Correct the total or the part that is wrong, or the entry under `totals` in footfall.toml.",
)
def total(case: Case) -> pd.DataFrame:
    names, tables = case.sides.names, [pd.DataFrame({"measure": []})]
    for name, patterns in case.settings.totals.items():
        require([name, *patterns], names.tolist(), "totals")
        row = names == name
        parts = names.isin(matching(patterns, names.tolist())) & ~row
        added = np.nansum(case.value[parts], axis=0)
        # Each part may have been rounded up, and the total down.
        slack = np.maximum(0.005 * case.value, (parts.sum() + 1) / 2 * (case.value[parts] % 1 == 0).any(axis=0))
        judged = row[:, None] & case.known & case.fresh[parts | row].any(axis=0)
        tables.append(case.figures(judged, measure=(added - case.value) / slack, value=case.value, parts=added))
    return pd.concat(tables[1:] or tables)
