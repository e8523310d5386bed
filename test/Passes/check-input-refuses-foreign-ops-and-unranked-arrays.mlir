// RUN: tile-opt %s --tile-check-input --split-input-file --verify-diagnostics | FileCheck %s

func.func @foreign(%x: f32) -> f32 {
  // expected-error @+1 {{'llvm.fneg' op is not supported in a kernel}}
  %r = llvm.fneg %x : f32
  return %r : f32
}

// -----

// expected-error @+1 {{an array needs a rank}}
func.func @unranked(%a: tensor<*xf32>) {
  return
}

// -----

// CHECK-LABEL: func @supported(
// CHECK-NEXT: arith.negf %arg0
func.func @supported(%a: tensor<?xf32>) -> tensor<?xf32> {
  %r = arith.negf %a : tensor<?xf32>
  return %r : tensor<?xf32>
}
