// RUN: tile-opt %s --tile-bind-interface | FileCheck %s --implicit-check-not=@fixed_shapes

// CHECK-LABEL: func @fixed(%arg0: memref<5xf32>, %arg1: memref<5xf32>) attributes
// CHECK: %[[TILE:.*]] = tile.load %arg0
// CHECK-NEXT: tile.store %[[TILE]], %arg1
func.func @fixed(%a: tensor<5xf32>) -> tensor<5xf32> {
  return %a : tensor<5xf32>
}

// CHECK-LABEL: func @dynamic(%arg0: memref<?xf32>, %arg1: memref<?xf32>) attributes
// CHECK-LABEL: func @dynamic_shapes(%arg0: memref<?xf32>) -> index
func.func @dynamic(%a: tensor<?xf32>) -> tensor<?xf32> {
  return %a : tensor<?xf32>
}
