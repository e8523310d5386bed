// RUN: tile-opt %s --tile-elide-copies | FileCheck %s

// CHECK-LABEL: func @unchanged(
// CHECK-NEXT: memref.load %arg0[%arg1]
func.func @unchanged(%m: memref<5xf32>, %i: index) -> f32 {
  %copy = memref.alloc() : memref<5xf32>
  memref.copy %m, %copy : memref<5xf32> to memref<5xf32>
  %x = memref.load %copy[%i] : memref<5xf32>
  return %x : f32
}

// CHECK-LABEL: func @overwritten(
// CHECK: memref.copy %arg0, %[[COPY:.*]] :
// CHECK-NEXT: memref.store
// CHECK-NEXT: memref.load %[[COPY]][%arg1]
func.func @overwritten(%m: memref<5xf32>, %i: index, %new: f32) -> f32 {
  %copy = memref.alloc() : memref<5xf32>
  memref.copy %m, %copy : memref<5xf32> to memref<5xf32>
  memref.store %new, %m[%i] : memref<5xf32>
  %x = memref.load %copy[%i] : memref<5xf32>
  return %x : f32
}
