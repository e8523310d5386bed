// RUN: tile-opt %s --tile-drop-schedules | FileCheck %s --implicit-check-not=transform

// CHECK: func @kernel
module attributes {transform.with_named_sequence} {
  func.func @kernel() {
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @apart(%root: !transform.any_op {transform.readonly}) {
      transform.yield
    }
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}
