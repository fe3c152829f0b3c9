"""The few words that say what a row or column is, in the languages that statistics are most often published in.

They are hints: the shape of the table decides wherever it can. Patterns are RE2, and ignore letter case.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from footfall.history.totals import TOTAL_SIGNS, TOTAL_WORDS

# RE2 takes milliseconds to compile its own class of letters, and a workbook asks thousands of small questions.
_LETTERS = r"A-Za-z\x{c0}-\x{1fff}\x{3041}-\x{d7ff}\x{f900}-\x{fdff}"


def matches(texts: "Sequence[str] | pa.Array", pattern: str) -> np.ndarray:
    array = texts if isinstance(texts, pa.Array) else pa.array(texts, pa.large_string())
    if not len(array):  # Arrow would compile the pattern all the same
        return np.zeros(0, bool)
    pattern = pattern.replace(r"\pL", f"[{_LETTERS}]").replace(r"\PL", f"[^{_LETTERS}]")
    return np.array(pc.match_substring_regex(array, f"(?i){pattern}"), bool)


@lru_cache(1000)
def says(text: str, pattern: str) -> bool:
    """Whether one text matches. Sheet after sheet of a workbook has the same headings."""
    return bool(matches([text], pattern)[0])


def _anywhere(words: str, unspaced: str = "") -> str:
    """Whole words, or signs and words of scripts that are written without spaces."""
    return "|".join([rf"(?:^|\PL)(?:{'|'.join(words.split())})(?:\PL|$)", *unspaced.split()])


def _exactly(words: str) -> str:
    return rf"^\PL*(?:{'|'.join(words.split())})\PL*$"


_MONTH = "months? mnth mois monat m[eê]s mese maand måne?a?d kuukausi miesiąc měsíc bulan месяц 月份? 月[別别] 월 เดือน"
_YEAR = "years? yr yyyy ann[ée]e jahr a[ñn]o anno jaar år vuosi rok yıl tahun год 年[份度]? 년도? 연도"
MONTH = _anywhere(_MONTH) + "|" + _exactly("mon mm ay m period")
YEAR = _anywhere(_YEAR + " fy", r"^ปี พ\.ศ 民[國国]年 ^年[別别]$")
DAY = _exactly("day dd jour tag d[ií]a giorno dag день 日 일")
TIME = _exactly(
    rf"{_MONTH} ds time dat[aeo] datum fecha p[eé]r[ií]od[eo]? zeit(?:raum)? tid дата период "
    "日期 日付 时间 時間 年月日? "
    r"(?:year|yyyy)\PL?(?:month|mm) berichtsmonat "
    r"(?:time|ref|reference|report|reporting|activity|visit|start|end)\PL?(?:period|date|month) "
    r"(?:month|period)\PL?(?:start|end|ending|id|code|key)"
)
CALENDAR = _exactly(
    rf"{_MONTH} {_YEAR} season quarter qtr trimestre quartal 季度 四半期 week weekday days? hour hr days.in.month "
    r"(?:month|year).(?:no|num|number) (?:financial|fiscal|calendar).year"
)
WHEN = "|".join([TIME, DAY, _exactly("date.?time time.?stamp")])
HOUR = _exactly("h hr hour hour.of.day stunde heure hora ora uur 小时 时 時")
MINUTE = _exactly("min minute minuto 分钟?")
# As the heading of a column of their numbers, or beside each number: Q3, 2023-W33.
QUARTER = "q|t|qtr|quarter|trimestre|quartal|季度?|四半期|분기"
WEEK = "w|wk|kw|(?:iso.)?week|semaine|semana|woche|周|週"
FINANCIAL = _anywhere("fy financial fiscal")
SEVERAL_MONTHS = r"(?:^|\PL)(?:years?|months|quarter|ytd) (?:end\pL*|to)\b"
UP_TO = _anywhere("to until through as.at as.of bis hasta até", "まで 截至 至 ถึง")
# A date under such a heading says when the file was made, not when the visitors came.
ISSUED = _anywhere(
    r"updated? publi(?:shed|cation) exported generated released? printed extracted downloaded created modified "
    r"revised retrieved accessed loaded source copyright stand fuente quelle",
    "© 更新 发布 公表 出典 来源",
)

TOTAL = _anywhere(TOTAL_WORDS, TOTAL_SIGNS)
SUMMARY = "|".join(
    [
        TOTAL,
        _anywhere(
            r"annual yearly year average avg mean median m[ai][xn] quarter q[1-4] [1-4]q h[12] t[1-4] ytd season",
            "全年 年間 平均 季度 半年 半期",
        ),
    ]
)
DERIVED = _anywhere(
    r"percent(?:age)? per.cent pct pch yoy y/y m/m year.on.year month.on.month average avg cumulative cumul[ée]? "
    r"ytd year.to.date (?:running|annual|year|yearly).total (?:rolling|moving).(?:\d+|total|sum|annual) "
    r"(?:previous|prior|last).(?:year|month) same.(?:month|period) a[ñn]o.anterior ann[ée]e.pr[ée]c[ée]dente "
    r"vormonat\pL* mes.anterior "
    r"anno.precedente vorig.jaar durchschnitt\pL* promedio per.(?:head|visit|visitor|capita) "
    r"total.(?:to.date|so.far) (?:last|latest).12.months 12.month.total "
    r"variaci[oó]n variação variazione veränderung\pL* vorjahr\pL* anteil kumuliert "
    r"acumulado porcentaje tasa taux прирост доля темп",
    r"(?:^|\D)[%％] =\s?100 \+\s?/\s?- ± ^n-1$ 率 平均 同比 环比 環比 [增増][长長减減幅速] 前[年月][比同] [去上]年同 "
    "^上月 占比 比重 構成比 シェア 累[计計] 증감 비중 구성비 누계",
)
# These also occur in names (the Climate Change Gallery), so they count at the start, or if the figures agree.
_PERHAPS = (
    "changes? chg shares? rates? ratio index diff difference var variance variation [ée]volution growth vs "
    "increase rank target budget forecast [ée]vol [ée]cart dif[ef]+ren(?:cia|ça|z|za) abweichung verschil plan soll "
    "prognose pr[ée]vision objectif moyenne"
)
PERHAPS_DERIVED = _anywhere(_PERHAPS)
_PLACES = "vs var"  # by themselves, Valais and the Var
ALSO_PLACES = _exactly(_PLACES)
_ALONE = [word for word in _PERHAPS.split() if word not in _PLACES.split()]
OPENS_DERIVED = (
    rf"^\PL*(?:(?:{'|'.join(_ALONE)})\PL*$|(?:{'|'.join(_PERHAPS.split())})(?: (?:on|of|from|over|in|since|vs)| ?\d))"
)
SAYS_DERIVED = f"{DERIVED}|{OPENS_DERIVED}"
NAMESAKE = r"^(?:index|ratio|(?-i:Average [A-Z])(?:\pL|['’ ])+)$"
AVERAGED = _anywhere(
    r"(?:dai|week|month|year)ly (?:day|week|month|year|site|night|number|count|guest|arrival|admission)s? visit\pL* "
    r"attendance footfall annual stay spend\pL* price revenue of per all total"
)

NOTE = _anywhere(
    r"(?:foot)?notes? notas? remarks? comments? flags? status version symbol anmerkung(?:en)? bemerkung(?:en)? "
    r"observaciones remarques? примечани[ея]",
    "备注 備註 備考 비고",
)
REMARK = f"{ISSUED}|{NOTE}"
STATUS = r"^(?:[defpr]$|provis|prelim|final|defin|revis|estim|actual|vorl|endg|速報|暫定|確定|推計)"
NUMERIC_REMARK = _exactly(
    r"(?:foot)?notes? remarks? comments? (?:obs.)?(?:flags?|status) version decimals unit.mult 备注 備考 "
    r"latitude longitude coordinate"
)
UNIT = _exactly("units?(?:.of.measure(?:ment)?)? uom unités? einheit unidad(?:es|e)? unità eenheid 单位 單位 単位 단위")
ATTRIBUTE = _anywhere("units? uom freq frequency dataflow structure scalar unité einheit unidad", "单位 単位")
CODE = _anywhere("id code? c[oó]digo", "代码 编号 コード") + r"|(?-i:[a-z](?:ID|Id|Code))$"
DESCRIPTION = "|".join([ATTRIBUTE, CODE, ISSUED, _anywhere("type")])
KEY = _exactly("series(?:.id|.name)? unique.id name key")
COUNTER = r"^(?:#|№|index|row|(?:s\.?|serial )?no\.|nr\.|unnamed: 0|序号|序號|번호)$"
NAME = _anywhere(
    r"series unique.id name geo country nationality market origin destination region state province city area "
    r"site venue location museum park airport station attraction store branch nom pays pa[ií]s nombre land",
    "名称 地区 国家 国籍 景区 城市 地域",
)
NAMING = f"{NAME}|{KEY}"  # heads the names of series
GENERIC = _exactly("y values? obs.value count number figure amount data visitors valeur valor wert 数值 值 値")
MISSING = (
    r"^(?:[^\p{L}\p{N}%％]*|n[./ ]{0,2}[adp]\.?|nan|nat|null|none|nil|x+|\.\.?[a-z]|:.{0,4}|#.*|\[.*\]|<\s*\d+|"
    r"k\.\s?a\.|s/[od]|closed|tb[acd]|not available|no data|missing|suppressed|ー)$"
)
CLOSED = _exactly("closed shut geschlossen gesloten fermée? cerrad[oa] chius[oa] fechad[oa] [闭閉休][馆館园園] 휴관")
SCALED = r"^\d[\d., ]*(?:k|mn?|bn|mio\.?|thousand|million|[千万萬億亿]\pL*)$"
# A figure with a slip or a word in it, as against a remark with a digit in it: "COVID19", "closed from 3 May".
GARBLED = r"^\PL*\pN|^\PL*\pL{1,2}\pN|^\PL*\pL+\.?[ ~≈]+\d[\d.,' ]{2,}\PL*$|^[约約]\PL*\pN"
OPENS_REMARK = r"^(?:\d(?:st|nd|rd|th) |\d\d?\W?(?:weeks?|days?|months?)\b)"
VALUE = _exactly("y obs.value")
LATE_UTC = r"-(?:2[89]|3[01])[T ](?:1[13-9]|2[0-3]):[03]0(?::00(?:\.0+)?)? ?(?:Z|UTC|\+00(?::?00)?)$"
