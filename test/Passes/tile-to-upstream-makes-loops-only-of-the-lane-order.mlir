// RUN: tile-opt %s --convert-tile-to-linalg --tile-fuse-epilogue --convert-tile-to-upstream \
// RUN:   | FileCheck %s --implicit-check-not=" tile."

// CHECK-LABEL: func @columns
// CHECK-NOT: scf.for
// CHECK-COUNT-3: linalg.generic
// CHECK-NOT: scf.for
func.func @columns(%a: tensor<3x5xf32>) -> tensor<5xf32> {
  %s = tile.sum %a axis 0 : tensor<3x5xf32> -> tensor<5xf32>
  %r = tile.relu %s : tensor<5xf32> -> tensor<5xf32>
  return %r : tensor<5xf32>
}

// CHECK-LABEL: func @rows
// CHECK: memref.alloc() : memref<64xf32>
// CHECK: scf.for
func.func @rows(%a: tensor<3x5xf32>) -> tensor<3xf32> {
  %s = tile.sum %a axis 1 : tensor<3x5xf32> -> tensor<3xf32>
  return %s : tensor<3xf32>
}
