// RUN: tile-run %s --target=all | FileCheck %s
// RUN: tile-run %s --target=all --no-fuse | FileCheck %s

// The product is [[9, 12, 15], [19, 26, 33]]. Element (2, 1) of the result is the
// product's (1, 2) plus the bias of its own column, 1: 33 + 2000.
// CHECK: 3x2xf32 = [1009 2019 1012 2026 1015 2033]
func.func @transposed() -> tensor<3x2xf32> {
  %a = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %b = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %bias = arith.constant dense<[1000.0, 2000.0]> : tensor<2xf32>
  %p = tile.matmul %a, %b : tensor<2x2xf32>, tensor<2x3xf32> -> tensor<2x3xf32>
  %t = tile.transpose %p : tensor<2x3xf32> -> tensor<3x2xf32>
  %r = tile.add %t, %bias : tensor<3x2xf32>, tensor<2xf32> -> tensor<3x2xf32>
  return %r : tensor<3x2xf32>
}
