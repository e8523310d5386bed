// RUN: tile-opt %s --tile-hoist-checks | FileCheck %s

// CHECK: tile.require {{.*}} "of arguments"
// CHECK: memref.store
// CHECK: tile.require {{.*}} "of data"
func.func @checks(%m: memref<i32>, %x: i32, %rows: index, %columns: index) {
  memref.store %x, %m[] : memref<i32>
  %loaded = memref.load %m[] : memref<i32>
  %kept = arith.cmpi eq, %loaded, %x : i32
  tile.require %kept, "of data"
  %square = arith.cmpi eq, %rows, %columns : index
  tile.require %square, "of arguments"
  return
}
