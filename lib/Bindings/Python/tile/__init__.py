"""Kernels and models that give the same bits on every target."""

# fmt: off
# ruff: noqa: I001
from ._compile import compile
from ._derivatives import Derivative, jvp, vjp
from ._dtypes import (
    DType, bfloat16, bool_, float16, float32, float64, int8, int16, int32, int64, uint8, uint16, uint32,
    uint64,
)
from ._errors import Error
from ._kernel import Kernel
from ._operands import Operand, Signature
from ._trace.control import check, cond, grid, while_loop
from ._trace.creation import arange, asarray, full, full_like, ones, ones_like, zeros, zeros_like
from ._trace.elementwise import (
    absolute, add, arccos, arccosh, arcsin, arcsinh, arctan, arctan2, arctanh, bitwise_and, bitwise_or,
    bitwise_xor, cbrt, ceil, clip, copysign, cos, cosh, divide, equal, erf, erfc, exp, exp2, expm1, floor,
    floor_divide, fma, greater, greater_equal, invert, isfinite, isinf, isnan, left_shift, less, less_equal,
    log, log1p, log2, log10, logical_and, logical_not, logical_or, logical_xor, maximum, minimum, multiply,
    negative, not_equal, power, relu, remainder, right_shift, rint, rsqrt, sign, sin, sinh, sqrt, square,
    subtract, tan, tanh, trunc, where,
)
from ._trace.indexing import take
from ._trace.jit import Jit, jit
from ._trace.loops import range
from ._trace.memory import atomic_add, load, print, shared, store
from ._trace.reductions import (
    all, amax, amin, any, argmax, argmin, axpy, cumsum, dot, matmul, mean, outer, std, sum, var, vdot,
    vecdot,
)
from ._trace.shapes import (
    broadcast_arrays, broadcast_to, concatenate, expand_dims, ravel, reshape, squeeze, stack, swapaxes,
    transpose,
)
from ._trace.tile import Tile

abs, concat, max, min, round = absolute, concatenate, amax, amin, rint

__all__ = [
    "DType", "Derivative", "Error", "Jit", "Kernel", "Operand", "Signature", "Tile", "abs", "absolute",
    "add", "all", "amax", "amin", "any", "arange", "arccos", "arccosh", "arcsin", "arcsinh", "arctan",
    "arctan2", "arctanh", "argmax", "argmin", "asarray", "atomic_add", "axpy", "bfloat16", "bitwise_and",
    "bitwise_or", "bitwise_xor", "bool_", "broadcast_arrays", "broadcast_to", "cbrt", "ceil", "check",
    "clip", "compile", "concat", "concatenate", "cond", "copysign", "cos", "cosh", "cumsum", "divide",
    "dot", "equal", "erf", "erfc", "exp", "exp2", "expand_dims", "expm1", "float16", "float32", "float64",
    "floor", "floor_divide", "fma", "full", "full_like", "greater", "greater_equal", "grid", "int16",
    "int32", "int64", "int8", "invert", "isfinite", "isinf", "isnan", "jit", "jvp", "left_shift", "less",
    "less_equal", "load", "log", "log10", "log1p", "log2", "logical_and", "logical_not", "logical_or",
    "logical_xor", "matmul", "max", "maximum", "mean", "min", "minimum", "multiply", "negative",
    "not_equal", "ones", "ones_like", "outer", "power", "print", "range", "ravel", "relu", "remainder",
    "reshape", "right_shift", "rint", "round", "rsqrt", "shared", "sign", "sin", "sinh", "sqrt", "square",
    "squeeze", "stack", "std", "store", "subtract", "sum", "swapaxes", "take", "tan", "tanh", "transpose",
    "trunc", "uint16", "uint32", "uint64", "uint8", "var", "vdot", "vecdot", "vjp", "where", "while_loop",
    "zeros", "zeros_like",
]
# fmt: on
