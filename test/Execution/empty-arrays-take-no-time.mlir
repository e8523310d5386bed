// RUN: tile-run %s --target=all --input=random:100000000000000x0 --input=random:0x0 | FileCheck %s
// CHECK: output 0: 100000000000000x0xf32
!m = tensor<?x?xf32>
func.func @f(%a: !m, %b: !m) -> !m {
  %clamped = tile.relu %a : !m -> !m
  %r = tile.matmul %clamped, %b : !m, !m -> !m
  return %r : !m
}
