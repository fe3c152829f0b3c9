"""Leaving out the series that are computed from others, whatever they are called, and asking about doubtful ones."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.history.months import YEAR
from footfall.history.totals import JOIN
from footfall.languages import Message
from footfall.reading import keywords
from footfall.reading.delivery import ReadLog, first_days, listed, quoted
from footfall.reading.formulas import MAX_RATE, Fit, Formulas, decimals
from footfall.reading.shapes import FLAG
from footfall.reading.shapes import label as label_of
from footfall.reading.unit_words import statement

SEARCHED = 300  # series that are all searched. Of more, those of the first and the last few names speak for the rest
SAMPLED = 24
STEPS = 120  # the latest months or days, in which formulas are tried
PROOF = 1.5  # digits of evidence, beyond one for each series and the search's cost: chance gives it once in 300 files
SHARED_SEARCH = 2  # digits that the search costs each series, which those with one formula pay together
WEAK = 2.5  # digits that prove nothing of one series, but do of two with one label
FEW = 4  # series, which may all be of one site though no label says so
NEIGHBOURS = 20
ESTIMATE = "estimate"  # a kind of fit that is asked about, and never left out
SITE = "\0"  # stands for another series' name in that of a family

Reasons = dict[str, tuple[str, str]]  # a label or a name that is left out: the kind of formula, and its source


def without_derived(
    figures: pd.DataFrame, log: ReadLog, known: Collection[str] = (), search: bool = True
) -> pd.DataFrame:
    """The figures that are counts in their own right, named as if the rest were not there.

    `figures` has a categorical `series`, `month` as a number, `value`, and a `day` if they are daily. Series with a
    `known` label are left out with no proof, and without `search` no others are.
    """
    names, codes = figures.series.cat.categories.tolist(), figures.series.cat.codes.to_numpy()
    if len(labels := _labels(figures)) < 2:
        return figures
    reasons, doubtful = _proven(figures, labels) if search else ({}, {})
    if known:
        spelt = {label for code, own in labels.items() for label in (*own, names[code])}
        reasons |= dict.fromkeys(_still_known(figures, spelt, labels, known), ("known", ""))
    out = {code: gone for code, own in labels.items() if (gone := _first_in(reasons, [*own, names[code]])) is not None}
    if len(out) == len(labels):
        out = {}
    if asked := [names[code] for code in labels if code not in out and names[code] in doubtful]:
        source = quoted(doubtful[asked[0]])
        raise DataError(Message("error.perhaps_derived", names=listed(map(quoted, asked)), source=source))
    told = defaultdict(list)
    for label in dict.fromkeys(out.values()):
        told[reasons[label][0]].append(label)
    for kind, alike in told.items():
        what = log.text("labelled", names=listed(map(quoted, alike)))
        log.leave_out(what, f"derived_{kind}", source=quoted(reasons[alike[0]][1]))
    if out:
        log.settled["left_out"] = [*log.settled.get("left_out", ()), *map(label_of, dict.fromkeys(out.values()))]
        figures = _renamed(figures[~np.isin(codes, list(out))], labels, out, log)
    if search:
        _refuse_rates(figures)
    return figures


def refuse_suspects(figures: pd.DataFrame, suspects: Collection[str]) -> None:
    """Ask about a label such as Index that no formula has explained."""
    labels = {label for own in _labels(figures).values() for label in own} if suspects else set()
    if asked := sorted(labels.intersection(suspects)):
        raise DataError(Message("error.perhaps_sites", names=listed(map(quoted, asked))))


def derived_labels(history: pd.DataFrame) -> set[str]:
    """The labels that the wording or the arithmetic of a delivery's series shows to be of derived figures."""
    figures = history.assign(month=YEAR * history.month.dt.year + history.month.dt.month - 1)
    labels = _labels(figures)
    spelt = list({label for own in labels.values() for label in own})
    said = compress(spelt, keywords.matches(spelt, keywords.SAYS_DERIVED))
    return set(map(label_of, [*said, *(_proven(figures, labels)[0] if len(labels) > 1 else ())]))


def _labels(figures: pd.DataFrame) -> dict[int, list[str]]:
    names = figures.series.cat.categories.tolist()
    return {code: names[code].split(JOIN) for code in np.flatnonzero(np.bincount(figures.series.cat.codes)).tolist()}


