// RUN: tile-compile %s --target=host --march=x86-64-v4 -o - | FileCheck %s

// LLVM 22 would widen a masked store that it finds to have one lane. This reads
// the assembly, since not every machine can run AVX-512.
// CHECK: cmpq $1,
// CHECK: vpextrw $0, %xmm{{[0-9]+}}, (
func.func @narrow(%x: tensor<17xi32>) -> tensor<17xi16> {
  %y = arith.trunci %x : tensor<17xi32> to tensor<17xi16>
  return %y : tensor<17xi16>
}
