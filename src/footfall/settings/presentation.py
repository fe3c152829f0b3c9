"""Settings of the report's language, units and audiences."""

import re

from pydantic import Field, field_validator

from footfall.languages import LANGUAGES
from footfall.settings.group import SettingsGroup

MAX_AUDIENCES = 200  # each adds a second or two to a run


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


class Sharing(SettingsGroup):
    audiences: dict[str, tuple[str, ...]] = Field(
        {},
        max_length=MAX_AUDIENCES,
        description="Readers who get a report of their own, each with the only series, patterns or groups that it has.",
        examples=[{"Tate": ["Tate *"]}],
    )

    @property
    def audience_folders(self) -> dict[str, str]:
        """Where each audience's files lie, in a run and in latest/."""
        return {name: f"audiences/{folder_name(name)}" for name in self.audiences}

    @field_validator("audiences")
    @classmethod
    def _have_series_and_folders(cls, audiences: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        folders: dict[str, str] = {}
        for name, patterns in audiences.items():
            if not patterns:
                raise ValueError(f"{name!r} has no series; name at least one")
            if not folder_name(name):
                raise ValueError(f"{name!r} cannot name a folder; give it a letter or a digit")
            if (other := folders.setdefault(folder_name(name), name)) != name:
                raise ValueError(f"{other!r} and {name!r} would share the folder {folder_name(name)}; rename one")
        return audiences


def folder_name(name: str) -> str:
    """Short enough for any file system, and with nothing that a path or an address gives a meaning to."""
    return "-".join(re.findall(r"[^\W_]+", name.casefold()))[:60]
