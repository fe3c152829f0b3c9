"""What several parts of a report need is worked out once."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def memoized(function: Function) -> Function:
    """As `functools.cache`, but the results are kept on the first argument, and are freed with it."""

    @wraps(function)
    def cached(owner: object, *arguments: Hashable, **named: Hashable) -> Any:
        kept, key = vars(owner).setdefault("_memoized", {}), (cached, *arguments, *named.items())
        if key not in kept:
            kept[key] = function(owner, *arguments, **named)
        return kept[key]

    return cast(Function, cached)


def forget(owner: object) -> None:
    """Drop what is kept on an object. What refers back to it would hold it in memory until the collector runs."""
    vars(owner).pop("_memoized", None)
