// RUN: tile-opt %s --tile-prepare-grid | FileCheck %s

// CHECK: gpu.container_module
// CHECK-LABEL: func @inside(
// CHECK-NEXT: scf.forall
// CHECK-NEXT: tile.atomic_add
func.func @inside(%t: tensor<3xf32>, %m: memref<?xf32>, %n: index) {
  scf.forall (%i) in (%n) {
    tile.atomic_add %t, %m[%i] : tensor<3xf32>, memref<?xf32>
  }
  return
}

// CHECK-LABEL: func @outside(
// CHECK-NEXT: tile.load %arg1[%arg2]
// CHECK-NEXT: tile.add
// CHECK-NEXT: tile.store {{.*}}, %arg1[%arg2]
func.func @outside(%t: tensor<3xf32>, %m: memref<?xf32>, %i: index) {
  tile.atomic_add %t, %m[%i] : tensor<3xf32>, memref<?xf32>
  return
}
