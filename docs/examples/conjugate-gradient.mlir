// Solves a * x = b for a symmetric positive definite a. It stops when the squared
// residual is at most the tolerance, or after the limit, and returns the steps taken.
!vector = tensor<?xf32>
!matrix = tensor<?x?xf32>

func.func @solve(%a: !matrix, %b: !vector, %tolerance: f32, %limit: index) -> (!vector, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %b, %c0 : !vector
  %origin = tensor.splat %zero[%n] : !vector
  %b_norm = tile.dot %b, %b : !vector, !vector -> f32

  %last:5 = scf.while (%x = %origin, %r = %b, %p = %b, %norm = %b_norm, %steps = %c0)
      : (!vector, !vector, !vector, f32, index) -> (!vector, !vector, !vector, f32, index) {
    %is_far = arith.cmpf ogt, %norm, %tolerance : f32
    %has_time = arith.cmpi slt, %steps, %limit : index
    %goes_on = arith.andi %is_far, %has_time : i1
    scf.condition(%goes_on) %x, %r, %p, %norm, %steps : !vector, !vector, !vector, f32, index
  } do {
  ^bb0(%x: !vector, %r: !vector, %p: !vector, %norm: f32, %steps: index):
    %ap = tile.dot %a, %p axis 1 : !matrix, !vector -> !vector
    %curvature = tile.dot %p, %ap : !vector, !vector -> f32
    %alpha = arith.divf %norm, %curvature : f32
    %minus_alpha = arith.negf %alpha : f32
    %next_x = tile.axpy %alpha, %p, %x : f32, !vector, !vector -> !vector
    %next_r = tile.axpy %minus_alpha, %ap, %r : f32, !vector, !vector -> !vector
    %next_norm = tile.dot %next_r, %next_r : !vector, !vector -> f32
    %beta = arith.divf %next_norm, %norm : f32
    %next_p = tile.axpy %beta, %p, %next_r : f32, !vector, !vector -> !vector
    %next_steps = arith.addi %steps, %c1 : index
    scf.yield %next_x, %next_r, %next_p, %next_norm, %next_steps : !vector, !vector, !vector, f32, index
  }
  return %last#0, %last#4 : !vector, index
}
