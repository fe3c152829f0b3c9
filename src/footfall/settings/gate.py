"""Settings of what a delivery must satisfy, and how it joins the history."""

from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from footfall.settings.forecasting import Declared
from footfall.settings.group import SettingsGroup


class OwnExpectation(SettingsGroup):
    """One of Great Expectations' own expectations. Any other key is passed to it as an argument."""

    model_config = ConfigDict(extra="allow")

    type: str = Field(description="Its name, such as expect_column_values_to_be_between.")
    series: tuple[str, ...] = Field((), description="Names or patterns such as 'Tate *'. Without it, every series.")
    severity: Literal["error", "warning"] = Field("error", description="An error refuses the delivery.")
    remedy: str | None = Field(None, description="What to tell the person who sees it fail.")


class Gate(Declared):
    rename: dict[str, str] = Field(
        {},
        description="Series that changed name, as old = new. The history moves to the new name.",
        examples=[{"Museum of Childhood": "Young V&A"}],
    )
    retire: tuple[str, ...] = Field(
        (),
        description="Series to leave out from now on. Their figures are kept, and return if you remove the name.",
        examples=[["Theatre Museum"]],
    )
    expectations: tuple[OwnExpectation, ...] = Field(
        (),
        description="Your own checks, on the columns series, month and value of each delivery's new figures.",
        examples=[[{"type": "expect_column_values_to_be_between", "column": "value", "max_value": 2000000}]],
    )
    warn_only: tuple[str, ...] = Field(
        (),
        description="Rules of plausibility that should flag a delivery and not refuse it.",
        examples=[["missing"]],
    )

    @model_validator(mode="after")
    def _renames_end(self) -> Self:
        for old in self.rename:
            self.current_name(old)
        return self

    def current_name(self, name: str) -> str:
        """What a series is called after every rename."""
        seen = [name]
        while name in self.rename:
            name = self.rename[name]
            if name in seen:
                raise ValueError(f"rename goes in a circle ({' to '.join([*seen, name])}); remove one of the steps")
            seen.append(name)
        return name
