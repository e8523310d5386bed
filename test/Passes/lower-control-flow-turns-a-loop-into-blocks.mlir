// RUN: tile-opt %s --tile-lower-control-flow | FileCheck %s

// CHECK: cf.br ^[[TEST:.*]](%arg2 : index)
// CHECK-NEXT: ^[[TEST]](%[[I:.*]]: index):
// CHECK-NEXT: %[[MORE:.*]] = arith.cmpi slt, %[[I]], %arg3
// CHECK-NEXT: cf.cond_br %[[MORE]]
// CHECK: memref.store %arg1, %arg0[%[[I]]]
// CHECK-NEXT: %[[NEXT:.*]] = arith.addi %[[I]], %arg4
// CHECK-NEXT: cf.br ^[[TEST]](%[[NEXT]] : index)
func.func @loop(%m: memref<?xf32>, %x: f32, %from: index, %to: index, %step: index) {
  scf.for %i = %from to %to step %step {
    memref.store %x, %m[%i] : memref<?xf32>
  }
  return
}
