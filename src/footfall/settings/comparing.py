"""Settings of a comparison. Its own are flags and arguments only, as footfall.toml describes the monthly run."""

import re
from datetime import date
from typing import Literal

from pydantic import Field, field_validator

from footfall.settings.presentation import Presentation
from footfall.settings.reading import Names, Reading


class Comparing(Reading, Presentation):
    series: Names = Field((), description="The series to compare on: names or patterns. Without it, all.")
    known: Names = Field((), description="A driver column whose values are known ahead, such as holidays.")
    observed: Names = Field((), description="A driver column that is known only once it has happened.")
    until: str | None = Field(None, description="Leave out all that is later than this year, month or day.")
    horizon: int | None = Field(None, ge=1, le=1000, description="Steps to forecast: 12 months, 7 days or one day.")
    origins: int | None = Field(None, ge=1, description="How many past moments to forecast from.")
    step: int | None = Field(None, ge=1, description="Steps from one of those moments to the next.")
    seeds: int = Field(1, ge=1, le=100, description="How many times to train each method that draws random numbers.")
    seed: int = Field(0, ge=0, lt=2**32 - 100, description="The first seed.")
    rank_by: Literal["mase", "mae", "rmse"] | None = Field(
        None, description="mase, mae or rmse. Without it mase, or rmse where most figures are zero."
    )
    level: float = Field(80, gt=0, lt=100, description="The interval to give and to check, in per cent.")
    future: bool = Field(True, description="Train again on everything, and forecast past the end of the data.")

    @field_validator("until", mode="before")
    @classmethod
    def _is_period(cls, value: object) -> str | None:
        if value is None:
            return None
        text = f"{value:%Y-%m-%d}" if isinstance(value, date) else str(value)
        if not re.fullmatch(r"[12]\d{3}(-\d\d){0,2}", text):
            raise ValueError(f"{value!r} is not a date; write one such as 2019, 2019-12 or 2019-12-31")
        date.fromisoformat(f"{text}-01-01"[:10])
        return text
