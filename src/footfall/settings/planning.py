"""Settings of what a forecast is held against: targets, scenarios and money."""

import re
from collections import Counter
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from footfall.settings.forecasting import LARGEST, Change, Forecasting
from footfall.settings.group import SettingsGroup
from footfall.settings.presentation import Presentation

BASELINE = "baseline"  # what tables call the forecast beside its scenarios


def _year(value: object) -> int:
    match = re.fullmatch(r"([12]\d{3})(?:[/–-](\d\d|\d{4}))?", str(value).strip())
    if match and str(int(match[1]) + 1).endswith(match[2] or ""):
        return int(match[1])
    raise ValueError(f'{value!r} is not a year; write it as 2026, or "2026/27"')


class Target(SettingsGroup):
    """What a series or a total should come to in a year."""

    series: str | None = Field(None, description="Without it, the only series, or the total of all.")
    year: Annotated[int, BeforeValidator(_year)] = Field(description="The year in which it starts.")
    value: float = Field(gt=0, le=LARGEST, description="In the unit of your figures.")
    year_starts: int | None = Field(None, ge=1, le=12, description="Its first month, if not the setting's.")
    phasing: tuple[NonNegativeFloat, ...] | None = Field(
        None, description="The twelve months' parts of it, in any unit. Without them, the usual season's."
    )

    @field_validator("phasing")
    @classmethod
    def _fills_a_year(cls, parts: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if parts is not None and (len(parts) != 12 or not any(parts)):
            raise ValueError("give a figure for each of the twelve months, not all of them zero")
        return parts


class Scenario(SettingsGroup):
    name: str = Field(min_length=1, description="What the report calls it.")
    changes: tuple[Change, ...] = Field(min_length=1, description="Applied in order.")


class Planning(Forecasting, Presentation):  # a spend is for one visitor, so money depends on `unit_size`
    targets: tuple[Target, ...] = Field(
        (),
        description="What a series or a total should come to in a year. The report gives the chance.",
        examples=[[{"series": "Tate Modern", "year": 2027, "value": 5000000.0}]],
    )
    targets_file: str | None = Field(
        None, description="A spreadsheet of more targets, by year or by month.", examples=["targets.xlsx"]
    )
    scenarios: tuple[Scenario, ...] = Field(
        (),
        description="Named sets of changes, shown beside the forecast.",
        examples=[[{"name": "A wet summer", "changes": [{"start": "2027-06", "end": "2027-08", "factor": 0.9}]}]],
    )
    spend: PositiveFloat | dict[str, PositiveFloat] | None = Field(
        None,
        description="What one visitor spends, to give forecasts and events in money: one amount, or one a series.",
        examples=[120.0],
    )
    currency: str | None = Field(None, description="What the spend is in.", examples=["CNY"])

    @field_validator("targets", mode="before")
    @classmethod
    def _is_no_file(cls, targets: Any) -> Any:
        if isinstance(targets, str) or (isinstance(targets, list) and targets and isinstance(targets[0], str)):
            raise ValueError("name a spreadsheet of targets in `targets_file`")
        return targets

    @model_validator(mode="after")
    def _scenarios_named_once(self) -> Self:
        for name, count in Counter([BASELINE, *(scenario.name.casefold() for scenario in self.scenarios)]).items():
            if count > 1:
                whose = "the forecast itself is" if name == BASELINE else "two scenarios are"
                raise ValueError(f"{whose} named {name!r}; give the scenario another name")
        return self
