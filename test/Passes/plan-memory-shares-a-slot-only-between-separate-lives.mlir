// RUN: tile-opt %s --tile-plan-memory | FileCheck %s

// CHECK-LABEL: func @temporaries(
// CHECK: tile.scratch slot 0 (%arg1)
// CHECK: tile.scratch slot 1 (%arg1)
// CHECK: tile.scratch slot 0 (%arg1)
func.func @temporaries(%m: memref<?xf32>, %n: index) {
  %first = memref.alloc(%n) : memref<?xf32>
  %second = memref.alloc(%n) : memref<?xf32>
  memref.copy %m, %first : memref<?xf32> to memref<?xf32>
  memref.copy %first, %second : memref<?xf32> to memref<?xf32>
  %third = memref.alloc(%n) : memref<?xf32>
  memref.copy %second, %third : memref<?xf32> to memref<?xf32>
  return
}

// CHECK-LABEL: func @small(
// CHECK-NEXT: memref.alloca() : memref<5xf32>
func.func @small(%m: memref<5xf32>) {
  %t = memref.alloc() : memref<5xf32>
  memref.copy %m, %t : memref<5xf32> to memref<5xf32>
  return
}
