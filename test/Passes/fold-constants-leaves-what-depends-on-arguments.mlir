// RUN: tile-opt %s --tile-fold-constants | FileCheck %s

// CHECK-LABEL: func @scaled(
// CHECK-NEXT: %[[SUMS:.*]] = arith.constant dense<[6.000000e+00, 1.500000e+01]>
// CHECK-NEXT: tile.mul %arg0, %[[SUMS]]
func.func @scaled(%x: tensor<2xf32>) -> tensor<2xf32> {
  %w = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %sums = tile.sum %w axis 1 : tensor<2x3xf32> -> tensor<2xf32>
  %r = tile.mul %x, %sums : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  return %r : tensor<2xf32>
}
