// RUN: tile-opt %s --convert-linalg-to-rvv --verify-diagnostics | FileCheck %s

#each = affine_map<(i) -> (i)>

// Whole strips come first. The last ones ask for what remains.
// CHECK-LABEL: func @square(
// CHECK: %[[VL:.*]] = rvv.setvl %{{.*}} for
// CHECK: %[[X:.*]] = rvv.load {{.*}} vl %[[VL]] :
// CHECK: %[[R:.*]] = rvv.compute "vfmul"(%[[X]], %[[X]]) vl %[[VL]] :
// CHECK: rvv.store %[[R]], {{.*}} vl %[[VL]] :
// CHECK-NOT: linalg.generic
func.func @square(%m: memref<?xf32>) {
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%m : memref<?xf32>) {
  ^bb0(%x: f32):
    %r = arith.mulf %x, %x : f32
    linalg.yield %r : f32
  }
  return
}

// CHECK-LABEL: func @remainder(
// CHECK-NEXT: linalg.generic
func.func @remainder(%m: memref<?xf32>, %y: f32) {
  // expected-remark @+1 {{there is no vector form of 'arith.remf'}}
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%m : memref<?xf32>) {
  ^bb0(%x: f32):
    %r = arith.remf %x, %y : f32
    linalg.yield %r : f32
  }
  return
}
