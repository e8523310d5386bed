// RUN: tile-opt %s --convert-linalg-to-gpu | FileCheck %s --implicit-check-not=linalg.generic

#each = affine_map<(i) -> (i)>

// CHECK-LABEL: func @scale(
// CHECK: gpu.launch
// CHECK: arith.mulf {{.*}}, %arg1 : f32
// CHECK: gpu.terminator
func.func @scale(%m: memref<7xf32>, %s: f32) {
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%m : memref<7xf32>) {
  ^bb0(%x: f32):
    %r = arith.mulf %x, %s : f32
    linalg.yield %r : f32
  }
  return
}

// CHECK-LABEL: func @scalar(
// CHECK-NEXT: arith.mulf %arg0, %arg0
func.func @scalar(%s: f32) -> f32 {
  %r = arith.mulf %s, %s : f32
  return %r : f32
}
