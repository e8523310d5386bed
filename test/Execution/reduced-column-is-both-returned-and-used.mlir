// The axpy has one parallel loop and the add has two, so a fused loop could not
// write both results once.
// RUN: tile-run %s --target=all --input=1 --input=2 --input=3 | FileCheck %s

// CHECK: output 0: 2x1xf16 = [7 7]
// CHECK: output 1: 2x1xf16 = [10 10]
!column = tensor<2x1xf16>

func.func @f(%alpha: f16, %x: tensor<2x2xf16>, %y: !column) -> (!column, !column) {
  %sums = tile.axpy %alpha, %x, %y : f16, tensor<2x2xf16>, !column -> !column
  %more = tile.add %sums, %y : !column, !column -> !column
  return %sums, %more : !column, !column
}
