// RUN: tile-opt %s --tile-outline-grids=grain=100 | FileCheck %s --implicit-check-not=scf.forall

// CHECK-LABEL: func @large(
// CHECK: call @large.task0(%c0, %c1000,
func.func @large(%m: memref<?xf32>, %x: f32) {
  scf.forall (%i) in (1000) {
    memref.store %x, %m[%i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: func @small(
// CHECK-NOT: call
// CHECK: scf.for {{.*}} = %c0 to %c3
func.func @small(%m: memref<?xf32>, %x: f32) {
  scf.forall (%i) in (3) {
    memref.store %x, %m[%i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: func private @large.task0(
// CHECK: scf.for %[[I:.*]] = %arg0 to %arg1
// CHECK-NEXT: memref.store {{.*}}[%[[I]]]
