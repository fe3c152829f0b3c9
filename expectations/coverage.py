"""Rules about which series are there, and whether they add up."""

from difflib import get_close_matches

import numpy as np
import pandas as pd

from footfall.expectations.case import Case
from footfall.expectations.revisions import REVISION
from footfall.expectations.rule import rule
from footfall.history import matching
from footfall.history.months import YEAR, Flags, lagged
from footfall.history.status import Status
from footfall.intake.aligning import differs, name_parts
from footfall.intake.sites import site_name

FEW = 5  # series that may arrive or go at once before that is taken for ordinary turnover


def _well_reported(present: Flags) -> Flags:
    """The months that more than a few early reporters have a figure for."""
    count = pd.Series(present.sum(axis=0))
    return np.asarray((count > 0) & (4 * count > count.rolling(4, min_periods=1).max()))


def _awaited(case: Case) -> Flags:
    """In each month that the delivery adds to, the series that were open in the last attended month before it."""
    columns = np.arange(len(case.ordinals))
    last = np.maximum.accumulate(np.r_[0, np.where(_well_reported(case.known), columns, 0)[:-1]])
    # A first closed season has no status yet, so a month that had no figure last year is not awaited either.
    shut = lagged(~case.known & ~np.isnan(case.since), YEAR, fill=False) | case.elsewhere[:, None]
    shut |= (case.status == Status.CLOSED) | (case.status == Status.OUT_OF_SEASON)
    return np.asarray((case.value[:, last] > 0) & ~shut & case.new.any(axis=0) & (columns > 0))


def _shortfall(case: Case, awaited: Flags, lacking: Flags) -> pd.DataFrame:
    count, of = lacking.sum(axis=0), awaited.sum(axis=0)
    table = case.by_month(awaited, measure=count / of, count=count, of=of).assign(position=-1)
    return table.assign(examples=[case.examples(lacking[:, column]) for column in table.index])


@rule(at_most=0.35, explains=True)
def missing(case: Case) -> pd.DataFrame:
    """The share of its series that the file lacks altogether. Those with earlier months in it are only `absent`."""
    awaited = _awaited(case) & (case.ordinals > case.ordinals[_well_reported(case.held)].max(initial=0))
    awaited &= case.expected_series[:, None]
    table = _shortfall(case, awaited, awaited & ~case.known & ~case.sent.any(axis=1, keepdims=True))
    # One place of two or three may simply have closed.
    return table[(table["count"] > 1) | (table["count"] == table["of"])]


@rule(at_most=0, severity="warning")
def absent(case: Case) -> pd.DataFrame:
    awaited = _awaited(case) & case.recent.any(axis=0)
    return _shortfall(case, awaited, awaited & ~case.known)


def is_unnamed(case: Case) -> bool:
    """Whether the file's one column has a heading such as "Visitors", and could be more than one series."""
    here, held = case.sent.any(axis=1), case.held.any(axis=1)
    if here.sum() != 1 or (held & here).any() or site_name(case.aligned.names[here][0]):
        return False
    shared = case.held & case.sent.any(axis=0)
    return bool(held.sum() > 1 or (shared.any() and not (case.stored == case.value[here]).any()))


@rule(at_most=0, explains=True)
def unnamed(case: Case) -> pd.DataFrame:
    return case.whole(case.sent & is_unnamed(case), measure=1, examples=case.examples(case.held.any(axis=1)))


@rule(at_most=0.5, explains=True)
def collision(case: Case) -> pd.DataFrame:
    """The share of a series' figures that differ from those of the series that `rename` joins it to."""
    rows = case.aligned.aliases
    stored = rows[rows.position < 0].drop_duplicates(["into", "month"], keep="last")
    both = rows[rows.position >= 0].merge(stored, on=["into", "month"], suffixes=("", "_stored"))
    # A slight change to a month or two, in a file that also brings a new one, is a revision.
    shared, sent = both.groupby("series").month.transform("size"), rows[rows.position >= 0].series.value_counts()
    slight = np.isclose(both.value, both.value_stored, rtol=REVISION) & (
        shared < sent.reindex(both.series).clip(upper=3).to_numpy()
    )
    both = both.assign(differs=differs(both.value, both.value_stored) & ~slight)[both.series != both.series_stored]
    table = both.groupby(["series", "series_stored"]).agg(
        month=("month", "min"), position=("position", "min"), count=("differs", "sum"), of=("differs", "size")
    )
    return table.rename_axis(["new", "old"]).reset_index().assign(measure=lambda rows: rows["count"] / rows["of"])


@rule(at_most=0, explains=True)
def replaced(case: Case) -> pd.DataFrame:
    """A changed heading or a misspelt name, in a file with no past months by which `renamed` could know it."""
    names, here, held = case.aligned.names, case.sent.any(axis=1), case.held.any(axis=1)
    last = np.flatnonzero(_well_reported(case.held)).max(initial=0)
    arrived, gone = np.flatnonzero(here & ~held), np.flatnonzero(case.held[:, last] & ~here & ~case.elsewhere)
    all_new, rows = not (here & held).any(), []
    # Among many series, some open and some close every month.
    for new in arrived[:FEW] if len(gone) and (all_new or len(arrived) <= FEW >= len(gone)) else []:
        # Other figures for the same months make it another series, and a rename would overwrite them.
        both = case.held[gone] & case.sent[new]
        fitting = gone[2 * (both & (case.stored[gone] != case.value[new])).sum(axis=1) <= both.sum(axis=1)]
        month, own = case.sent[new].argmax(), name_parts(names[new])
        distance = np.abs(case.norms.size[new, month] - case.norms.expected[fitting, month])
        nearest = names[fitting[np.argsort(distance, kind="stable")]].tolist()
        alike = [old for old in nearest if (parts := name_parts(old)) < own or own < parts]
        alike += get_close_matches(names[new], nearest[:1000], n=1, cutoff=0.85)
        # A lone new name beside a lone old one is a second site, unless one of the two only says what is counted.
        headings = all_new and (len(gone) > 1 or not all(map(site_name, [names[new], *nearest])))
        if len(arrived) == len(gone) and (headings or (distance < np.log(1.5)).any()):
            alike += nearest
        rows += [(names[new], case.months[month], case.position[new, month], old) for old in alike[:1]]
    table = pd.DataFrame(rows, columns=["series", "month", "position", "old"])
    return table.assign(measure=1, new=table.series)


@rule(at_most=0, severity="warning")
def new_series(case: Case) -> pd.DataFrame:
    first = case.sent & ~case.held.any(axis=1, keepdims=True) & np.isnan(case.since) & (not case.first_delivery)
    months = case.sent.sum(axis=1, keepdims=True)
    return case.figures(first, measure=months, count=months)


@rule(at_most=1)
def total(case: Case) -> pd.DataFrame:
    names, tables = case.aligned.names, [pd.DataFrame({"measure": []})]
    for name, patterns in case.settings.totals.items():
        row = names == name
        parts = names.isin(matching(patterns, names.tolist())) & ~row
        added = np.nansum(case.value[parts], axis=0)
        # Each part may have been rounded up, and the total down.
        slack = np.maximum(0.005 * case.value, (parts.sum() + 1) / 2 * (case.value[parts] % 1 == 0).any(axis=0))
        judged = row[:, None] & case.known & case.fresh[parts | row].any(axis=0)
        tables.append(case.figures(judged, measure=(added - case.value) / slack, value=case.value, parts=added))
    return pd.concat(tables[1:] or tables)
