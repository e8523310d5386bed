// RUN: tile-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: tile.amax %{{.*}} axis 1 keep : tensor<?x3xf32> -> tensor<?x1xf32>
// CHECK: tile.argmin %{{.*}} : tensor<?x3xf32> -> i64
// CHECK: tile.load %{{.*}}[%{{.*}}] pad %{{.*}} : memref<?xf32> -> tensor<4xf32>
func.func @text(%a: tensor<?x3xf32>, %m: memref<?xf32>, %i: index, %v: f32) {
  %high = tile.amax %a axis 1 keep : tensor<?x3xf32> -> tensor<?x1xf32>
  %place = tile.argmin %a : tensor<?x3xf32> -> i64
  %window = tile.load %m[%i] pad %v : memref<?xf32> -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %m: memref<3xf32>, %v: f32) {
  // expected-error @+1 {{the axis stays only with 'keep'}}
  %r = tile.sum %a axis 1 : tensor<2x3xf32> -> tensor<2x1xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %m: memref<3xf32>, %v: f32) {
  // expected-error @+1 {{'keep' leaves the rank as it is}}
  %r = tile.amax %a axis 1 keep : tensor<2x3xf32> -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %m: memref<3xf32>, %v: f32) {
  // expected-error @+1 {{needs an 'axis' to keep}}
  %r = tile.amin %a keep : tensor<2x3xf32> -> f32
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %m: memref<3xf32>, %v: f32) {
  // expected-error @+1 {{keeps its axis as a static 1}}
  %r = tile.amax %a axis 1 keep : tensor<2x3xf32> -> tensor<2x?xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %m: memref<3xf32>, %v: f32) {
  // expected-error @+1 {{its operands give 'tensor<3xi64>'}}
  %r = tile.argmax %a axis 0 : tensor<2x3xf32> -> tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %m: memref<3xf32>, %v: f32) {
  // expected-error @+1 {{axis -1 is out of range}}
  %r = tile.cumsum %a axis -1 : tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %m: memref<3xf32>, %v: f32) {
  // expected-error @+1 {{needs integer indices}}
  %r = tile.gather %a, %a axis 0 : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<2x3x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %m: memref<3xf32>, %v: f32) {
  // expected-error @+1 {{has nothing to pad without offsets}}
  %r = tile.load %m pad %v : memref<3xf32> -> tensor<3xf32>
  return
}
