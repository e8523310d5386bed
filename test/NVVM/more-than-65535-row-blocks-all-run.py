# RUN: %python %s
# CUDA allows only 65,535 blocks along y and z, where rows often go. A matmul this narrow has 32 rows a block.
import kernels
import numpy as np

column = np.arange(32 * 65536 + 70, dtype=np.float32).reshape(-1, 1)
inputs = [column, np.float32([[2]]), np.float32([1])]
kernels.check(kernels.example("linear"), inputs, [2 * column + 1], targets=["--target=nvvm"])
