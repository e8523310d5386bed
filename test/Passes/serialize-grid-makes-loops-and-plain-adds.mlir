// RUN: tile-opt %s --tile-serialize-grid | FileCheck %s

// CHECK: scf.for %[[I:.*]] = %c0 to %arg2 step %c1
// CHECK-NEXT: %[[OLD:.*]] = tile.load %arg1[%[[I]]]
// CHECK-NEXT: %[[NEW:.*]] = tile.add %[[OLD]], %arg0
// CHECK-NEXT: tile.store %[[NEW]], %arg1[%[[I]]]
func.func @accumulate(%t: tensor<3xf32>, %m: memref<?xf32>, %n: index) {
  scf.forall (%i) in (%n) {
    tile.atomic_add %t, %m[%i] : tensor<3xf32>, memref<?xf32>
  }
  return
}
