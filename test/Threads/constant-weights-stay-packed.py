# RUN: %python %s
"""Threads share a product in pieces of its weights, which are packed and in the object once."""

import re

import kernels
import numerics
import numpy as np

rng = np.random.default_rng(0)
THREADS = "--threads=3 --thread-grain=64"
for rows, outputs, depth in (("1", 300, 70), ("?", 4200, 9), ("96", 128, 131)):
    weights = kernels.random(rng, (outputs, depth))
    stored, turned = f"tensor<{outputs}x{depth}xf32>", f"tensor<{depth}x{outputs}xf32>"
    source = f"""
    !x = tensor<{rows}x{depth}xf32>
    !y = tensor<{rows}x{outputs}xf32>
    func.func @f(%x: !x) -> !y {{
      %stored = arith.constant dense<"0x{weights.tobytes().hex()}"> : {stored}
      %weights = tile.transpose %stored : {stored} -> {turned}
      %y = tile.matmul %x, %weights : !x, {turned} -> !y
      return %y : !y
    }}"""
    for count in (0, 2, 77) if rows == "?" else (int(rows),):
        x = kernels.random(rng, (count, depth))
        expected = [numerics.matmul(x, weights.T)]
        kernels.check(source, [x], expected, THREADS, ["--target=host", "--target=neon", "--vlen=256"])

    assembly = kernels.tool("tile-compile", "-", *THREADS.split(), source=source)
    packed = re.findall(r"\.size\s+\S+_panels\S*, (\d+)", assembly)
    assert sum(map(int, packed)) == weights.nbytes, packed
    assert ".task" in assembly
