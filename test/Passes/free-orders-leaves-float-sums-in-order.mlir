// RUN: tile-opt %s --tile-free-orders | FileCheck %s

// CHECK-LABEL: func @maximum(
// CHECK: tile.fused lanes
// CHECK-COUNT-3: arith.maximumf
func.func @maximum(%m: memref<?x?xf32>, %r: memref<?xf32>) {
  linalg.reduce {arith.maximumf} ins(%m : memref<?x?xf32>) outs(%r : memref<?xf32>) dimensions = [1]
  return
}

// CHECK-LABEL: func @others(
// CHECK-NOT: tile.fused
func.func @others(%m: memref<?x?xf32>, %r: memref<?xf32>) {
  linalg.reduce {arith.addf} ins(%m : memref<?x?xf32>) outs(%r : memref<?xf32>) dimensions = [1]
  linalg.reduce {arith.maximumf} ins(%m : memref<?x?xf32>) outs(%r : memref<?xf32>) dimensions = [0]
  return
}
