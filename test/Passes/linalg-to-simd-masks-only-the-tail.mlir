// RUN: tile-opt %s --convert-linalg-to-simd=isa=avx2 | FileCheck %s
// RUN: tile-opt %s --convert-linalg-to-simd | FileCheck %s --check-prefix=ANY
// RUN: not tile-opt %s --convert-linalg-to-simd=isa=mmx 2>&1 | FileCheck %s --check-prefix=BAD

// CHECK-LABEL: func @square(
// CHECK-NOT: linalg.generic
// CHECK: call @[[LOOPS:tile.loops.[0-9]+]](
// CHECK: func private @[[LOOPS]]({{.*}}+avx2
// CHECK: llvm.load {{.*}} -> vector<32xf32>
// CHECK: arith.mulf {{.*}} : vector<32xf32>
// CHECK: llvm.intr.masked.load {{.*}} -> vector<8xf32>
// CHECK: llvm.intr.masked.store

// ANY: llvm.call @__tile_x86_level()
// ANY-COUNT-3: call @tile.loops.

// BAD: error: unknown instruction set 'mmx'
#each = affine_map<(i) -> (i)>
func.func @square(%m: memref<?xf32>) {
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%m : memref<?xf32>) {
  ^bb0(%x: f32):
    %r = arith.mulf %x, %x : f32
    linalg.yield %r : f32
  }
  return
}
