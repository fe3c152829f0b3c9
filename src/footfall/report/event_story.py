"""What the report says of an event: its cost, or its gain."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isclose

import numpy as np
import pandas as pd

from footfall.events import Impact
from footfall.events.study import LONGEST
from footfall.events.tables import Periods
from footfall.history.months import YEAR, months_between, shifted
from footfall.history.table import among
from footfall.report import layers
from footfall.report.blocks import Point, Table, links
from footfall.report.caching import memoized
from footfall.report.charts import Chart, Layer, chart
from footfall.report.contents import DETAILED, Contents, Subject, rows_of
from footfall.report.layers import CLEAR
from footfall.report.wording import BLANK, Words, relative_width
from footfall.settings.events import UNNAMED

ESTIMATES = ["expected", "effect", "effect_lo95", "effect_hi95", "percent", "money"]
SLUMP = 0.7  # of the year before, in the last three months before an event
NOTICED = 1  # per cent of the leading total, that a detected event still under way must move to be news
SIZEABLE = 3  # per cent: an unclear effect that is smaller is not given a figure
CAPPED_NEWS = 4  # months for which the final figure of an event that ran for five years is news
FELT = 10  # per cent of the leading total, that a detected event must move to open the report


@dataclass(frozen=True)
class EventStory:
    """One event, in words, tables and charts. The wording follows the estimate's verdict and nothing else."""

    contents: Contents
    impact: Impact

    @property
    def words(self) -> Words:
        return self.contents.words

    @cached_property
    def subject(self) -> Subject:
        """The smallest total that holds all that the event hit. Never a total of which it hit one part alone."""
        study, hierarchy, names = self.impact.tables.study, self.contents.hierarchy, self.impact.summary.series
        hit = among(pd.Index(study.hit), names[~among(names, list(hierarchy.remainders))])
        held = pd.Series(study.membership @ hit, study.totals)
        if whole := self.contents.ranked(held.index[held == max(hit.sum(), 2)]):
            return self.contents.subject([min(whole, key=lambda name: len(hierarchy.members[name]))])
        return self.contents.subject(names[~among(names, held.index[held < 2])].tolist())

    @cached_property
    def members(self) -> pd.Index:
        """The series that the subject stands for."""
        return pd.Index(self.contents.hierarchy.members.get(self.subject.name, [self.subject.name]))

    @cached_property
    def row(self) -> pd.Series:
        return self.own(self.impact.summary).iloc[0]

    @cached_property
    def all_periods(self) -> Periods:
        """Of the subject and of the workbook's series together, since a total needs the paths of all its parts."""
        return self.impact.tables.periods([self.subject.name, *self.contents.order[:DETAILED]])

    @cached_property
    def periods(self) -> Periods:
        return Periods(*map(self.own, self.all_periods))

    @cached_property
    def parts(self) -> pd.DataFrame:
        """The summary without the totals."""
        return self.impact.summary[
            ~among(self.impact.summary.series, [*self.contents.totals, *self.contents.hierarchy.remainders])
        ]

    @property
    def name(self) -> str:
        """The event's name, for a heading."""
        if not self.impact.detected:
            return self.name_in_sentence
        return self.words("event.detected", month=self.words.month(pd.Timestamp(self.impact.event.name)))

    @property
    def name_in_sentence(self) -> str:
        if self.impact.detected:
            return self.words("event.a_detected")
        return self.words("event.unnamed") if self.impact.event.name == UNNAMED else self.impact.event.name

    @cached_property
    def side(self) -> str:
        """The word "gain" if more series clearly gained than lost, and otherwise "loss"."""
        verdicts = self.impact.summary.verdict
        return "gain" if (verdicts == "gain").sum() > (verdicts == "loss").sum() else "loss"

    @cached_property
    def minor(self) -> bool:
        """Whether it was only detected, and clearly moved neither a tenth of the lead nor a third of series."""
        lead = self.contents.lead
        total = rows_of(self.impact.summary, lead.name)
        felt = lead.whole and ((total.verdict != "unclear") & (total.percent.abs() >= FELT)).any()
        series = among(self.contents.panel.leaves, self.contents.active).sum()
        return self.impact.detected and not (felt or 3 * (self.parts.verdict != "unclear").sum() >= series)

    @cached_property
    def under_way(self) -> bool:
        """Whether it is still being counted, and its subject is not yet back."""
        back = self.own(self.impact.recovery).state.isin(["recovered", "unconfirmed"]).any()
        return self.row.status == "ongoing" and not (
            back and self.row.verdict == "loss" and self._months_ago("start") > YEAR
        )

    @cached_property
    def current(self) -> bool:
        """Whether it is news: under way or over for less than a year, and either declared or large enough."""
        if not self.minor:
            return self.under_way or self._months_ago("end") < (CAPPED_NEWS if self.row.status == "capped" else YEAR)
        whole = self.contents.actual(self.contents.lead.name).loc[self.row.start : self.row.end].sum()
        return self.under_way and self.row.verdict in CLEAR and 100 * abs(self.row.effect) >= NOTICED * whole

    @property
    def money_heading(self) -> str:
        currency = self.contents.settings.currency
        return (
            self.words("column.money_in", name=self.words.currency(currency))
            if currency
            else self.words("column.money")
        )

    def own(self, table: pd.DataFrame) -> pd.DataFrame:
        """The subject's own rows."""
        return rows_of(table, self.subject.name)

    def held(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of its members."""
        return table[among(table.series, self.members)]

    def headline(self) -> str:
        """An event in its first year that is still having a clear effect, in one line."""
        words, row = self.words, self.row
        if not (self.current and self.under_way and row.verdict in CLEAR and row.expected > 0):
            return ""
        fields = {
            "of": self.subject.of,
            "month": words.month(row.start),
            "against": words.against(row.actual, row.expected),
        }
        key = "event.news_detected" if self.impact.detected else "event.news"
        return words(key, event=self.name, **fields) if self._months_ago("start") < YEAR else ""

    @memoized
    def point(self) -> Point:
        """The effect, to stand alone. Where no total speaks for the series, with how many of them were hit."""
        words, point, verdicts = self.words, self.effect(), self.parts.verdict
        if self.subject.whole:
            more = words("event.so_far") if self.row.status == "ongoing" and self.row.verdict in CLEAR else ""
        else:
            more = words(f"event.hit_{self.side}", count=(verdicts == self.side).sum(), all=words.number(len(verdicts)))
            more = words.sentences(more, self._too_long_count())
        return replace(
            point, sentence=words.sentences(point.sentence, self._from_a_slump(), self._uncounted(), self.money(), more)
        )

    def breadth(self) -> str:
        """How the series fared, where there are several."""
        words, parts = self.words, self.parts
        if len(parts) < 2:
            return ""
        counts = {side: words(f"event.with_{side}", count=(parts.verdict == side).sum()) for side in CLEAR}
        middle = parts.percent[parts.verdict != "too long"].dropna()
        most = 2 * len(middle) > len(parts)
        typical = words("event.middle", against=words.against(100 + middle.median(), 100)) if most else ""
        return words.sentences(words("event.breadth", count=len(parts), **counts), self._too_long_count(), typical)

    @memoized
    def effect(self) -> Point:
        words, row = self.words, self.row
        sentences = [self._sentence(row, row.end)]
        if row.verdict == "too long":
            # Always the first year: choosing the longest stretch that is clear would find effects in noise.
            months = self.periods.cumulative
            opening = months[months.month < shifted(pd.Timestamp(self.impact.event.start), YEAR)]
            sentences += [self._sentence(year, year.month) for _, year in opening.tail(1).iterrows()]
        if self.impact.detected and (named := pd.Timestamp(self.impact.event.name)) != row.start:
            sentences.append(words("event.named", month=words.month(named), start=words.month(row.start)))
        figures = words.estimate(*_as_sizes(row, "effect"))
        figure = words(f"event.figure_{self._finding(row)}", percent=words.percent(row.percent, signed=True), **figures)
        return Point(self.name + self.subject.heading, figure, words.sentences(*sentences), row.verdict)

    @memoized
    def shortfall(self) -> Point | None:
        """The plain comparison with the year before the event, which needs no model."""
        words, row = self.words, self.row
        if not row.pre_event > 0:
            return None
        gap = words.amount(abs(row.against_pre_event))
        against = words.against(row.pre_event + row.against_pre_event, row.pre_event)
        side = "fewer" if row.against_pre_event < 0 else "more"
        later = words("event.with_later") if row.later_events else ""
        whole = isclose(row.pre_event + row.against_pre_event, row.actual, rel_tol=1e-6, abs_tol=1e-9 * row.pre_event)
        partly = "" if whole else words("event.parts_in_both" if len(self.members) > 1 else "event.in_both")
        sentence = words.sentences(words(f"event.{side}", amount=gap, against=against), partly, later)
        return Point(words("event.plain"), words(f"event.figure_{side}", amount=gap), sentence)

    def recovery(self) -> Point | None:
        words, rows = self.words, self.own(self.impact.recovery)
        if rows.empty or (row := rows.iloc[0]).state == "unaffected" or self.row.effect > 0:
            return None
        levels = [
            words(f"recovery.{base}", percent=words.percent(row[base]))
            for base in ("of_pre_event", "of_expected")
            if pd.notna(row[base]) and (base, self.row.verdict) != ("of_expected", "too long")
        ]
        long_ago = row.month < self.contents.as_of - pd.DateOffset(years=3)  # today's level is then another story
        standing = words("recovery.standing", levels=words.names(levels)) if levels and not long_ago else ""
        month = words.month(row.month) if pd.notna(row.month) else ""
        meaning = self._new_mark(rows) or ("" if row.state == "overtaken" else words("recovery.means"))
        sentence = words.sentences(words(f"recovery.{row.state}", month=month), meaning, standing)
        return Point(words("recovery.label"), self._recovered(row.state, row.month), sentence)

    def points(self) -> list[Point]:
        return [point for point in (self.effect(), self.shortfall(), self.recovery()) if point]

    @memoized
    def money(self) -> str:
        """The subject's effect in money; or else that of the parts that have a spend."""
        words, row, currency = self.words, self.row, self.words.after_amount(self.contents.settings.currency)
        if pd.notna(row.money):
            written = words.estimate(*_as_sizes(row, "money"), size=1)
            return words(f"event.money_{row.verdict}", currency=currency, **written) if row.verdict in CLEAR else ""
        priced = self.parts[self.parts.money.notna() & (self.parts.verdict != "too long")]
        priced = self.held(priced) if self.subject.whole else priced
        if not priced.verdict.isin(CLEAR).any():
            return ""
        names, money = priced.sort_values("money", key=abs, ascending=False).series.tolist(), priced.money.sum()
        key = "event.priced_gain" if money > 0 else "event.priced_loss"
        return words(key, names=words.names(names), amount=words.large(abs(money), inf), currency=currency)

    @memoized
    def of_which(self) -> str:
        """How much of the subject's actual figure is estimated. A part's share of a stated total is not."""
        panel, cells = self.contents.panel, self.held(self.impact.estimated)
        places = panel.leaves.get_indexer(cells.series), panel.months.get_indexer(cells.month)
        amount = panel.estimated[places][np.isnan(panel.known[places]) | (len(self.members) == 1)].sum()
        return self.words("event.of_which", amount=self.words.amount(amount)) if amount else ""

    def gap(self) -> list[Layer]:
        """What was expected, and the shaded gap between that and what happened."""
        actual = self.contents.actual(self.subject.name)
        return layers.event(self.words, actual, self.row, self.periods.monthly)[1:-1]

    def against_expected(self) -> Chart:
        drawn = layers.event(self.words, self.contents.actual(self.subject.name), self.row, self.periods.monthly)
        note = self.words("event.first_year") if self.row.verdict == "too long" else ""
        return chart(self.words, self.words("event.chart") + self.subject.heading, drawn, note)

    def running_total(self) -> Chart:
        words, months = self.words, self.periods.cumulative.set_index("month")
        side = self.row.verdict if self.row.verdict in CLEAR else "unclear"
        months = months[["effect", "effect_lo95", "effect_hi95"]] * (-1 if side == "loss" else 1)
        drawn = [
            Layer(side, words("language.level", level=95), months.effect_lo95, months.effect_hi95),
            Layer(side, words("event.estimate"), months.effect),
        ]
        return chart(words, words(f"event.running_{side}") + self.subject.heading, drawn)

    def by_period(self, unit: str) -> Table:
        """The table of the effect by "year" or by "month", with the whole window as its last row."""
        words = self.words
        if unit == "year":
            rows = self.periods.yearly
            labels = words.periods(rows.start, rows.end)
        else:
            rows = self.periods.monthly
            labels = words.months(rows.month)
        if total := len(rows) > 1:
            rows, labels = pd.concat([rows, self.own(self.impact.summary)]), [*labels, words("event.whole")]
        heading, columns = self._comparisons(rows)
        title = words(f"event.by_{unit}") + self.subject.heading
        return Table.of(title, heading, {words("column.period"): labels} | columns, note=self.of_which(), total=total)

    def by_series(self, most: int, recovery: bool = False) -> Table:
        """The table of series: totals first, then the largest loss; or the largest gain, if the event was one."""
        words, summary = self.words, self.impact.summary.set_index("series")
        order = summary.effect.sort_values(ascending=self.side == "loss", kind="stable").index[:most].tolist()
        totals = [name for name in self.contents.totals if name in summary.index]
        rows = summary.loc[list(dict.fromkeys([*totals, *order]))[:most]]
        unit, columns = self._comparisons(rows)
        columns = {words("column.series"): links(self.contents, rows.index)} | columns
        widths = relative_width(rows.money, rows.money_lo95, rows.money_hi95)
        columns[self.money_heading] = words.gains(quotable(rows).money, widths)
        notes = [words(f"event.order_{self.side}"), words.cut(len(rows), len(summary))]
        if rows.end.nunique() > 1:
            columns[words("column.until")] = words.months(rows.end)
            notes.append(words("event.windows") if totals else "")
        if recovery and self.side == "loss":
            columns[words("recovery.label")] = self.recoveries(rows)
            notes.append(self._new_mark(self._states(rows)))
        return Table.of(
            words("event.by_series"), unit, columns, note=words.sentences(*notes), searchable=True, shown=15
        )

    def recoveries(self, rows: pd.DataFrame) -> list[str]:
        """The recovery of each of the summary's rows, by series, in a word or a month."""
        states = self._states(rows)
        return list(map(self._recovered, states.state, states.month))

    def _states(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self.impact.recovery.set_index("series").reindex(rows.index.where(rows.effect <= 0))

    def _comparisons(self, rows: pd.DataFrame) -> tuple[str, dict[str, list[str]]]:
        words, said = self.words, quotable(rows)
        sizes = [*rows.expected, *rows.actual.clip(lower=rows.expected / 10)]
        scale, widths = words.scale(sizes), relative_width(said.effect, said.effect_lo95, said.effect_hi95)
        actual, expected = scale.pairs(rows.actual, said.expected)
        return scale.unit, {
            words("column.actual"): actual,
            words("column.expected"): expected,
            words("column.effect"): scale.estimates(said.effect, widths, signed=True),
            words("language.level", level=95): scale.ranges(said.effect_lo95, said.effect_hi95, widths, signed=True),
            words("column.percent"): words.changes(said.percent),
            words("column.verdict"): [words(f"verdict.{verdict}") for verdict in rows.verdict],
        }

    def _sentence(self, row: pd.Series, last: pd.Timestamp) -> str:
        """A comparison of the months from the window's start to `last`."""
        words, share = self.words, ""
        finding = self._finding(row)
        if finding in (*CLEAR, "unsettled") and pd.notna(row.percent):
            percent, against = words.percent(abs(row.percent)), words.against(row.actual, row.expected)
            share = words(f"event.share_{finding}", percent=percent, against=against)
        when, figures = words.during(self.row.start, last), words.estimate(*_as_sizes(row, "effect"))
        return words(
            f"event.{finding}", event=self.name_in_sentence, of=self.subject.of, when=when, share=share, **figures
        )

    @staticmethod
    def _finding(row: pd.Series) -> str:
        """The verdict, but "unsettled" for an estimate that would matter and whose range includes zero."""
        return "unsettled" if row.verdict == "unclear" and abs(row.percent) >= SIZEABLE else str(row.verdict)

    def _months_ago(self, edge: str) -> int:
        return months_between(self.row[edge], self.contents.as_of)

    def _from_a_slump(self) -> str:
        """A gain on a slump that was under way may be that slump's end, and hide a loss."""
        start, actual = self.row.start, self.contents.actual(self.subject.name)
        latest, before = (actual[shifted(start, -back - 3) : shifted(start, -back - 1)].sum() for back in (0, YEAR))
        return self.words("event.slump") if self.row.verdict == "gain" and latest < SLUMP * before else ""

    def _uncounted(self) -> str:
        reasons = self.held(self.impact.left_out.dropna(subset="month")).reason.unique()
        said = [f"event.uncounted_{reason}" for reason in sorted(reasons)]
        said += ["event.estimated"] if len(self.held(self.impact.estimated)) else []
        return self.words.sentences(*map(self.words, said))

    def _too_long_count(self) -> str:
        count = (self.parts.verdict == "too long").sum()
        return self.words("event.unsaid", count=count) if count else ""

    def _new_mark(self, recoveries: pd.DataFrame) -> str:
        beyond = shifted(pd.Timestamp(self.impact.event.start), LONGEST)
        return self.words("recovery.mark", month=self.words.month(beyond)) if (recoveries.month >= beyond).any() else ""

    @memoized
    def _recovered(self, state: str, month: pd.Timestamp) -> str:
        if pd.isna(state):
            return BLANK
        return self.words(f"recovery.brief_{state}", month=self.words.month(month, "short") if pd.notna(month) else "")


def quotable(rows: pd.DataFrame) -> pd.DataFrame:
    """The estimates in some comparisons. Where the window is too long to say anything, none is offered for quoting."""
    figures = rows.reindex(columns=ESTIMATES).to_numpy(float)
    return pd.DataFrame(
        np.where((rows.verdict == "too long").to_numpy()[:, None], np.nan, figures), rows.index, ESTIMATES
    )


def _as_sizes(row: pd.Series, column: str) -> tuple[float, float, float]:
    """An estimate and its interval as sizes, since the sentence gives the direction."""
    value, low, high = row[[column, f"{column}_lo95", f"{column}_hi95"]]
    return (-value, -high, -low) if row.verdict == "loss" else (value, low, high)


@memoized
def stories(contents: Contents) -> list[EventStory]:
    """The events: those that are news first, what is under way before what is over; then the largest clear effect."""

    def place(story: EventStory) -> tuple[bool, bool, bool, bool, float]:
        now = story.current and story.under_way
        return not story.current, not now, story.minor, story.row.verdict not in CLEAR, -abs(story.row.effect)

    return sorted((EventStory(contents, impact) for impact in contents.impacts), key=place)
