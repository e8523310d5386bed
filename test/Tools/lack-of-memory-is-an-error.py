# UNSUPPORTED: sanitizers
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Each command gets more and more address space, so that it runs out at one stage after another."""

import os
import resource
from pathlib import Path

import numpy as np
from commands import attempt

MIB = 1 << 20
COUNT = 2 * MIB
DIGITS = np.arange(COUNT, dtype="f4").tobytes().hex()
Path("work").mkdir()
Path("f.mlir").write_text(f"""func.func @f(%x: tensor<?xf32>, %i: index) -> (tensor<?xf32>, f32) {{
  %y = tile.add %x, %x : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  %w = arith.constant dense_resource<w> : tensor<{COUNT}xf32>
  %e = tensor.extract %w[%i] : tensor<{COUNT}xf32>
  return %y, %e : tensor<?xf32>, f32
}}
{{-# dialect_resources: {{ builtin: {{ w: "0x04000000{DIGITS}" }} }} #-}}""")
np.save("x.npy", np.ones(4 * COUNT, "f4"))


def within(limit, *command):
    def restrict():
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))

    return attempt(*command, preexec_fn=restrict, env=os.environ | {"TMPDIR": "work"})


def least_to_load(tool):
    """Below this the dynamic loader gives up, with 127, before any of the tool's code runs."""
    low, high = 64, 2048
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (
            (middle, high) if within(middle * MIB, tool, "--version").returncode == 127 else (low, middle)
        )
    return (high + 1) * MIB


for step, *command in [
    (8, "tile-opt", "f.mlir", "--canonicalize", "-o", "work/f.mlir"),
    (6, "tile-compile", "f.mlir", "--emit=obj", "-o", "work/f.o"),
    (24, "tile-run", "f.mlir", "--target=host", "--input=x.npy", "--input=5", "--output=work/y.npz"),
]:
    limit, failures = least_to_load(command[0]), 0
    while (done := within(limit + failures * step * MIB, *command)).returncode != 0:
        assert done.returncode == 1 and "memory" in done.stderr, (failures, done)
        assert "Stack dump" not in done.stderr and not os.listdir("work"), (failures, done)
        failures += 1
    assert failures >= 4, command
    (written,) = Path("work").iterdir()
    written.unlink()
for path in ("f.mlir", "x.npy"):
    Path(path).unlink()
