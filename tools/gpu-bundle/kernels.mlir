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

func.func @casts(%x: !v, %n: tensor<?xi64>) -> (tensor<?xf16>, tensor<?xi8>, tensor<?xbf16>) {
  %scale = arith.constant 200.0 : f32
  %h = tile.cast %x : !v -> tensor<?xf16>
  %square = tile.mul %h, %h : tensor<?xf16>, tensor<?xf16> -> tensor<?xf16>
  %large = tile.mul %x, %scale : !v, f32 -> !v
  %bytes = tile.cast %large : !v -> tensor<?xi8>
  %b = tile.cast %n : tensor<?xi64> -> tensor<?xbf16>
  return %square, %bytes, %b : tensor<?xf16>, tensor<?xi8>, tensor<?xbf16>
}

func.func @sums(%a: !m) -> (!v, !v) {
  %columns = tile.sum %a axis 0 : !m -> !v
  %rows = tile.sum %a axis 1 : !m -> !v
  return %columns, %rows : !v, !v
}

// The product of a matrix with its own transpose, in three types.
func.func @grams(%a: !m, %q: tensor<?x?xi8>) -> (!m, tensor<?x?xf64>, tensor<?x?xi32>) {
  %b = tile.cast %a : !m -> tensor<?x?xbf16>
  %bt = tile.transpose %b : tensor<?x?xbf16> -> tensor<?x?xbf16>
  %narrow = tile.matmul %b, %bt : tensor<?x?xbf16>, tensor<?x?xbf16> -> !m
  %d = tile.cast %a : !m -> tensor<?x?xf64>
  %dt = tile.transpose %d : tensor<?x?xf64> -> tensor<?x?xf64>
  %wide = tile.matmul %d, %dt : tensor<?x?xf64>, tensor<?x?xf64> -> tensor<?x?xf64>
  %qt = tile.transpose %q : tensor<?x?xi8> -> tensor<?x?xi8>
  %integer = tile.matmul %q, %qt : tensor<?x?xi8>, tensor<?x?xi8> -> tensor<?x?xi32>
  return %narrow, %wide, %integer : !m, tensor<?x?xf64>, tensor<?x?xi32>
}
