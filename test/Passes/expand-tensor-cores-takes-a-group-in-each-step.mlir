// RUN: tile-opt %s --tile-to-buffers=tensor-cores=ampere | FileCheck %s --check-prefix=MARKED
// RUN: tile-opt %s --tile-to-buffers=tensor-cores=ampere --tile-expand-tensor-cores \
// RUN:   | FileCheck %s --implicit-check-not=tensor_core_step
// RUN: not tile-opt %s --tile-to-upstream=tensor-cores=ampere 2>&1 | FileCheck %s --check-prefix=UPSTREAM

// MARKED: tile.tensor_core_step "ampere"
// UPSTREAM: error: the arithmetic of tensor cores has no upstream form
// CHECK: memref.expand_shape {{.*}} into memref<3x8x2xf32>
// CHECK: memref.expand_shape {{.*}} into memref<3x8x5xf32>
// CHECK: tile.fused
func.func @product(%a: tensor<2x20xf16>, %b: tensor<20x5xf16>) -> tensor<2x5xf32> {
  %r = tile.matmul %a, %b : tensor<2x20xf16>, tensor<20x5xf16> -> tensor<2x5xf32>
  return %r : tensor<2x5xf32>
}
