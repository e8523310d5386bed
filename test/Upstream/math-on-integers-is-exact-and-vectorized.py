# RUN: %python %s
import itertools

import kernels
import numpy as np


def power(x, n, width):
    if n >= 0 or abs(x) == 1:
        return pow(x, abs(n), 2**width)
    return 0


def results(x, n, width):
    bits = x % 2**width
    trailing = (bits & -bits).bit_length() - 1 if bits else width
    counts = width - bits.bit_length(), trailing, bits.bit_count()
    return *counts, abs(x), power(x, n, width), *(power(x, each, width) for each in CONSTANTS[width > 1])


def wrap(x, width):
    return (x + 2 ** (width - 1)) % 2**width - 2 ** (width - 1)


def listed(pattern, count):
    return ", ".join(pattern.format(i) for i in range(count))


# The constant exponents for one bit, and for more.
CONSTANTS = ([0, -1], [0, 1, 2, 13, -1, -2, 101])
T = "tensor<?xi64>"
rng = np.random.default_rng(0)
for name, width in {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}.items():
    # Every type crosses the interface as i64.
    narrow, widen = {"i64": ["bitcast"] * 2, "index": ["index_cast"] * 2}.get(name, ["trunci", "extsi"])
    body = f"%x = arith.{narrow} %a : i64 to {name}\n%n = arith.{narrow} %b : i64 to {name}\n"
    ops = ["ctlz %x", "cttz %x", "ctpop %x", "absi %x", "ipowi %x, %n"]
    for i, exponent in enumerate(CONSTANTS[width > 1]):
        body += f"%n{i} = arith.constant {exponent} : {name}\n"
        ops.append(f"ipowi %x, %n{i}")
    for i, op in enumerate(ops):
        body += f"%v{i} = math.{op} : {name}\n%w{i} = arith.{widen} %v{i} : {name} to i64\n"

    count = len(ops)
    source = f"""func.func @f(%xs: {T}, %ns: {T}) -> ({listed(T, count)}) {{
      {listed("%r{}", count)} = linalg.generic {{
          indexing_maps = [{listed("affine_map<(i) -> (i)>", count + 2)}], iterator_types = ["parallel"]}}
          ins(%xs, %ns : {T}, {T}) outs({listed("%xs", count)} : {listed(T, count)}) {{
      ^bb0(%a: i64, %b: i64, {listed("%unused{}: i64", count)}):
        {body}
        linalg.yield {listed("%w{}", count)} : {listed("i64", count)}
      }} -> ({listed(T, count)})
      return {listed("%r{}", count)} : {listed(T, count)}
    }}"""
    values = [*range(-3, 8), 2 ** (width - 1), 2 ** (width - 1) - 1]
    values += [int(x) << int(by) for x, by in zip(rng.integers(0, 2**62, 9), rng.integers(0, width, 9))]
    values += [int(x) >> int(by) | 1 for x, by in zip(rng.integers(0, 2**62, 9), rng.integers(0, 62, 9))]
    pairs = list(itertools.product([wrap(x, width) for x in values], repeat=2))
    expected = zip(*([wrap(each, width) for each in results(x, n, width)] for x, n in pairs))
    kernels.check(
        source,
        [np.int64(each) for each in zip(*pairs)],
        [np.int64(each) for each in expected],
        targets=("--target=host", "--vlen=256", "--target=nvvm"),
    )
    assert "riscv.vand" in kernels.tool("tile-opt", "--tile-to-rvv", "--verify-diagnostics", source=source)
