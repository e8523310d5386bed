!m = tensor<?x?xf32>
!v = tensor<?xf32>

// Its weights are stored [out, in].
func.func @transposed_layer(%x: !m, %weights: !m, %bias: !v) -> !m {
  %columns = tile.transpose %weights : !m -> !m
  %product = tile.matmul %x, %columns : !m, !m -> !m
  %biased = tile.add %product, %bias : !m, !v -> !m
  %y = tile.relu %biased : !m -> !m
  return %y : !m
}

!rows = tensor<120x320xf32>

func.func @static_layer(%x: !rows, %weights: tensor<320x320xf32>, %bias: tensor<320xf32>) -> !rows {
  %product = tile.matmul %x, %weights : !rows, tensor<320x320xf32> -> !rows
  %biased = tile.add %product, %bias : !rows, tensor<320xf32> -> !rows
  %y = tile.relu %biased : !rows -> !rows
  return %y : !rows
}

// The transpose overlaps its source, so it needs a buffer of 1 MiB.
func.func @huge_tile(%x: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %t = tile.load %x[%c0, %c0] : memref<?x?xf32> -> tensor<512x512xf32>
  %u = tile.transpose %t : tensor<512x512xf32> -> tensor<512x512xf32>
  tile.store %u, %x[%c0, %c0] : tensor<512x512xf32>, memref<?x?xf32>
  return
}

// The assert comes while the product is held in scratch memory.
func.func @checked_square(%x: !m, %limit: f32) -> !m {
  %product = tile.matmul %x, %x : !m, !m -> !m
  %total = tile.sum %product : !m -> f32
  %small = arith.cmpf olt, %total, %limit : f32
  cf.assert %small, "too large"
  %y = tile.div %product, %total : !m, f32 -> !m
  return %y : !m
}
