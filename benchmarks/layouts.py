"""Write known histories in random layouts, with derived figures, helper columns and notes around them, and read them.

    python benchmarks/layouts.py [--layouts 2000] [--first 0]

A layout is right if its figures are read exactly, each series under a name that holds its own. It needs a flag if it
is refused, and is right with the setting that the refusal names. It is a dead end if that does not help, and misread
if any other figures are given. `--show SEED` prints one layout.
"""

import argparse
import csv
import io
import random
import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import xlsxwriter
from babel.dates import format_date

import footfall

# Site, month, year, visitors, total, a title, a note, and the names of some sites.
WORDS = {
    "en": "Site|Month|Year|Visitors|Total|Monthly visits|Source: gate counts, revised 2021|"
    "Castle|Old Mill|North Gate|Harbour Museum|Zoo|King's Garden|Abbey|Science Centre",
    "de": "Standort|Monat|Jahr|Besucher|Insgesamt|Besuche nach Monaten|Quelle: Amt 12, Stand 3. Mai|"
    "Schloss|Alte Mühle|Nordtor|Hafenmuseum|Tierpark|Hofgarten|Kloster|Sternwarte",
    "es": "Sitio|Mes|Año|Visitantes|Total|Visitas mensuales|Fuente: taquillas (cuadro 4)|"
    "Alcázar|Molino Viejo|Faro|Museo del León|Acuario|Jardín Real|Catedral|Teatro",
    "fr": "Lieu|Mois|Année|Entrées|Total|Fréquentation mensuelle|Champ : sites de plus de 500 entrées|"
    "Château|Vieux Moulin|Phare|Musée d'Art|Volière|Jardin|Abbaye|Crypte",
    "tr": "Yer|Ay|Yıl|Ziyaretçi|Toplam|Aylık ziyaretler|Kaynak: gişe kayıtları|"
    "Kale|Değirmen|Fener|Liman Müzesi|Saray|Bahçe|Sarnıç|Kule",
    "fi": "Kohde|Kuukausi|Vuosi|Kävijät|Yhteensä|Käynnit kuukausittain|Lähde: laskurit 1 ja 2|"
    "Linna|Mylly|Majakka|Satamamuseo|Eläintarha|Puutarha|Luostari|Torni",
    "zh": "景区|月份|年份|游客人数|合计|分月接待情况|注：2号门自5月起计入|"
    "古城|老磨坊|北门|港口博物馆|动物园|植物园|寺院|科技馆",
}
# Headings that no list of words holds, so that arithmetic alone can tell what is under them.
OBSCURE = [
    "Kum",
    "Muutos",
    "Zmiana",
    "Oran",
    "GJS",
    "Pokytis",
    "Udeo",
    "Hlutfall",
    "Kasv",
    "Liukuva",
    "Arány",
    "Rodiklis",
]
DATES = ["y-MM", "y-MM-dd", "dd/MM/y", "M/d/y", "dd.MM.y", "y'M'MM", "yMM", "MMM-yy", "LLLL y", "y年M月", "y LLL"]
NUMBERS = [("", "."), ("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("'", ".")]
REMARKS = ["", "", ":", "..", "n/a", "tbc", "COVID19 no service", "shut from 3 May"]


def _year(figures):
    return figures.groupby(figures.index.year)


# Each takes a site's figures, which begin before the file does, and the sum of all sites.
DERIVED = {
    "yearly total": lambda own, _: _year(own).transform("sum"),
    "yearly average": lambda own, _: _year(own).transform("mean").round(1),
    "running total": lambda own, _: _year(own).cumsum(),
    "moving total": lambda own, _: own.rolling(12).sum(),
    "moving average": lambda own, _: own.rolling(3).mean().round(),
    "a year before": lambda own, _: own.shift(12),
    "difference": lambda own, _: own.diff(),
    "yearly difference": lambda own, _: own.diff(12),
    "monthly growth": lambda own, _: (100 * own.pct_change()).round(1),
    "yearly growth": lambda own, _: (100 * own.pct_change(12)).round(1),
    "growth as a fraction": lambda own, _: own.pct_change(12).round(3),
    "share": lambda own, whole: (100 * own / whole).round(1),
    "a day": lambda own, _: (own / own.index.days_in_month).round(),
}
HELPERS = {
    "quarter": lambda month, _: month.quarter,
    "quarter's name": lambda month, _: f"Q{month.quarter}",
    "days": lambda month, _: month.days_in_month,
    "month's number": lambda month, _: month.month,
    "sort key": lambda month, _: 100 * month.year + month.month,
    "flag": lambda month, _: int(month.month in (7, 8, 12) or month.ordinal % 5 == 0),
    "status": lambda month, _: "P" if month.ordinal % 7 == 0 else "F",
    "row number": lambda _, row: row + 1,
    "date of issue": lambda month, _: "2031-02-17",
}


@dataclass
class Case:
    """A random history, and the pieces of a sheet that shows it."""

    seed: int
    features: list[str] = field(default_factory=list)

    def __post_init__(self):
        self.random = random.Random(self.seed)
        pick, rng = self.pick, np.random.default_rng(self.seed)
        self.language = pick(*WORDS)
        self.site, self.month, self.year, self.count, self.total, self.title, self.note, *names = WORDS[
            self.language
        ].split("|")
        self.names = self.random.sample(names, pick(1, 2, 2, 3, 4, 6))
        first = pd.Period(year=self.random.randint(1998, 2024), month=pick(1, 1, self.random.randint(1, 12)), freq="M")
        self.months = pd.period_range(first, periods=pick(8, 12, 18, 24, 30, 36, 50))
        known = pd.period_range(first - pick(0, 24), self.months[-1])
        season = np.cos((known.month.to_numpy()[:, None] - rng.normal(7, 1, len(self.names))) * np.pi / 6)
        logs = rng.uniform(5, 13, len(self.names)) + rng.uniform(0.1, 0.7, len(self.names)) * season
        logs += rng.normal(0, 0.05, logs.shape) + rng.normal(0, 0.02, logs.shape).cumsum(axis=0)
        self.figures = pd.DataFrame(np.exp(logs).round(), known, self.names)
        self.whole = self.figures.sum(axis=1)
        if len(self.names) > 1 and pick(True, False, False):
            self.names = [*self.names, self.total]
            self.figures[self.total] = self.whole
        self.gaps = {(pick(*self.names), pick(*self.months[1:-1])) for _ in range(pick(0, 0, 1, 2))}
        self.remark, self.format = pick(*REMARKS), pick(",", ";", "\t", "xlsx")
        self.group, self.mark = pick(*(style for style in NUMBERS if (self.format, style[1]) != (",", ",")))
        self.full, self.short = pick(*DATES), pick("LLL", "LLLL", "LLLL", "M月")
        self.headings = self.random.sample(OBSCURE, len(OBSCURE))
        self.file = "visits"

    def pick(self, *options):
        return self.random.choice(options)

    def some(self, options, *counts):
        """A few of the options, each with a heading."""
        chosen = self.random.sample(list(options), self.pick(*counts))
        self.features += chosen
        return [(self.headings.pop(), options[name]) for name in chosen]

    def derived(self, *counts):
        """Headings with their tables of months by sites."""
        # Where the file holds no earlier year, nothing tells that year's figures from another site's.
        absent = ["a year before", "yearly difference"] * (len(self.months) < 18) + ["share"] * (len(self.names) == 1)
        options = {name: formula for name, formula in DERIVED.items() if name not in absent}
        return [
            (heading, self.figures.apply(formula, args=[self.whole]))
            for heading, formula in self.some(options, *counts)
        ]

    def number(self, value):
        if pd.isna(value):
            return ""
        value = int(value) if value == int(value) else float(value)
        return value if self.format == "xlsx" else f"{value:_}".replace(".", self.mark).replace("_", self.group)

    def cell(self, name, month, table=None):
        if month not in self.months:
            return ""
        if table is None and (name, month) in self.gaps:
            return self.remark
        return self.number((self.figures if table is None else table).at[month, name])

    def date(self, month, pattern=None):
        return format_date(month.start_time, pattern or self.full, self.language)

    def time(self):
        """Headings, and what a month writes under them."""
        if self.pick(True, True, False):
            return [self.month], lambda month: [self.date(month)]
        short = self.pick(self.short, "M")
        return [self.year, self.month], lambda month: [month.year, self.date(month, short)]

    def calendar(self):
        """Each year, with its twelve months."""
        years = list(self.months.year.unique())[:: self.pick(1, 1, -1)]
        return {year: pd.period_range(f"{year}-01", periods=12, freq="M") for year in years}

    def twelve(self):
        return [self.date(month, self.short) for month in pd.period_range("2001-01", periods=12, freq="M")]

    def sum(self, name, months):
        return self.number(self.figures[name].reindex(months.intersection(self.months)).sum())


def long(case):
    (headings, time), derived, helpers = case.time(), case.derived(0, 1, 1, 2, 3), case.some(HELPERS, 0, 1, 2)
    pairs = [(name, month) for name in case.names for month in case.months]
    pairs = sorted(pairs, key=lambda pair: pair[1], reverse=case.pick(True, False)) if case.pick(0, 1) else pairs
    keys = [
        [[case.site], *([name] for name, _ in pairs)],
        [headings, *(time(month) for _, month in pairs)],
        *([[heading], *([helper(month, row)] for row, (_, month) in enumerate(pairs))] for heading, helper in helpers),
    ]
    if case.pick(True, False, False):
        case.features.append("site code")
        code = case.pick(lambda n: 110 + 7 * n, lambda n: f"S{n:03}")
        keys.append([[case.headings.pop()], *([code(case.names.index(name))] for name, _ in pairs)])
    values = [
        [[heading], *([case.cell(*pair, table)] for pair in pairs)] for heading, table in [(case.count, None), *derived]
    ]
    columns = case.random.sample(keys, len(keys)) + case.random.sample(values, len(values))
    return [[cell for part in row for cell in part] for row in zip(*columns, strict=True)]


def measures_down(case):
    (headings, time), measures = case.time(), [(case.count, None), *case.derived(1, 2)]
    rows = (
        [name, heading, *time(month), case.cell(name, month, table)]
        for name in case.names
        for heading, table in measures
        for month in case.months
    )
    return [[case.site, case.headings.pop(), *headings, "Value"], *rows]


def sites_across(case):
    (headings, time), helpers = case.time(), case.some(HELPERS, 0, 0, 1, 2)
    measures = [(case.count, None), *case.derived(0, 1, 1, 2)]
    columns = [(name, *measure) for name in case.names for measure in measures]
    stub, style = (
        [*headings, *(heading for heading, _ in helpers)],
        case.pick("joined", "sites above", "measures above"),
    )
    if style == "joined" or len(measures) == 1:
        top = [[*stub, *(name if table is None else f"{heading} {name}" for name, heading, table in columns)]]
    else:
        outer = int(style == "measures above")
        columns = [(name, *measure) for measure in measures for name in case.names] if outer else columns
        merged = [one[outer] * (at == 0 or one[outer] != columns[at - 1][outer]) for at, one in enumerate(columns)]
        top = [[*[""] * len(stub), *merged], [*stub, *(one[1 - outer] for one in columns)]]
    case.features.append(style)
    rows = (
        [*time(month), *(helper(month, row) for _, helper in helpers), *(case.cell(n, month, t) for n, _, t in columns)]
        for row, month in enumerate(case.months)
    )
    return [*top, *rows]


def months_across(case):
    measures, numbered = [(case.count, None), *case.derived(0, 1, 1, 2)], case.pick(True, False, False)
    lines = [(name, *measure) for name in case.names for measure in measures]
    merged, summed = case.pick(True, False), case.pick(True, False)
    top = [case.headings.pop()] * numbered + [case.site] + [""] * (len(measures) > 1)
    rows = [[*top, *map(case.date, case.months), *[case.pick(case.total, case.headings.pop())] * summed]]
    for at, (name, heading, table) in enumerate(lines):
        stub = [10 * at + 10] * numbered + [name * (table is None or not merged)] + [heading] * (len(measures) > 1)
        total = [case.sum(name, case.months) if table is None else ""] * summed
        rows.append([*stub, *(case.cell(name, month, table) for month in case.months), *total])
    case.features += ["row number"] * numbered
    return rows


def tables_stacked(case):
    rows, across = [], case.pick(True, False)
    for heading, table in [(case.count, None), *case.derived(1, 1, 2)]:
        block = [[case.site if across else case.month, *map(case.date, case.months)]]
        block += [[name, *(case.cell(name, month, table) for month in case.months)] for name in case.names]
        rows += [[heading], *(block if across else map(list, zip(*block, strict=True))), []]
    return rows


def years_down(case):
    extra, calendar = case.pick([], [case.total], [case.headings.pop()]), case.calendar()
    rows = (
        [name, year, *(case.cell(name, month) for month in months), *[case.sum(name, months)] * len(extra)]
        for name in case.names
        for year, months in calendar.items()
    )
    return [[case.site, case.year, *case.twelve(), *extra], *rows]


def years_across(case):
    calendar, derived, summed = case.calendar(), case.derived(0, 1, 2), case.pick("", case.total, case.headings.pop())
    latest = calendar[max(calendar)]
    suffix = case.pick("", "", f" {max(calendar)}", f" {max(calendar)}/{max(calendar) - 1}")
    rows = [[case.site, case.month, *calendar, *(heading + suffix for heading, _ in derived)]]
    for name in case.names:
        for at, month in enumerate(case.twelve()):
            cells = [case.cell(name, months[at]) for months in calendar.values()]
            rows.append([name, month, *cells, *(case.cell(name, latest[at], table) for _, table in derived)])
        rows += [[name, summed, *(case.sum(name, months) for months in calendar.values())]] * bool(summed)
    return rows


def years_side_by_side(case):
    calendar, at, summed = case.calendar(), case.pick(0, 0, 5), case.pick([], [case.total], [case.headings.pop()])
    blocks = [(year, months, None) for year, months in calendar.items()]
    blocks += [(heading, calendar[max(calendar)], table) for heading, table in case.derived(0, 1)]
    rows = [[""], [case.site], *([name] for name in case.names)]
    for heading, months, table in blocks:
        rows[0] += [heading if column == at else "" for column in range(12 + len(summed))]
        rows[1] += [*case.twelve(), *summed]
        for row, name in zip(rows[2:], case.names, strict=True):
            row += [case.cell(name, month, table) for month in months] + [case.sum(name, months)] * len(summed)
    return rows


def _table_of_a_year(case, months, summed):
    rows = (
        [name, *(case.cell(name, m) for m in months), *[case.sum(name, months)] * len(summed)] for name in case.names
    )
    return [[case.site, *case.twelve(), *summed], *rows]


def a_table_a_year(case):
    summed = case.pick([], [case.total], [case.headings.pop()])
    return [
        row
        for year, months in case.calendar().items()
        for row in [[f"{case.count} {year}"], *_table_of_a_year(case, months, summed), []]
    ]


def a_sheet_a_year(case):
    case.format, summed = "xlsx", case.pick([], [case.total], [case.headings.pop()])
    return {str(year): _table_of_a_year(case, months, summed) for year, months in case.calendar().items()}


def a_sheet_a_month(case):
    case.format, case.months, derived = "xlsx", case.months[:18], case.derived(0, 1, 2)
    pattern = case.pick("y-MM", "LLLL y", "y年M月")
    return {
        case.date(month, pattern): [
            [case.site, case.count, *(heading for heading, _ in derived)],
            *([name, case.cell(name, month), *(case.cell(name, month, t) for _, t in derived)] for name in case.names),
        ]
        for month in case.months
    }


def the_year_in_the_files_name(case):
    year, months = max(case.calendar().items(), key=lambda year: len(year[1].intersection(case.months)))
    case.months, case.file = months.intersection(case.months), f"visits_{year}"
    return _table_of_a_year(case, months, case.pick([], [case.total]))


LAYOUTS = [long, long, long, measures_down, sites_across, sites_across, months_across, months_across, tables_stacked]
LAYOUTS += [years_down, years_across, years_side_by_side, a_table_a_year, a_sheet_a_year, a_sheet_a_month]
LAYOUTS += [the_year_in_the_files_name]


def sheets_of(case):
    """The rows of each sheet, with titles and notes around them."""
    layout = case.pick(*LAYOUTS)
    case.features.append(layout.__name__)
    sheets = layout(case)
    above = case.pick([], [[case.title], []], [[case.title]], [[case.title, "", "", "v2"], [], []])
    below, margin = case.pick([], [[], [case.note]], [[case.note]]), [""] * case.pick(0, 0, 1)
    sheets = sheets if isinstance(sheets, dict) else {"Data": sheets}
    return {name: [[*margin, *row] for row in [*above, *rows, *below]] for name, rows in sheets.items()}


def written(case, sheets):
    file = io.BytesIO()
    if case.format == "xlsx":
        with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for at, row in enumerate(rows):
                    sheet.write_row(at, 0, row)
    else:
        width = max(map(len, sheets["Data"]))
        csv.writer(text := io.StringIO(), delimiter=case.format).writerows(
            row + [""] * (width - len(row)) for row in sheets["Data"]
        )
        file.write(text.getvalue().encode(case.pick("utf-8", "utf-8-sig", "utf-16")))
    return file.getvalue()


def _fault(case, content, **settings):
    """How what is read differs from the history, or "" if it does not."""
    file = io.BytesIO(content)
    file.name = case.file
    history = footfall.read(file, **settings)
    found = {
        name: dict(zip(rows.month.dt.to_period("M"), rows.value, strict=True))
        for name, rows in history.groupby("series")
    }
    for name in case.names:
        meant = {month: case.figures.at[month, name] for month in case.months if (name, month) not in case.gaps}
        own = [read for read in found if name in read.split(" / ") or len(case.names) == 1]
        if not (right := [read for read in own if found[read] == meant]):
            return f"{name} is not among {list(found)[:6]}, or has other figures"
        del found[right[0]]
    return f"also {list(found)[:4]}" if found else ""


def outcome(seed):
    """Which of right, flag, dead end and misread a layout is; and its features, and what happened."""
    case = Case(seed)
    content = written(case, sheets_of(case))
    answers = {"decimal": case.mark, "date_order": "mdy" if case.full == "M/d/y" else "dmy"}
    answers["columns"] = case.names if "joined" in case.features else case.count
    if "years_across" in case.features:
        answers["columns"] = [str(year) for year in case.months.year.unique()]
    settings, said = {}, ""
    while True:
        try:
            fault = _fault(case, content, **settings)
        except footfall.DataError as error:
            said = str(error)
            asked = [
                name for name in re.findall(r"the setting (\w+)", said) if name in answers.keys() - settings.keys()
            ]
            if not asked:
                return "dead end", f"{case.features}: {said}"
            settings[asked[0]] = answers[asked[0]]
        else:
            return "misread" if fault else "flag" if settings else "right", f"{case.features}: {fault} {said}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--layouts", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--show", type=int)
    arguments = parser.parse_args()
    if arguments.show is not None:
        for name, rows in sheets_of(Case(arguments.show)).items():
            print(name, *("\t".join(map(str, row)) for row in rows), sep="\n")
    else:
        counts, flags = Counter(), Counter()
        for seed in range(arguments.first, arguments.first + arguments.layouts):
            result, detail = outcome(seed)
            counts[result] += 1
            flags.update(re.findall(r"the setting (\w+)", detail)[:1] if result == "flag" else [])
            if result != "right":
                print(seed, result, detail[:300], flush=True)
        print(dict(counts), "flags:", dict(flags))
