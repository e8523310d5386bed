// RUN: tile-opt %s --convert-rvv-to-llvm | FileCheck %s

!v = vector<[8]xf32>

// CHECK: %[[BITS:.*]] = llvm.call_intrinsic "llvm.riscv.vsetvli"
// CHECK: %[[VL:.*]] = arith.index_cast %[[BITS]]
// CHECK: %[[LOADED:.*]] = arith.index_cast %[[VL]]
// CHECK-NEXT: %[[X:.*]] = llvm.call_intrinsic "llvm.riscv.vle"({{.*}}, %arg0, %[[LOADED]])
// CHECK: %[[COMPUTED:.*]] = arith.index_cast %[[VL]]
// CHECK-NEXT: %[[R:.*]] = llvm.call_intrinsic "llvm.riscv.vfmul"({{.*}}, %[[X]], %arg1, {{.*}}, %[[COMPUTED]])
// CHECK: %[[STORED:.*]] = arith.index_cast %[[VL]]
// CHECK-NEXT: llvm.call_intrinsic "llvm.riscv.vse"(%[[R]], %arg0, %[[STORED]])
func.func @scale(%p: !llvm.ptr, %s: f32, %n: index) {
  %vl = rvv.setvl %n for !v
  %x = rvv.load %p vl %vl : !llvm.ptr -> !v
  %r = rvv.compute "vfmul"(%x, %s) vl %vl : (!v, f32) -> !v
  rvv.store %r, %p vl %vl : !v, !llvm.ptr
  return
}
