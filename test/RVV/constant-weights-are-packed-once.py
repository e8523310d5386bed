# RUN: %python %s
"""Weights stored [out, in] need no strided access or copy, and are in the object once."""

import re

import kernels
import numerics
import numpy as np

rng = np.random.default_rng(0)
for outputs, depth, element in ((300, 19, "f32"), (40, 260, "f32"), (270, 7, "bf16")):
    weights = kernels.random(rng, (outputs, depth), element)
    stored, turned = f"tensor<{outputs}x{depth}x{element}>", f"tensor<{depth}x{outputs}x{element}>"
    source = f"""
    !x = tensor<?x{depth}x{element}>
    !y = tensor<?x{outputs}xf32>
    func.func @f(%x: !x) -> !y {{
      %stored = arith.constant dense<"0x{weights.tobytes().hex()}"> : {stored}
      %weights = tile.transpose %stored : {stored} -> {turned}
      %y = tile.matmul %x, %weights : !x, {turned} -> !y
      return %y : !y
    }}"""
    for rows in (1, 4, 230):
        x = kernels.random(rng, (rows, depth), element)
        kernels.check(source, [x], [numerics.matmul(x, weights.T)], targets=["--vlen=256"])

    assembly = kernels.tool("tile-compile", "-", source=source)
    assert not re.search(r"\bv[ls]se\d+\.v", assembly)
    assert re.findall(r"\.size\s+\S+, (\d+)", assembly) == [str(weights.nbytes)]
    if element == "f32":
        x = kernels.random(rng, (9, depth))
        assert kernels.stats(source, [x])["bytes stored"] < 9 * outputs * 4 + 1000
