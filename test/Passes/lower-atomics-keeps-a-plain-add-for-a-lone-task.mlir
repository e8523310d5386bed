// RUN: tile-opt %s --tile-bufferize --tile-outline-grids --tile-lower-atomics | FileCheck %s

// A task's third argument is the number of tasks.
// CHECK-LABEL: func private @accumulate.task0(
// CHECK: %[[SEVERAL:.*]] = arith.cmpi sgt, %arg2, %c1
// CHECK-NEXT: scf.if %[[SEVERAL]]
// CHECK: memref.atomic_rmw addf
// CHECK: } else {
// CHECK-NOT: atomic
// CHECK: arith.addf
func.func @accumulate(%terms: memref<3xf32>, %sums: memref<3xf32>, %n: index) {
  scf.forall (%i) in (%n) {
    %t = tile.load %terms : memref<3xf32> -> tensor<3xf32>
    tile.atomic_add %t, %sums : tensor<3xf32>, memref<3xf32>
  }
  return
}
