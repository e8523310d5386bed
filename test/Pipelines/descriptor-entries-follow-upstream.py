# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import ctypes
import subprocess
import sys

import kernels
import numpy as np

SOURCE = """!m = tensor<?x3xf32>
!view = memref<?xi32, strided<[?], offset: ?>>
func.func @both(%x: !m, %by: f32) -> (f32, !m) attributes {llvm.emit_c_interface} {
  %y = tile.mul %x, %by : !m, f32 -> !m
  %total = tile.sum %y : !m -> f32
  return %total, %y : f32, !m
}
func.func @pick(%m: !view, %i: index) -> i32 attributes {llvm.emit_c_interface} {
  %v = memref.load %m[%i] : !view
  return %v : i32
}"""
kernels.tool(
    "tile-compile", "-", "--target=host", "--symbol-prefix=my_", "--emit=obj", "-o", "k.o", source=SOURCE
)
subprocess.run(["cc", "-shared", "k.o", "-o", "k.so"], check=True)
library = ctypes.CDLL("./k.so")


def descriptor(base, offset, shape, strides):
    return (ctypes.c_int64 * (3 + 2 * len(shape)))(0, base.ctypes.data, offset, *shape, *strides)


x, results = np.arange(9, dtype=np.float32), np.zeros(8, np.int64)
library._mlir_ciface_my_both(
    ctypes.c_void_p(results.ctypes.data), descriptor(x, 3, (2, 3), (3, 1)), ctypes.c_float(2)
)
assert results[:1].view(np.float32)[0] == 66 and results[3:].tolist() == [0, 2, 3, 3, 1]
assert list((ctypes.c_float * 6).from_address(int(results[2]))) == list(2 * x[3:])
numbers = np.arange(10, dtype=np.int32)
assert library._mlir_ciface_my_pick(descriptor(numbers, 1, (3,), (4,)), ctypes.c_int64(2)) == 9

for call, message in [
    ("pick((c_int64 * 5)(0, 8, 0, 3, 1), c_int64(3))", "my_pick: 'memref.load' op index is outside"),
    ("both(None, (c_int64 * 7)(0, 8, 0, 2, 3, 1, 2), c_float(1))", "not row-major"),
]:
    done = subprocess.run(
        [sys.executable, "-c", f"from ctypes import *; CDLL('./k.so')._mlir_ciface_my_{call}"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == -6 and message in done.stderr, done

for target in ("rvv", "neon"):
    assert "_mlir_ciface_both:" in kernels.tool("tile-compile", "-", f"--target={target}", source=SOURCE)
kernels.tool("tile-compile", "-", "--target=nvvm", source=SOURCE)
