// RUN: tile-opt %s --tile-carry-in-buffers | FileCheck %s

// CHECK: %[[BUFFER:.*]] = memref.alloc()
// CHECK: tile.store %arg0, %[[BUFFER]]
// CHECK-NEXT: scf.for {{.*}} %[[SCALAR:[a-z0-9]+]] = %arg1) -> ({{(i1, )?}}f32)
// CHECK-NEXT: %[[OLD:.*]] = tile.load %[[BUFFER]]
// CHECK-NEXT: %[[NEW:.*]] = tile.mul %[[SCALAR]], %[[OLD]]
// CHECK: tile.store %[[NEW]], %[[BUFFER]]
// CHECK-NEXT: scf.yield
// CHECK: tile.load %[[BUFFER]]
func.func @carried(%t: tensor<5xf32>, %s: f32, %from: index, %to: index, %step: index) -> (tensor<5xf32>, f32) {
  %r:2 = scf.for %i = %from to %to step %step iter_args(%tile = %t, %scalar = %s) -> (tensor<5xf32>, f32) {
    %scaled = tile.mul %scalar, %tile : f32, tensor<5xf32> -> tensor<5xf32>
    %doubled = arith.addf %scalar, %scalar : f32
    scf.yield %scaled, %doubled : tensor<5xf32>, f32
  }
  return %r#0, %r#1 : tensor<5xf32>, f32
}
