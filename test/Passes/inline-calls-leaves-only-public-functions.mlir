// RUN: tile-opt %s --tile-inline-calls \
// RUN:   | FileCheck %s --implicit-check-not=private --implicit-check-not=call

func.func private @square(%x: f32) -> f32 {
  %r = arith.mulf %x, %x : f32
  return %r : f32
}

// CHECK-LABEL: func @public_square(
// CHECK-NEXT: arith.mulf %arg0, %arg0
func.func @public_square(%x: f32) -> f32 {
  %r = func.call @square(%x) : (f32) -> f32
  return %r : f32
}

// CHECK-LABEL: func @fourth_power(
// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf %arg0, %arg0
// CHECK-NEXT: arith.mulf %[[SQUARE]], %[[SQUARE]]
func.func @fourth_power(%x: f32) -> f32 {
  %s = func.call @public_square(%x) : (f32) -> f32
  %r = func.call @square(%s) : (f32) -> f32
  return %r : f32
}
