# RUN: %python %s
"""A tile.fused lanes with several accumulators and a combiner of its own."""

import kernels
import numpy as np

rng = np.random.default_rng(0)
ROW = "affine_map<(m) -> (m)>"


def stage(ins, outs, arguments, body, reads=0):
    """`reads` of the inputs are matrices, and the rest are indexed by the row alone."""
    count = len(ins) + len(outs)
    maps = ["affine_map<(m, k) -> (m, k)>"] * reads + ["affine_map<(m, k) -> (m)>"] * (count - reads)
    loops = '["parallel", "reduction"]' if reads else '["parallel"]'

    def operands(keyword, typed):
        return f"{keyword}({', '.join(typed)} : {', '.join(typed.values())})" if typed else ""

    return f"""linalg.generic {{indexing_maps = [{", ".join(maps if reads else [ROW] * count)}],
                               iterator_types = {loops}}} {operands("ins", ins)} {operands("outs", outs)} {{
      ^bb0({arguments}): {body} }}"""


def reduction(types, identity, step, join):
    """The step reads %x and the accumulators %a0, %a1, ...; the join reads the higher lane's as %h0, ..."""

    def buffers(name):
        return {f"%{name}{i}": f"memref<?x{each}>" for i, each in enumerate(types)}

    def scalars(name):
        return ", ".join(f"%{name}{i}: {each}" for i, each in enumerate(types))

    accumulators, outputs, listed = buffers("acc"), buffers("out"), ", ".join(types)
    copy = f"linalg.yield {', '.join(f'%a{i}' for i in range(len(types)))} : {listed}"
    start = stage({}, accumulators, scalars("a"), identity)
    combiner = join and start + stage(accumulators, accumulators, f"{scalars('h')}, {scalars('a')}", join)
    results = {f"%e{i}": f"tensor<?x{each}>" for i, each in enumerate(types)}
    tensors = ", ".join(results.values())
    return f"""
    func.func @f(%m: tensor<?x?xf32>) -> ({tensors}) {{
      %c0 = arith.constant 0 : index
      %rows = tensor.dim %m, %c0 : tensor<?x?xf32>
      {" ".join(f"{name} = tensor.empty(%rows) : {kind}" for name, kind in results.items())}
      %r:{len(types)} = tile.fused lanes ins(%m : tensor<?x?xf32>) outs({", ".join(results)} : {tensors}) {{
      ^bb0(%in: memref<?x?xf32>, {", ".join(f"{n}: {t}" for n, t in (outputs | accumulators).items())}):
        {start}
        {stage({"%in": "memref<?x?xf32>"}, accumulators, f"%x: f32, {scalars('a')}", step, reads=1)}
        {combiner}
        {stage(accumulators, outputs, f"{scalars('a')}, {scalars('o')}", copy)}
      }} -> {tensors}
      return {", ".join(f"%r#{i}" for i in range(len(types)))} : {tensors}
    }}"""


LOWEST = "%lowest = arith.constant 0xFF800000 : f32\n"
MAX_STEP = "%n = arith.maxnumf %a0, %x : f32\n linalg.yield %n : f32"
MAX = reduction(["f32"], LOWEST + "linalg.yield %lowest : f32", MAX_STEP, MAX_STEP.replace("%x", "%h0"))
KEEP_BETTER = """
    %above = arith.cmpf ogt, %h0, %a0 : f32
    %level = arith.cmpf oeq, %h0, %a0 : f32
    %earlier = arith.cmpi slt, %h1, %a1 : i64
    %tie = arith.andi %level, %earlier : i1
    %wins = arith.ori %above, %tie : i1
    %value = arith.select %wins, %h0, %a0 : f32
    %place = arith.select %wins, %h1, %a1 : i64
    linalg.yield %value, %place : f32, i64"""
ARGMAX = reduction(
    ["f32", "i64"],
    LOWEST + "%none = arith.constant 0 : i64\n linalg.yield %lowest, %none : f32, i64",
    "%k = linalg.index 1 : index\n %h1 = arith.index_cast %k : index to i64"
    + KEEP_BETTER.replace("%h0", "%x"),
    KEEP_BETTER,
)
# This one neither commutes nor associates, so only one tree gives its result.
SKEWED = reduction(
    ["i32"],
    "%seven = arith.constant 7 : i32\n linalg.yield %seven : i32",
    "%b = arith.bitcast %x : f32 to i32\n %n = arith.addi %a0, %b : i32\n linalg.yield %n : i32",
    "%three = arith.constant 3 : i32\n %t = arith.muli %h0, %three : i32\n"
    "%n = arith.subi %a0, %t : i32\n linalg.yield %n : i32",
)


def skewed(terms, take=lambda lane, term: lane + term):
    def join(low, high):
        return low - 3 * high

    results = []
    for first in range(0, terms.shape[1], 4096):
        lanes = np.full((len(terms), 64), 7, np.int32)
        for at in range(first, min(first + 4096, terms.shape[1]), 64):
            some = terms[:, at : at + 64]
            lanes[:, : some.shape[1]] = take(lanes[:, : some.shape[1]], some)
        while lanes.shape[1] > 1:
            lanes = join(*np.hsplit(lanes, 2))
        results.append(lanes)
    return results[0][:, 0] if len(results) == 1 else skewed(np.hstack(results), join)


for columns in (8, 9001):
    # Few values, so that there are ties.
    x = rng.integers(-40, 0, (3, columns)).astype(np.float32)
    kernels.check(MAX, [x], [x.max(axis=1)])
    kernels.check(ARGMAX, [x], [x.max(axis=1), x.argmax(axis=1)])
    kernels.check(SKEWED, [x], [skewed(x.view(np.int32))])

x = rng.integers(-1000, 0, (1, 30000)).astype(np.float32)
threads = "--threads=3 --thread-grain=100"
kernels.check(ARGMAX, [x], [x.max(axis=1), x.argmax(axis=1)], threads, ["--target=host", "--target=rvv"])
kernels.check(SKEWED, [x], [skewed(x.view(np.int32))], threads, ["--target=host", "--target=rvv"])

without_combiner = reduction(["f32"], LOWEST + "linalg.yield %lowest : f32", MAX_STEP, "")
kernels.refuses(without_combiner, [x], "combiner", targets=["--target=host"])
