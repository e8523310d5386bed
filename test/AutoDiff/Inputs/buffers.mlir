!vector = memref<?xf64>
!window = tensor<8xf64>

// Each iteration has its own windows, and all share alpha.
func.func @disjoint(%alpha: f64, %x: !vector, %y: !vector) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : !vector
  scf.forall (%i) = (0) to (%n) step (8) {
    %t = tile.load %x[%i] : !vector -> !window
    %square = tile.mul %t, %t : !window, !window -> !window
    %r = tile.axpy %alpha, %square, %t : f64, !window, !window -> !window
    tile.store %r, %y[%i] : !window, !vector
  }
  return
}

// Neighbours read the same elements, and the first reads before the start.
func.func @stencil(%x: !vector, %y: !vector) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : !vector
  scf.forall (%i) = (0) to (%n) step (8) {
    %left = arith.subi %i, %c1 : index
    %a = tile.load %x[%left] : !vector -> !window
    %b = tile.load %x[%i] : !vector -> !window
    %first = memref.load %x[%c0] : !vector
    %ab = tile.mul %a, %b : !window, !window -> !window
    %r = tile.mul %ab, %first : !window, f64 -> !window
    tile.atomic_add %r, %y[%i] : !window, !vector
  }
  return
}

// %y is overwritten in part, twice, and then read through a view and a copy.
func.func @staged(%x: !vector, %y: !vector) -> f64 {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %t = tile.load %x[%c0] : !vector -> !window
  tile.store %t, %y[%c0] : !window, !vector
  %square = tile.mul %t, %t : !window, !window -> !window
  tile.store %square, %y[%c3] : !window, !vector
  %total = tile.sum %t : !window -> f64
  memref.store %total, %y[%c3] : !vector
  %odd = memref.subview %y[1] [8] [2] : !vector to memref<8xf64, strided<[2], offset: 1>>
  %scratch = memref.alloc() : memref<8xf64>
  memref.copy %odd, %scratch : memref<8xf64, strided<[2], offset: 1>> to memref<8xf64>
  %u = tile.load %scratch : memref<8xf64> -> !window
  memref.dealloc %scratch : memref<8xf64>
  %r = tile.dot %u, %u : !window, !window -> f64
  return %r : f64
}

// A loop with an i32 counter, a buffer of its own and a branch that stores.
func.func @looped(%x: !vector, %y: !vector) {
  %from = arith.constant -2 : i32
  %to = arith.constant 5 : i32
  %step = arith.constant 3 : i32
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %start = tile.load %x[%c5] : !vector -> !window
  %end:2 = scf.for %k = %from to %to step %step iter_args(%v = %start, %at = %c0) -> (!window, index) : i32 {
    %own = memref.alloc() : memref<8xf64>
    %i = arith.index_cast %k : i32 to index
    %t = tile.load %x[%i] : !vector -> !window
    tile.store %t, %own : !window, memref<8xf64>
    %u = tile.load %own : memref<8xf64> -> !window
    %next = tile.mul %v, %u : !window, !window -> !window
    %is_later = arith.cmpi ne, %k, %from : i32
    scf.if %is_later {
      tile.store %next, %y[%at] : !window, !vector
    }
    %further = arith.addi %at, %c5 : index
    scf.yield %next, %further : !window, index
  }
  return
}
