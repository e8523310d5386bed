// RUN: tile-opt %s --tile-prepare-threads=count=3 | FileCheck %s

// CHECK: tile.threads = 3
// CHECK: scf.forall (%[[I:.*]]) in (%arg2)
// CHECK: scf.for %[[J:.*]] = %c0 to %arg3
// CHECK-NEXT: tile.atomic_add %arg0, %arg1[%[[I]], %[[J]]]
func.func @nested(%t: tensor<3x5xf32>, %m: memref<?x?xf32>, %rows: index, %columns: index) {
  scf.forall (%i) in (%rows) {
    scf.forall (%j) in (%columns) {
      tile.atomic_add %t, %m[%i, %j] : tensor<3x5xf32>, memref<?x?xf32>
    }
  }
  return
}
