"""Naming the series of a file that holds one site, and says which only in its title or its own name."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import PurePath

import numpy as np
import pandas as pd

from footfall.history import names_in
from footfall.history.totals import JOIN
from footfall.intake.verdict import Finding, Severity
from footfall.reading import dates
from footfall.reading.delivery import under_site
from footfall.reading.names import name_key

EVIDENCE = 6  # shared months that must differ before two files are taken for two sites; a correction has fewer
UNEVEN = 0.02  # the least spread of two sites' monthly ratios. A figure in another unit has none
APART = 4 / 3  # how far the sizes of two sites must differ if their files share a word, as a draft and its audit do
REVISED = 1.1  # a revision seldom moves all of a file's figures further
MAX_HEADINGS = 12  # of one site's file
_DATES = r"(?:19|20)\d\d(?:[-_. ]?\d\d){0,2}|\d\d[-_. ](?:19|20)\d\d|(?<!\d)0\d|\(\d+\)|\d+[年月]"
_UNSPACED = "游客|客流|接待|人次|人数|入館者|来場者|数据|统计|月报|历史|更正|修订|最终版?|副本|[年月量数]"
# What files and columns are called at any site: the measure, the period, and the state of the file.
_COMMON = re.compile(
    r"(?:visit|visitor|admission|attendance|arrival|entrie|guest|passenger|night|count|number|figure|value|total|stat"
    r"|statistic|return|report|export|sheet|book|table|file|month|year|correction|revision|update|result|serie)s?"
    r"|footfall|y|data|monthly|history|all|whole|full|to|for|of|by|and|the|copy|new|next|old|older|last|latest|first"
    r"|final|draft|provisional|revised|corrected|updated|fix|fixed|wrong|right|bad|good|standard|input|v\d+|q[1-4]"
    r"|deliver(?:y|ies)|upload|download|attachment|untitled|amended|resent|again|recent|initial|extra|more|late|early"
    r"|second|third|one|two|three|part|batch|base|rest|current|previous|past|version|rev|kopie|copie|copia"
    r"|covid|lockdown|pandemic|collapse|closed|closure|reopen(?:ed|ing)"
    r"|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|(?:nov|dec)(?:ember)?|besucher|visiteurs|visitantes|visitatori|bezoekers|csv|tsv|txt"
)
_NUMBERED = re.compile(r"(?<=[a-z]{4})\d+$")  # Book1, Sheet2
_NAMING = re.compile(r"\D{3,}|(?![一二三四五六七八九十]+份?$)[\u3041-\ud7ff]{2}")  # no initial, and no month's number

Labels = tuple[str, str]  # the labels that all of a file's figures share, and the file's name


def site_name(text: str) -> str:
    """The words of a heading or a file's name that could name a site: "castle" of "castle_visitors_2024-06"."""
    words = re.findall(r"[^\W_]+(?:['’&][^\W_]+)*", re.sub(f"{_DATES}|{_UNSPACED}", " ", text))
    name = " ".join(word for word in words if not _COMMON.fullmatch(_NUMBERED.sub("", word.casefold())))
    return name if any(map(str.isalpha, name)) else ""


def site_of_file(name: str) -> str:
    """A key that is the same for the files of one site, by their names."""
    return site_name(PurePath(name).stem).casefold()


def sites_in(labels: Labels) -> list[str]:
    """The site that each of a file's labels would name, which may be none."""
    return [site_name(labels[0]), site_name(PurePath(labels[1]).stem)]


def name_by_site(
    table: pd.DataFrame, labels: Labels, history: pd.DataFrame | None, others: Sequence[Labels], given: str | None
) -> tuple[dict[str, str], dict[str, str]]:
    """New names for a delivery's series and for the stored ones, where headings such as "Visitors" do not tell sites
    apart. Both are usually empty. `others` has the labels of the other files, from the one that began the history.
    A person may have `given` the site.
    """
    if history is None or not others:
        return under_site(given, names_in(table)) if given else {}, {}
    names, stored = names_in(table).tolist(), names_in(history).tolist()
    unnamed = len(names) == 1 and not site_name(names[0])
    if given:
        first = next(filter(None, sites_in(others[0])), "")
        nameless = len(stored) == 1 and not site_name(stored[0]) if len(names) == 1 else set(names) == set(stored)
        first = given if _words(first) == _words(given) else first
        # A first site that has no name keeps its heading, which tells the gate that it is not the one replaced.
        kept = under_site(first, stored) if first else {name: name for name in stored}
        return under_site(given, names), kept if nameless else {}
    sites = list(zip(sites_in(labels), sites_in(others[0]), strict=True))
    # Files whose names differ in the site alone, such as castle_2024-05 and abbey_2024-06, are of different sites.
    fellows = {sites_in(other)[1] for other in others if _pattern(other[1]) == _pattern(labels[1]) != ""}

    def under(site: str, names: list[str]) -> dict[str, str]:
        return {name: site if unnamed else f"{site}{JOIN}{name}" for name in names}

    if (unnamed and len(stored) == 1) or set(names) == set(stored):
        # A second site shows itself by other figures for the same months. The first gets its name only now.
        for site, other in sites[: 2 if unnamed else 1]:
            own, theirs = _words(site), _words(other)
            if (
                own - theirs
                and theirs - own
                and (other in fellows or _other_figures(table, history, bool(own & theirs)))
            ):
                return under(site, names), {} if unnamed and site_name(stored[0]) else under(other, stored)
    if not set(names).isdisjoint(stored):
        return {}, {}
    parts = [name.partition(JOIN) for name in stored]
    if not unnamed and not set(names) <= {rest for _, _, rest in parts}:
        return {}, {}
    said = _words(" ".join(labels))
    known = {site: len(own) for site, _, _ in parts if site_name(site) and (own := _words(site)) <= said}
    best = [site for site, count in known.items() if count == max(known.values())]
    new = next((site for site, other in sites if site and site != other), "")
    if not best and len(stored) > 1:
        listed = {site: _words(site) for site, _, _ in parts}
        best = [site for site, own in listed.items() if _words(new) <= own] if new else []
        # A file's name makes a new site only with a history or in the others' pattern, and never as a misspelling.
        whole = table.month.nunique() >= min(EVIDENCE, history.month.nunique())
        if (
            new
            and not best
            and (whole or fellows - {new})
            and not get_close_matches(new.casefold(), list(map(str.casefold, listed)), cutoff=0.85)
        ):
            best = [new]
    return under(best[0], names) if len(best) == 1 else {}, {}


