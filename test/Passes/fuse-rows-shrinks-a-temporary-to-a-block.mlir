// RUN: tile-opt %s --tile-fuse-rows | FileCheck %s

!m = memref<96x256xf32>

// CHECK-LABEL: func @sum_of_squares(
// CHECK-NOT: memref.alloc
// CHECK: scf.for
// CHECK: memref.alloc() : memref<{{[0-9]}}x256xf32>
// CHECK: linalg.generic
// CHECK: tile.fused
func.func @sum_of_squares(%x: !m, %r: memref<96xf32>) {
  %t = memref.alloc() : !m
  linalg.mul ins(%x, %x : !m, !m) outs(%t : !m)
  linalg.reduce {arith.addf} ins(%t : !m) outs(%r : memref<96xf32>) dimensions = [1]
  return
}

// CHECK-LABEL: func @down_the_columns(
// CHECK-NOT: scf.for
func.func @down_the_columns(%x: !m, %r: memref<256xf32>) {
  %t = memref.alloc() : !m
  linalg.mul ins(%x, %x : !m, !m) outs(%t : !m)
  linalg.reduce {arith.addf} ins(%t : !m) outs(%r : memref<256xf32>) dimensions = [0]
  return
}
