// linear.mlir, blocked by hand. The accumulator is carried over K in order and the
// bias comes after that loop, so the bits are those of the whole-array layer.
!matrix = memref<?x?xf32>
!left = tensor<32x16xf32>
!right = tensor<16x64xf32>
!block = tensor<32x64xf32>

func.func @blocked_linear(%x: !matrix, %weights: !matrix, %bias: memref<?xf32>, %y: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %m = memref.dim %y, %c0 : !matrix
  %n = memref.dim %y, %c1 : !matrix
  %k = memref.dim %x, %c1 : !matrix
  scf.forall (%row, %column) = (0, 0) to (%m, %n) step (32, 64) {
    %zeros = arith.constant dense<0.0> : !block
    %product = scf.for %depth = %c0 to %k step %c16 iter_args(%so_far = %zeros) -> !block {
      %left = tile.load %x[%row, %depth] : !matrix -> !left
      %right = tile.load %weights[%depth, %column] : !matrix -> !right
      %more = tile.matmul %left, %right, %so_far : !left, !right, !block -> !block
      scf.yield %more : !block
    }
    %offsets = tile.load %bias[%column] : memref<?xf32> -> tensor<64xf32>
    %biased = tile.add %product, %offsets : !block, tensor<64xf32> -> !block
    %clamped = tile.relu %biased : !block -> !block
    tile.store %clamped, %y[%row, %column] : !block, !matrix
  }
  return
}
