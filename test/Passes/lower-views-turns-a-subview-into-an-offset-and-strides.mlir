// RUN: tile-opt %s --tile-lower-views | FileCheck %s

!view = memref<2x3xf32, strided<[7, 2], offset: 9>>

// CHECK: %[[VIEW:.*]] = memref.reinterpret_cast {{.*}} offset: [9], sizes: [2, 3], strides: [7, 2]
// CHECK-NEXT: memref.load %[[VIEW]]
func.func @corner(%m: memref<5x7xf32>, %i: index) -> f32 {
  %view = memref.subview %m[1, 2] [2, 3] [1, 2] : memref<5x7xf32> to !view
  %x = memref.load %view[%i, %i] : !view
  return %x : f32
}
