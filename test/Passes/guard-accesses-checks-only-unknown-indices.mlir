// RUN: tile-opt %s --tile-guard-accesses | FileCheck %s

// The comparison is unsigned, so that a negative index fails it too.
// CHECK-LABEL: func @unknown(
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult, %arg1, %c5
// CHECK-NEXT: tile.require %[[INSIDE]]
// CHECK-NEXT: memref.load %arg0[%arg1]
func.func @unknown(%m: memref<5xf32>, %i: index) -> f32 {
  %x = memref.load %m[%i] : memref<5xf32>
  return %x : f32
}

// CHECK-LABEL: func @last(
// CHECK-NOT: tile.require
func.func @last(%m: memref<5xf32>) -> f32 {
  %c4 = arith.constant 4 : index
  %x = memref.load %m[%c4] : memref<5xf32>
  return %x : f32
}
