// RUN: tile-opt %s --tile-decompose-input | FileCheck %s --implicit-check-not=scf.parallel

// CHECK-LABEL: func @independent(
// CHECK: scf.forall (%[[I:.*]]) in (%arg2)
// CHECK-NEXT: memref.store %arg1, %arg0[%[[I]]]
func.func @independent(%m: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    memref.store %x, %m[%i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: func @reducing(
// CHECK: scf.for {{.*}} iter_args(%[[SUM:.*]] = %arg1)
// CHECK: arith.addf %[[SUM]],
func.func @reducing(%m: memref<?xf32>, %start: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%start) -> f32 {
    %x = memref.load %m[%i] : memref<?xf32>
    scf.reduce(%x : f32) {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      scf.reduce.return %sum : f32
    }
  }
  return %r : f32
}
