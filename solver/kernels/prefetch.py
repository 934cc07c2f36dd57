"""A hint that memory will be read soon."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from solver.kernels.jit import intrinsic


@intrinsic
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start loading a flat `index` of a contiguous array into the cache. It may lie beyond the end."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        word, address = ir.IntType(32), ir.IntType(8).as_pointer()
        signature = ir.FunctionType(ir.VoidType(), [address, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        element = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        # For reading, into every level, as data.
        builder.call(hint, [builder.bitcast(element, address), word(0), word(3), word(1)])

    return types.void(array, types.intp), emit
