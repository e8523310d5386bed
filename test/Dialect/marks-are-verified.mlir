// RUN: tile-opt %s --split-input-file --verify-diagnostics

#each = affine_map<(i) -> (i)>
func.func @atomic_product(%x: memref<?xf32>, %y: memref<?xf32>) {
  // expected-error @+1 {{'tile.atomic', which belongs on a 'linalg.generic' that just adds}}
  linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"], tile.atomic}
      ins(%x : memref<?xf32>) outs(%y : memref<?xf32>) {
  ^bb0(%a: f32, %b: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  }
  return
}

// -----

func.func @shared_constant() -> f32 {
  // expected-error @+1 {{'tile.shared', which belongs on an allocation}}
  %r = arith.constant {tile.shared} 1.0 : f32
  return %r : f32
}

// -----

// expected-error @+1 {{'tile.threads', which takes a count}}
module attributes {tile.threads = "many"} {}

// -----

// expected-error @+1 {{'tile.task', which belongs on a private function that takes three indices}}
func.func private @task(%first: index) attributes {tile.task} {
  return
}

// -----

// expected-error @+1 {{'tile.outlined', which belongs on a private function}}
func.func @public() attributes {tile.outlined} {
  return
}

// -----

// expected-error @+1 {{'tile.shared', which belongs on an allocation}}
func.func @argument(%x: memref<4xf32> {tile.shared}) {
  return
}
