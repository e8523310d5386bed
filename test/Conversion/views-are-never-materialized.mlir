// RUN: tile-opt %s --convert-tile-to-linalg --mlir-print-local-scope | FileCheck %s

// CHECK-NOT: linalg.generic
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0, 0)>,
// CHECK-SAME: ins(%arg0, %arg1 : tensor<5x3xf32>, tensor<3x1xf32>)
// CHECK-NOT: linalg.generic
func.func @transposed_plus_rows(%a: tensor<5x3xf32>, %rows: tensor<3x1xf32>) -> tensor<3x5xf32> {
  %t = tile.transpose %a : tensor<5x3xf32> -> tensor<3x5xf32>
  %r = tile.add %t, %rows : tensor<3x5xf32>, tensor<3x1xf32> -> tensor<3x5xf32>
  return %r : tensor<3x5xf32>
}
