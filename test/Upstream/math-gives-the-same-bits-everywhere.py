# RUN: %python %s %t.o
"""The host's values are checked by math-error-is-as-documented.c, and the others are compared with them."""

import math
import sys

import kernels
import numerics
import numpy as np

UNARY = """tanh sqrt rsqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan
sinh cosh asinh acosh atanh erf erfc""".split()
BINARY = ["atan2", "powf"]
COUNT = len(UNARY) + len(BINARY)
EDGES = [0.0, 0.5, 1, 2, 3, 100, 730, 1e-40, 1e-310, 1e38, 1e300, np.inf, np.nan]


def every_function(arguments, type_, prologue=""):
    results = ", ".join([type_] * COUNT)
    body = "".join(f"%{name} = math.{name} %x : {type_}\n" for name in UNARY)
    body += "".join(f"%{name} = math.{name} %x, %y : {type_}\n" for name in BINARY)
    names = ", ".join(f"%{name}" for name in UNARY + BINARY)
    return f"func.func @f({arguments}) -> ({results}) {{\n{prologue}\n{body}return {names} : {results}\n}}"


def on_host(inputs, name):
    tile = f"tensor<?x{name}>"
    source = every_function(f"%x: {tile}, %y: {tile}", tile)
    return source, kernels.run(source, inputs, COUNT, "--target=host")[0]


def arguments(edges, dtype):
    any_bits = np.frombuffer(rng.bytes(500 * np.dtype(dtype).itemsize), dtype)
    return np.concatenate([numerics.cast(np.append(edges, rng.normal(0, 2, 500)), dtype), any_bits])


rng = np.random.default_rng(0)
signed = np.append(EDGES, np.negative(EDGES))
for name in ("f32", "f64", "f16", "bf16"):
    dtype = numerics.TYPES[name]
    inputs = [arguments(edges, dtype) for edges in np.meshgrid(signed, signed)]
    source, results = on_host(inputs, name)
    kernels.check(source, inputs, results, targets=("--vlen=256", "--target=nvvm"))
    # A remark about scalar loops would fail the verification.
    assert "riscv.vfmacc" in kernels.tool("tile-opt", "--tile-to-rvv", "--verify-diagnostics", source=source)
    if name.endswith("16"):
        _, wide = on_host([numerics.cast(x, np.float32) for x in inputs], "f32")
        for got, want in zip(results, wide):
            assert not numerics.difference(got, numerics.cast(want, dtype)), name
    else:
        kernels.check(source, inputs, results, targets=("--target=host --march=native",))
        kernels.tool("tile-compile", "-", "--emit=obj", "-o", sys.argv[1], source=source)
        called = kernels.tool("llvm-nm", "--undefined-only", "-j", sys.argv[1], source="").split()
        assert set(called) <= {"malloc", "free"}, called

# A constant argument gets the same expansion, and not the compiling machine's libm.
x = rng.uniform(0.1, 1, 200)
_, results = on_host([x, x], "f64")
i = next(i for i, value in enumerate(x) if results[0][i] != math.tanh(value))
constants = "".join(f"%{name} = arith.constant {float(x[i])!r} : f64\n" for name in "xy")
kernels.check(every_function("", "f64", constants), [], [np.array(result[i]) for result in results])
