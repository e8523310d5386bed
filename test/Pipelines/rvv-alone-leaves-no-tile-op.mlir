// RUN: tile-opt %s --convert-linalg-to-rvv | FileCheck %s --implicit-check-not=" tile."
// RUN: tile-opt %s --convert-linalg-to-rvv --convert-rvv-to-llvm --convert-scf-to-cf \
// RUN:   | mlir-opt --convert-to-llvm --reconcile-unrealized-casts | mlir-translate --mlir-to-llvmir \
// RUN:   | FileCheck %s --check-prefix=LLVM

// CHECK: %[[PANELS:.*]] = memref.alloc
// CHECK: rvv.
// CHECK: memref.dealloc %[[PANELS]]
// LLVM: call {{.*}} @llvm.riscv.vf
func.func @product(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}
