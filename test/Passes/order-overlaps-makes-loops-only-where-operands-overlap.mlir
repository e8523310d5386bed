// RUN: tile-opt %s --tile-order-overlaps | FileCheck %s

#same = affine_map<(i, j) -> (i, j)>
#turned = affine_map<(i, j) -> (j, i)>

// CHECK-LABEL: func @in_place(
// CHECK-NOT: linalg.generic
// CHECK: scf.for
// CHECK: %[[X:.*]] = memref.load %arg0
// CHECK: memref.store %[[X]], %arg0
func.func @in_place(%m: memref<5x5xf32>) {
  linalg.generic {indexing_maps = [#turned, #same], iterator_types = ["parallel", "parallel"]}
      ins(%m : memref<5x5xf32>) outs(%m : memref<5x5xf32>) {
  ^bb0(%x: f32, %unused: f32):
    linalg.yield %x : f32
  }
  return
}

// CHECK-LABEL: func @apart(
// CHECK-NEXT: linalg.generic
func.func @apart(%a: memref<3x5xf32>, %b: memref<5x3xf32>) {
  linalg.generic {indexing_maps = [#turned, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a : memref<3x5xf32>) outs(%b : memref<5x3xf32>) {
  ^bb0(%x: f32, %unused: f32):
    linalg.yield %x : f32
  }
  return
}
