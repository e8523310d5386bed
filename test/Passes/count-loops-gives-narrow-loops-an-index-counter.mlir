// RUN: tile-opt %s --tile-count-loops | FileCheck %s

// The counter takes 7, 57 and 107, and the next value would wrap.
// CHECK-LABEL: func @narrow(
// CHECK: scf.for %[[I:.*]] = %c0{{(_[0-9]+)?}} to %c3 step %c1{{(_[0-9]+)?}} {
// CHECK-NEXT: %[[DISTANCE:.*]] = arith.muli %[[I]], %c50
// CHECK-NEXT: %[[WIDE:.*]] = arith.addi %[[DISTANCE]], %c7
// CHECK-NEXT: %[[COUNTER:.*]] = arith.index_cast %[[WIDE]] : index to i8
// CHECK-NEXT: memref.store %[[COUNTER]]
func.func @narrow(%m: memref<i8>) {
  %from = arith.constant 7 : i8
  %to = arith.constant 127 : i8
  %step = arith.constant 50 : i8
  scf.for %i = %from to %to step %step : i8 {
    memref.store %i, %m[] : memref<i8>
  }
  return
}

// CHECK-LABEL: func @wide(
// CHECK: scf.for %[[I:.*]] = %c7 to %c127 step %c50
// CHECK-NEXT: memref.store %[[I]]
func.func @wide(%m: memref<index>) {
  %from = arith.constant 7 : index
  %to = arith.constant 127 : index
  %step = arith.constant 50 : index
  scf.for %i = %from to %to step %step {
    memref.store %i, %m[] : memref<index>
  }
  return
}
