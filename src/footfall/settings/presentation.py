"""Settings of the report's language and units."""

from pydantic import Field, field_validator

from footfall.languages import LANGUAGES
from footfall.settings.group import SettingsGroup


class Presentation(SettingsGroup):
    title: str | None = Field(None, description="The report's heading.", examples=["Visitors to Q city"])
    language: str = Field("en", description="The report's language: en or zh.")
    unit: str | None = Field(
        None, description="What is counted, in the report's language. Without it, visits.", examples=["nights"]
    )
    unit_size: float = Field(
        1, gt=0, le=1e12, description="How many of the unit a figure of 1 stands for: 10000 if figures are in 万."
    )
    number_format: str | None = Field(
        None,
        description="A locale whose way of writing numbers to use. Without it, the language's own.",
        examples=["de_CH"],
    )

    @field_validator("language")
    @classmethod
    def _has_catalogue(cls, language: str) -> str:
        known = sorted({path.parent.name for path in LANGUAGES.glob("*/*.toml")})
        if language not in known:
            raise ValueError(f"there is no report in {language!r}; choose from {', '.join(known)}")
        return language

    @field_validator("number_format")
    @classmethod
    def _is_locale(cls, name: str | None) -> str | None:
        if name is None:
            return None
        from babel import Locale, UnknownLocaleError

        try:
            return str(Locale.parse(name.replace("-", "_")))
        except (UnknownLocaleError, ValueError):
            raise ValueError(f"{name!r} is not a locale; write one such as en_GB, de_CH or en_IN") from None
