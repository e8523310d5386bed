# RUN: %python %s
import kernels
import numerics
import numpy as np

EDGES = [0, 0.3, 0.5, 0.5 - 2**-25, 0.5 - 2**-54, 0.7, 1, 1.5, 2.5, 1e-40, np.inf, np.nan]
EDGES += [2.0**bits + step for bits in (23, 24, 52, 53) for step in (-1.5, -1, -0.5, 0, 1, 2)]


def away_from_zero(x):
    return np.copysign(np.floor(abs(x)) + (abs(np.modf(x)[0]) >= 0.5), x)


EXACT = {"floor": np.floor, "ceil": np.ceil, "trunc": np.trunc, "roundeven": np.rint, "round": away_from_zero}

rng = np.random.default_rng(0)
for name in ("f32", "f64", "f16"):
    values = np.concatenate([EDGES, np.negative(EDGES), rng.normal(0, 9, 100)])
    x, tile = numerics.cast(values, numerics.TYPES[name]), f"tensor<?x{name}>"
    results = ", ".join([tile] * len(EXACT))
    source = f"func.func @f(%x: {tile}) -> ({results}) {{\n"
    source += "".join(f"%{op} = math.{op} %x : {tile}\n" for op in EXACT)
    source += f"return {', '.join(f'%{op}' for op in EXACT)} : {results}\n}}"
    kernels.check(source, [x], [function(x) for function in EXACT.values()])
    assert "linalg" not in kernels.tool("tile-opt", "--tile-to-rvv", "--verify-diagnostics", source=source)
