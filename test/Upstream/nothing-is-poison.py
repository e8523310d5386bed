# RUN: %python %s
import kernels
import numerics
import numpy as np

rng = np.random.default_rng(0)
TARGETS = ("--target=host", "--vlen=128", "--target=nvvm")


def check(arguments, cases):
    """Each case is an op's text, its result's element type, and the right values."""
    count = len(next(iter(arguments.values())))

    def tile(element):
        return f"tensor<{count}x{element}>"

    parameters = ", ".join(f"%{name}: {tile(numerics.NAMES[x.dtype])}" for name, x in arguments.items())
    types = ", ".join(tile(element) for _, element, _ in cases)
    body = "".join(f"%r{i} = {text.replace('<N', f'<{count}')}\n" for i, (text, _, _) in enumerate(cases))
    results = ", ".join(f"%r{i}" for i in range(len(cases)))
    source = f"func.func @f({parameters}) -> ({types}) {{\n{body} return {results} : {types} }}"
    kernels.check(source, list(arguments.values()), [want for _, _, want in cases], targets=TARGETS)


def wrapped(values, bits):
    return np.array([value % 2**bits for value in values], f"u{bits // 8}").view(f"i{bits // 8}")


def saturated(x, low, high):
    return [0 if np.isnan(v) else int(min(max(v, low), high)) for v in numerics.compute(x).tolist()]


edges = [0, -0.0, 0.9, -0.9, -1, 127.5, 128, -129, 255.9, 256, 2.0**31, -(2.0**31) - 256, 2.0**63, 2e19]
floats = np.float64(edges + [np.inf, -np.inf, np.nan])
arguments = {name: numerics.cast(floats, numerics.TYPES[name]) for name in ("f16", "f32", "f64")}
casts = []
for name, x in arguments.items():
    for bits in (8, 32, 64):
        types = f"%{name} : tensor<Nx{name}> to tensor<Nxi{bits}>"
        signed = saturated(x, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        casts.append((f"arith.fptosi {types}", f"i{bits}", wrapped(signed, bits)))
        casts.append((f"arith.fptoui {types}", f"i{bits}", wrapped(saturated(x, 0, 2**bits - 1), bits)))
casts.append(("arith.fptoui %f32 : tensor<Nxf32> to tensor<Nxi1>", "i1", arguments["f32"] >= 1))
check(arguments, casts)

for bits in (8, 64):
    low, mask, name = -(2 ** (bits - 1)), 2**bits - 1, f"i{bits}"
    pairs = [(x, y) for x in (low, -low - 1, -7, 5) for y in (1, 2, bits - 1, bits, bits + 1, -1, low)]

    def truncated(x, y):
        return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)

    rules = {
        "shli %x, %y overflow<nsw>": lambda x, y, bits=bits: x << y if 0 <= y < bits else 0,
        "shrui %x, %y exact": lambda x, y, mask=mask: (x & mask) >> min(y & mask, 64),
        "shrsi %x, %y": lambda x, y, mask=mask: x >> min(y & mask, 64),
        "addi %x, %y overflow<nsw, nuw>": lambda x, y: x + y,
        "divsi %x, %y exact": truncated,
        "remsi %x, %y": lambda x, y: x - y * truncated(x, y),
        "floordivsi %x, %y": lambda x, y: x // y,
        "ceildivsi %x, %y": lambda x, y: -(-x // y),
        "ceildivui %x, %y": lambda x, y, mask=mask: -(-(x & mask) // (y & mask)),
    }
    check(
        {"x": wrapped([x for x, _ in pairs], bits), "y": wrapped([y for _, y in pairs], bits)},
        [
            (f"arith.{text} : tensor<Nx{name}>", name, wrapped([rule(*pair) for pair in pairs], bits))
            for text, rule in rules.items()
        ],
    )

HALVES = """
!t = tensor<?xi64>
func.func @f(%x: !t, %y: !t) -> (!t, !t, !t, tensor<?xi1>, !t) {
  %low, %signed = arith.mulsi_extended %x, %y : !t
  %same, %unsigned = arith.mului_extended %x, %y : !t
  %sum, %carry = arith.addui_extended %x, %y : !t, tensor<?xi1>
  return %low, %signed, %unsigned, %carry, %sum : !t, !t, !t, tensor<?xi1>, !t
}
"""
x, y = kernels.random(rng, (2, 37), "i64")
signed = [a * b >> 64 for a, b in zip(x.tolist(), y.tolist())]
unsigned = [a * b >> 64 for a, b in zip(x.view("u8").tolist(), y.view("u8").tolist())]
carry = (x + y).view("u8") < x.view("u8")
kernels.check(
    HALVES, [x, y], [x * y, wrapped(signed, 64), wrapped(unsigned, 64), carry, x + y], targets=TARGETS
)
assert "vmulhu" in kernels.tool("tile-compile", "-", source=HALVES)
