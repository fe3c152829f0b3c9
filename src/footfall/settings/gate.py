"""Settings of what a delivery must satisfy, and how it joins the history."""

from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from footfall.settings.forecasting import Declared
from footfall.settings.group import SettingsGroup
from footfall.settings.reading import Names

NAMING = ("series", "controls")  # the keys of a setting's tables that name series
BY_NAME = ("groups", "totals", "audiences", "spend", "capacity")  # settings that are tables of names


class OwnExpectation(SettingsGroup):
    """One of Great Expectations' own expectations. Any other key is passed to it as an argument."""

    model_config = ConfigDict(extra="allow")

    type: str = Field(description="Its name, such as expect_column_values_to_be_between.")
    series: Names = Field((), description="Names or patterns such as 'Tate *'. Without it, every series.")
    severity: Literal["error", "warning"] = Field("error", description="An error refuses the delivery.")
    remedy: str | None = Field(None, description="What to tell the person who sees it fail.")


class Gate(Declared):
    rename: dict[str, str] = Field(
        {},
        description="Series that changed name, as old = new. The history and the other settings follow.",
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

    @classmethod
    def of(cls, **values: Any) -> Self:
        return super().of(**values).renamed()

    def renamed(self) -> Self:
        """With each series that another setting names by a former name under its current one."""
        if not self.rename:
            return self
        changes = {name: self._renamed(value, name) for name, value in self}
        return self.model_copy(update={name: value for name, value in changes.items() if value != getattr(self, name)})

    def _renamed(self, value: Any, key: str) -> Any:
        if isinstance(value, SettingsGroup):
            given = {name: self._renamed(getattr(value, name), name) for name in value.model_fields_set}
            return value.model_copy(update=given)
        if isinstance(value, tuple):
            return tuple(self._renamed(item, key) for item in value)
        if isinstance(value, dict) and key in BY_NAME:
            # An audience's and a group's own name is no series'. Of two that are joined, the current name stands.
            names = {name: name if key == "audiences" else self._renamed(name, "series") for name in value}
            kept = [name for name, now in names.items() if name == now or now not in value]
            return {names[name]: self._renamed(value[name], "series") for name in kept}
        is_series = isinstance(value, str) and key in NAMING and value not in self.groups
        return self.current_name(value) if is_series else value

    def current_name(self, name: str) -> str:
        """What a series is called after every rename."""
        seen = [name]
        while name in self.rename:
            name = self.rename[name]
            if name in seen:
                raise ValueError(f"rename goes in a circle ({' to '.join([*seen, name])}); remove one of the steps")
            seen.append(name)
        return name
