// RUN: tile-opt %s --tile-seed-bias | FileCheck %s

!out = tensor<3x7xf32>

// CHECK-LABEL: func @one_use(
// CHECK-NEXT: %[[SEEDED:.*]] = tile.matmul %arg0, %arg1, %arg2 :
// CHECK-NEXT: return %[[SEEDED]]
func.func @one_use(%x: tensor<3x5xf32>, %w: tensor<5x7xf32>, %bias: tensor<7xf32>) -> !out {
  %p = tile.matmul %x, %w : tensor<3x5xf32>, tensor<5x7xf32> -> !out
  %r = tile.add %p, %bias : !out, tensor<7xf32> -> !out
  return %r : !out
}

// CHECK-LABEL: func @two_uses(
// CHECK-NEXT: %[[PRODUCT:.*]] = tile.matmul %arg0, %arg1 :
// CHECK-NEXT: tile.add %[[PRODUCT]], %arg2
func.func @two_uses(%x: tensor<3x5xf32>, %w: tensor<5x7xf32>, %bias: tensor<7xf32>) -> (!out, !out) {
  %p = tile.matmul %x, %w : tensor<3x5xf32>, tensor<5x7xf32> -> !out
  %r = tile.add %p, %bias : !out, tensor<7xf32> -> !out
  return %r, %p : !out, !out
}