def _still_known(
    figures: pd.DataFrame, spelt: set[str], labels: dict[int, list[str]], known: Collection[str]
) -> set[str]:
    """The known labels, but for those of flags that have begun to count."""
    found = {label for label in spelt if label_of(label) in known}
    if flags := {label for label in found if FLAG + label_of(label) in known}:
        counting = pd.unique(figures.series.cat.codes[figures.value > 1])
        found -= flags & {label for code in counting for label in labels[code]}
    return found


def _first_in(reasons: Reasons, labels: list[str]) -> str | None:
    return next((label for label in labels if label in reasons), None) if reasons else None


@np.errstate(all="ignore")
def _proven(figures: pd.DataFrame, labels: dict[int, list[str]]) -> tuple[Reasons, dict[str, str]]:
    """What is shown to be derived; and what may be, with its source.

    The evidence of all series with a label is pooled, so that a small site's rates go with a large one's.
    """
    values, times, codes = _matrix(figures, _sample(labels))
    own = [labels[code] for code in codes]
    holders: dict[str, list[int]] = defaultdict(list)
    for row, parts in enumerate(own):
        for label in dict.fromkeys([*parts, JOIN.join(parts)]):
            holders[label].append(row)
    holders |= _families(own)
    formulas, rows, fits = Formulas(values, times), np.arange(len(own)), dict[int, Fit]()
    for row, parts in enumerate(own):
        kin = min((holders[label] for label in parts if len(holders[label]) > 1), key=len, default=[])
        near = (abs(rows - row) <= NEIGHBOURS) | np.isin(rows, kin)
        related = [other for other in rows[near] if other != row and (len(own) <= FEW or _related(parts, own[other]))]
        found = formulas.fit(row, rows[near & (rows != row)]), formulas.moving_year(row, np.array(related, int))
        if fit := max(filter(None, found), key=lambda fit: fit.digits, default=None):
            fits[row] = replace(fit, likely=max(one.likely for one in found if one))
    fits = _one_way(values, own, fits)
    fits |= _by_their_values(values, formulas, holders, fits)

    proof = PROOF + np.log10(len(own))
    proven = {row for row, fit in fits.items() if fit.digits > 1}
    sources = {fit.source for row, fit in fits.items() if fit.digits > 1 and fit.source != row} - proven
    varied = pd.DataFrame(values).nunique(axis=1).to_numpy() > 2
    reasons, likely = {}, {row for row, fit in fits.items() if fit.likely > proof + 1}
    for label, held in holders.items():
        fitted = [fits[row] for row in held if row in fits]
        unexplained = sum(varied[row] and row not in fits for row in held)
        evidence = sum(max(0, fit.digits - 1) for fit in fitted)
        if evidence > proof and len(fitted) > 4 * unexplained and sources.isdisjoint(held):
            if all(fit.kind == ESTIMATE for fit in fitted):
                likely |= fits.keys() & held
            else:
                best = max((fit for fit in fitted if fit.kind != ESTIMATE), key=lambda fit: fit.digits)
                reasons[label] = best.kind, JOIN.join(own[best.source])
        elif len(alike := _from_their_own(held, fits, own)) > max(1, len(held) / 2):
            pooled = sum(fits[row].likely for row in alike) + SHARED_SEARCH * (len(alike) - 1)
            likely |= set(alike) if pooled > proof else set()
    doubtful = {JOIN.join(own[row]): JOIN.join(own[fits[row].source]) for row in sorted(likely)}
    doubtful = {name: source for name, source in doubtful.items() if source not in reasons}
    for family in [label for label in reasons if SITE in label]:
        names = figures.series.cat.categories.tolist()
        reasons |= dict.fromkeys({family.replace(SITE, name) for name in names}, reasons[family])
    return reasons, doubtful


def _one_way(values: np.ndarray, labels: list[list[str]], fits: dict[int, Fit]) -> dict[int, Fit]:
    """A rising count is the running total of its changes, as months are the changes of their running total.

    The smaller series is the months, unless it starts late or is labelled as other changes are.
    """
    pairs = [(row, fit.source) for row, fit in fits.items() if fit.kind == "running"]
    changes = [row for row, fit in fits.items() if fit.kind == "change" and (fit.source, row) not in pairs]
    said = {label for row in changes for label in {*labels[row]} - {*labels[fits[row].source]}}
    fits = dict(fits)
    for larger, smaller in pairs:
        first = np.isfinite(values[larger]).argmax()
        # A running total starts at about one month, whose own figure may simply be missing.
        late = np.isnan(values[smaller, first]) and values[larger, first] > 3 * np.nanmedian(values[smaller])
        if (
            larger in fits
            and (late or said.intersection(labels[smaller]))
            and not (values[larger] == values[smaller]).any()
        ):
            fits[smaller] = replace(fits[larger], kind="change", source=larger)
            del fits[larger]
        elif smaller in fits and fits[smaller].source == larger:
            del fits[smaller]
    return fits


