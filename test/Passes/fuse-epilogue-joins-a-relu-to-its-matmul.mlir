// RUN: tile-opt %s --convert-tile-to-linalg --tile-fuse-epilogue | FileCheck %s

// CHECK-LABEL: func @layer(
// CHECK: %[[FUSED:.*]] = tile.fused ins(%arg0, %arg1 :
// CHECK: math.fma
// CHECK: linalg.generic {{.*}} ins(%acc :
// CHECK-NOT: linalg.yield
// CHECK: arith.maxnumf
// CHECK: return %[[FUSED]]
func.func @layer(%x: tensor<3x5xf32>, %w: tensor<5x7xf32>) -> tensor<3x7xf32> {
  %p = tile.matmul %x, %w : tensor<3x5xf32>, tensor<5x7xf32> -> tensor<3x7xf32>
  %r = tile.relu %p : tensor<3x7xf32> -> tensor<3x7xf32>
  return %r : tensor<3x7xf32>
}

// Inside the matmul, this relu would run once for each column of the result.
// CHECK-LABEL: func @relu_first(
// CHECK: arith.maxnumf
// CHECK: tile.fused
// CHECK-NOT: arith.maxnumf
func.func @relu_first(%x: tensor<3x5xf32>, %w: tensor<5x7xf32>) -> tensor<3x7xf32> {
  %p = tile.relu %x : tensor<3x5xf32> -> tensor<3x5xf32>
  %r = tile.matmul %p, %w : tensor<3x5xf32>, tensor<5x7xf32> -> tensor<3x7xf32>
  return %r : tensor<3x7xf32>
}
