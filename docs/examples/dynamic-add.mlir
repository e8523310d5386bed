// out = a + b in the first count * 128 rows. The count is read at run time, so
// one compiled kernel serves every count; the other rows are not touched.
!matrix = memref<?x?xbf16>
!tile = tensor<128x512xbf16>

func.func private @same_shape(%x: !matrix, %y: !matrix) -> i1 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x_rows = memref.dim %x, %c0 : !matrix
  %y_rows = memref.dim %y, %c0 : !matrix
  %x_columns = memref.dim %x, %c1 : !matrix
  %y_columns = memref.dim %y, %c1 : !matrix
  %rows = arith.cmpi eq, %x_rows, %y_rows : index
  %columns = arith.cmpi eq, %x_columns, %y_columns : index
  %same = arith.andi %rows, %columns : i1
  return %same : i1
}

func.func @dynamic_add(%a: !matrix, %b: !matrix, %count: memref<1x1xi32>, %out: !matrix) {
  %b_fits = func.call @same_shape(%a, %b) : (!matrix, !matrix) -> i1
  %out_fits = func.call @same_shape(%a, %out) : (!matrix, !matrix) -> i1
  %all_fit = arith.andi %b_fits, %out_fits : i1
  cf.assert %all_fit, "a, b and out must have the same shape"

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %m = memref.dim %a, %c0 : !matrix
  %h = memref.dim %a, %c1 : !matrix
  %loaded = memref.load %count[%c0, %c0] : memref<1x1xi32>
  %row_tiles = arith.index_cast %loaded : i32 to index
  %end = arith.muli %row_tiles, %c128 : index
  // Compared without a sign, a negative count is out of range too.
  %in_range = arith.cmpi ule, %end, %m : index
  cf.assert %in_range, "count must be between 0 and M / 128"

  scf.forall (%i, %j) = (0, 0) to (%end, %h) step (128, 512) {
    %x = tile.load %a[%i, %j] : !matrix -> !tile
    %y = tile.load %b[%i, %j] : !matrix -> !tile
    %sum = tile.add %x, %y : !tile, !tile -> !tile
    tile.store %sum, %out[%i, %j] : !tile, !matrix
  }
  return
}
