# RUN: %python %s
import re

import kernels
import numerics
import numpy as np

LOWER = "builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor,{}))"
ROWS, DEPTH, WIDTH = 13, 21, 37
rng = np.random.default_rng(0)
x, weights, bias = (kernels.random(rng, shape) for shape in ((ROWS, DEPTH), (WIDTH, DEPTH), (1, WIDTH)))


def layer(rows):
    def shape(name, *extents):
        values = f"dense<{[-1 if e == '?' else e for e in extents]}> : tensor<{len(extents)}xindex>"
        return f"%{name} = tosa.const_shape {{values = {values}}} : () -> !tosa.shape<{len(extents)}>"

    x2, x3 = f"tensor<{rows}x{DEPTH}xf32>", f"tensor<1x{rows}x{DEPTH}xf32>"
    y2, y3 = f"tensor<{rows}x{WIDTH}xf32>", f"tensor<1x{rows}x{WIDTH}xf32>"
    stored, w2 = f"tensor<{WIDTH}x{DEPTH}xf32>", f"tensor<{DEPTH}x{WIDTH}xf32>"
    w3, b = f"tensor<1x{DEPTH}x{WIDTH}xf32>", f"tensor<1x{WIDTH}xf32>"
    return f"""
    func.func @layer(%x: {x2}) -> {y2} {{
      %w = "tosa.const"() {{values = dense_resource<weights> : {stored}}} : () -> {stored}
      %b = "tosa.const"() {{values = dense<"0x{bias.tobytes().hex()}"> : {b}}} : () -> {b}
      %zero = "tosa.const"() {{values = dense<0.0> : tensor<1xf32>}} : () -> tensor<1xf32>
      {shape("xs", 1, rows, DEPTH)}
      {shape("ws", 1, DEPTH, WIDTH)}
      {shape("ys", rows, WIDTH)}
      %t = tosa.transpose %w {{perms = array<i32: 1, 0>}} : ({stored}) -> {w2}
      %x3 = tosa.reshape %x, %xs : ({x2}, !tosa.shape<3>) -> {x3}
      %w3 = tosa.reshape %t, %ws : ({w2}, !tosa.shape<3>) -> {w3}
      %p3 = tosa.matmul %x3, %w3, %zero, %zero : ({x3}, {w3}, tensor<1xf32>, tensor<1xf32>) -> {y3}
      %p = tosa.reshape %p3, %ys : ({y3}, !tosa.shape<2>) -> {y2}
      %sum = tosa.add %p, %b : ({y2}, {b}) -> {y2}
      %y = tosa.clamp %sum {{min_val = 0.0 : f32, max_val = 6.0 : f32}} : ({y2}) -> {y2}
      return %y : {y2}
    }}
    {{-# dialect_resources: {{builtin: {{weights: "0x04000000{weights.tobytes().hex()}"}}}} #-}}
    """


product = np.zeros((ROWS, WIDTH), np.float32)
for k in range(DEPTH):
    product += x[:, k, None] * weights[:, k]
two_roundings = np.clip(product + bias, 0, 6)
contracted = np.clip(numerics.matmul(x, weights.T) + bias, 0, 6)
assert numerics.difference(two_roundings, contracted)

for rows, cleanup in ((ROWS, "cse"), ("?", "cse"), ("?", "canonicalize")):
    source = kernels.tool("mlir-opt", f"--pass-pipeline={LOWER.format(cleanup)}", source=layer(rows))
    buffers = kernels.tool("tile-opt", "--tile-to-buffers", source=source)
    assert re.findall(r"tile.fused|memref.alloc|memref.copy", buffers) == ["tile.fused"], buffers
    assert buffers.count("linalg.generic {") == 3, buffers
    assembly = kernels.tool("tile-compile", "-", source=source)
    assert "vfmul" in assembly and not re.search(r"vfmacc|vlse|\tfmul", assembly), assembly
    kernels.check(source, [x], [two_roundings])
    kernels.check(source, [x], [two_roundings], "--no-fuse", kernels.TARGETS[1:2])
    kernels.check(source, [x], [contracted], "--fp-contract")
