// RUN: tile-run %s --input=1 --input=2 | FileCheck %s --check-prefix=RIGHT
// RUN: sed 's/%%bias_at vl %%vl/%%bias_at vl %%vlmax/' %s | not tile-run - --input=1 --input=2 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FAULT
// RUN: sed 's/%%b) vl %%vl/%%b) vl %%c2/' %s | tile-run - --input=1 --input=2 | FileCheck %s --check-prefix=POISON

// RIGHT: 5xf32 = [3 3 3 3 3]
// FAULT: error: the kernel faulted: it went past the end of argument 1
// POISON: 5xf32 = [3 3 nan nan nan]
!v = vector<[4]xf32>

func.func @add_bias(%x: memref<5xf32>, %bias: memref<5xf32>) {
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %vl = rvv.setvl %c5 for !v
  %vlmax = rvv.setvl for !v
  %x_at = rvv.address %x : memref<5xf32> -> !llvm.ptr
  %bias_at = rvv.address %bias : memref<5xf32> -> !llvm.ptr
  %a = rvv.load %x_at vl %vl : !llvm.ptr -> !v
  %b = rvv.load %bias_at vl %vl : !llvm.ptr -> !v
  %sum = rvv.compute "vfadd"(%a, %b) vl %vl : (!v, !v) -> !v
  rvv.store %sum, %x_at vl %vl : !v, !llvm.ptr
  return
}
