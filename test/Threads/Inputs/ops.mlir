// Each kernel takes two matrices and gives one, so that one table can call all.

!m = tensor<?x?xf32>
!v = tensor<?xf32>
#same = affine_map<(i, j) -> (i, j)>

func.func private @cell(%x: f32) -> !m {
  %cell = tensor.splat %x : tensor<1x1xf32>
  %r = tensor.cast %cell : tensor<1x1xf32> to !m
  return %r : !m
}

func.func private @row(%v: !v) -> !m {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %v, %c0 : !v
  %row = tensor.expand_shape %v [[0, 1]] output_shape [1, %n] : !v into tensor<1x?xf32>
  %r = tensor.cast %row : tensor<1x?xf32> to !m
  return %r : !m
}

func.func private @first_row(%a: !m) -> !v {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %a, %c1 : !m
  %r = tensor.extract_slice %a[0, 0] [1, %n] [1, 1] : !m to !v
  return %r : !v
}

func.func @layer(%a: !m, %b: !m) -> !m {
  %bias = call @first_row(%b) : (!m) -> !v
  %product = tile.matmul %a, %b : !m, !m -> !m
  %biased = tile.add %product, %bias : !m, !v -> !m
  %r = tile.relu %biased : !m -> !m
  return %r : !m
}

func.func @axpy(%a: !m, %b: !m) -> !m {
  %alpha = arith.constant 0.3 : f32
  %r = tile.axpy %alpha, %a, %b : f32, !m, !m -> !m
  return %r : !m
}

func.func @transposed(%a: !m, %b: !m) -> !m {
  %product = tile.mul %a, %b : !m, !m -> !m
  %r = tile.transpose %product : !m -> !m
  return %r : !m
}

func.func @dot(%a: !m, %b: !m) -> !m {
  %x = tile.dot %a, %b : !m, !m -> f32
  %r = call @cell(%x) : (f32) -> !m
  return %r : !m
}

// The terms of a block are neither adjacent nor whole rows.
func.func @scattered_dot(%a: !m, %b: !m) -> !m {
  %columns = tile.transpose %a : !m -> !m
  %flipped = tile.transpose %b : !m -> !m
  %weights = call @first_row(%flipped) : (!m) -> !v
  %x = tile.dot %columns, %weights : !m, !v -> f32
  %r = call @cell(%x) : (f32) -> !m
  return %r : !m
}

func.func @row_dots(%a: !m, %b: !m) -> !m {
  %v = tile.dot %a, %b axis 1 : !m, !m -> !v
  %r = call @row(%v) : (!v) -> !m
  return %r : !m
}

func.func @column_dots(%a: !m, %b: !m) -> !m {
  %v = tile.dot %a, %b axis 0 : !m, !m -> !v
  %r = call @row(%v) : (!v) -> !m
  return %r : !m
}

func.func @indexed(%a: !m, %b: !m) -> !m {
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a : !m) outs(%b : !m) {
  ^bb0(%x: f32, %y: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %difference = arith.subi %i, %j : index
    %whole = arith.index_cast %difference : index to i32
    %real = arith.sitofp %whole : i32 to f32
    %sum = math.fma %x, %real, %y : f32
    linalg.yield %sum : f32
  } -> !m
  return %r : !m
}

func.func @convolution(%a: !m, %b: !m) -> !m {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : !m
  %n = tensor.dim %a, %c1 : !m
  %rows = arith.subi %m, %c1 : index
  %columns = arith.subi %n, %c1 : index
  %start = tensor.extract_slice %b[0, 0] [%rows, %columns] [1, 1] : !m to !m
  %filter = arith.constant dense<[[0.1, 0.2], [0.3, 0.4]]> : tensor<2x2xf32>
  %r = linalg.conv_2d ins(%a, %filter : !m, tensor<2x2xf32>) outs(%start : !m) -> !m
  return %r : !m
}

// Each iteration has temporaries, and the last ones hang over the edges.
func.func @grid(%a: !m, %b: !m) -> !m {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : !m
  %n = tensor.dim %a, %c1 : !m
  %buffer = memref.alloc(%m, %n) : memref<?x?xf32>
  tile.store %a, %buffer : !m, memref<?x?xf32>
  scf.forall (%i, %j) = (-3, -5) to (%m, %n) step (8, 8) {
    %x = tile.load %buffer[%i, %j] : memref<?x?xf32> -> tensor<8x8xf32>
    %square = tile.matmul %x, %x : tensor<8x8xf32>, tensor<8x8xf32> -> tensor<8x8xf32>
    tile.store %square, %buffer[%i, %j] : tensor<8x8xf32>, memref<?x?xf32>
  }
  %r = tile.load %buffer : memref<?x?xf32> -> !m
  return %r : !m
}

// Only every other row is written, by an inner grid that updates it in place.
func.func @nested_grids(%a: !m, %b: !m) -> !m {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : !m
  %n = tensor.dim %a, %c1 : !m
  %r = scf.forall (%i) = (0) to (%m) step (2) shared_outs(%all = %b) -> !m {
    %x = tensor.extract_slice %a[%i, 0] [1, %n] [1, 1] : !m to !v
    %y = tensor.extract_slice %all[%i, 0] [1, %n] [1, 1] : !m to !v
    %updated = scf.forall (%j) = (0) to (%n) step (50) shared_outs(%row = %y) -> !v {
      %size = affine.min affine_map<(j)[n] -> (50, n - j)>(%j)[%n]
      %u = tensor.extract_slice %x[%j] [%size] [1] : !v to !v
      %w = tensor.extract_slice %row[%j] [%size] [1] : !v to !v
      %sum = linalg.add ins(%u, %w : !v, !v) outs(%w : !v) -> !v
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %sum into %row[%j] [%size] [1] : !v into !v
      }
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %updated into %all[%i, 0] [1, %n] [1, 1] : !v into !m
    }
  }
  return %r : !m
}
