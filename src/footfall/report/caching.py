"""What several parts of a report need is worked out once."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar, cast

from footfall.report.contents import Contents

Made = TypeVar("Made")


def once(make: Callable[[Contents], Made]) -> Callable[[Contents], Made]:
    """Keep a function's result on the contents that it was given, as `cached_property` keeps a method's."""

    @wraps(make)
    def cached(contents: Contents) -> Made:
        kept, key = vars(contents), f"{make.__module__}.{make.__name__}"
        if key not in kept:
            kept[key] = make(contents)
        return cast(Made, kept[key])

    return cached
