// RUN: tile-opt %s --tile-bufferize | FileCheck %s

// CHECK: memref.copy %arg0, %[[X:alloc.*]] :
// CHECK: memref.copy %arg1, %[[Y:alloc.*]] :
// CHECK: memref.copy %[[X]], %arg1
// CHECK: memref.copy %[[Y]], %arg0
func.func @swap(%a: memref<5xf32>, %b: memref<5xf32>) {
  %x = tile.load %a : memref<5xf32> -> tensor<5xf32>
  %y = tile.load %b : memref<5xf32> -> tensor<5xf32>
  tile.store %x, %b : tensor<5xf32>, memref<5xf32>
  tile.store %y, %a : tensor<5xf32>, memref<5xf32>
  return
}
