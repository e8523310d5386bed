// RUN: tile-run %s --threads=8 --thread-grain=1 --target=host > %t.threaded
// RUN: tile-run %s --target=host | diff - %t.threaded
// RUN: tile-run %s --threads=8 --thread-grain=1 | diff - %t.threaded
// RUN: FileCheck %s < %t.threaded
// RUN: tile-opt %s --tile-to-buffers=threads | not grep scf.forall

// CHECK: [0 0 0] = tile(shape=(3), storage=shared)
// CHECK: [499 499 499] = tile(shape=(3), storage=shared)

func.func @rows() {
  scf.forall (%i) in (500) {
    %number = arith.index_cast %i : index to i32
    %row = tensor.splat %number : tensor<3xi32>
    %shared = tile.shared %row : tensor<3xi32> -> tensor<3xi32>
    tile.print %shared : tensor<3xi32>
  }
  return
}
