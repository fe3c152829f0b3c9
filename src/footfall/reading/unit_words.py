"""How a unit is written: "(000s)", "in 1000", "Mio.", "miles de viajeros", 万人次.

A word for a large number is a unit only where a unit would stand. The Thousand Islands, "rounded to the nearest
thousand" and "3 million came" state none.
"""

import re
import unicodedata
from dataclasses import dataclass

_WORDS = {
    1e2: "hundreds",
    1e3: "thousands? thous ths thsd? tsd tausend milliers? mil miles millares milhar(?:es)? migliaia duizend(?:en)? "
    "tusen(?:tal)? tusinde? tuhat(?:ta)? tys tis ezer bin ribu(?:an)? nghìn ngàn тыс(?:яч(?:ах?|и)?)? тис χιλιάδες",
    1e4: r"tens?.(?:of.)?thousands? '?0,?000s 10[ ,.']?000s? 10k",
    1e5: "lakhs? hundreds?.(?:of.)?thousands?",
    1e6: "millions? millionen mill mio mn mln millones milh[õo]es milion[ie]? miljoen(?:en)? miljoner milyon juta "
    "triệu млн миллион(?:ов|ах)?",
    1e7: "crores?",
    1e9: "billions? bn milliards? mrd млрд",
}
_THOUSAND = r"1[ ,.']?000s?|'?000'?s?"
_SIGNS = {
    "百": 1e2,
    "千": 1e3,
    "万": 1e4,
    "萬": 1e4,
    "十万": 1e5,
    "百万": 1e6,
    "百萬": 1e6,
    "千万": 1e7,
    "亿": 1e8,
    "億": 1e8,
}
_SIGNS |= {"천": 1e3, "만": 1e4, "백만": 1e6, "พัน": 1e3, "ล้าน": 1e6}
_COUNTED = (
    r"(?:person|pers\b|people|visit|passe?a?n?g|pax|touris|turis|arriv|trip|journey|night|overnight|guest|admission"
    r"|entries|rider|unit|besuch|gäste|ankünfte|übernacht|fahrgäste|voyageur|nuitée|viajer|pasajer|pernoct|pessoa"
    r"|hóspede|dormida|presenz|reiziger|osób|osob|kişi|orang|lượt|người|чел|пасс|посе)\w*"
)
_MONEY = re.compile(
    r"[$£€¥₩₹元円]|[만천]\s?원|บาท|\b(?:usd|eur|gbp|chf|[ac]ud|nzd|cny|rmb|jpy|euros?|dollars?|d[oó]lares|pounds|pesos|baht"
    r"|yuan|yen|rupiah|rp|kr|руб\w*)\b"
)
# All that a note may say besides the unit, if it is only to state that of the table.
_FILLER = re.compile(
    rf"\b(?:{_COUNTED}|notes?|notas?|nb|all|the|figures|numbers|values|data|counts|are|is|shown|given|expressed|reported"
    r"|unless|otherwise|stated|noted|of|in|en|em|de|di|x|alle|angaben|werte|einheit|datos|dados|cifras|valores|unidad\w*"
    r"|données|chiffres|dati|valori)\b|单位|單位|単位|단위|备注|備考|注|[\W\d]"
)
_SCALE = "|".join(f"(?P<e{size:.0f}>{'|'.join(words.split())})" for size, words in reversed(_WORDS.items()))
_SPELT = re.compile(rf"(?<![^\W\d]|')(?:{_SCALE}|(?<![\d,.])(?:{_THOUSAND})|(?P<letter>k|m))(?!\w|[,.]\d)\.?")
_SIGNED = re.compile(
    r"(?<![\d每一二两兩三四五六七八九十百千数數几余超过過达達破逾近约約])"
    rf"(?:(?<!\d )|(?<=(?:19|20)\d\d ))(?P<sign>{'|'.join(sorted(_SIGNS, key=len)[::-1])}) ?"
    r"(?P<counter>人[次泊天]?|名|泊|명|คน|[美日]?元|円|원|บาท)?(?!\w)"
)
_ONES = re.compile(
    r"(?:[(\[]|(?:units?|单位|單位|単位|단위) ?: ?)(?:persons?|people|units|人次?|名|명)(?:[)\]]|$)|^units?: ?number$"
)
_OPENS = r"(?:[(\[]|\b(?:in|en|em|im|i|v|w|в|dalam|x|units?:?|unidad(?:es)?:?|unité ?:?|einheit:?)|[×:]) ?[$£€]?$"
_NOT_A_UNIT = (
    r"(?:\d|\b(?:nearest|per|pro|por|pour|par|je|на|a|one|two|half|than|over|under|top|rounded(?: \w+){0,2})|/) ?$"
)
_OPENS_MILL = r"(?:[(\[]|\b(?:in|en|i|einheit:)) ?$"  # "Mill." is otherwise a mill
_IN_A_PHRASE = r"\b(?:(?<!units )of|(?<!in )the|for|to|by|with|and) $"  # Museum of the Thousands
POWER = r"^(?:unit.mult(?:iplier)?|powercode(?:.code)?)"  # in SDMX, the heading of the unit's power of ten
_ALSO_NAMES = {"hundreds", "mil", "miles", "mio", "bin", "tis", "mn", "bn"}
# For RE2, which passes over the texts that cannot hold a unit.
PERHAPS = "|".join(
    [
        rf"(?:^|[^a-z])(?:{'|'.join(' '.join(_WORDS.values()).split())}|k|m|persons?|people|units?)(?:[^a-z]|$)",
        r"(?:^|\D)(?:1\PN?)?000(?:\D|$)|[(（:：] ?[人名명]",
        *_SIGNS,
    ]
)


