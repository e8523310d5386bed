// Trains a two-layer network by gradient descent. @loss_vjp is only declared here:
//   tile-opt --tile-vjp="func=loss wrt=2,3,4" train.mlir
// gives it a body, which returns the gradients of the weights and not of the data.
!matrix = tensor<?x?xf32>
!vector = tensor<?xf32>

// The squared error of relu(x * w1 + b1) * w2 against y.
func.func private @loss(%x: !matrix, %y: !matrix, %w1: !matrix, %b1: !vector, %w2: !matrix) -> f32 {
  %product = tile.matmul %x, %w1 : !matrix, !matrix -> !matrix
  %biased = tile.add %product, %b1 : !matrix, !vector -> !matrix
  %hidden = tile.relu %biased : !matrix -> !matrix
  %guess = tile.matmul %hidden, %w2 : !matrix, !matrix -> !matrix
  %miss = tile.sub %guess, %y : !matrix, !matrix -> !matrix
  %loss = tile.dot %miss, %miss : !matrix, !matrix -> f32
  return %loss : f32
}

func.func private @loss_vjp(!matrix, !matrix, !matrix, !vector, !matrix, f32) -> (!matrix, !vector, !matrix)

// Returns the loss before and after, and the trained weights.
func.func @train(%x: !matrix, %y: !matrix, %w1: !matrix, %b1: !vector, %w2: !matrix, %rate: f32, %steps: index)
    -> (f32, f32, !matrix, !vector, !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %downhill = arith.negf %rate : f32
  %before = func.call @loss(%x, %y, %w1, %b1, %w2) : (!matrix, !matrix, !matrix, !vector, !matrix) -> f32

  %trained:3 = scf.for %step = %c0 to %steps step %c1 iter_args(%u1 = %w1, %c = %b1, %u2 = %w2)
      -> (!matrix, !vector, !matrix) {
    %slope:3 = func.call @loss_vjp(%x, %y, %u1, %c, %u2, %one)
        : (!matrix, !matrix, !matrix, !vector, !matrix, f32) -> (!matrix, !vector, !matrix)
    %next_u1 = tile.axpy %downhill, %slope#0, %u1 : f32, !matrix, !matrix -> !matrix
    %next_c = tile.axpy %downhill, %slope#1, %c : f32, !vector, !vector -> !vector
    %next_u2 = tile.axpy %downhill, %slope#2, %u2 : f32, !matrix, !matrix -> !matrix
    scf.yield %next_u1, %next_c, %next_u2 : !matrix, !vector, !matrix
  }

  %after = func.call @loss(%x, %y, %trained#0, %trained#1, %trained#2)
      : (!matrix, !matrix, !matrix, !vector, !matrix) -> f32
  return %before, %after, %trained#0, %trained#1, %trained#2 : f32, f32, !matrix, !vector, !matrix
}
