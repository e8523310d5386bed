// RUN: tile-opt %s --tile-vjp="func=product wrt=0" | FileCheck %s

!t = tensor<3x5xf32>

// CHECK-LABEL: func @product(
// CHECK-NEXT: tile.mul %arg0, %arg1
// CHECK-LABEL: func @product_vjp(
// CHECK-NEXT: %[[GRADIENT:.*]] = tile.mul %arg2, %arg1
// CHECK-NEXT: return %[[GRADIENT]] :
func.func @product(%a: !t, %b: !t) -> !t {
  %r = tile.mul %a, %b : !t, !t -> !t
  return %r : !t
}
