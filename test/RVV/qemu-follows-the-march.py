# RUN: %python %s
import os

import kernels
import numpy as np

# With Zicond, the choice becomes a czero.
SOURCE = """func.func @f(%a: i64, %b: i64, %x: tensor<?xf32>) -> (i64, tensor<?xf32>) {
  %zero = arith.constant 0 : i64
  %isLess = arith.cmpi slt, %a, %b : i64
  %chosen = arith.select %isLess, %a, %zero : i64
  %y = tile.add %x, %x : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  return %chosen, %y : i64, tensor<?xf32>
}"""
x = np.arange(37, dtype="f4")
inputs, expected = [np.array(3), np.array(5), x], [np.array(3), x + x]
RECENT = {"TILE_QEMU": os.environ["RECENT_QEMU"]}

for march in ("rv64gcv_zicond", "rva23u64"):
    assert "czero" in kernels.tool("tile-compile", "-", f"--march={march}", source=SOURCE)
    kernels.check(SOURCE, inputs, expected, f"--march={march}", ["--vlen=128"], RECENT)
    if "version 7." in kernels.tool("qemu-riscv64", "--version", source=""):
        kernels.refuses(
            SOURCE, inputs, "this QEMU lacks.* zicond.*QEMU 10", f"--march={march}", ["--vlen=128"]
        )

# An extension that the code does not use need not be there.
kernels.check(SOURCE, inputs, expected, "--march=rva22u64_v_zvbb_zvfh", ["--vlen=128"])

kernels.check(SOURCE, inputs, expected, "--march=rv64gcv_zvl512b", ["--target=rvv"])
kernels.refuses(SOURCE, inputs, "needs a VLEN of at least 512", "--march=rv64gcv_zvl512b", ["--vlen=256"])
