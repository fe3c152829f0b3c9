"""Settings of events and their cost."""

from pydantic import Field, PositiveFloat

from footfall.settings.forecasting import Forecasting
from footfall.settings.presentation import Presentation

UNNAMED = "The event"


class Events(Forecasting, Presentation):  # a spend is for one visitor, so money depends on `unit_size`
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
