// RUN: tile-opt %s --convert-kernel-to-llvm=symbol-prefix=my_ \
// RUN:   | FileCheck %s --implicit-check-not=llvm.return

// CHECK: llvm.func @my_check(%arg0: !llvm.ptr, %arg1: i64, %arg2: i1) -> (i32
// CHECK: llvm.cond_br %arg2 {{.*}}^[[PASSED:bb[0-9]+]], ^[[FAILED:bb[0-9]+]]
// CHECK: ^[[PASSED]]:
// CHECK-NEXT: %[[ZERO:.*]] = llvm.mlir.constant(0 : i32)
// CHECK-NEXT: llvm.br ^[[EXIT:bb[0-9]+]](%[[ZERO]] : i32)
// CHECK: ^[[FAILED]]:
// CHECK-NEXT: %[[CODE:.*]] = llvm.mlir.constant({{[1-9]}} : i32)
// CHECK-NEXT: llvm.br ^[[EXIT]](%[[CODE]] : i32)
// CHECK: ^[[EXIT]](%[[STATUS:.*]]: i32):
// CHECK-NEXT: llvm.return %[[STATUS]]
func.func @check(%m: memref<?xf32>, %ok: i1) {
  tile.require %ok, "not ok"
  return
}
