// RUN: tile-opt %s --canonicalize | FileCheck %s
!m = tensor<3x4xf32>

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0
func.func @identities(%x: !m) -> !m {
  %one = arith.constant 1.0 : f32
  %minus_zero = arith.constant -0.0 : f32
  %0 = tile.mul %one, %x : f32, !m -> !m
  %1 = tile.add %0, %minus_zero : !m, f32 -> !m
  %2 = tile.transpose %1 : !m -> tensor<4x3xf32>
  %3 = tile.transpose %2 : tensor<4x3xf32> -> !m
  %4 = tile.cast %3 : !m -> tensor<3x4xf64>
  %5 = tile.cast %4 : tensor<3x4xf64> -> !m
  %6 = tile.max %5, %5 : !m, !m -> !m
  return %6 : !m
}

// -0 + +0 is +0, inf * 0 is NaN, and a narrowing rounds.
// CHECK-LABEL: @not_identities
// CHECK: tile.add
// CHECK: tile.mul
// CHECK-COUNT-2: tile.cast
// CHECK: tile.axpy
func.func @not_identities(%x: !m) -> !m {
  %zero = arith.constant 0.0 : f32
  %0 = tile.add %x, %zero : !m, f32 -> !m
  %1 = tile.mul %0, %zero : !m, f32 -> !m
  %2 = tile.cast %1 : !m -> tensor<3x4xbf16>
  %3 = tile.cast %2 : tensor<3x4xbf16> -> !m
  %4 = tile.axpy %zero, %3, %x : f32, !m, !m -> !m
  return %4 : !m
}

// CHECK-LABEL: @keeps_the_check_of_an_extent
// CHECK: tile.mul
func.func @keeps_the_check_of_an_extent(%x: tensor<?xf32>) -> tensor<?xf32> {
  %ones = arith.constant dense<1.0> : tensor<4xf32>
  %0 = tile.mul %x, %ones : tensor<?xf32>, tensor<4xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
