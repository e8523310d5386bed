func.func @count_up(%x: memref<?xi8>, %from: index, %to: index) {
  %one = arith.constant 1 : i8
  scf.forall (%i) = (%from) to (%to) step (1) {
    %t = tile.load %x[%i] : memref<?xi8> -> tensor<1xi8>
    %u = tile.add %t, %one : tensor<1xi8>, i8 -> tensor<1xi8>
    tile.store %u, %x[%i] : tensor<1xi8>, memref<?xi8>
  }
  return
}

!rows = memref<2x40xi8, strided<[?, 1]>>
func.func @row_sums(%x: !rows) -> tensor<2xi32> {
  %t = tile.load %x : !rows -> tensor<2x40xi8>
  %r = tile.sum %t axis 1 : tensor<2x40xi8> -> tensor<2xi32>
  return %r : tensor<2xi32>
}
