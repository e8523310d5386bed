// With the softmax and attention examples, these are the parts of a model.
!v = tensor<?xf32>
!m = tensor<?x?xf32>
!column = tensor<?x1xf32>

func.func @layer_norm(%x: !m, %scale: !v, %bias: !v) -> !m {
  %c1 = arith.constant 1 : index
  %epsilon = arith.constant 1.0e-5 : f32
  %width = tensor.dim %x, %c1 : !m
  %whole = arith.index_cast %width : index to i64
  %count = arith.sitofp %whole : i64 to f32
  %total = tile.sum %x axis 1 keep : !m -> !column
  %mean = tile.div %total, %count : !column, f32 -> !column
  %centred = tile.sub %x, %mean : !m, !column -> !m
  %squares = tile.dot %centred, %centred axis 1 keep : !m, !m -> !column
  %variance = tile.div %squares, %count : !column, f32 -> !column
  %positive = tile.add %variance, %epsilon : !column, f32 -> !column
  %factor = math.rsqrt %positive : !column
  %unit = tile.mul %centred, %factor : !m, !column -> !m
  %scaled = tile.mul %unit, %scale : !m, !v -> !m
  %y = tile.add %scaled, %bias : !m, !v -> !m
  return %y : !m
}

func.func @places(%x: !m) -> (tensor<?xi64>, tensor<?xi64>) {
  %down = tile.argmin %x axis 0 : !m -> tensor<?xi64>
  %along = tile.argmax %x axis 1 : !m -> tensor<?xi64>
  return %down, %along : tensor<?xi64>, tensor<?xi64>
}

func.func @scans(%x: !m) -> (!m, !m) {
  %down = tile.cumsum %x axis 0 : !m -> !m
  %along = tile.cumsum %x axis 1 : !m -> !m
  return %down, %along : !m, !m
}

!images = tensor<?x?x?x?xf32>
func.func @convolve(%x: !images, %filters: tensor<?x?x3x3xf32>, %start: !images) -> !images {
  %y = linalg.conv_2d_nchw_fchw ins(%x, %filters : !images, tensor<?x?x3x3xf32>) outs(%start : !images) -> !images
  return %y : !images
}

func.func private @project(%x: !m, %weights: !m) -> !m {
  %turned = tile.transpose %weights : !m -> !m
  %y = tile.matmul %x, %turned : !m, !m -> !m
  return %y : !m
}

// A transformer with one head, whose layers share their weights.
func.func @encode(%ids: tensor<?xi32>, %table: !m, %query: !m, %key: !m, %value: !m, %up: !m, %down: !m,
                  %scale: !v, %bias: !v, %layers: index) -> !m {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %temperature = arith.constant 0.001 : f32
  %embedded = tile.gather %table, %ids axis 0 : !m, tensor<?xi32> -> !m
  %encoded = scf.for %layer = %c0 to %layers step %c1 iter_args(%x = %embedded) -> !m {
    %q = func.call @project(%x, %query) : (!m, !m) -> !m
    %k = func.call @project(%x, %key) : (!m, !m) -> !m
    %v = func.call @project(%x, %value) : (!m, !m) -> !m
    %products = func.call @project(%q, %k) : (!m, !m) -> !m
    %scores = tile.mul %products, %temperature : !m, f32 -> !m
    %high = tile.amax %scores axis 1 keep : !m -> !column
    %shifted = tile.sub %scores, %high : !m, !column -> !m
    %e = math.exp %shifted : !m
    %total = tile.sum %e axis 1 keep : !m -> !column
    %weights = tile.div %e, %total : !m, !column -> !m
    %mixed = tile.matmul %weights, %v, %x : !m, !m, !m -> !m
    %wide = func.call @project(%mixed, %up) : (!m, !m) -> !m
    %active = tile.relu %wide : !m -> !m
    %narrow = func.call @project(%active, %down) : (!m, !m) -> !m
    %sum = tile.add %narrow, %mixed : !m, !m -> !m
    %next = func.call @layer_norm(%sum, %scale, %bias) : (!m, !v, !v) -> !m
    scf.yield %next : !m
  }
  return %encoded : !m
}
