"""A numba type that holds one figure of every filter, and whose arithmetic compiles to vector instructions.

A loop over so few filters would spend most of its time on being a loop, and take four times as long.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, unpack_tuple
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

from footfall.distribution.compiling import compiled

LANES = 32
VECTOR = ir.VectorType(ir.FloatType(), LANES)
CACHE_LINE = 64  # bytes


class Lanes(types.Type):
    """LANES figures in single precision, which take the OPERATIONS with each other or with a number."""


TYPE = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def _root(builder: Any, vector: Any) -> Any:
    root = get_or_insert_function(builder.module, ir.FunctionType(VECTOR, [VECTOR]), f"llvm.sqrt.v{LANES}f32")
    return builder.call(root, [vector])


OPERATIONS: dict[Callable[..., Any], Callable[..., Any]] = {
    **dict.fromkeys((operator.add, operator.iadd), ir.IRBuilder.fadd),
    **dict.fromkeys((operator.sub, operator.isub), ir.IRBuilder.fsub),
    **dict.fromkeys((operator.mul, operator.imul), ir.IRBuilder.fmul),
    operator.truediv: ir.IRBuilder.fdiv,
    operator.lt: lambda builder, a, b: builder.uitofp(builder.fcmp_ordered("<", a, b), VECTOR),  # 1 or 0
    np.minimum: lambda builder, a, b: builder.select(builder.fcmp_ordered("<", b, a), b, a),
    np.maximum: lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a),
    np.sqrt: _root,
}


def _define(operation: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def vector(value: Any, kind: Any) -> Any:
            if kind == TYPE:
                return value
            number = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(VECTOR(None), number, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

        return instruction(builder, *map(vector, arguments, signature.args))

    typer: Any = type_callable(operation)
    if operation is np.sqrt:
        typer(lambda _: lambda one: TYPE if one == TYPE else None)
    else:
        typer(lambda _: lambda one, other: TYPE if TYPE in (one, other) else None)
    for operands in ((Lanes,), (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(operation, *operands)(generate)


for _operation in OPERATIONS.items():
    _define(*_operation)


def _first(_: Any, vector: Any) -> Any:
    return types.float32(vector), lambda _, builder, __, given: builder.extract_element(*given, ir.IntType(32)(0))


def _lanes(_: Any, array: Any) -> Any:
    viewed = types.Array(TYPE, array.ndim - 1, "C", aligned=False)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = context.make_array(array)(context, builder, *arguments)
        view = context.make_array(viewed)(context, builder)
        shape, strides = (unpack_tuple(builder, sizes)[:-1] for sizes in (given.shape, given.strides))
        populate_array(view, builder.bitcast(given.data, view.data.type), shape, strides, 4 * LANES, given.meminfo)
        return impl_ret_borrowed(context, builder, viewed, view._getvalue())

    return (viewed(array), generate) if array.dtype == types.float32 and array.layout == "C" else None


# These two work only in compiled code.
first: Any = intrinsic(_first)  # the figure in the first lane
lanes: Any = intrinsic(_lanes)  # an array whose last axis has LANES figures, as one of Lanes


@compiled
def zeros(count: int) -> np.ndarray:
    """`count` x LANES. They begin a cache line, or each vector would straddle two and take far longer to store."""
    room = np.zeros(count * LANES + CACHE_LINE // 4, np.float32)
    start = -np.intp(room.ctypes.data) % CACHE_LINE // 4
    return room[start : start + count * LANES].reshape(count, LANES)
