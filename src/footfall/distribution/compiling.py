"""Loops that NumPy cannot do without large temporary arrays are compiled, once, by numba."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

from filelock import FileLock, Timeout
from numba import njit
from numba.core.compiler_lock import global_compiler_lock

log = logging.getLogger(__name__)

Function = TypeVar("Function")
LONGEST_WAIT = 120  # seconds, for another process that is compiling the same function


def compiled(function: Function) -> Function:
    loose = {"contract", "reassoc", "arcp", "nsz"}  # all of fast math but ignoring NaN, which marks a missing month
    jit = partial(njit, function, fastmath=loose, error_model="numpy", nogil=True)
    try:
        kernel: Any = jit(cache=True)
    except RuntimeError:  # numba can write neither beside the package nor in a home folder
        _warn_once()
        return cast(Function, jit())
    if hasattr(kernel, "compile"):  # NUMBA_DISABLE_JIT leaves the function as it is
        kernel.compile = partial(_compile_in_turn, kernel, kernel.compile)
    return cast(Function, kernel)


def is_awaited(kernel: Any) -> bool:
    """Whether a `compiled` function has a cache, and is not yet in it."""
    try:
        return not kernel._cache._cache_file._load_index()  # numba has no public way to ask
    except (AttributeError, OSError):
        return False


def _compile_in_turn(kernel: Any, compile: Callable[[Any], Any], signature: Any) -> Any:
    """If another process is compiling this function, wait for it, and take its work from the cache."""
    with global_compiler_lock, ExitStack() as held:  # numba's lock comes first, as it does in a nested call
        if is_awaited(kernel):
            _announce_once()
            with suppress(Timeout, OSError, NotImplementedError):  # the lock only saves time
                name = f"{kernel.__module__}.{kernel.__name__}.lock"
                held.enter_context(FileLock(Path(kernel.stats.cache_path, name), LONGEST_WAIT))
        return compile(signature)


@cache
def _announce_once() -> None:
    log.info("Compiling the model's filters. This takes a few seconds, and only the first time.")


@cache
def _warn_once() -> None:
    log.warning(
        "There is nowhere to keep compiled code, so each forecast starts about 10 s late. "
        "Set NUMBA_CACHE_DIR to a folder that only this user can write."
    )
