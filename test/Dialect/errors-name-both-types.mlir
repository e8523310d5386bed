// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<64x32xf32>, %b: tensor<64xf32>) {
  // expected-note @+2 {{for one value a row, use 'tensor<64x1xf32>'}}
  // expected-error @+1 {{cannot broadcast 'tensor<64x32xf32>' with 'tensor<64xf32>': the last dimension is 32 in one and 64 in the other}}
  %r = tile.add %a, %b : tensor<64x32xf32>, tensor<64xf32> -> tensor<64x32xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<4xbf16>) {
  // expected-note @+2 {{tile.cast}}
  // expected-error @+1 {{cannot mix the element types of 'tensor<4xf32>' and 'tensor<4xbf16>'}}
  %r = tile.mul %a, %b : tensor<4xf32>, tensor<4xbf16> -> tensor<4xf32>
  return
}

// -----

func.func @f(%s: f64, %a: tensor<4xf32>) {
  // expected-note @+2 {{tile.cast}}
  // expected-error @+1 {{cannot mix the element types of 'f64' and 'tensor<4xf32>'}}
  %r = tile.axpy %s, %a, %a : f64, tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4xi32>) {
  // expected-error @+1 {{divides only floats, but got 'tensor<4xi32>'}}
  %r = tile.div %a, %a : tensor<4xi32>, tensor<4xi32> -> tensor<4xi32>
  return
}

// -----

func.func @f(%a: tensor<3x4xf32>, %b: tensor<5x6xf32>) {
  // expected-error @+1 {{the first has 4 columns and the second has 5 rows}}
  %r = tile.matmul %a, %b : tensor<3x4xf32>, tensor<5x6xf32> -> tensor<3x6xf32>
  return
}

// -----

func.func @f(%a: tensor<3x3xf32>, %c: tensor<2xf32>) {
  // expected-error @+1 {{cannot broadcast the accumulator 'tensor<2xf32>' to the product 'tensor<3x3xf32>'}}
  %r = tile.matmul %a, %a, %c : tensor<3x3xf32>, tensor<3x3xf32>, tensor<2xf32> -> tensor<3x3xf32>
  return
}

// -----

func.func @f(%a: tensor<8xbf16>) {
  // expected-error @+1 {{has the result type 'bf16', but its operands give 'f32'}}
  %r = tile.dot %a, %a : tensor<8xbf16>, tensor<8xbf16> -> bf16
  return
}

// -----

func.func @f(%a: tensor<2x8xf32>) {
  // expected-error @+1 {{axis -1 is out of range for 'tensor<2x8xf32>'}}
  %r = tile.sum %a axis -1 : tensor<2x8xf32> -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<8xf32>) {
  // expected-error @+1 {{needs at least two dimensions, but got 'tensor<8xf32>'}}
  %r = tile.transpose %a : tensor<8xf32> -> tensor<8xf32>
  return
}

// -----

func.func @f(%a: tensor<8xf32>) {
  // expected-error @+1 {{has the result type 'tensor<9xi8>', but its operands give 'tensor<8xi8>'}}
  %r = tile.cast %a : tensor<8xf32> -> tensor<9xi8>
  return
}

// -----

func.func @f(%a: tensor<*xf32>) {
  // expected-error @+1 {{must be a tile (a ranked tensor of f16, bf16, f32}}
  %r = tile.relu %a : tensor<*xf32> -> tensor<*xf32>
  return
}

// -----

func.func @f(%m: memref<?xf32>, %i: index) {
  // expected-error @+1 {{a window's shape must be static}}
  %r = tile.load %m[%i] : memref<?xf32> -> tensor<?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index) {
  // expected-error @+1 {{has 1 offsets, but 'memref<?x?xf32>' has rank 2}}
  %r = tile.load %m[%i] : memref<?x?xf32> -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%t: tensor<3xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{cannot pair 'tensor<3xf32>' with 'memref<4xf32>': without offsets}}
  tile.store %t, %m : tensor<3xf32>, memref<4xf32>
  return
}
