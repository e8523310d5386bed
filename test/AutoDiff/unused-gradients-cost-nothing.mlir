// RUN: tile-opt %s --tile-vjp="func=f wrt=1" --tile-vjp="func=linear_loop wrt=1" | FileCheck %s

// The op without a rule is not on the way from %w to the result.
// CHECK-LABEL: func @f_vjp
// CHECK-SAME: -> tensor<4x5xf32>
// CHECK: tile.matmul {{.*}} -> tensor<4x5xf32>
// CHECK-NEXT: return
func.func @f(%x: tensor<3x4xf32>, %w: tensor<4x5xf32>) -> tensor<3x5xf32> {
  %bits = arith.bitcast %x : tensor<3x4xf32> to tensor<3x4xi32>
  %same = arith.bitcast %bits : tensor<3x4xi32> to tensor<3x4xf32>
  %y = tile.matmul %same, %w : tensor<3x4xf32>, tensor<4x5xf32> -> tensor<3x5xf32>
  return %y : tensor<3x5xf32>
}

// Only alpha's gradient would need the loop's values.
// CHECK-LABEL: func @linear_loop_vjp
// CHECK-NOT: memref.alloc
// CHECK: scf.for
// CHECK-NOT: {{scf.for|tile.dot}}
func.func @linear_loop(%alpha: f32, %y: tensor<7xf32>, %n: index) -> tensor<7xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%v = %y) -> tensor<7xf32> {
    %next = tile.axpy %alpha, %v, %v : f32, tensor<7xf32>, tensor<7xf32> -> tensor<7xf32>
    scf.yield %next : tensor<7xf32>
  }
  return %r : tensor<7xf32>
}
