"""What one label says about time: a month, a day, a year, or a financial year. Month names come from Babel."""

import re
import unicodedata
from calendar import monthrange
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from datetime import date
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from babel import Locale, localedata

from footfall.reading.numbers import RAISED

ORDERS = ("dmy", "mdy", "ymd")
LANGUAGES = (
    "en ar az bg bs ca cs cy da de de_AT el es es_PE et eu fi fr ga gl he hi hr hu hy id is it ka kk lt lv mk ms mt "
    "nb nl pl pt ro ru sk sl sq sr sr_Latn sv sw th tr uk uz zh"
)
ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民国": 1911, "民國": 1911}
INITIALS = {"r": "令和", "h": "平成", "s": "昭和"}
ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
BUDDHIST = 543
LAST_CENTURY = 69  # the first year in two digits that is read as 19xx
SERIALS = (18_264, 73_050)  # 1950 to 2099, as a spreadsheet counts days
EPOCH = date(1899, 12, 30)
# A time of day that ends a label. Its groups are the hour, the minute, the second, and the a or p of am or pm.
CLOCK = r"(\d\d?)[:h](\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(?:Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?)?$"
_STATUS = "prov|prel|rev|est|final|defin|vorl|voorl|closed|geschl|ferm|cerr|chius|covid|速報|暫定|推計|確定|初步|잠정"
FOOTNOTE = rf"\[[^\]]*\]|[(（](?:[a-z]|\d|note \d+|(?:{_STATUS})[^)）]*)[)）]|\*|{RAISED}|(?<=\s)\d\)$"
FOOTNOTE += r"|\s(?:provis|prelim|vorl|voorl|defin|final|revis|estim)[^\d%]*$"

WORD = re.compile(r"(?:[^\W\d_]|[\u0900-\u0963\u0e31-\u0e4e])+")
_FILLER = "m de del of st nd rd th er г года año year fy cy p r e provisional revised preliminary final nam"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_IGNORED = {*_FILLER.split(), *_WEEKDAYS.split(), *(day[:3] for day in _WEEKDAYS.split())}
_ENGLISH = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = r"(?:19|20)\d\d"
_YEARS = re.compile(rf"(?:fy ?)?(?<![\d.,])({_YEAR})(?: ?[-/–] ?((?:19|20)?\d\d))?(?![.,]?\d)(?:年[度份]?|년)?", re.I)


class Date(NamedTuple):
    """Zero stands for a part that the label does not give."""

    year: int = 0
    month: int = 0
    day: int = 0


class Year(NamedTuple):
    number: int = 0
    split: bool = False  # 2017/18, which `number` begins


def folded(text: str) -> str:
    """A label without its case, accents and footnotes, and with a year of an era as a common year."""
    text = re.sub(FOOTNOTE, " ", text.casefold().replace("ı", "i"))
    text = re.sub(r"^([rh])\.?(\d\d?)(?=[./]\d|年)", lambda m: str(ERAS[INITIALS[m[1]]] + int(m[2])), text)
    if text.isascii():
        return text.strip()
    if re.search("[\u0e01-\u0e4e]", text):  # beside Thai words, 2566 and 66 are years of the Buddhist era
        text = re.sub(r"พ\. ?ศ\.?|ปี|เดือน", " ", text)
        text = re.sub(
            r"(?<!\d)(?:25(\d\d)(?!\d)|([3-9]\d)$)", lambda m: f" {2500 - BUDDHIST + int(m[1] or m[2])}", text
        )
    text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))
    text = re.sub(rf"({'|'.join(ERAS)}) ?(\d+|元)(年度$|年度(?= ))?", _common_year, text)
    return re.sub(r"(?<!\d)(1[0-3]\d)(?= ?年)", lambda m: str(ERAS["民國"] + int(m[1])), text).strip()


def _common_year(match: re.Match[str]) -> str:
    """Japan's 年度 runs from April to March."""
    number = ERAS[match[1]] + int(match[2].replace("元", "1"))
    return f"{number}/{number + 1}" if match[3] and not match[1].startswith("民") else str(number)


def _words(label: str) -> list[str]:
    words = WORD.findall(re.sub("[年日년일]度?|份", " ", label.replace(".", "")))
    return [word for word in words if word not in _IGNORED]


@cache
def _month_names() -> dict[str, dict[str, int]]:
    """For each word, the month that it names in each language. A name may be cut short anywhere after three letters."""
    meanings: dict[tuple[str, str], set[int]] = defaultdict(set)
    whole = {}
    for language in LANGUAGES.split():
        for widths in Locale.parse(language).months.values():
            for month, name in [*widths["wide"].items(), *widths["abbreviated"].items()]:
                if (words := _words(folded(name))) and not re.search(r"\d", name):
                    word = max(words, key=len)
                    whole[word, language] = {month}
                    for length in range(3, len(word)):
                        meanings[word[:length], language].add(month)
    localedata.clear_caches()  # Babel would keep all that it knows of each language, 100 MB together
    names: dict[str, dict[str, int]] = defaultdict(dict, mrz={"de": 3})  # Excel's own abbreviation
    for (word, language), months in (meanings | whole).items():
        if len(months) == 1:
            names[word][language] = months.pop()
    return dict(names)


def wordy(label: str) -> bool:
    """Whether a folded label's words show that it is no month or year, as those of most names of series do."""
    words = [word for word in _words(label) if len(word) > 1]
    return len(words) > 1 or any(_is_other_word(word) for word in words)


