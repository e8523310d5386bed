// RUN: tile-opt %s --tile-drop-signs | FileCheck %s

// CHECK-LABEL: func @first(
// CHECK-SAME: %arg0: tensor<3xi8> {tile.unsigned}, %arg1: tensor<3xi8>, %arg2: index)
// CHECK-SAME: -> (tensor<3xi8> {tile.unsigned}, i8)
// CHECK-NEXT: %[[ELEMENT:.*]] = tensor.extract %arg0
// CHECK-NEXT: return %arg0, %[[ELEMENT]]
func.func @first(%u: tensor<3xui8>, %s: tensor<3xsi8>, %i: index) -> (tensor<3xui8>, i8) {
  %element = tensor.extract %u[%i] : tensor<3xui8>
  %bits = builtin.unrealized_conversion_cast %element : ui8 to i8
  return %u, %bits : tensor<3xui8>, i8
}
