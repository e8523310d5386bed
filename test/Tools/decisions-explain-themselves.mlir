// DEFINE: %{compile} = tile-compile %s --emit=llvm -o /dev/null
// RUN: %{compile} --explain --target=host --march=x86-64-v3 2>&1 | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: %{compile} --explain --target=rvv 2>&1 | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: %{compile} --explain --target=nvvm 2>&1 | FileCheck %s --check-prefixes=CHECK,GPU
// RUN: %{compile} --target=host 2>&1 | count 0

!m = tensor<?x?xf32>
func.func @two_products(%a: !m, %b: !m) -> !m {
  // CHECK: :[[@LINE+1]]:{{.*}} remark: not fused with its consumer: {{.+}}
  %p = tile.matmul %a, %b : !m, !m -> !m
  %q = tile.matmul %p, %b : !m, !m -> !m
  return %q : !m
}

!image = tensor<?x?x?xf32>
func.func @two_sums(%a: !image, %b: !image, %c: !m) -> !m {
  // CPU: :[[@LINE+1]]:{{.*}} no panels: it has several reduction loops
  %r = linalg.batch_reduce_matmul ins(%a, %b : !image, !image) outs(%c : !m) -> !m
  return %r : !m
}

func.func @depthwise(%x: tensor<1x8x4xf32>, %filter: tensor<3x4xf32>, %y: tensor<1x6x4xf32>) -> tensor<1x6x4xf32> {
  // GPU: :[[@LINE+1]]:{{.*}} no staging in shared memory: its tiles are too small to gain from that
  %r = linalg.depthwise_conv_1d_nwc_wc ins(%x, %filter : tensor<1x8x4xf32>, tensor<3x4xf32>)
                                       outs(%y : tensor<1x6x4xf32>) -> tensor<1x6x4xf32>
  return %r : tensor<1x6x4xf32>
}
