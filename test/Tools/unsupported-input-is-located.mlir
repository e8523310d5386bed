// RUN: tile-opt %s --split-input-file --tile-to-rvv --verify-diagnostics

// expected-error @+1 {{cannot use 'tensor<*xf32>': an array needs a rank}}
func.func @unranked(%a: tensor<*xf32>) {
  return
}

// -----

func.func @again() {
  // expected-error @+1 {{'again' is recursive; use a loop}}
  func.call @again() : () -> ()
  return
}

// -----

// expected-error @+1 {{a public function cannot be named 'switch'}}
func.func @switch() {
  return
}

// -----

func.func @foreign(%x: f32) -> f32 {
  // expected-error @+1 {{'llvm.fneg' op is not supported in a kernel}}
  %r = llvm.fneg %x : f32
  return %r : f32
}

// -----

// expected-error @+1 {{an array has at most 2^48 elements}}
func.func @overflow(%a: tensor<4294967296x4294967296xf32>) {
  return
}

// -----

// expected-error @+1 {{a public function cannot return 'memref<4xf32>'}}
func.func @buffer(%m: memref<4xf32>) -> memref<4xf32> {
  return %m : memref<4xf32>
}

// -----

func.func @hidden_mismatch(%a: tensor<3xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %any = tile.relu %a : tensor<3xf32> -> tensor<?xf32>
  // expected-error @+1 {{'tile.add' op extents of dimension 0 differ: 3 and 4}}
  %r = tile.add %any, %b : tensor<?xf32>, tensor<4xf32> -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// -----

// expected-error @+1 {{the rank is at most 32}}
func.func @rank(%a: tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) {
  return
}

// -----

// expected-error @+1 {{a buffer's strides and offset reach over at most 2^48 elements}}
func.func @strides(%m: memref<5xf32, strided<[4611686018427387904]>>) {
  return
}

// -----

// expected-error @+1 {{a module of kernels cannot hold assembly}}
module attributes {llvm.module_asm = ["nop"]} {
}

// -----

// expected-error @+1 {{the attribute 'tile.signature' is missing or does not describe 'marked'}}
func.func @marked(%a: tensor<4xf32>) attributes {tile.signature = (tensor<4xf32>) -> ()} {
  return
}

// -----

// expected-error @+1 {{the attribute 'tile.shapes' is missing or does not describe 'f'}}
func.func @f() attributes {tile.shapes} {
  return
}

// -----

// expected-error @+1 {{the attribute 'tile.written' is missing or does not describe 'hides_a_write'}}
func.func @hides_a_write(%x: f32, %m: memref<f32>) attributes {
    tile.signature = (f32, memref<f32>) -> (), tile.names = ["", ""], tile.written = array<i64>} {
  memref.store %x, %m[] : memref<f32>
  return
}

// -----

// expected-error @+1 {{repeats one value more than 2^26 times}}
memref.global constant @ones : memref<100000000000xf32> = dense<1.0>

// -----

#each = affine_map<(i) -> (i)>
func.func @marked_product(%x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{'tile.atomic', which belongs on a 'linalg.generic' that just adds one buffer to another}}
  linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%x : memref<4xf32>) outs(%y : memref<4xf32>) attrs = {tile.atomic} {
  ^bb0(%a: f32, %b: f32):
    %c = arith.mulf %a, %b : f32
    linalg.yield %c : f32
  }
  return
}

// -----

#none = affine_map<() -> ()>
func.func @lanes_of_products(%x: memref<9xf32>, %y: memref<f32>, %one: f32) {
  // expected-error @+1 {{adds its lanes together, so its step must add a term}}
  tile.fused lanes ins(%x : memref<9xf32>) outs(%y : memref<f32>) {
  ^bb0(%in: memref<9xf32>, %out: memref<f32>, %acc: memref<f32>):
    linalg.generic {indexing_maps = [#none], iterator_types = []} outs(%acc : memref<f32>) {
    ^bb0(%unused: f32):
      linalg.yield %one : f32
    }
    linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
        ins(%in : memref<9xf32>) outs(%acc : memref<f32>) {
    ^bb0(%a: f32, %product: f32):
      %next = arith.mulf %product, %a : f32
      linalg.yield %next : f32
    }
    linalg.generic {indexing_maps = [#none, #none], iterator_types = []}
        ins(%acc : memref<f32>) outs(%out : memref<f32>) {
    ^bb0(%product: f32, %unused: f32):
      linalg.yield %product : f32
    }
  }
  return
}
