# RUN: %python %s
"""Each step uses its value twice, so 2^60 paths lead to the load of one scalar."""

import kernels
import numpy as np

STEPS = 60
steps = "".join(
    f"%s{i} = arith.mulf %v{i}, %quarter : f32\n %v{i + 1} = arith.subf %v{i}, %s{i} : f32\n"
    for i in range(STEPS)
)
# The buffers might overlap, for all LLVM knows, so the load stays in the loop.
SOURCE = f"""func.func @f(%seed: memref<1xf32>, %out: memref<?xf32>) {{
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %quarter = arith.constant 0.25 : f32
  %count = memref.dim %out, %zero : memref<?xf32>
  scf.for %i = %zero to %count step %one {{
    %v0 = memref.load %seed[%zero] : memref<1xf32>
    {steps}
    %old = memref.load %out[%i] : memref<?xf32>
    %new = arith.mulf %old, %v{STEPS} : f32
    memref.store %new, %out[%i] : memref<?xf32>
  }}
  return
}}"""
value = seed = np.array([3], "f4")
for _ in range(STEPS):
    value = value - value * np.float32(0.25)
out = np.arange(37, dtype="f4")
kernels.tool("prlimit", "--cpu=60", "tile-compile", "-", "--target=host", "--threads=2", source=SOURCE)
kernels.check(SOURCE, [seed, out], [out * value], flags="--threads=2", targets=["--target=host"])
