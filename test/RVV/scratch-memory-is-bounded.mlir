// RUN: tile-opt %s --tile-to-buffers --convert-linalg-to-rvv --canonicalize | FileCheck %s
!in = tensor<100000x100000xbf16>
!out = tensor<100000x100000xf32>

// CHECK-LABEL: func.func @huge
// CHECK:       tile.scratch slot 0 (%c1{{[0-4][0-9][0-9][0-9][0-9][0-9]}}) : memref<?xi8>
// CHECK-NOT:   tile.scratch
func.func @huge(%a: !in, %b: !in) -> !out {
  %r = tile.matmul %a, %b : !in, !in -> !out
  return %r : !out
}

// CHECK-LABEL: func.func @small
// CHECK-NOT:   tile.scratch
func.func @small(%a: tensor<128x128xf32>) -> tensor<128x128xf32> {
  %r = tile.matmul %a, %a : tensor<128x128xf32>, tensor<128x128xf32> -> tensor<128x128xf32>
  return %r : tensor<128x128xf32>
}
