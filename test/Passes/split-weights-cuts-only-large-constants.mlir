// RUN: tile-opt %s --tile-split-weights | FileCheck %s

memref.global "private" constant @large : memref<200x150xf32> = dense<1.0>
memref.global "private" constant @small : memref<20x150xf32> = dense<1.0>

// CHECK-LABEL: func @pieces(
// CHECK: scf.forall
// CHECK: memref.subview %{{.*}}[0, %{{.*}}] [200, 64]
// CHECK: } else {
// CHECK: memref.subview %{{.*}}[0, 128] [200, 22]
func.func @pieces(%x: memref<3x200xf32>, %y: memref<3x150xf32>) {
  %w = memref.get_global @large : memref<200x150xf32>
  linalg.matmul ins(%x, %w : memref<3x200xf32>, memref<200x150xf32>) outs(%y : memref<3x150xf32>)
  return
}

// CHECK-LABEL: func @whole(
// CHECK-NOT: scf.forall
func.func @whole(%x: memref<3x20xf32>, %y: memref<3x150xf32>) {
  %w = memref.get_global @small : memref<20x150xf32>
  linalg.matmul ins(%x, %w : memref<3x20xf32>, memref<20x150xf32>) outs(%y : memref<3x150xf32>)
  return
}
