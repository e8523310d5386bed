// RUN: tile-opt %s --tile-merge-scratch | FileCheck %s --implicit-check-not=tile.scratch

!row = memref<64xf32>

// CHECK: %[[BLOCK:.*]] = tile.scratch slot 0 (%c512) : memref<?xi8>
// CHECK: memref.view %[[BLOCK]][%c0
// CHECK: memref.view %[[BLOCK]][%c256
// CHECK: memref.view %[[BLOCK]][%c0
func.func @temporaries(%m: !row) {
  %first = tile.scratch slot 0 () : !row
  memref.copy %m, %first : !row to !row
  %second = tile.scratch slot 1 () : !row
  memref.copy %first, %second : !row to !row
  %third = tile.scratch slot 0 () : !row
  memref.copy %second, %third : !row to !row
  return
}
