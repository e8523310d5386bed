// RUN: tile-run %s --target=all --vlen=128 --input=2 --input=3 --input=0 | FileCheck %s

// CHECK: output 0: 2xf32 = [6 15]
// CHECK: output 1: 6xf32 = [1 2 3 4 5 6]
!view = memref<?x?xf32>
func.func @f(%m: index, %n: index, %out: memref<6xf32>) -> tensor<?xf32> {
  %values = arith.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]> : tensor<6xf32>
  %flat = tensor.cast %values : tensor<6xf32> to tensor<?xf32>
  %rows = tensor.expand_shape %flat [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  %buffer = memref.cast %out : memref<6xf32> to memref<?xf32>
  %view = memref.expand_shape %buffer [[0, 1]] output_shape [%m, %n] : memref<?xf32> into !view
  tile.store %rows, %view : tensor<?x?xf32>, !view
  %sums = tile.sum %rows axis 1 : tensor<?x?xf32> -> tensor<?xf32>
  return %sums : tensor<?xf32>
}
