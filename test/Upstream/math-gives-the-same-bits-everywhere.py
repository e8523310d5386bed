# RUN: %python %s
# RUN: tile-compile %S/Inputs/math.mlir --emit=obj -o %t.o 2>&1 | count 0
# RUN: llvm-nm --undefined-only %t.o | count 0
import math

import kernels
import numerics
import numpy as np

NAN, INF = np.nan, np.inf
EDGES = [0.0, -0.0, INF, -INF, NAN]
AT_EDGES = {
    "exp": [1, 1, INF, 0, NAN],
    "log": [-INF, -INF, INF, NAN, NAN],
    "tanh": [0, -0.0, 1, -1, NAN],
    "erf": [0, -0.0, 1, -1, NAN],
    "sqrt": [0, -0.0, INF, NAN, NAN],
    "rsqrt": [INF, -INF, 0, NAN, NAN],
}


def every_function(arguments, type_, prologue=""):
    results = ", ".join([type_] * len(AT_EDGES))
    body = "".join(f"%{name} = math.{name} %x : {type_}\n" for name in AT_EDGES)
    names = ", ".join(f"%{name}" for name in AT_EDGES)
    return f"func.func @f({arguments}) -> ({results}) {{\n{prologue}\n{body}return {names} : {results}\n}}"


def on_host(x, name):
    source = every_function(f"%x: tensor<?x{name}>", f"tensor<?x{name}>")
    return source, kernels.run(source, [x], len(AT_EDGES), "--target=host")[0]


rng = np.random.default_rng(0)
for name in ("f32", "f64", "f16", "bf16"):
    dtype = numerics.TYPES[name]
    values = np.concatenate([EDGES, [1e-40, 1e-310, -100, -730], rng.normal(0, 3, 1000)])
    any_bits = np.frombuffer(rng.bytes(1000 * np.dtype(dtype).itemsize), dtype)
    x = np.concatenate([numerics.cast(values, dtype), any_bits])
    source, results = on_host(x, name)
    kernels.check(source, [x], results, targets=(*kernels.TARGETS[1:], "--target=host --march=native"))
    for (function, exact), got in zip(AT_EDGES.items(), results):
        difference = numerics.difference(got[: len(EDGES)], numerics.cast(np.array(exact, float), dtype))
        assert not difference, (name, function, difference)
    if name.endswith("16"):
        _, wide = on_host(numerics.cast(x, np.float32), "f32")
        for got, want in zip(results, wide):
            assert not numerics.difference(got, numerics.cast(want, dtype)), name

# A constant argument gets the same expansion, and not the compiling machine's libm.
x = rng.uniform(0.1, 2, 200)
_, results = on_host(x, "f64")
i = next(i for i, value in enumerate(x) if results[2][i] != math.tanh(value))
source = every_function("", "f64", f"%x = arith.constant {float(x[i])!r} : f64")
kernels.check(source, [], [np.array(result[i]) for result in results])
