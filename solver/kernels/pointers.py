"""Calls through a function pointer, so that one compiled sweep serves every loss and penalty."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from solver.kernels.jit import intrinsic

# What a routine gets for `pointer(array, index)`. It can be indexed, and has no length.
Pointer = Any
DOUBLES, SINGLES = types.CPointer(types.float64), types.CPointer(types.float32)


@intrinsic
def pointer(_typing: Any, array: Any, index: Any) -> Any:
    """A pointer to a flat `index` of a contiguous array."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])

    return types.CPointer(array.dtype)(array, types.intp), emit


@intrinsic
def call(_typing: Any, address: Any, arguments: Any) -> Any:
    """Call the routine at `address`. The tuple's types must be exactly those of its signature."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        unpacked = cgutils.unpack_tuple(builder, values[1])
        routine = ir.FunctionType(ir.VoidType(), [value.type for value in unpacked])
        builder.call(builder.inttoptr(values[0], routine.as_pointer()), unpacked)

    return types.void(types.intp, arguments), emit
