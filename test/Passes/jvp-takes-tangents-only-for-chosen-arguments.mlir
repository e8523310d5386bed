// RUN: tile-opt %s --tile-jvp="func=product wrt=0" | FileCheck %s

!t = tensor<3x5xf32>

// CHECK-LABEL: func @product_jvp(
// CHECK-SAME: %arg2: tensor<3x5xf32>) ->
// CHECK-NEXT: %[[RESULT:.*]] = tile.mul %arg0, %arg1
// CHECK-NEXT: %[[TANGENT:.*]] = tile.mul %arg2, %arg1
// CHECK-NEXT: return %[[RESULT]], %[[TANGENT]] :
func.func @product(%a: !t, %b: !t) -> !t {
  %r = tile.mul %a, %b : !t, !t -> !t
  return %r : !t
}
