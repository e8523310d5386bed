// Upstream's fusion and canonicalization keep the lane order and both roundings.
// RUN: tile-opt %s --convert-tile-to-linalg --linalg-fuse-elementwise-ops --canonicalize -o %t.mlir
// RUN: tile-run %s --entry=dot --input=random:999 --input=random:999 > %t.want
// RUN: tile-run %t.mlir --entry=dot --input=random:999 --input=random:999 | diff - %t.want
// RUN: tile-run %t.mlir --entry=casts --input=1152921573326323713 --target=all | FileCheck %s
!v = tensor<?xf32>

func.func @dot(%a: !v, %b: !v) -> f32 {
  %s = tile.add %a, %b : !v, !v -> !v
  %r = tile.dot %s, %b : !v, !v -> f32
  return %r : f32
}

// 2^60 + 2^36 + 1 rounds to a tie in f64, and then to even: 2^60.
// CHECK: 1xf32 = [1.1529215e+18]
func.func @casts(%x: tensor<1xi64>) -> tensor<1xf32> {
  %wide = tile.cast %x : tensor<1xi64> -> tensor<1xf64>
  %r = tile.cast %wide : tensor<1xf64> -> tensor<1xf32>
  return %r : tensor<1xf32>
}