@dataclass(frozen=True)
class Statement:
    """A unit, as one text states it."""

    size: float  # NaN if it states several
    money: bool = False


def statement(text: str) -> Statement | None:
    """The unit that a title, heading or label states. Of visitors and money, the visitors'."""
    found = [one for one, _ in _statements(_plain(text))]
    counts = [one for one in found if not one.money] or found
    return Statement(float("nan"), counts[0].money) if len(set(counts)) > 1 else next(iter(counts), None)


def only_states_unit(text: str) -> bool:
    """Whether a note says nothing else, unlike "Figures before 2010 were in millions" or "Population (thousands)"."""
    return not _FILLER.sub("", _cut(_plain(text)))


def without_unit(text: str) -> str:
    """A name without the unit in it, and in lower case if it had one: "visitors" of "Visitors (in thousands)"."""
    plain = _plain(text)
    return text if (rest := _cut(plain)) in ("", plain) else rest


def _cut(plain: str) -> str:
    for _, (start, end) in sorted(_statements(plain), key=lambda each: each[1], reverse=True):
        plain = re.sub(_OPENS, "", plain[:start]).rstrip(" ([,-") + re.sub(r"^[^(\[/]*[)\]]", "", plain[end:])
    return " ".join(plain.split())


def _plain(text: str) -> str:
    return " ".join(re.sub("[’‘`´]", "'", unicodedata.normalize("NFKC", text)).replace("_", " ").lower().split())


def _statements(text: str) -> list[tuple[Statement, tuple[int, int]]]:
    found = [(Statement(1), match.span()) for match in _ONES.finditer(text)]
    found += [(Statement(10 ** int(match[1])), match.span()) for match in re.finditer(rf"{POWER} (\d)$", text)]
    for match in _SIGNED.finditer(text):
        if match["counter"] or re.search(r"[(\[:] ?$", text[: match.start()]):
            found.append((Statement(_SIGNS[match["sign"]], bool(_MONEY.search(match[0]))), match.span()))
    for match in _SPELT.finditer(text):
        before, after = text[: match.start()], text[match.end() :]
        if match[0].rstrip(".") == "mill" and not (match[0] == "mill." and re.search(_OPENS_MILL, before)):
            continue
        money = bool(_MONEY.search(" ".join([*before.split()[-1:], *after.partition(")")[0].split()[:2]])))
        if _stands_as_unit(match[0].rstrip("."), before, after, money):
            size = float(match.lastgroup[1:]) if match.lastgroup and not match["letter"] else 1e3
            found.append((Statement(1e6 if match["letter"] == "m" else size, money), match.span()))
    return found


def _stands_as_unit(word: str, before: str, after: str, money: bool) -> bool:
    if re.search(_NOT_A_UNIT, before) and not (re.search(r"\d{4} $", before) and word.endswith("s")):
        return False
    ends = bool(re.match(r" ?(?:$|[)\],;:*(]|- )", after))
    opened, measure = bool(re.search(_OPENS, before)), bool(re.search(rf"{_COUNTED}\W*$", before))
    if len(word) == 1:  # otherwise it is a footnote, or the males
        return ends and (money or (measure and (word == "k" or opened)))
    counted = bool(re.match(rf" ?(?:(?:of|de|di|d') ?)?{_COUNTED}(?: \w+)? ?(?:$|[^\w ])", after))
    if counted and word[0] == "1" and re.search(r"\b(?:of|de|di|von|for|to|about|capacity:?) $", before):
        return bool(re.search(r"\bunits? of $", before))  # and not a sample of 1,000 visitors
    if counted or (money and (ends or opened or len(after.split()) == 1)):
        return word != "miles" or after.startswith(" de")
    if word.replace(" ", "").replace(",", "").replace(".", "") in ("1000", "10000", "000"):
        return ends and opened and ("unit" in before or not before.rstrip().endswith(":"))
    if word in _ALSO_NAMES:
        english = word == "miles" and re.search("distance|length|travel", before)
        return (ends or after.startswith(" de ")) and (opened or measure) and not english
    if re.search(r"\b(?:in|en|em)\s$", before) and re.match(r" (?!of |de |di )\w", after):
        return word.endswith("s") or not re.fullmatch("thousand|million|billion", word)  # as in Thousand Oaks
    if re.match(rf" (?:of|de|di) (?:\w+(?: \w+)? ?(?:$|[^\w ])|{_COUNTED} (?:to|at|by|per)(?: \S+){{1,4}}$)", after):
        return opened or not before or before.rstrip()[-1] in ",-–."
    plural = word.endswith("s") and not re.search(_IN_A_PHRASE, before)
    return ends and (opened or measure or not before or plural or before.rstrip()[-1] in ",-–")
