// RUN: tile-opt %s --tile-to-buffers=threads | FileCheck %s

// The copy's check reads the temporary's extent, and must not take it along.
// CHECK-LABEL: func @checked_temporary
// CHECK-NOT: = memref.alloc
// CHECK: scf.forall
// CHECK: = memref.alloc
func.func @checked_temporary(%a: memref<?xf32>, %out: memref<?xf32>, %n: index) {
  scf.forall (%i) in (%n) {
    %square = memref.alloc(%n, %n) : memref<?x?xf32>
    %flat = memref.collapse_shape %square [[0, 1]] : memref<?x?xf32> into memref<?xf32>
    memref.copy %a, %flat : memref<?xf32> to memref<?xf32>
    %x = memref.load %square[%i, %i] : memref<?x?xf32>
    memref.store %x, %out[%i] : memref<?xf32>
  }
  return
}

// One thread could fill the outer tile in place.
// CHECK-LABEL: func @outer_destination
// CHECK: scf.forall
// CHECK: %[[OWN:.*]] = memref.alloc
// CHECK: linalg.generic {{.*}} outs(%[[OWN]] :
func.func @outer_destination(%a: tensor<8xf32>, %in: memref<?xf32>, %out: memref<?xf32>, %n: index) {
  %outer = tile.relu %a : tensor<8xf32> -> tensor<8xf32>
  scf.forall (%i) in (%n) {
    %x = memref.load %in[%i] : memref<?xf32>
    %filled = linalg.fill ins(%x : f32) outs(%outer : tensor<8xf32>) -> tensor<8xf32>
    %y = tensor.extract %filled[%i] : tensor<8xf32>
    memref.store %y, %out[%i] : memref<?xf32>
  }
  return
}
