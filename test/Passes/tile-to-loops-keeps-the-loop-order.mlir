// RUN: tile-opt %s --convert-tile-to-loops | FileCheck %s

// CHECK: scf.for {{.*}} to %c3 step
// CHECK-NEXT: scf.for {{.*}} to %c5 step
// CHECK: %[[X:.*]] = memref.load %arg0
// CHECK: %[[SUM:.*]] = memref.load %arg1
// CHECK: %[[NEXT:.*]] = arith.addf %[[SUM]], %[[X]]
// CHECK: memref.store %[[NEXT]], %arg1
func.func @row_sums(%a: memref<3x5xf32>, %r: memref<3xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
                  iterator_types = ["parallel", "reduction"]}
      ins(%a : memref<3x5xf32>) outs(%r : memref<3xf32>) {
  ^bb0(%x: f32, %sum: f32):
    %next = arith.addf %sum, %x : f32
    linalg.yield %next : f32
  }
  return
}
