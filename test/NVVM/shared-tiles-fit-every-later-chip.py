# RUN: %python %s
import subprocess

import kernels
import numpy as np

TWO_TRANSPOSES = """
!x = tensor<ROWSx256xf32>
!y = tensor<256xROWSxf32>
func.func @f(%x: memref<?x256xf32>, %y: memref<256x?xf32>) {
  %end = arith.constant END : index
  scf.forall (%i) = (0) to (%end) step (ROWS) {
    %zero = arith.constant 0 : index
    %t = tile.load %x[%i, %zero] : memref<?x256xf32> -> !x
    %first = tile.shared %t : !x -> !x
    %u = tile.add %first, %first : !x, !x -> !x
    %second = tile.shared %u : !x -> !x
    %v = tile.transpose %first : !x -> !y
    %w = tile.transpose %second : !x -> !y
    %sum = tile.add %v, %w : !y, !y -> !y
    tile.store %sum, %y[%zero, %i] : !y, memref<256x?xf32>
  }
  return
}"""

# Each row of the two tiles takes 2 KiB, and sm_80 itself has room for both sizes.
for rows, moves in ((49, 0), (50, 1)):
    source = TWO_TRANSPOSES.replace("ROWS", str(rows)).replace("END", str(2 * rows))
    x = kernels.random(np.random.default_rng(rows), (2 * rows, 256))
    kernels.check(source, [x, np.zeros(x.T.shape, x.dtype)], [(x + (x + x)).T], targets=["--target=nvvm"])
    done = subprocess.run(
        ["tile-compile", "-", "--target=nvvm"], input=source, capture_output=True, text=True
    )
    assert "st.shared" in done.stdout
    assert done.stderr.count("remark: this tile is kept in global memory") == moves, done.stderr
