"""Settings of the forecast."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from footfall.settings.group import Month, SettingsGroup


class Span(SettingsGroup):
    """Some months of some series."""

    start: Month
    end: Month | None = Field(None, description="The last month. Without it, the span is the one month.")
    series: tuple[str, ...] = Field((), description="Names or patterns such as 'Tate *'. Without it, every series.")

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
    controls: tuple[str, ...] = Field((), description="Series that the event did not touch. They narrow the interval.")

    @property
    def certain(self) -> Span:
        """The months that it is sure to cover: its first twelve, if it has no end."""
        year, month = divmod(int(self.start[:4]) * 12 + int(self.start[5:]) + 10, 12)
        return Span(start=self.start, end=self.end or f"{year}-{month + 1:02}", series=self.series)


class Change(Span):
    """What a scenario does to some months to come. A change to a total is shared among its parts."""

    factor: float | None = Field(None, ge=0, description="Multiplies each month.")
    add: float | None = Field(None, description="Is added to each month.")
    total: float | None = Field(None, ge=0, description="Is what the months come to together.")

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        if sum(value is not None for value in (self.factor, self.add, self.total)) != 1:
            raise ValueError("a change needs exactly one of factor, add and total")
        return self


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
    horizon: int = Field(12, ge=1, le=36, description="Months to forecast.")
    levels: tuple[Annotated[float, Field(gt=0, lt=100)], ...] = Field(
        (80, 95), description="Intervals to publish, in per cent."
    )
    year_starts: int = Field(1, ge=1, le=12, description="First month of your year: 4 for April to March.")
    drivers: str | None = Field(
        None,
        description="A file with a column for each driver (flights, prices), future months included.",
        examples=["drivers.csv"],
    )
    model: str = Field("default", description="footfall's own model, or a method that `footfall compare --list` names.")
    retrain: bool = Field(True, description="Retrain on your history. Otherwise the shipped weights are used.")
    seed: int = Field(0, ge=0, lt=2**32, description="The same history and seed give the same forecast.")
    accelerator: Literal["auto", "cpu", "gpu"] = Field(
        "auto", description="Where to train: cpu, gpu, or auto, which takes a GPU only where it proves faster."
    )
