// RUN: tile-opt %s --tile-normalize-upstream | FileCheck %s
// RUN: tile-opt %s --tile-normalize-upstream=fp-contract | FileCheck %s --check-prefix=CONTRACT

// The fast-math flags go, or LLVM could contract on some targets and not on others.
// CHECK: %[[PRODUCT:.*]] = arith.mulf %arg0, %arg1 : f32
// CHECK-NEXT: arith.addf %[[PRODUCT]], %arg2 : f32
// CONTRACT: %[[FUSED:.*]] = math.fma %arg0, %arg1, %arg2 : f32
// CONTRACT-NEXT: return %[[FUSED]]
func.func @multiply_add(%a: f32, %b: f32, %c: f32) -> f32 {
  %product = arith.mulf %a, %b fastmath<fast> : f32
  %r = arith.addf %product, %c fastmath<fast> : f32
  return %r : f32
}
