// RUN: tile-compile %s --target=host --march=x86-64-v4 -o - | FileCheck %s

// The last of 17 elements lies at byte 32. It is read as AVX-512 assembly, since
// not every machine can run that.
// CHECK-NOT: {{(movl|vmovd|movq|vmovq).*, 32\(%r[^s]}}
// CHECK: {{(movw|vpextrw).*, 32\(}}
// CHECK-NOT: {{(movl|vmovd|movq|vmovq).*, 32\(%r[^s]}}
func.func @narrow(%x: tensor<17xi32>) -> tensor<17xi16> {
  %y = arith.trunci %x : tensor<17xi32> to tensor<17xi16>
  return %y : tensor<17xi16>
}
