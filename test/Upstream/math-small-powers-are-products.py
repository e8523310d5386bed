# RUN: %python %s
import kernels
import numerics
import numpy as np

PRODUCTS = {
    0: np.ones_like,
    1: lambda x: x,
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    4: lambda x: (x * x) * (x * x),
    -1: lambda x: 1 / x,
    -2: lambda x: (1 / x) * (1 / x),
}


def spellings(n, name):
    """Ways to define the exponent %n, each with the op that takes it."""
    powf = f"math.powf %x, %n : {name}"
    yield f"%n = arith.constant {n} : i64", f"math.fpowi %x, %n : {name}, i64"
    yield f"%n = arith.constant {n}.0 : {name}", powf
    yield f"%c = arith.constant {n} : i64\n%n = arith.sitofp %c : i64 to {name}", powf
    other, cast = ("f32", "extf") if name == "f64" else ("f64", "truncf")
    yield f"%c = arith.constant {n}.0 : {other}\n%n = arith.{cast} %c : {other} to {name}", powf


def kernel(name, powers):
    tile = f"tensor<?x{name}>"
    results = ", ".join([tile] * len(powers))
    source = f"func.func @f(%xs: {tile}) -> ({results}) {{\n"
    for i, (exponent, op) in enumerate(powers):
        source += f"""%r{i} = linalg.map ins(%xs : {tile}) outs(%xs : {tile}) (%x: {name}, %unused: {name}) {{
          {exponent}
          %power = {op}
          linalg.yield %power : {name}
        }}\n"""
    return source + f"return {', '.join(f'%r{i}' for i in range(len(powers)))} : {results}\n}}"


rng = np.random.default_rng(0)
edges = [0, 1e-40, 1e-20, 1e20, 1e-160, 1e160, np.inf, np.nan]
for name in ("f32", "f64", "bf16"):
    dtype = numerics.TYPES[name]
    x = numerics.cast(np.concatenate([edges, np.negative(edges), rng.normal(0, 3, 200)]), dtype)
    cases = [(each, product) for n, product in PRODUCTS.items() for each in spellings(n, name)]
    expected = [numerics.cast(product(numerics.compute(x)), dtype) for _, product in cases]
    kernels.check(
        kernel(name, [each for each, _ in cases]), [x], expected, targets=("--target=host", "--vlen=256")
    )

# A longer product has no logarithm in it either, and an exponent that is not whole is no product.
for n, is_product in (("-64.0", True), ("9.0", True), ("2.5", False)):
    source = kernel("f32", [(f"%n = arith.constant {n} : f32", "math.powf %x, %n : f32")])
    assert (
        "math.fma" not in kernels.tool("tile-opt", "--tile-normalize-upstream", source=source)
    ) == is_product