def _families(labels: list[list[str]]) -> dict[str, list[int]]:
    """Series whose names add the same words to others' names, as "Castle YTD" and "Mill YTD" do."""
    names, families = [JOIN.join(parts) for parts in labels], defaultdict(list)
    for row, name in enumerate(names):
        if bases := [other for other in names if other != name and (name.startswith(other) or name.endswith(other))]:
            families[name.replace(max(bases, key=len), SITE, 1)].append(row)
    return {form: rows for form, rows in families.items() if len(rows) > 1 and JOIN not in form}


def _from_their_own(rows: list[int], fits: dict[int, Fit], labels: list[list[str]]) -> list[int]:
    """Those of some series that may be computed from another of their own site."""
    fitted = [row for row in rows if row in fits and fits[row].likely > 0 and fits[row].source not in rows]
    return [row for row in fitted if _related(labels[row], labels[fits[row].source])]


def _related(labels: list[str], others: list[str]) -> bool:
    """Whether two series have a label in common, or the second's is part of the first's."""
    return any(other in label for label in labels for other in others if len(other) > 1)


def _by_their_values(
    values: np.ndarray, formulas: Formulas, holders: dict[str, list[int]], fits: dict[int, Fit]
) -> dict[int, Fit]:
    """Where no formula is proven: shares that add up to 100, and changes, which often are negative as no count is."""
    small, sure = formulas.size <= MAX_RATE, {row for row, fit in fits.items() if fit.digits > 6}
    falls = pd.DataFrame(values).where(values < 0).nunique(axis=1).to_numpy()  # one number may be a mark, as -99 is
    signed = (falls > 1) & (8 * falls >= np.isfinite(values).sum(axis=1)) & (small | (values > 0).any(axis=1))
    kinds = dict.fromkeys(np.flatnonzero(signed).tolist(), "signed")
    for held in [np.flatnonzero(small & ~signed).tolist(), *holders.values()] if not small.all() else []:
        if len(held) < 2 or not small[held].all():
            continue
        months = np.isfinite(sums := values[held].sum(axis=0)).sum()
        if months > 2 or (months and all(row in fits and fits[row].kind == "ratio" for row in held)):
            rounding = formulas.unit[held].sum() / 2
            if any(np.nanmax(abs(sums - whole)) <= min(rounding, whole / 20) for whole in (1, 100, 200)):
                kinds |= dict.fromkeys(held, "shares")
    found = {row: Fit(kind, row, np.inf) for row, kind in kinds.items()}
    # Whole numbers may be a count with some slips of the sign, so one such series alone is asked about.
    other = _least_derived(~signed, fits)
    slips = np.flatnonzero(signed & (formulas.unit[:, 0] == 1)).tolist()
    found |= dict.fromkeys(slips, Fit("signed", other, WEAK, np.inf))
    return {row: fit for row, fit in (_yearly(values, formulas.times, fits) | found).items() if row not in sure}


def _yearly(values: np.ndarray, times: pd.PeriodIndex, fits: dict[int, Fit]) -> dict[int, Fit]:
    """Series with one number for each year, of which the file may hold only some months. One number proves little."""
    years = pd.DataFrame(values.T).groupby(times.year)
    distinct, figures = years.nunique().to_numpy(), years.count().to_numpy()
    flat = (distinct <= 1).all(axis=0) & (figures.max(axis=0) >= 4) & ~(values <= 0).any(axis=1)
    if flat.all():
        return {}
    # The same round or small number every month may be an estimate. The likes of 48,317 is not.
    odd = ((values % 10 > 0) & (values > MAX_RATE)).any(axis=1)
    source = _least_derived(~flat, fits)
    # So may any number that a whole year of the other series does not give, such as a twelfth of a yearly survey.
    means, gaps = years.mean().to_numpy(), np.where(figures >= YEAR - 3, (YEAR - figures).clip(0), np.nan)
    own, theirs = np.where(gaps == 0, means, np.nan)[:, flat, None], means[:, None, ~flat]
    leeway = 1 + theirs * gaps[:, None, ~flat] / YEAR
    given = (abs(own - theirs) <= leeway) | (abs(own / YEAR - theirs) <= leeway)
    kinds = np.where(given.any(axis=(0, 2)) | np.isnan(own).all(axis=(0, 2)), "yearly", ESTIMATE).tolist()
    numbers = np.where(odd, pd.DataFrame(values).nunique(axis=1), 1)
    rows = zip(np.flatnonzero(flat).tolist(), kinds, strict=True)
    return {row: Fit(kind, source, WEAK * numbers[row], np.inf if odd[row] else 0) for row, kind in rows}


