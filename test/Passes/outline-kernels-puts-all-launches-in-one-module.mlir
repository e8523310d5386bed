// RUN: tile-opt %s --convert-linalg-to-gpu --tile-outline-kernels \
// RUN:   | FileCheck %s --implicit-check-not=gpu.module

// CHECK: gpu.module @[[MODULE:[^ ]+]]
// CHECK: gpu.func @[[FLOATS:[^(]+]](
// CHECK: llvm.store {{.*}} : f32
// CHECK: gpu.func @[[BYTES:[^(]+]](
// CHECK: llvm.store {{.*}} : i8
// CHECK: func.func @floats(
// CHECK: gpu.launch_func @[[MODULE]]::@[[FLOATS]]
// CHECK: func.func @bytes(
// CHECK: gpu.launch_func @[[MODULE]]::@[[BYTES]]
module attributes {gpu.container_module} {
  func.func @floats(%a: memref<7xf32>, %b: memref<7xf32>) {
    memref.copy %a, %b : memref<7xf32> to memref<7xf32>
    return
  }

  func.func @bytes(%a: memref<5xi8>, %b: memref<5xi8>) {
    memref.copy %a, %b : memref<5xi8> to memref<5xi8>
    return
  }
}
