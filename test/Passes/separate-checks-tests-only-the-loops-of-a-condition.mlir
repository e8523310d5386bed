// RUN: tile-opt %s --tile-separate-checks | FileCheck %s

// CHECK-LABEL: func @rows(
// CHECK: tile.fused ins(%arg1 : memref<40xindex>)
// CHECK: scf.if
// CHECK-NEXT: linalg.generic
// CHECK-NOT: cf.assert
// CHECK: } else {
// CHECK: scf.for
// CHECK: cf.assert
func.func @rows(%table: memref<9x30xf32>, %ids: memref<40xindex>, %out: memref<40x30xf32>) {
  %rows = arith.constant 9 : index
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
                  iterator_types = ["parallel", "parallel"]}
      ins(%ids : memref<40xindex>) outs(%out : memref<40x30xf32>) {
  ^bb0(%id: index, %unused: f32):
    %inside = arith.cmpi ult, %id, %rows : index
    cf.assert %inside, "no such row"
    %j = linalg.index 1 : index
    %element = memref.load %table[%id, %j] : memref<9x30xf32>
    linalg.yield %element : f32
  }
  return
}
