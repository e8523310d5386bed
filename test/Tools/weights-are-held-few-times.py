# UNSUPPORTED: sanitizers
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The text is twice the weights, and must not be held beside every copy that an object takes."""

import os
import subprocess
from pathlib import Path

MIB = 1 << 20


def peak_bytes(size):
    with open("f.mlir", "w") as source:
        source.write(f"""func.func @f(%i: index) -> i64 {{
  %w = arith.constant dense_resource<w> : tensor<{size // 8}xi64>
  %e = tensor.extract %w[%i] : tensor<{size // 8}xi64>
  return %e : i64
}}
{{-# dialect_resources: {{ builtin: {{ w: "0x08000000""")
        # This process stays small, since its own peak counts as the child's.
        source.writelines(os.urandom(MIB).hex() for _ in range(size // MIB))
        source.write('" } } #-}')
    process = subprocess.Popen(["tile-compile", "f.mlir", "--emit=obj", "-o", "f.o"])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0 and Path("f.o").stat().st_size > size
    return usage.ru_maxrss * 1024


copies = (peak_bytes(41 * MIB) - peak_bytes(MIB)) / (40 * MIB)
assert copies < 5, copies
for path in ("f.mlir", "f.o"):
    Path(path).unlink()
