# RUN: %python %s
"""Every f16 and bf16 value, and f32 values around every tie, with and without Zvfh and Zvfbfmin."""

import os

import kernels
import numerics
import numpy as np

SOURCE = """
func.func @f(%h: tensor<?xT>, %x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xT>, tensor<?xT>) {
  %wide = tile.cast %h : tensor<?xT> -> tensor<?xf32>
  %narrow = tile.cast %x : tensor<?xf32> -> tensor<?xT>
  %square = tile.mul %h, %h : tensor<?xT>, tensor<?xT> -> tensor<?xT>
  return %wide, %narrow, %square : tensor<?xf32>, tensor<?xT>, tensor<?xT>
}"""

for element, march, instruction, half_place, environment in [
    ("f16", "rv64gcv_zvfh", "vfncvt.f.f.w", 1 << 12, {}),
    ("bf16", "rv64gcv_zvfbfmin", "vfncvtbf16.f.f.w", 1 << 15, {"TILE_QEMU": os.environ["RECENT_QEMU"]}),
]:
    source = SOURCE.replace("T", element)
    every = np.arange(65536, dtype="u2").view(numerics.TYPES[element])
    wide = numerics.compute(every)
    ties = (wide.view("u4")[:, None] + np.uint32([half_place - 1, half_place, half_place + 1])).ravel()
    subnormal_ties = np.arange(4096, dtype="f4") * np.float32(2**-26)
    x = np.concatenate([ties.view("f4"), subnormal_ties, np.uint32([0x7F800001, 0xFFFFFFFF]).view("f4")])
    expected = wide, numerics.cast(x, every.dtype), numerics.binary("mul", every, every)
    kernels.check(source, [every, x], expected)
    kernels.check(source, [every, x], expected, f"--march={march}", ["--vlen=256"], environment)
    assert instruction in kernels.tool("tile-compile", "-", f"--march={march}", source=source)
    assert instruction not in kernels.tool("tile-compile", "-", source=source)