def given_site(labels: Labels, earlier: Sequence[tuple[Labels, str | None]]) -> str | None:
    """The site that a person gave to `earlier` files with this one's words in their name and labels."""
    own = list(map(_words, sites_in(labels)))
    given = [site for other, site in earlier if list(map(_words, sites_in(other))) == own]
    if not any(own) and len(set(given)) > 1:  # a name such as visitors.csv, which has served for several
        return None
    return next(filter(None, given[::-1]), None)


def site_findings(
    table: pd.DataFrame, labels: Labels, history: pd.DataFrame, others: Sequence[Labels], refused: bool
) -> list[Finding]:
    """Whether a file that was given no site may be a second site's. `refused` is the gate's word on it."""
    names, stored = names_in(table).tolist(), names_in(history).tolist()
    alike = len(names) == len(stored) == 1 and not site_name(names[0])
    if not others or not (alike or (set(names) == set(stored) and len(names) <= MAX_HEADINGS)):
        return []
    new, old = _by_month(table), _by_month(history)
    if ((new / old[old > 0]).dropna() - 1).abs().median() <= UNEVEN:  # it repeats the stored months
        return []
    site = next(filter(None, sites_in(labels)), "")
    own, overwrites = _words(site), new.index.isin(old.index).any()
    named = [words for other in others if (words := _words(" ".join(sites_in(other))))]
    if any(own & words for words in named):
        return []
    # Where the job's files go by all sorts of names, or by none, a new one is no sign of another site.
    sign, expected = bool(own and named and all(words & named[0] for words in named)), _expected(old, new.index)
    if overwrites:  # a correction brings a figure back into line
        odd = not _distance(new, expected) < np.log(APART) < _distance(old, expected)
    else:
        odd = _distance(new, expected) > np.log(APART)
    if alike:
        ours, theirs = _naming(own), _naming(set().union(*named))
        unrelated = sign and bool(ours and theirs) and not any(a in b or b in a for a in ours for b in theirs)
        first_name = bool(ours) and not theirs and not overwrites  # abbey.csv after visitors.csv
        asked = (unrelated and not overwrites) or ((sign or first_name) and odd) or (refused and (sign or overwrites))
        told = sign or first_name or (bool(own) and overwrites and odd)
    else:  # headings such as Adults and Children may as well be sites, so only stronger signs count
        asked, told = (
            sign and odd and overwrites and _distance(new, old) > np.log(REVISED),
            sign and odd and not overwrites,
        )
    severity: Severity = "error" if asked else "warning"
    return [Finding.of("which_site", severity, site=site or "NAME", earlier=others[-1][1])] if asked or told else []


def _naming(words: set[str]) -> set[str]:
    """The words that could name a site: no initial, and no month in any language."""
    months = dates.month_names([dates.folded(word) for word in words])
    return {word for word in words if _NAMING.fullmatch(word) and not dates.dates(dates.folded(word), months)}


def _by_month(table: pd.DataFrame) -> pd.Series:
    return table.groupby("month").value.sum()


def _expected(old: pd.Series, months: pd.Index) -> pd.Series:
    """A rough guess from the other months: a year before with the latest growth, or else the last month."""
    rest = old[~old.index.isin(months) & (old > 0)]
    before = rest.shift(12, freq="MS")
    guess = before.reindex(months) * (rest / before).dropna().tail(3).median()
    return guess.fillna(rest.iloc[-1] if len(rest) else np.nan)


def _distance(figures: pd.Series, expected: pd.Series) -> float:
    """The median of the months' ratios, as a distance from 1; NaN if there is none."""
    return float(np.log((figures[figures > 0] / expected).dropna()).abs().median())


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", re.sub(f"{_DATES}|{_UNSPACED}", " ", name_key(text))))


def _pattern(file: str) -> str:
    """A file's name without its site and with any date alike, or "" if it has no year and month."""
    stem = PurePath(file).stem
    rest = re.sub("|".join(map(re.escape, site_name(stem).split())), "", stem)
    return re.sub(r"\d", "0", rest).strip("-_. ").casefold() if re.search(r"\d{4}\D?\d\d", stem) else ""


def _other_figures(table: pd.DataFrame, history: pd.DataFrame, akin: bool) -> bool:
    """Whether the months that both hold differ as two sites' do, and not as a revision or a change of unit does."""
    new, old = _by_month(table), _by_month(history)
    ratio = (new / old)[lambda ratio: ratio.between(1e-9, 1e9)]
    if len(ratio) < EVIDENCE:
        return bool(new.index.equals(old.index) and (ratio != 1).all())
    if akin and 1 / APART < ratio.median() < APART:
        return False
    return bool(((ratio - 1).abs() > UNEVEN).mean() > 0.75 and (ratio / ratio.median() - 1).abs().median() > UNEVEN)
