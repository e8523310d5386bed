// Both ops share a launch. The product may overwrite %x, which other threads are casting.
// RUN: tile-compile %s --target=nvvm --emit=header | FileCheck %s --check-prefix=HEADER
// RUN: tile-compile %s --target=nvvm --compile-to=target | FileCheck %s

// HEADER: may be the same array as x.
// CHECK: gpu.launch
// CHECK: arith.trunci
// CHECK-NOT: gpu.launch
// CHECK: gpu.barrier
// CHECK: arith.muli {{.*}} : i64
func.func @f(%x: tensor<6xi64>, %y: tensor<6xi64>) -> (tensor<6xi16>, tensor<6xi64>) {
  %narrow = tile.cast %x : tensor<6xi64> -> tensor<6xi16>
  %product = tile.mul %x, %y : tensor<6xi64>, tensor<6xi64> -> tensor<6xi64>
  return %narrow, %product : tensor<6xi16>, tensor<6xi64>
}
