# RUN: %python %s
import itertools

import kernels
import numerics
import numpy as np


def check(body, inputs, expected, targets=("--target=host",)):
    """`body` defines %r from %a, %b and %c. In it, T is the type of %a."""
    types = [f"tensor<?x{numerics.NAMES[x.dtype]}>" for x in (*inputs, expected)]
    arguments = ", ".join(f"%{name}: {t}" for name, t in zip("abc", types[:-1]))
    source = f"func.func @f({arguments}) -> {types[-1]} {{\n{body}\nreturn %r : {types[-1]}\n}}"
    source = source.replace("T", types[0])
    kernels.check(source, inputs, [expected], targets=targets)
    return source


def check_everywhere(body, inputs, expected):
    source = check(body, inputs, expected, ("--target=host", "--vlen=256", "--target=nvvm"))
    assert "llvm.riscv" in kernels.tool("tile-opt", "--tile-to-rvv", "--verify-diagnostics", source=source)


for dtype in (np.float32, np.float64):
    info = np.finfo(dtype)
    limit = 2 ** (info.nmant + 1)
    k = np.arange(info.minexp - info.nmant, info.maxexp)
    twos = np.ldexp(dtype(1), k)
    check("%r = math.exp2 %a : T", [dtype(k)], twos)
    check("%r = math.log2 %a : T", [twos], dtype(k))
    k = [n for n in range(30) if 5**n < limit]
    check("%r = math.log10 %a : T", [dtype([float(10**n) for n in k])], dtype(k))
    roots = np.arange(1 - int(limit ** (1 / 3)), limit ** (1 / 3) - 1)
    check("%r = math.cbrt %a : T", [dtype(roots * roots * roots)], dtype(roots))

    pairs = itertools.product([*range(-99, 0), *range(1, 300)], range(54))
    x, n, power = map(dtype, zip(*((x, n, x**n) for x, n in pairs if abs(x) ** n < limit)))
    check("%r = math.powf %a, %b : T", [x, n], power)
    for element in ("i8", "i32"):
        check(
            f"%r = math.fpowi %a, %b : T, tensor<?x{element}>", [x, n.astype(numerics.TYPES[element])], power
        )
    roots = dtype(range(4096))
    check("%r = math.powf %a, %b : T", [roots * roots, np.full_like(roots, 0.5)], roots)

for name, least in {"f16": 2.0**-14, "bf16": 2.0**-126, "f32": 2.0**-126, "f64": 2.0**-1022}.items():
    dtype = numerics.TYPES[name]
    values = np.array([0, least / 2, least, 1, 60000, np.inf, np.nan])
    values = np.append(values, -values)
    is_normal = np.isfinite(values) & (abs(values) >= least)
    classes = np.isnan(values), np.isinf(values), np.isfinite(values), is_normal
    body = "%s0 = arith.constant 0 : i8\n"
    for i, op in enumerate(("isnan", "isinf", "isfinite", "isnormal")):
        body += f"""%is{i} = math.{op} %x : {name}
          %bit{i} = arith.constant {1 << i} : i8
          %with{i} = arith.ori %s{i}, %bit{i} : i8
          %s{i + 1} = arith.select %is{i}, %with{i}, %s{i} : i8\n"""
    check_everywhere(
        f"""%r = linalg.map ins(%a : T) outs(%b : tensor<?xi8>) (%x: {name}, %unused: i8) {{
          {body}
          linalg.yield %s4 : i8
        }}""",
        [numerics.cast(values, dtype), np.zeros(len(values), np.int8)],
        np.int8(sum(each << i for i, each in enumerate(classes))),
    )

    x, low, high = np.array(list(itertools.product([-np.inf, -2, 0, 0.5, 3, np.nan], repeat=3))).T
    check_everywhere(
        "%r = math.clampf %a to [%b, %c] : T",
        [numerics.cast(np.ascontiguousarray(each), dtype) for each in (x, low, high)],
        numerics.cast(np.minimum(np.maximum(x, low), high), dtype),
    )
