// RUN: tile-opt %s --convert-kernels-to-nvvm | FileCheck %s --implicit-check-not=__nv_

// CHECK: llvm.func @multiply_add({{.*}} nvvm.kernel
// CHECK: nvvm.read.ptx.sreg.tid.x
// CHECK: llvm.intr.fma
gpu.module @kernels {
  gpu.func @multiply_add(%m: memref<7xf32>, %s: f32) kernel {
    %i = gpu.thread_id x
    %x = memref.load %m[%i] : memref<7xf32>
    %r = math.fma %x, %s, %s : f32
    memref.store %r, %m[%i] : memref<7xf32>
    gpu.return
  }
}

// CHECK-LABEL: func @on_the_host(
// CHECK-NEXT: math.fma
func.func @on_the_host(%x: f32) -> f32 {
  %r = math.fma %x, %x, %x : f32
  return %r : f32
}
