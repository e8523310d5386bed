# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %S/Inputs/callees.c

import subprocess
import sys

import kernels
import numpy as np

COMPILERS = ["cc", "riscv64-linux-gnu-gcc", "aarch64-linux-gnu-gcc"]
for compiler in COMPILERS:
    subprocess.run([compiler, "-shared", "-fPIC", sys.argv[1], "-o", f"{compiler}.so"], check=True)
libraries = "--shared-libs=" + ",".join(f"{compiler}.so" for compiler in COMPILERS)

SOURCE = """!v = tensor<8xf32>
!view = memref<?xf32, strided<[?], offset: ?>>
func.func private @scale(!view, i8, i1) -> f32
func.func private @halve(f32) -> f32
func.func @f(%m: memref<8xf32>) -> (!v, !v, f32) {
  %old = tile.load %m : memref<8xf32> -> !v
  %odd = memref.subview %m[1] [4] [2] : memref<8xf32> to memref<4xf32, strided<[2], offset: 1>>
  %view = memref.cast %odd : memref<4xf32, strided<[2], offset: 1>> to !view
  %by = arith.constant -3 : i8
  %true = arith.constant true
  %first = func.call @scale(%view, %by, %true) : (!view, i8, i1) -> f32
  %new = tile.load %m : memref<8xf32> -> !v
  %halves = linalg.map ins(%new : !v) outs(%new : !v) (%x: f32, %unused: f32) {
    %half = func.call @halve(%x) : (f32) -> f32
    linalg.yield %half : f32
  }
  return %old, %halves, %first : !v, !v, f32
}"""
old = np.arange(8, dtype=np.float32)
new = np.where(old % 2, 1 - 3 * old, old)
on_cpus = [target for target in kernels.TARGETS if "nvvm" not in target]
kernels.check(SOURCE, [old], [old, new / 2, new[1], new], libraries, [*on_cpus, "--target=all --vlen=128"])
plain = kernels.tool("tile-opt", "--tile-to-upstream", source=SOURCE)
kernels.check(plain, [old], [old, new / 2, new[1], new], libraries, ["--target=host"])

kernels.refuses(
    SOURCE, [old], r"<stdin>:11:\d+: error: a GPU kernel cannot call 'scale'", targets=["--target=nvvm"]
)
kernels.refuses(SOURCE, [old], "scale", targets=["--target=host", "--target=rvv"])
kernels.refuses(SOURCE, [old], "missing.so", "--shared-libs=missing.so", ["--target=host", "--target=rvv"])
gives_a_tile = (
    "func.func private @g() -> tensor<f32> func.func @f() { %t = call @g() : () -> tensor<f32> return }"
)
kernels.refuses(gives_a_tile, [], "returns at most one scalar", targets=["--target=host"])

PRINTS = """func.func private @printMemrefF32(tensor<*xf32>) attributes {llvm.emit_c_interface}
func.func private @printMemrefI32(memref<*xi32>)
func.func @f(%x: tensor<?xf32>, %n: memref<1x2xi32>) {
  %any = tensor.cast %x : tensor<?xf32> to tensor<*xf32>
  func.call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  %buffer = memref.cast %n : memref<1x2xi32> to memref<*xi32>
  func.call @printMemrefI32(%buffer) : (memref<*xi32>) -> ()
  return
}"""
utilities = kernels.tool("llvm-config", "--libdir", source="").strip() + "/libmlir_runner_utils.so"
_, printed = kernels.run(
    PRINTS, [old[:3], np.array([[7, 9]], np.int32)], 0, f"--target=host --shared-libs={utilities}"
)
assert "[0,  1,  2]" in printed and "[[7,   9]]" in printed, printed
