// RUN: tile-opt %s --split-input-file --tile-to-rvv --verify-diagnostics

// expected-error @+1 {{cannot use 'tensor<*xf32>': an array needs a rank}}
func.func @unranked(%a: tensor<*xf32>) {
  return
}

// -----

func.func private @elsewhere()
func.func @declaration() {
  // expected-error @+1 {{cannot call 'elsewhere', which has no body in this module}}
  func.call @elsewhere() : () -> ()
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
  // expected-error @+1 {{'math.atan' op is not supported in a kernel}}
  %r = math.atan %x : f32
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
