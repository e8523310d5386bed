"""What each elementwise op of the arith and math dialects means."""

import ctypes
import operator

import numerics
import numpy as np

from .ir import CallFailed


def unsigned(a):
    return a.view(f"u{a.itemsize}")


def propagating(name):
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, numerics.binary(name, a, b))


def round_away(a):
    whole = np.trunc(a)
    return np.where(np.abs(a - whole) >= 0.5, whole + np.sign(a), whole)


# Each op's number of operands, and its meaning in the type that it is computed in.
FLOAT_FUNCTIONS = {
    "arith.negf": (1, np.negative),
    "math.absf": (1, np.abs),
    "math.sqrt": (1, np.sqrt),
    "math.floor": (1, np.floor),
    "math.ceil": (1, np.ceil),
    "math.trunc": (1, np.trunc),
    "math.round": (1, round_away),
    "math.roundeven": (1, np.rint),
    "arith.addf": (2, np.add),
    "arith.subf": (2, np.subtract),
    "arith.mulf": (2, np.multiply),
    "arith.divf": (2, np.divide),
    "arith.maxnumf": (2, lambda a, b: numerics.binary("max", a, b)),
    "arith.minnumf": (2, lambda a, b: numerics.binary("min", a, b)),
    "arith.maximumf": (2, propagating("max")),
    "arith.minimumf": (2, propagating("min")),
    "math.fma": (3, numerics.fma),
    "math.clampf": (3, lambda a, low, high: propagating("min")(propagating("max")(a, low), high)),
}


def on_integers(function, is_signed=True):
    """Applies a function of Python's integers and of the width in bits, and wraps its result."""

    def on_arrays(*operands):
        width, numbers = 8 * operands[0].itemsize, operands if is_signed else map(unsigned, operands)
        exact = [function(*each, width) % 2**64 for each in zip(*(a.ravel().tolist() for a in numbers))]
        return np.array(exact, "u8").astype(operands[0].dtype).reshape(operands[0].shape)

    return on_arrays


def division(function, is_signed=True):
    def checked(a, b, _):
        if b == 0:
            raise CallFailed
        return function(a, b)

    return 2, on_integers(checked, is_signed)


def toward_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def power(a, n, width):
    """A negative power is 0, unless it is of 1 or -1."""
    return pow(a, abs(n), 2**width) if n >= 0 or abs(a) == 1 else 0


DIVISIONS = {
    "arith.divsi": division(toward_zero),
    "arith.divui": division(operator.floordiv, False),
    "arith.remsi": division(lambda a, b: a - b * toward_zero(a, b)),
    "arith.remui": division(operator.mod, False),
    "arith.floordivsi": division(operator.floordiv),
    "arith.ceildivsi": division(lambda a, b: -(-a // b)),
    "arith.ceildivui": division(lambda a, b: -(-a // b), False),
}
SHIFTS = {
    "arith.shli": (2, on_integers(lambda a, n, width: a << min(n, width), False)),
    "arith.shrui": (2, on_integers(lambda a, n, width: a >> min(n, width), False)),
    "arith.shrsi": (2, on_integers(lambda a, n, width: a >> min(n % 2**width, width))),
}
INTEGER_FUNCTIONS = SHIFTS | {
    "math.absi": (1, np.abs),
    "math.ctlz": (1, on_integers(lambda a, width: width - a.bit_length(), False)),
    "math.cttz": (1, on_integers(lambda a, width: (a & -a).bit_length() - 1 if a else width, False)),
    "math.ctpop": (1, on_integers(lambda a, _: a.bit_count(), False)),
    "math.ipowi": (2, on_integers(power)),
    "arith.addi": (2, np.add),
    "arith.subi": (2, np.subtract),
    "arith.muli": (2, np.multiply),
    "arith.andi": (2, np.bitwise_and),
    "arith.ori": (2, np.bitwise_or),
    "arith.xori": (2, np.bitwise_xor),
    "arith.maxsi": (2, np.maximum),
    "arith.minsi": (2, np.minimum),
    "arith.maxui": (2, lambda a, b: np.where(unsigned(a) > unsigned(b), a, b)),
    "arith.minui": (2, lambda a, b: np.where(unsigned(a) < unsigned(b), a, b)),
}
EXACT = FLOAT_FUNCTIONS | INTEGER_FUNCTIONS | DIVISIONS

# What each of the ops with two results gives first and second.
EXTENDED = {
    "arith.addui_extended": (np.add, lambda a, b: unsigned(np.asarray(a + b)) < unsigned(a)),
    "arith.mulsi_extended": (np.multiply, on_integers(lambda a, b, width: a * b >> width)),
    "arith.mului_extended": (np.multiply, on_integers(lambda a, b, width: a * b >> width, False)),
}


def functions_for(given):
    return FLOAT_FUNCTIONS if given.is_float else INTEGER_FUNCTIONS


def combiners_for(given):
    """The arith ops that reductions and atomics take."""
    if given.is_float:
        return ["addf", "mulf", "maxnumf", "minnumf", "maximumf", "minimumf"]
    return ["addi", "muli", "maxsi", "minsi", "maxui", "minui", "andi", "ori", "xori"]


def apply(name, *operands):
    return np.asarray(numerics.cast(EXACT[name][1](*map(numerics.compute, operands)), operands[0].dtype))


class LongDouble(ctypes.c_longdouble):
    """ctypes rounds a result to a double, unless its type is a subclass."""


def from_c_library(name):
    function = getattr(ctypes.CDLL("libm.so.6"), name)
    function.restype, function.argtypes = LongDouble, [ctypes.c_longdouble]

    def on_array(a):
        results = b"".join(bytes(function(x)) for x in a.astype("f8").ravel().tolist())
        return np.frombuffer(results, np.longdouble).reshape(a.shape)

    return on_array


# The functions that are right to some ulps, with their meanings on long doubles.
APPROXIMATE = {
    f"math.{name}": (1, getattr(np, name))
    for name in "sin cos tan sinh cosh tanh cbrt exp exp2 expm1 log log2 log10 log1p".split()
}
APPROXIMATE |= {
    f"math.a{name}": (1, getattr(np, f"arc{name}")) for name in "sin cos tan sinh cosh tanh".split()
}
APPROXIMATE |= {
    "math.rsqrt": (1, lambda a: 1 / np.sqrt(a)),
    "math.erf": (1, from_c_library("erfl")),
    "math.erfc": (1, from_c_library("erfcl")),
    "math.sincos": (1, lambda a: np.stack([np.sin(a), np.cos(a)])),
    "math.atan2": (2, np.arctan2),
    "math.powf": (2, np.power),
    "math.fpowi": (2, np.power),
}
