// With the examples, these are the kernels that the GPU bundle checks and times.
!v = tensor<?xf32>
!m = tensor<?x?xf32>

func.func @axpy(%alpha: f32, %x: !v, %y: !v) -> !v {
  %r = tile.axpy %alpha, %x, %y : f32, !v, !v -> !v
  return %r : !v
}

func.func @add(%x: !v, %y: !v) -> !v {
  %r = tile.add %x, %y : !v, !v -> !v
  return %r : !v
}

func.func @dot(%x: !v, %y: !v) -> f32 {
  %r = tile.dot %x, %y : !v, !v -> f32
  return %r : f32
}

// Every op rounds by itself, and small values become subnormal.
func.func @chain(%x: !v, %y: !v) -> (!v, !v) {
  %tiny = arith.constant 1.0e-38 : f32
  %0 = tile.mul %x, %y : !v, !v -> !v
  %1 = tile.add %0, %x : !v, !v -> !v
  %2 = tile.div %1, %y : !v, !v -> !v
  %3 = tile.mul %2, %tiny : !v, f32 -> !v
  %4 = tile.min %3, %tiny : !v, f32 -> !v
  return %2, %4 : !v, !v
}

func.func @sums(%a: !m) -> (!v, !v) {
  %columns = tile.sum %a axis 0 : !m -> !v
  %rows = tile.sum %a axis 1 : !m -> !v
  return %columns, %rows : !v, !v
}

// Weights stored [out, in].
func.func @linear_out_in(%x: !m, %weights: !m, %bias: !v) -> !m {
  %turned = tile.transpose %weights : !m -> !m
  %product = tile.matmul %x, %turned : !m, !m -> !m
  %biased = tile.add %product, %bias : !m, !v -> !m
  %y = tile.relu %biased : !m -> !m
  return %y : !m
}

// The product of each matrix's transpose with the matrix.
func.func @grams(%a: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %turned = tile.transpose %a : tensor<?x?x?xf32> -> tensor<?x?x?xf32>
  %r = tile.matmul %turned, %a : tensor<?x?x?xf32>, tensor<?x?x?xf32> -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}

func.func @math(%x: !v) -> (!v, !v, !v, !v) {
  %0 = math.exp %x : !v
  %1 = math.tanh %x : !v
  %2 = math.log %x : !v
  %3 = math.sqrt %x : !v
  return %0, %1, %2, %3 : !v, !v, !v, !v
}

// The tile takes more shared memory than a launch gets without asking.
func.func @turn_tiles(%x: memref<?x?xf32>, %y: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %x, %c0 : memref<?x?xf32>
  %columns = memref.dim %x, %c1 : memref<?x?xf32>
  scf.forall (%i, %j) = (0, 0) to (%rows, %columns) step (127, 129) {
    %tile = tile.load %x[%i, %j] : memref<?x?xf32> -> tensor<127x129xf32>
    %shared = tile.shared %tile : tensor<127x129xf32> -> tensor<127x129xf32>
    %turned = tile.transpose %shared : tensor<127x129xf32> -> tensor<129x127xf32>
    tile.store %turned, %y[%j, %i] : tensor<129x127xf32>, memref<?x?xf32>
  }
  return
}

// One block for each element.
func.func @refuse_negative(%x: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %count = memref.dim %x, %c0 : memref<?xi32>
  scf.forall (%i) in (%count) {
    %element = memref.load %x[%i] : memref<?xi32>
    %holds = arith.cmpi sge, %element, %zero : i32
    cf.assert %holds, "an element is negative"
  }
  return
}
