# RUN: %python %s
"""Upstream's transform ops tile and fuse each tile op, with static and with dynamic extents."""

import re

import kernels
import numpy as np

rng = np.random.default_rng(0)
CHAIN = """
!a = tensor<11x70xf32>
!w = tensor<70x13xf32>
!y = tensor<11x13xf32>
!row = tensor<11x1xf32>
module attributes {transform.with_named_sequence} {
  func.func @f(%a: !a, %w: tensor<13x70xf32>, %bias: tensor<13xf32>, %ids: tensor<13xi64>, %s: f32) -> !y {
    %turned = tile.transpose %w : tensor<13x70xf32> -> !w
    %dots = tile.dot %a, %a axis 1 keep : !a, !a -> !row
    %product = tile.matmul %a, %turned, %dots : !a, !w, !row -> !y
    %picked = tile.gather %a, %ids axis 1 : !a, tensor<13xi64> -> !y
    %running = tile.cumsum %picked axis 1 : !y -> !y
    %best = tile.argmax %turned axis 0 : !w -> tensor<13xi64>
    %place = tile.cast %best : tensor<13xi64> -> tensor<13xf32>
    %mask = tile.compare "lt" %product, %bias : !y, tensor<13xf32> -> tensor<11x13xi1>
    %chosen = tile.select %mask, %running, %place : tensor<11x13xi1>, !y, tensor<13xf32> -> !y
    %sum = tile.axpy %s, %product, %chosen : f32, !y, !y -> !y
    %y = tile.relu %sum : !y -> !y
    return %y : !y
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %last = transform.structured.match ops{["tile.relu"]} in %root : (!transform.any_op) -> !transform.any_op
    SCHEDULE
    transform.yield
  }
}"""
HANDLE = "!transform.any_op"
FUSE = "transform.structured.fuse %last tile_sizes [4, 5]"
LOOPS = f"%op, %loops:2 = {FUSE} : ({HANDLE}) -> ({HANDLE}, {HANDLE}, {HANDLE})"
GRID = f"%op, %grid = {FUSE} {{use_forall}} : ({HANDLE}) -> ({HANDLE}, {HANDLE})"
inputs = [kernels.random(rng, shape) for shape in [(11, 70), (13, 70), (13,)]] + [
    rng.integers(70, size=13),
    np.float32(3),
]

expected, _ = kernels.run(CHAIN.replace("SCHEDULE", LOOPS), inputs, 1, "--target=reference")
dynamic = re.sub(r"\b(11|13|70)x|(?<=x)(11|13|70)x", "?x", CHAIN)
for source, schedule in [(CHAIN, LOOPS), (CHAIN, GRID), (dynamic, LOOPS), (dynamic, GRID)]:
    tiled = kernels.tool(
        "tile-opt",
        "--transform-interpreter",
        "--canonicalize",
        "--cse",
        source=source.replace("SCHEDULE", schedule),
    )
    before, inside = tiled.split("scf.for", 1)
    assert " tile." not in before.replace("tile.require", "") and "tile.matmul" in inside, tiled
    kernels.check(
        tiled, inputs, expected, targets=["--target=host --threads=2", "--vlen=128", "--target=nvvm"]
    )
    if source is dynamic:
        longer = [*inputs[:2], np.zeros(14, np.float32), *inputs[3:]]
        kernels.refuses(tiled, longer, "extents differ", targets=["--target=host"])
