// RUN: tile-opt %s --convert-tile-to-linalg | FileCheck %s

// CHECK-LABEL: func @fixed(
// CHECK-NOT: tile.require
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 :
// CHECK: arith.addf
func.func @fixed(%a: tensor<3x5xf32>, %b: tensor<5xf32>) -> tensor<3x5xf32> {
  %r = tile.add %a, %b : tensor<3x5xf32>, tensor<5xf32> -> tensor<3x5xf32>
  return %r : tensor<3x5xf32>
}

// CHECK-LABEL: func @dynamic(
// CHECK: %[[COLUMNS:.*]] = tensor.dim %arg0, %c1
// CHECK: %[[LENGTH:.*]] = tensor.dim %arg1, %c0
// CHECK: %[[SAME:.*]] = arith.cmpi eq, %[[COLUMNS]], %[[LENGTH]]
// CHECK: tile.require %[[SAME]]
// CHECK: linalg.generic
func.func @dynamic(%a: tensor<3x?xf32>, %b: tensor<?xf32>) -> tensor<3x?xf32> {
  %r = tile.add %a, %b : tensor<3x?xf32>, tensor<?xf32> -> tensor<3x?xf32>
  return %r : tensor<3x?xf32>
}
