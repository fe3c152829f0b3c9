"""Naming the series of a file that holds one site, and says which only in its title or its own name."""

import re
from pathlib import PurePath

import pandas as pd

from footfall.history import names_in
from footfall.reading.names import JOIN, name_key

EVIDENCE = 6  # shared months that must differ before two files are taken for two sites; a correction has fewer
UNEVEN = 0.02  # the least spread of two sites' monthly ratios. A figure in another unit has none
_DATES = r"(?:19|20)\d\d(?:[-_. ]?\d\d){0,2}|\d\d[-_. ](?:19|20)\d\d|(?<!\d)0\d|\(\d+\)|\d+[年月]"
_UNSPACED = "游客|客流|接待|人次|人数|入館者|来場者|数据|统计|月报|历史|更正|修订|[年月量数]"
# What files and columns are called at any site: the measure, the period, and the state of the file.
_COMMON = re.compile(
    r"(?:visit|visitor|admission|attendance|arrival|entrie|guest|passenger|night|count|number|figure|value|total|stat"
    r"|statistic|return|report|export|sheet|book|table|file|month|year|correction|revision|update|result|serie)s?"
    r"|footfall|y|data|monthly|history|all|whole|full|to|for|of|by|and|the|copy|new|next|old|older|last|latest|first"
    r"|final|draft|provisional|revised|corrected|updated|fix|fixed|wrong|right|bad|good|standard|input|v\d+|q[1-4]"
    r"|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|(?:nov|dec)(?:ember)?|besucher|visiteurs|visitantes|visitatori|bezoekers|csv|tsv|txt"
)

Labels = tuple[str, str]  # the labels that all of a file's figures share, and the file's name


def site_name(text: str) -> str:
    """The words of a heading or a file's name that could name a site: "castle" of "castle_visitors_2024-06"."""
    words = re.findall(r"[^\W_]+(?:['’&][^\W_]+)*", re.sub(f"{_DATES}|{_UNSPACED}", " ", text))
    name = " ".join(word for word in words if not _COMMON.fullmatch(word.casefold()))
    return name if any(map(str.isalpha, name)) else ""


def sites_in(labels: Labels) -> list[str]:
    """The site that each of a file's labels would name, which may be none."""
    return [site_name(labels[0]), site_name(PurePath(labels[1]).stem)]


def name_by_site(
    table: pd.DataFrame, labels: Labels, history: pd.DataFrame, first: Labels
) -> tuple[dict[str, str], dict[str, str]]:
    """New names for a delivery's series and for the stored ones, where headings such as "Visitors" do not tell sites
    apart. Both are usually empty. `first` holds the labels of the file that began the history.
    """
    names, stored = names_in(table).tolist(), names_in(history).tolist()
    unnamed = len(names) == 1 and not site_name(names[0])
    sites = list(zip(sites_in(labels), sites_in(first), strict=True))

    def under(site: str, names: list[str]) -> dict[str, str]:
        return {name: site if unnamed else f"{site}{JOIN}{name}" for name in names}

    if (unnamed and len(stored) == 1) or set(names) == set(stored):
        # A second site shows itself by other figures for the same months. The first gets its name only now.
        for site, other in sites[: 2 if unnamed else 1]:
            if _words(site) - _words(other) and _words(other) - _words(site) and _other_figures(table, history):
                return under(site, names), {} if unnamed and site_name(stored[0]) else under(other, stored)
    if not set(names).isdisjoint(stored):
        return {}, {}
    parts = [name.partition(JOIN) for name in stored]
    if not unnamed and not set(names) <= {rest for _, _, rest in parts}:
        return {}, {}
    said = _words(" ".join(labels))
    known = {site: len(own) for site, _, _ in parts if site_name(site) and (own := _words(site)) <= said}
    best = [site for site, count in known.items() if count == max(known.values())]
    if not best and len(stored) > 1:
        best = [site for site, other in sites if site and site != other][:1]
    return under(best[0], names) if len(best) == 1 else {}, {}


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", re.sub(f"{_DATES}|{_UNSPACED}", " ", name_key(text))))


def _other_figures(table: pd.DataFrame, history: pd.DataFrame) -> bool:
    """Whether the months that both hold differ as two sites' do, and not as a revision or a change of unit does."""
    new, old = (rows.groupby("month").value.sum() for rows in (table, history))
    ratio = (new / old)[lambda ratio: ratio.between(1e-9, 1e9)]
    if len(ratio) < EVIDENCE:
        return bool(new.index.equals(old.index) and (ratio != 1).all())
    return bool(((ratio - 1).abs() > UNEVEN).mean() > 0.75 and (ratio / ratio.median() - 1).abs().median() > UNEVEN)
