// Three ways to use axpy on the tiles of a buffer.
!points = memref<?x3xf32>
!batch = tensor<100x3xf32>

// A tile of 3-vectors has a trailing dimension of 3. The last tile is clipped.
func.func @advance(%dt: f32, %velocities: !points, %positions: !points) {
  %c0 = arith.constant 0 : index
  %count = memref.dim %positions, %c0 : !points
  scf.forall (%i) = (0) to (%count) step (100) {
    %v = tile.load %velocities[%i, %c0] : !points -> !batch
    %p = tile.load %positions[%i, %c0] : !points -> !batch
    %moved = tile.axpy %dt, %v, %p : f32, !batch, !batch -> !batch
    tile.store %moved, %positions[%i, %c0] : !batch, !points
  }
  return
}

// The result has its dest's storage.
func.func @into_shared(%alpha: f32, %x: memref<2x3xf32>, %y: memref<2x3xf32>) {
  scf.forall (%block) in (1) {
    %src = tile.load %x : memref<2x3xf32> -> tensor<2x3xf32>
    %old = tile.load %y : memref<2x3xf32> -> tensor<2x3xf32>
    %dest = tile.shared %old : tensor<2x3xf32> -> tensor<2x3xf32>
    %new = tile.axpy %alpha, %src, %dest : f32, tensor<2x3xf32>, tensor<2x3xf32> -> tensor<2x3xf32>
    tile.print %new : tensor<2x3xf32>
    tile.store %new, %y : tensor<2x3xf32>, memref<2x3xf32>
  }
  return
}

// Each block sums its rows into a shared tile, then adds that to the bias.
func.func @update_bias(%rate: f32, %gradients: memref<?x24xf32>, %bias: memref<24xf32>) {
  %c0 = arith.constant 0 : index
  %count = memref.dim %gradients, %c0 : memref<?x24xf32>
  scf.forall (%i) = (0) to (%count) step (48) {
    %rows = tile.load %gradients[%i, %c0] : memref<?x24xf32> -> tensor<48x24xf32>
    %zeros = arith.constant dense<0.0> : tensor<24xf32>
    %dest = tile.shared %zeros : tensor<24xf32> -> tensor<24xf32>
    %step = tile.axpy %rate, %rows, %dest atomic : f32, tensor<48x24xf32>, tensor<24xf32> -> tensor<24xf32>
    tile.atomic_add %step, %bias : tensor<24xf32>, memref<24xf32>
  }
  return
}
