"""Settings of events and their cost."""

from pydantic import Field, PositiveFloat

from footfall.settings.planning import Planning

UNNAMED = "The event"


class Events(Planning):
    detect: bool = Field(True, description="With no event declared, look for disruptions and report them as detected.")
    capacity: PositiveFloat | dict[str, PositiveFloat] | None = Field(
        None,
        description="The most that a month can take, in your figures' unit: one figure, or one a series.",
        examples=[{"British Museum": 700000.0}],
    )
