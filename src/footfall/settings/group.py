"""What every group of settings shares."""

import re
from datetime import date
from difflib import get_close_matches
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from footfall.errors import SettingsError


def _month(value: object) -> str:
    if isinstance(value, date):
        return f"{value:%Y-%m}"
    if match := re.fullmatch(r"([12]\d{3})-(0?[1-9]|1[0-2])(-\d\d)?", str(value).strip()):
        return f"{match[1]}-{int(match[2]):02}"
    raise ValueError(f"{value!r} is not a month; write it as YYYY-MM")


Month = Annotated[str, BeforeValidator(_month)]


class SettingsGroup(BaseModel):
    """Settings that belong together. A field's description is its comment in `footfall init`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def of(cls, **values: Any) -> Self:
        """Build from a user's values, with one plain line for whatever is wrong."""
        try:
            return cls(**values)
        except ValidationError as error:
            raise SettingsError("; ".join(map(cls._explain, error.errors()))) from None

    @classmethod
    def explain_unknown(cls, *path: str | int) -> str:
        """Of a name, or of a key in one of a setting's tables, such as ("overrides", 0, "factr")."""
        group: Any = cls
        name = ".".join(map(str, path))
        for key in path[:-1]:
            if isinstance(key, str) and key in group.model_fields:
                kind = group.model_fields[key].annotation
                group = next((one for one in (kind, *get_args(kind)) if hasattr(one, "model_fields")), None) or group
        close = get_close_matches(str(path[-1]), group.model_fields, n=1)
        if group is not cls and path[-1] in cls.model_fields and not close:
            return f"{path[-1]!r} is no key of [[{path[0]}]]: move its line above the first heading in brackets"
        remedy = "remove it" if group is cls else f"the keys there are {', '.join(group.model_fields)}"
        return f"there is no setting {name!r}: " + (f"did you mean {close[0]!r}?" if close else remedy)

    @classmethod
    def _explain(cls, problem: Any) -> str:
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            return cls.explain_unknown(*problem["loc"])
        if problem["type"] == "tuple_type" and isinstance(problem["input"], dict):
            heading = ".".join(key for key in problem["loc"] if isinstance(key, str))
            return f"setting {name!r} is a list: head each of its tables with two brackets, as [[{heading}]]"
        if problem["type"] == "tuple_type":
            return f'setting {name!r} is a list: write it in square brackets, as ["a", "b"] or [80, 95]'
        reason = problem["msg"].removeprefix("Value error, ")
        return f"setting {name!r}: {reason}" if name else str(reason)
