// RUN: tile-opt %s --tile-to-buffers --convert-linalg-to-rvv=print-schedule --verify-diagnostics -o /dev/null
!cube = tensor<?x?x3xf32>
!v = tensor<?xf32>

func.func @contiguous_dimensions_collapse(%a: !cube, %b: !cube) -> !cube {
  // expected-remark @+1 {{elementwise: loops=1 lmul=8}}
  %r = tile.add %a, %b : !cube, !cube -> !cube
  return %r : !cube
}

func.func @a_bias_keeps_its_loop(%a: tensor<?x?x?xf32>, %b: !v) -> tensor<?x?x?xf32> {
  // expected-remark @+1 {{elementwise: loops=2}}
  %r = tile.add %a, %b : tensor<?x?x?xf32>, !v -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}

// Five values are live at once, and there are four groups at LMUL 8.
func.func @pressure_lowers_lmul(%a: !v, %b: !v) -> (!v, !v, !v, !v) {
  %0 = tile.add %a, %b : !v, !v -> !v
  %1 = tile.sub %0, %a : !v, !v -> !v
  %2 = tile.mul %1, %b : !v, !v -> !v
  %3 = tile.div %2, %a : !v, !v -> !v
  // expected-remark @+1 {{elementwise: loops=1 lmul=4}}
  %4 = tile.max %3, %b : !v, !v -> !v
  return %0, %1, %2, %4 : !v, !v, !v, !v
}

func.func @static_rows_split_evenly(%a: tensor<8x40xf32>, %b: tensor<40x16xf32>) -> tensor<8x16xf32> {
  // expected-remark @+1 {{register blocks: loops=3 lmul=2 rows=8}}
  %r = tile.matmul %a, %b : tensor<8x40xf32>, tensor<40x16xf32> -> tensor<8x16xf32>
  return %r : tensor<8x16xf32>
}

func.func @few_rows_take_longer_strips(%a: tensor<3x40xf32>, %b: tensor<40x256xf32>) -> tensor<3x256xf32> {
  // expected-remark @+1 {{register blocks: loops=3 lmul=8 rows=3}}
  %r = tile.matmul %a, %b : tensor<3x40xf32>, tensor<40x256xf32> -> tensor<3x256xf32>
  return %r : tensor<3x256xf32>
}