def _is_other_word(word: str) -> bool:
    return len(word) > 3 and word.isascii() and word not in _month_names() and word not in ("viii", "thang")


def month_names(labels: Sequence[str]) -> dict[str, int]:
    """The month names of English and of the language that explains most labels: listopad is October only in Croatia."""
    names = _month_names()
    lone = {words[0] for words in map(_words, labels) if len(words) == 1}
    found = lone & names.keys()
    votes = Counter(language for word in found for language in names[word])
    best = [language for language, count in votes.items() if count == max(votes.values())]
    chosen = {word: {names[word][language] for language in best if language in names[word]} for word in found}
    if len(lone & set(ROMAN)) > 4:  # more than quarters
        chosen |= {numeral: {month} for month, numeral in enumerate(ROMAN, 1)}
    english = {word: meaning["en"] for word, meaning in names.items() if "en" in meaning}
    return {word: months.pop() for word, months in chosen.items() if len(months) == 1} | english


def dates(label: str, names: Mapping[str, int]) -> tuple[Date, ...] | None:
    """A folded label's month under each of ORDERS, or None if it names no single month."""
    if re.search(r"(?<!\d)\d\d?[月월]? ?[-~—–至] ?\d\d?[月월]", label):
        return None
    label = re.sub(r"^x(?=\d{4})", "", label)  # as R heads a column
    label = re.sub(r"(\d\d?) ?[月월]|(?:(?<![a-z])mm?|thang ?)(\d\d?)(?!\d)", _spelt, label)
    words = _words(label)
    if len(words) > 1 or (words and words[0] not in names):
        return None
    numbers = re.findall(r"\d+", label)
    readings = [_named(names[words[0]], numbers)] * 3 if words else _numeric(label, numbers)
    return tuple(readings) if any(reading.month for reading in readings) else None


def _spelt(match: re.Match[str]) -> str:
    month = int(match[1] or match[2])
    return f" {_ENGLISH[month - 1]} " if 1 <= month <= 12 else " none "


def _named(month: int, numbers: list[str]) -> Date:
    match numbers:
        case []:
            return Date(0, month)
        case [day] if len(day) == 1:
            return Date(0, month, int(day))
        case [year]:
            return _date(year, str(month))
        case [year, day] if len(year) == 4:
            return _date(year, str(month), day)
        case [day, year]:
            return _date(year, str(month), day)
    return Date()


def _numeric(label: str, numbers: list[str]) -> list[Date]:
    match numbers:
        case [digits] if len(digits) in (6, 8) and digits == label:
            return [_date(digits[:4], digits[4:6], digits[6:])] * 3
        case [year, month, *day] if len(year) == 4 and len(day) <= 1:
            return [_date(year, month, *day)] * 3
        case [month, year] if len(year) == 4:
            return [_date(year, month)] * 3
        case [first, second] if re.fullmatch(r"\d\d?/\d\d|\d\d-\d\d", label):
            return [_date(second, first)] * 2 + [_date(first, second)]
        case [first, second, third]:
            return [_date(third, second, first), _date(third, first, second), _date(first, second, third)]
        case _ if len(numbers) == 6:  # from the first day of a month to its last
            ends = zip(_numeric(label, numbers[:3]), _numeric(label, numbers[3:]), strict=True)
            return [start if start[:2] == end[:2] and end.day - start.day >= 27 else Date() for start, end in ends]
    return [Date()]


def _date(year: str, month: str, day: str = "") -> Date:
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        return Date()
    number = int(year)
    if len(year) == 2:
        number += 2000 if number < LAST_CENTURY else 1900
    elif number > 2400:
        number -= BUDDHIST
    if not (1900 <= number < 2100 and 1 <= int(month) <= 12):
        return Date()
    # Day 30 of every month is a convention for monthly figures, February included.
    if day and not 1 <= int(day) <= max(30, monthrange(number, int(month))[1]):
        return Date()
    return Date(number, int(month), int(day or 0))


def years_in(text: str) -> tuple[set[Year], str]:
    """The years that a text mentions, and the rest of it."""
    if not text.isascii() and _YEARS.search(plain := folded(text)) and not _YEARS.search(text):
        text = plain
    found = set()
    for first, second in _YEARS.findall(text):
        split = bool(second) and int(second) % 100 == (int(first) + 1) % 100
        found.add(Year(int(first), split))
        if second and not split:
            found.add(Year(int(second)))
    return found, re.sub(r"\(\s*\)", "", _YEARS.sub(" ", text)).strip(" -–_,:/")


def year(label: str) -> Year:
    """The year that a folded label is, with nothing else to say."""
    label = re.sub(r"^(?:fy ?|(?=.{5}$))(\d\d)(?=[-/]\d\d$|$)", lambda short: str(_date(short[1], "1").year), label)
    found, rest = years_in(label)
    bare = not re.search(r"[1-9]", rest) and not _words(rest)
    return found.pop() if len(found) == 1 and bare else Year()


def mistyped(label: str, names: Mapping[str, int], present: Container[tuple[int, int]]) -> bool:
    """Whether a folded label that is no month was surely meant as one: 2020-13, Febuary, or "May (so far)"."""
    if bare := dates(label.partition("(")[0].strip(), names):
        return bare[0][:2] not in present
    words = _words(label)
    if not words:
        return len(re.findall(r"\d", label)) > 4 and not re.fullmatch(rf"{_YEAR}\D*(?:{_YEAR}|00)", label)
    return len(words) == 1 and words[0].isascii() and bool(get_close_matches(words[0], names, n=1, cutoff=0.8))
