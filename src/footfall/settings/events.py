"""Settings of events and their cost."""

from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from footfall.settings.forecasting import Forecasting, Span
from footfall.settings.presentation import Presentation
from footfall.settings.section import Month

UNNAMED = "The event"


class Event(Span):
    """Something that moved the figures: a pandemic, a flood, a festival, a visa waiver."""

    name: str = Field(min_length=1, description="What the report calls it.")
    end: Month | None = Field(
        None, description="The last month. Without it, the event lasts 12 months or more: until recovery, at most 60."
    )
    controls: tuple[str, ...] = Field((), description="Series that the event did not touch. They narrow the interval.")


class Events(Forecasting, Presentation):  # a spend is for one visitor, so money depends on `unit_size`
    events: tuple[Event, ...] = Field(
        (),
        description="Events to cost: name and start, and optionally end, series and controls.",
        examples=[[{"name": "COVID-19", "start": "2020-01"}]],
    )
    detect: bool = Field(True, description="With no event declared, look for disruptions and report them as detected.")
    spend: PositiveFloat | dict[str, PositiveFloat] | None = Field(
        None,
        description="What one visitor spends, to give an event's cost in money: one amount, or one a series.",
        examples=[120.0],
    )
    currency: str | None = Field(None, description="What the spend is in.", examples=["CNY"])
    capacity: PositiveFloat | dict[str, PositiveFloat] | None = Field(
        None,
        description="The most that a month can take, in your figures' unit: one figure, or one a series.",
        examples=[{"British Museum": 700000.0}],
    )

    @model_validator(mode="after")
    def _named_once(self) -> Self:
        names = [event.name for event in self.events]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two events are named {twice[0]!r}; rename one")
        return self
