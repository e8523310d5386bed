// RUN: tile-opt %s --tile-split-nests=grain=100 | FileCheck %s

#each = affine_map<(i) -> (i)>

// CHECK-LABEL: func @large(
// CHECK: call @large.task0(
func.func @large(%m: memref<1000xf32>, %x: f32) {
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%m : memref<1000xf32>) {
  ^bb0(%unused: f32):
    linalg.yield %x : f32
  }
  return
}

// CHECK-LABEL: func @small(
// CHECK-NEXT: linalg.generic {{.*}} outs(%arg0 : memref<3xf32>)
func.func @small(%m: memref<3xf32>, %x: f32) {
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%m : memref<3xf32>) {
  ^bb0(%unused: f32):
    linalg.yield %x : f32
  }
  return
}

// CHECK-LABEL: func private @large.task0(
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : memref<?xf32>)
