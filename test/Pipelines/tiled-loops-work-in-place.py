# RUN: %python %s
"""What upstream's tiling leaves moves each byte about once, and a GPU runs it in few launches."""

import kernels
import numpy as np

rng = np.random.default_rng(0)
layer = kernels.example("pipelines/scheduled")
inputs = [kernels.random(rng, shape) for shape in [(128, 128), (128, 128), (128,)]]
expected, _ = kernels.run(layer, inputs, 1, "--target=host")
in_grid = (
    layer.replace("%loops:2", "%grid")
    .replace("[32, 64]", "[24, 48] {use_forall}")
    .replace(", !transform.any_op)", ")")
)
loops, grid = (kernels.tool("tile-opt", "--transform-interpreter", source=each) for each in (layer, in_grid))
for tiled in (loops, grid):
    kernels.check(tiled, inputs, expected)
whole, blocked = (
    kernels.stats(each, inputs, "--mtune=spacemit-x60")["modelled cycles"] for each in (layer, loops)
)
assert blocked <= 1.3 * whole, (blocked, whole)
assert kernels.stats(grid, inputs, "--target=nvvm")["launches"] <= 3

# `extra` may read the tile as it was before an update, which must then stay readable.
SCAN = """!v = tensor<500xf32>
func.func @f(%x: !v) -> (!v, f32) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %end = arith.constant 500 : index
  %zero = arith.constant 0.0 : f32
  %y:2 = scf.for %i = %c1 to %end step %c1 iter_args(%t = %x, %seen = %zero) -> (!v, f32) {{
    %before = arith.subi %i, %c1 : index
    %twice = scf.for %j = %c0 to %c2 step %c1 iter_args(%u = %t) -> !v {{
      %a = tensor.extract %u[%before] : !v
      %b = tensor.extract %u[%i] : !v
      %less = arith.cmpf olt, %b, %a : f32
      %next = scf.if %less -> !v {{
        %raised = tensor.insert %a into %u[%i] : !v
        scf.yield %raised : !v
      }} else {{
        scf.yield %u : !v
      }}
      scf.yield %next : !v
    }}
    %read = tensor.extract {extra}[%i] : !v
    %more = arith.addf %seen, %read : f32
    scf.yield %twice, %more : !v, f32
  }}
  return %y#0, %y#1 : !v, f32
}}"""
x = rng.integers(100, size=500).astype(np.float32)
highest = np.maximum.accumulate(x)
kernels.check(SCAN.format(extra="%t"), [x], [highest, x[1:].sum()])
in_place = SCAN.format(extra="%twice")
kernels.check(in_place, [x], [highest, highest[1:].sum()])
assert kernels.stats(in_place, [x])["bytes loaded"] < 10 * x.nbytes
assert kernels.stats(in_place, [x], "--target=nvvm")["launches"] <= 4
