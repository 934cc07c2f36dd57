"""Short vectors of floats for kernels.

Numba vectorizes long loops only, and a node's parameters are a loop of two to a few dozen. Kernels
therefore walk a row in `Lanes`, which support `+`, `-` and `*` among themselves and with scalars.
A *shape* is a tuple whose length, known at compile time, is the number of lanes.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from solver.kernels.jit import intrinsic

Shape = tuple[int, ...]
ONE, TWO, FOUR = (0,), (0, 0), (0, 0, 0, 0)


class Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(name=f"Lanes({count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        vector = ir.VectorType(ir.DoubleType(), lanes.count)
        super().__init__(manager, lanes, vector)  # type: ignore[no-untyped-call]


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, lanes: Lanes) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), context.get_value_type(lanes).as_pointer())


def _shuffle(builder: Any, vector: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(
        vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), picks)
    )


def _broadcast(context: Any, builder: Any, value: Any, value_type: Any, lanes: Lanes) -> Any:
    if value_type == lanes:
        return value
    scalar = context.cast(builder, value, value_type, types.float64)
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, scalar, ir.IntType(32)(0)), [0] * lanes.count)


@intrinsic
def load(_typing: Any, shape: Any, array: Any, index: Any) -> Any:
    """The lanes that start at a flat `index` of a contiguous array."""
    lanes = Lanes(len(shape))

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[1], values[2], lanes)
        return builder.load(address, align=8, typ=context.get_value_type(lanes))

    return lanes(shape, array, types.intp), emit


@intrinsic
def store(_typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write lanes at a flat `index` of a contiguous array."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values[0], values[1], lanes), align=8)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def zeros(_typing: Any, shape: Any) -> Any:
    lanes = Lanes(len(shape))
    return lanes(shape), lambda context, *_: ir.Constant(context.get_value_type(lanes), None)


@intrinsic
def total(_typing: Any, lanes: Any) -> Any:
    """The sum over the lanes."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        vector = values[0]
        while (half := vector.type.count // 2) > 0:
            low, high = (_shuffle(builder, vector, list(range(start, start + half))) for start in (0, half))
            vector = builder.fadd(low, high)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float64(lanes), emit


def _define_operator(functions: list[Callable[..., Any]], instruction: str) -> None:
    def result_type(_context: Any) -> Callable[[Any, Any], Any]:
        return lambda left, right: next((side for side in (left, right) if isinstance(side, Lanes)), None)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = (
            _broadcast(context, builder, value, value_type, signature.return_type)
            for value, value_type in zip(values, signature.args, strict=True)
        )
        return getattr(builder, instruction)(*operands, flags=["contract"])

    for function in functions:
        type_callable(function)(result_type)
        for operands in ((Lanes, Lanes), (Lanes, types.Float), (types.Float, Lanes)):
            lower_builtin(function, *operands)(emit)


_define_operator([operator.add, operator.iadd], "fadd")
_define_operator([operator.sub, operator.isub], "fsub")
_define_operator([operator.mul], "fmul")
