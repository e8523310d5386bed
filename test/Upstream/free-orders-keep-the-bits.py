# RUN: %python %s
"""Reductions in the forms that front ends write take the lane order, with loop order's bits."""

import kernels
import numpy as np

rng = np.random.default_rng(0)
PLANNED = ["--target=host", "--target=neon", "--vlen=128", "--vlen=256", "--target=nvvm"]


def reduction(element, accumulators, body):
    """The accumulators %a0, %a1, ... start from arguments."""
    tensors = ", ".join(f"tensor<?x{each}>" for each in accumulators)
    count = range(len(accumulators))
    return f"""
    func.func @f(%m: tensor<?x?x{element}>, {", ".join(f"%s{i}: tensor<?x{accumulators[i]}>" for i in count)})
        -> ({tensors}) {{
      %r:{len(count)} = linalg.generic {{iterator_types = ["parallel", "reduction"], indexing_maps = [
          affine_map<(i, k) -> (i, k)>{", affine_map<(i, k) -> (i)>" * len(count)}]}}
          ins(%m : tensor<?x?x{element}>) outs({", ".join(f"%s{i}" for i in count)} : {tensors}) {{
      ^bb0(%x: {element}, {", ".join(f"%a{i}: {accumulators[i]}" for i in count)}):
        {body}
        linalg.yield {", ".join(f"%n{i}" for i in count)} : {", ".join(accumulators)}
      }} -> ({tensors})
      return {", ".join(f"%r#{i}" for i in count)} : {tensors}
    }}"""


def with_place(element, test, update):
    body = f"""%k = linalg.index 1 : index
        %place = arith.index_cast %k : index to i64
        %wins = arith.{test}, %x, %a0 : {element}
        %n0 = arith.{update} %x, %a0 : {element}
        %n1 = arith.select %wins, %place, %a1 : i64"""
    return reduction(element, [element, "i64"], body)


def check(source, inputs, takes_lanes=True):
    expected, _ = kernels.run(source, inputs, len(inputs) - 1, "--target=reference")
    kernels.check(source, inputs, expected, targets=PLANNED)
    lowered = kernels.tool("tile-opt", "--tile-to-buffers", "--tile-free-orders", source=source)
    assert ("tile.fused lanes" in lowered) == takes_lanes, lowered


reals = rng.choice(np.float32([0.0, -0.0, -1, 2, 3, -np.inf]), (6, 4200), p=[0.1, 0.2, 0.689, 0.01, 0.001, 0])
reals[0], reals[1, 150], reals[2] = -np.inf, np.nan, np.minimum(reals[2], reals[2] * 0)
starts, places = np.float32([-np.inf, -np.inf, -1, np.nan, 3, -np.inf]), np.arange(6) - 9
check(with_place("f32", "cmpf ogt", "maximumf"), [reals, starts, places])
check(with_place("f32", "cmpf olt", "select %wins,"), [-reals, -starts, places])
check(with_place("f32", "cmpf ogt", "maxnumf"), [reals, starts, places], takes_lanes=False)
check(with_place("f32", "cmpf oge", "maximumf"), [reals, starts, places], takes_lanes=False)
check(reduction("f32", ["f32"], "%n0 = arith.maximumf %x, %a0 : f32"), [reals[:, :999], starts])
check(
    reduction("f64", ["f64"], "%n0 = arith.minimumf %a0, %x : f64"),
    [-reals.astype("f8"), -starts.astype("f8")],
)
both = "%n0 = arith.maximumf %a0, %x : f32\n %n1 = arith.minnumf %x, %a1 : f32"
check(reduction("f32", ["f32", "f32"], both), [reals, starts, starts])

whole, first = kernels.random(rng, (3, 333), "i8") | 1, kernels.random(rng, (3,), "i8")
check(with_place("i8", "cmpi slt", "minsi"), [whole, first, places[:3]])
names = ["addi", "muli", "xori", "andi", "ori", "maxui", "minui", "maxsi"]
each = "\n".join(f"%n{i} = arith.{name} %a{i}, %x : i8" for i, name in enumerate(names))
check(reduction("i8", ["i8"] * len(names), each), [whole, *[first] * len(names)])
check(reduction("i8", ["i8"], "%n0 = arith.subi %x, %a0 : i8"), [whole, first], takes_lanes=False)
