// RUN: tile-opt %s --convert-tile-to-linalg --tile-fuse-epilogue | FileCheck %s

!v = tensor<64xf32>

// CHECK-LABEL: func @sum_and_difference(
// CHECK: %{{.*}}:2 = linalg.generic
// CHECK-NOT: linalg.generic
func.func @sum_and_difference(%x: !v, %y: !v) -> (!v, !v) {
  %sum = tile.add %x, %y : !v, !v -> !v
  %difference = tile.sub %x, %y : !v, !v -> !v
  return %sum, %difference : !v, !v
}

// CHECK-LABEL: func @needed_in_between(
// CHECK: linalg.generic
// CHECK: tile.print
// CHECK: linalg.generic
func.func @needed_in_between(%x: !v, %y: !v) -> !v {
  %sum = tile.add %x, %y : !v, !v -> !v
  tile.print %sum : !v
  %difference = tile.sub %x, %y : !v, !v -> !v
  return %difference : !v
}
