"""Settings of events and their cost."""

from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from footfall.settings.forecasting import Forecasting, Span
from footfall.settings.section import Month


class Event(Span):
    """Something that moved the figures: a pandemic, a flood, a festival, a visa waiver."""

    name: str = Field(min_length=1, description="What the report calls it.")
    end: Month | None = Field(
        None, description="The last month. Without it, the event lasts 12 months or more: until recovery, at most 60."
    )
    controls: tuple[str, ...] = Field((), description="Series that the event did not touch. They narrow the interval.")


class Events(Forecasting):
    events: tuple[Event, ...] = Field(
        (),
        description="Events to cost: name and start, and optionally end, series and controls.",
        examples=[[{"name": "COVID-19", "start": "2020-01"}]],
    )
    detect: bool = Field(True, description="With no event declared, look for disruptions and report them as detected.")
    spend: PositiveFloat | dict[str, PositiveFloat] | None = Field(
        None,
        description="Money spent for each 1 in your figures, to give an event's cost: one amount, or one a series.",
        examples=[120.0],
    )
    capacity: PositiveFloat | dict[str, PositiveFloat] | None = Field(
        None,
        description="The most that a month can take, to give the chance of exceeding it: one figure, or one a series.",
        examples=[{"British Museum": 700000.0}],
    )

    @model_validator(mode="after")
    def _named_once(self) -> Self:
        names = [event.name for event in self.events]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two events are named {twice[0]!r}; rename one")
        return self
