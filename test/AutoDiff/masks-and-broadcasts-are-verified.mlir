// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @relation(%a: f32) {
  // expected-error @+1 {{has the relation "above", which is not eq, ne, lt, le, gt or ge}}
  %m = tile.compare "above" %a, %a : f32, f32 -> i1
  return
}

// -----

func.func @mask(%m: tensor<3xi1>, %a: tensor<4xf32>, %b: f32) {
  // expected-error @+1 {{cannot broadcast 'tensor<4xf32>' with 'tensor<3xi1>'}}
  %r = tile.select %m, %b, %a : tensor<3xi1>, f32, tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @shrink(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot broadcast 'tensor<4xf32>' to 'tensor<4x1xf32>'}}
  %r = tile.broadcast %a : tensor<4xf32> -> tensor<4x1xf32>
  return
}

// -----

func.func @extents(%a: f32) {
  // expected-error @+1 {{has 0 extents, but 'tensor<?xf32>' needs 1}}
  %r = tile.broadcast %a : f32 -> tensor<?xf32>
  return
}
