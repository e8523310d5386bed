// RUN: tile-run %s --target=all --input=2 --input=3 --input=1 --input=0 | FileCheck %s
// RUN: tile-run %s --target=all --input=2 --input=3 --input=1 --input=0 --no-fuse | FileCheck %s

// CHECK: 6xf32 = [7 7 7 7 7 7]
!one = tensor<1xf32>

func.func @f(%alpha: f32, %x: !one, %y: !one, %out: memref<6xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  // Unlike an argument, this has storage that the function may write.
  %temporary = tile.relu %y : !one -> !one
  scf.for %i = %c0 to %c3 step %c1 {
    %j = arith.addi %i, %c3 : index
    %r = tile.axpy %alpha, %x, %y : f32, !one, !one -> !one
    %s = tile.axpy %alpha, %x, %temporary : f32, !one, !one -> !one
    tile.store %r, %out[%i] : !one, memref<6xf32>
    tile.store %s, %out[%j] : !one, memref<6xf32>
  }
  return
}
