"""Settings of the forecast."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from footfall.settings.group import Month, SettingsGroup
from footfall.settings.reading import Names

KINDS = ("factor", "add", "value", "total", "closed", "replay")  # of change
LARGEST = 1e15  # amount in a plan
LONGEST = 60  # horizon


class Span(SettingsGroup):
    """Some months of some series."""

    start: Month
    end: Month | None = Field(None, description="The last month. Without it, the span is the one month.")
    series: Names = Field((), description="Names or patterns such as 'Tate *'. Without it, every series.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end and self.end < self.start:
            raise ValueError(f"it ends ({self.end}) before it starts ({self.start}); swap the two")
        return self


class Event(Span):
    """Something that moved the figures: a pandemic, a flood, a festival, a visa waiver."""

    name: str = Field(min_length=1, description="What the report calls it.")
    end: Month | None = Field(
        None, description="The last month. Without it, the event lasts 12 months or more: until recovery, at most 60."
    )
    controls: Names = Field((), description="Series that the event did not touch. They narrow the interval.")

    @property
    def certain(self) -> Span:
        """The months that it is sure to cover: its first twelve, if it has no end."""
        year, month = divmod(int(self.start[:4]) * 12 + int(self.start[5:]) + 10, 12)
        return Span(start=self.start, end=self.end or f"{year}-{month + 1:02}", series=self.series)


class Change(Span):
    """What a scenario does to some months to come. A change to a total is shared among its parts."""

    factor: float | None = Field(None, ge=0, le=1e6, description="Multiplies each month.")
    add: float | None = Field(None, ge=-LARGEST, le=LARGEST, description="Is added to each month.")
    value: float | None = Field(None, ge=-LARGEST, le=LARGEST, description="Is the figure of each month.")
    total: float | None = Field(
        None, ge=0, le=LARGEST, description="Is what the months come to together, those already counted included."
    )
    closed: Literal[True] | None = Field(None, description="Nobody comes.")
    replay: str | None = Field(
        None,
        coerce_numbers_to_str=True,
        description="The past to repeat from `start`: a declared event's name, its first month, or a year.",
    )
    driver: str | None = Field(
        None, description="The driver that `factor`, `add` or `value` changes, if not the series."
    )

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise ValueError("a change needs exactly one of factor, add, value, total, closed and replay")
        if self.driver is not None and self.kind not in ("factor", "add", "value"):
            raise ValueError("a driver is changed by factor, add or value; give one of those")
        if self.driver is None and (self.value or 0) < 0:
            raise ValueError("a month's value cannot be negative; to take some away, give a negative `add`")
        return self


class Override(Change):
    """A change that is made to the published forecast."""

    reason: str = Field("", validate_default=True, description="Why. It is shown wherever the figure is.")

    @field_validator("reason")
    @classmethod
    def _is_given(cls, reason: str) -> str:
        if not reason.strip():
            raise ValueError('an override needs a reason, which is published with it; add reason = "..."')
        return " ".join(reason.split())


class Declared(SettingsGroup):
    """What the office knows of its figures. It decides their statuses and their hierarchy."""

    closures: tuple[Span, ...] = Field(
        (),
        description="Planned closures, past or to come: forecast as zero, and not taken for a fall in demand.",
        examples=[[{"start": "2027-01", "end": "2027-03", "series": ["Tate Modern"]}]],
    )
    ignore: tuple[Span, ...] = Field(
        (),
        description="Past months that the model should not learn from.",
        examples=[[{"start": "2023-06", "end": "2023-08", "series": ["Tate Modern"]}]],
    )
    confirmed: tuple[Span, ...] = Field(
        (),
        description="Figures that are true, although the report has them in doubt or as not reported.",
        examples=[[{"start": "2024-02", "series": ["Tate Modern"]}]],
    )
    events: tuple[Event, ...] = Field(
        (),
        description="Events to cost: name and start, and optionally end, series and controls.",
        examples=[[{"name": "COVID-19", "start": "2020-01"}]],
    )
    groups: dict[str, tuple[str, ...]] = Field(
        {},
        description="Totals to add up, each from series, patterns or other groups.",
        examples=[{"London": ["British Museum", "Tate *"]}],
    )
    totals: dict[str, tuple[str, ...]] = Field(
        {},
        description="Totals stated in your file, each with its parts. Parts that exceed their total are refused.",
        examples=[{"All Tate": ["Tate *"]}],
    )

    @model_validator(mode="after")
    def _named_once(self) -> Self:
        names = [event.name for event in self.events]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two events are named {twice[0]!r}; rename one")
        return self


class Forecasting(Declared):
    horizon: int = Field(12, ge=1, le=LONGEST, description="Months to forecast.")
    levels: tuple[Annotated[float, Field(gt=0, lt=100)], ...] = Field(
        (80, 95), description="Intervals to publish, in per cent."
    )
    year_starts: int = Field(1, ge=1, le=12, description="First month of your year: 4 for April to March.")
    drivers: str | None = Field(
        None,
        description="A file with a column for each driver (flights, prices), future months included.",
        examples=["drivers.csv"],
    )
    overrides: tuple[Override, ...] = Field(
        (),
        description="Figures that replace the model's in the published forecast, each with its reason.",
        examples=[[{"series": ["Tate Modern"], "start": "2027-03", "total": 500000.0, "reason": "A new exhibition"}]],
    )
    model: str = Field("default", description="footfall's own model, or a method that `footfall compare --list` names.")
    retrain: bool = Field(True, description="Retrain on your history. Otherwise the shipped weights are used.")
    seed: int = Field(0, ge=0, lt=2**32, description="The same history and seed give the same forecast.")
    accelerator: Literal["auto", "cpu", "gpu"] = Field(
        "auto", description="Where to train: cpu, gpu, or auto, which takes a GPU only where it proves faster."
    )
