// RUN: tile-opt %s --tile-jvp=func=f | FileCheck %s

// The C library's tanh, with which upstream folds, rounds otherwise than Tile's.

// CHECK-LABEL: func @f_jvp
// CHECK-NOT: unrealized_conversion_cast
// CHECK: math.tanh
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = arith.constant dense<[0.548, -1.836]> : tensor<2xf32>
  %k = math.tanh %c : tensor<2xf32>
  %r = arith.mulf %x, %k : tensor<2xf32>
  return %r : tensor<2xf32>
}
