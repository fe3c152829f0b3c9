"""Loops that NumPy cannot do without large temporary arrays are compiled, once, by numba."""

from typing import TypeVar, cast

from numba import njit

Function = TypeVar("Function")


def compiled(function: Function) -> Function:
    loose = {"contract", "reassoc", "arcp", "nsz"}  # all of fast math but ignoring NaN, which marks a missing month
    return cast(Function, njit(cache=True, fastmath=loose, error_model="numpy", nogil=True)(function))
