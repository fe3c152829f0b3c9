"""Loops that NumPy cannot do without large temporary arrays are compiled, once, by numba."""

import logging
from functools import cache, partial
from typing import TypeVar, cast

from numba import njit

log = logging.getLogger(__name__)

Function = TypeVar("Function")


def compiled(function: Function) -> Function:
    loose = {"contract", "reassoc", "arcp", "nsz"}  # all of fast math but ignoring NaN, which marks a missing month
    jit = partial(njit, function, fastmath=loose, error_model="numpy", nogil=True)
    try:
        return cast(Function, jit(cache=True))
    except RuntimeError:  # numba can write neither beside the package nor in a home folder
        _warn_once()
        return cast(Function, jit())


@cache
def _warn_once() -> None:
    log.warning(
        "There is nowhere to keep compiled code, so each forecast starts about 20 s late. "
        "Set NUMBA_CACHE_DIR to a folder that only this user can write."
    )
