// RUN: tile-opt %s --tile-clip-windows \
// RUN:   | FileCheck %s --implicit-check-not=tile.window --implicit-check-not=alloc

// Each box reads a view of either the buffer or a constant of zeros.
// CHECK: %[[BOX:.*]] = scf.if
// CHECK-NEXT: memref.extract_strided_metadata %arg0
// CHECK: } else {
// CHECK-NEXT: memref.get_global @[[ZEROS:[^ ]+]]
// CHECK: linalg.generic {{.*}} ins(%[[BOX]] :
// CHECK: memref.global {{.*}} @[[ZEROS]] : {{.*}} = dense<0.000000e+00>
func.func @overhang(%m: memref<7xf32>, %t: memref<5xf32>) {
  %c4 = arith.constant 4 : index
  %w = tile.window %m[%c4] : memref<7xf32> -> memref<5xf32>
  memref.copy %w, %t : memref<5xf32> to memref<5xf32>
  return
}