def _least_derived(among: np.ndarray, fits: dict[int, Fit]) -> int:
    return min(np.flatnonzero(among).tolist(), key=lambda row: fits[row].digits if row in fits else -np.inf, default=0)


def _sample(labels: dict[int, list[str]]) -> list[int]:
    if len(labels) <= SEARCHED:
        return list(labels)
    depth = min(map(len, labels.values()))
    places = [list(dict.fromkeys(own[place] for own in labels.values())) for place in range(depth)]
    place = int(np.argmax(list(map(len, places))))
    half = max(1, SAMPLED * len(places[place]) // len(labels))
    chosen = {*places[place][:half], *places[place][-half:]}
    return [code for code, own in labels.items() if own[place] in chosen][:SEARCHED]


def _matrix(figures: pd.DataFrame, sample: list[int]) -> tuple[np.ndarray, pd.PeriodIndex, list[int]]:
    """Series by times, and each row's series. Lines with one name, as "change" under every site, are a row each."""
    rows = figures[np.isin(figures.series.cat.codes, sample)]
    unit = "D" if "day" in rows else "M"
    time = first_days(rows.month.to_numpy(), unit).astype(int) + (rows.day.to_numpy() - 1 if unit == "D" else 0)
    start = max(time.min(), time.max() - STEPS + 1)
    code, value, time = (
        each[time >= start] for each in (rows.series.cat.codes.to_numpy(), rows.value.to_numpy(), time)
    )
    turn = pd.Series(time).groupby([code, time]).cumcount().to_numpy()
    lines, which = np.unique(turn << 32 | code, return_inverse=True)
    values = np.full((min(len(lines), SEARCHED), time.max() - start + 1), np.nan)
    taken = (which < SEARCHED) & np.isfinite(value)
    values[which[taken], time[taken] - start] = value[taken]
    times = pd.PeriodIndex.from_ordinals(range(start, time.max() + 1), freq=unit)
    return values, times, (lines[:SEARCHED] & 0xFFFFFFFF).tolist()


def _renamed(figures: pd.DataFrame, labels: dict[int, list[str]], out: Collection[int], log: ReadLog) -> pd.DataFrame:
    """Without a label that only told the counts from the rest."""
    kept = {code: own for code, own in labels.items() if code not in out}
    spare = set.intersection(*map(set, kept.values())) - set.intersection(*map(set, labels.values()))
    log.shared += sorted(spare)
    names = [JOIN.join([label for label in own if label not in spare] or own[:1]) for own in kept.values()]
    if len(names) == 1 and keywords.matches(names, keywords.GENERIC)[0]:
        names = [""]
    which, distinct = pd.factorize(np.array(names, object))
    codes = which[np.searchsorted(list(kept), figures.series.cat.codes)]
    return figures.assign(series=pd.Categorical.from_codes(codes, distinct))


def _refuse_rates(figures: pd.DataFrame) -> None:
    """A rate of figures that the file does not hold is small, and has more decimals or is steadier than the counts."""
    values = figures.value.to_numpy()
    if not (values > np.floor(values)).any():
        return
    with np.errstate(all="ignore"):
        table = pd.DataFrame({"value": values, "decimals": decimals(values), "broken": values > np.floor(values)})
    grouped = table.groupby(figures.series.array, observed=True)
    about = grouped.value.agg(["median", "std", "size"]).join(grouped.agg({"decimals": "max", "broken": "mean"}))
    about["variation"] = about["std"] / about["median"].abs()
    counts = about[about["median"] > np.where(about.broken > 0, MAX_RATE, MAX_RATE / 4)]
    small = about[(about["median"] <= MAX_RATE) & (about.broken > 0.5)]
    finer = [small.decimals > counts.decimals.quantile(share, interpolation="nearest") for share in (0.1, 0.9)]
    steady = (small["size"] >= 6) & (3 * small.variation < counts.variation.min())
    rates = small.index[finer[1] | (finer[0] & (small.variation < 0.25)) | steady] if len(counts) else []
    if rates := [name for name in rates if not (unit := statement(name)) or unit.money]:  # no rate is in thousands
        raise DataError(Message("error.perhaps_rates", names=listed(map(quoted, rates))))
