// RUN: tile-opt %s --tile-zero-undefined | FileCheck %s

// CHECK-LABEL: func @partly_written(
// CHECK: %[[ZERO:.*]] = arith.constant 0.000000e+00
// CHECK: %[[ZEROS:.*]] = linalg.fill ins(%[[ZERO]] :
// CHECK: tensor.insert %arg0 into %[[ZEROS]]
func.func @partly_written(%x: f32, %i: index) -> tensor<5xf32> {
  %empty = tensor.empty() : tensor<5xf32>
  %r = tensor.insert %x into %empty[%i] : tensor<5xf32>
  return %r : tensor<5xf32>
}

// CHECK-LABEL: func @wholly_written(
// CHECK-NOT: linalg.fill
func.func @wholly_written(%a: tensor<5xf32>) -> tensor<5xf32> {
  %empty = tensor.empty() : tensor<5xf32>
  %r = linalg.copy ins(%a : tensor<5xf32>) outs(%empty : tensor<5xf32>) -> tensor<5xf32>
  return %r : tensor<5xf32>
}
