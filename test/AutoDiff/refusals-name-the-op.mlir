// RUN: tile-opt %s --split-input-file --tile-vjp=func=f --verify-diagnostics

func.func @f(%m: memref<4xf32>) {
  // expected-note @+1 {{read here}}
  %t = tile.load %m : memref<4xf32> -> tensor<4xf32>
  %square = tile.mul %t, %t : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  // expected-error @+1 {{'tile.store' op cannot be differentiated in reverse mode: it overwrites a buffer after it is read}}
  tile.store %square, %m : tensor<4xf32>, memref<4xf32>
  return
}

// -----

// The next iteration overwrites what this one read, and through a view.
func.func @f(%x: f32, %m: memref<4xi32>, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %view = memref.cast %m : memref<4xi32> to memref<?xi32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%v = %x) -> f32 {
    %count = arith.index_cast %i : index to i32
    // expected-error @+1 {{'memref.store' op cannot be differentiated in reverse mode}}
    memref.store %count, %view[%c0] : memref<?xi32>
    // expected-note @+1 {{read here}}
    %stored = memref.load %m[%c0] : memref<4xi32>
    %factor = arith.sitofp %stored : i32 to f32
    %next = arith.mulf %v, %factor : f32
    scf.yield %next : f32
  }
  return %r : f32
}

// -----

func.func @f(%x: f32) -> f32 {
  // expected-error @+1 {{'arith.bitcast' op cannot be differentiated: it has no derivative rule}}
  %bits = arith.bitcast %x : f32 to i32
  %same = arith.bitcast %bits : i32 to f32
  return %same : f32
}

// -----

func.func @f(%c: i1, %a: memref<f32>, %b: memref<f32>) -> f32 {
  // expected-error @+1 {{'arith.select' op cannot be differentiated: it passes a buffer on}}
  %m = arith.select %c, %a, %b : memref<f32>
  %r = memref.load %m[] : memref<f32>
  return %r : f32
}

// -----

func.func @f(%x: f32, %last: memref<f32>) -> f32 {
  // expected-error @+2 {{'scf.while' op cannot be differentiated in reverse mode}}
  // expected-note @+1 {{carry a tile, or use --tile-jvp}}
  %r = scf.while (%v = %x) : (f32) -> f32 {
    %goes_on = arith.cmpf ogt, %v, %x : f32
    scf.condition(%goes_on) %v : f32
  } do {
  ^bb0(%v: f32):
    memref.store %v, %last[] : memref<f32>
    scf.yield %v : f32
  }
  return %r : f32
}

// -----

func.func @f(%x: f32) -> f32 {
  // expected-error @+1 {{'f' is recursive}}
  %r = call @f(%x) : (f32) -> f32
  return %r : f32
}

// -----

// expected-error @+1 {{cannot differentiate 'f': it has no float argument}}
func.func @f(%x: i32) -> i32 {
  return %x : i32
}

// -----

// expected-error @+1 {{'f128' has no derivative}}
func.func @f(%x: f128) -> f128 {
  return %x : f128
}

// -----

func.func @f(%x: f32) -> f32 {
  return %x : f32
}
// expected-error @+1 {{'f_vjp' is declared as '(f32) -> f32', but the derivative is '(f32, f32) -> f32'}}
func.func private @f_vjp(f32) -> f32

// -----

// expected-error @+1 {{overlaps itself, so it cannot have a gradient buffer}}
func.func @f(%m: memref<4x3xf32, strided<[1, 1]>>) -> tensor<4x3xf32> {
  %t = tile.load %m : memref<4x3xf32, strided<[1, 1]>> -> tensor<4x3xf32>
  return %t : tensor<4x3xf32>
}
