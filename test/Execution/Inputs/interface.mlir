!v = tensor<?xf32>

func.func @axpy(%alpha: f32, %x: !v, %y: !v) -> !v {
  %r = tile.axpy %alpha, %x, %y : f32, !v, !v -> !v
  return %r : !v
}

func.func @late_mismatch(%y: memref<?xf32>, %x: !v) {
  %old = tile.load %y : memref<?xf32> -> !v
  %clamped = tile.relu %old : !v -> !v
  tile.store %clamped, %y : !v, memref<?xf32>
  scf.forall (%i) in (1) {
    %sum = tile.add %clamped, %x : !v, !v -> !v
    tile.store %sum, %y : !v, memref<?xf32>
  }
  return
}

func.func @store_then_assert(%x: memref<2xf32>, %y: memref<2xf32>, %ok: i1) {
  %t = tile.load %x : memref<2xf32> -> tensor<2xf32>
  %twice = tile.add %t, %t : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  %square = tile.mul %t, %t : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  tile.store %twice, %x : tensor<2xf32>, memref<2xf32>
  cf.assert %ok, "refused"
  tile.store %square, %y : tensor<2xf32>, memref<2xf32>
  return
}
