func.func @main() {
  %two = arith.constant 2.0 : f32
  %a = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %v = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %axpy = tile.axpy %two, %a, %v : f32, tensor<2x3xf32>, tensor<3xf32> -> tensor<3xf32>
  tile.print %axpy : tensor<3xf32>
  %dot = tile.dot %a, %a axis 1 : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<2xf32>
  tile.print %dot : tensor<2xf32>
  %t = tile.transpose %a : tensor<2x3xf32> -> tensor<3x2xf32>
  %product = tile.matmul %a, %t : tensor<2x3xf32>, tensor<3x2xf32> -> tensor<2x2xf32>
  %sum = tile.sum %product axis 0 : tensor<2x2xf32> -> tensor<2xf32>
  %nine = arith.constant dense<[0.0, 9.0]> : tensor<2xf32>
  %raised = tile.add %sum, %nine : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  tile.print %raised : tensor<2xf32>

  %five = arith.constant 5.0 : f32
  %0 = tile.mul %v, %v : tensor<3xf32>, tensor<3xf32> -> tensor<3xf32>
  %1 = tile.sub %0, %two : tensor<3xf32>, f32 -> tensor<3xf32>
  %2 = tile.relu %1 : tensor<3xf32> -> tensor<3xf32>
  %half = arith.constant 0.5 : f32
  %3 = tile.div %2, %half : tensor<3xf32>, f32 -> tensor<3xf32>
  %4 = tile.max %3, %half : tensor<3xf32>, f32 -> tensor<3xf32>
  %5 = tile.min %five, %4 : f32, tensor<3xf32> -> tensor<3xf32>
  %6 = tile.cast %5 : tensor<3xf32> -> tensor<3xi16>
  tile.print %6 : tensor<3xi16>

  %c0 = arith.constant 0 : index
  %before = arith.constant -1 : index
  %m = memref.alloca() : memref<3xf32>
  tile.store %v, %m : tensor<3xf32>, memref<3xf32>
  tile.atomic_add %v, %m[%c0] : tensor<3xf32>, memref<3xf32>
  %w = arith.constant dense<[3.0, 8.0, 3.0]> : tensor<3xf32>
  %rest = tile.sub %w, %v : tensor<3xf32>, tensor<3xf32> -> tensor<3xf32>
  %more = tile.sub %rest, %v : tensor<3xf32>, tensor<3xf32> -> tensor<3xf32>
  tile.atomic_add %more, %m : tensor<3xf32>, memref<3xf32>
  %window = tile.load %m[%before] : memref<3xf32> -> tensor<4xf32>
  %shared = tile.shared %window : tensor<4xf32> -> tensor<4xf32>
  tile.print %shared : tensor<4xf32>
  return
}

func.func @other_forms(%s: bf16, %a: tensor<4x?xbf16>, %v: tensor<?xbf16>, %b: tensor<?x4xbf16>,
                       %c: tensor<4xf32>, %m: memref<?x?xf32, strided<[?, 1]>>, %i: index)
    -> (tensor<?xbf16>, f32, f32, tensor<?x?xf32>) {
  %0 = tile.axpy %s, %a, %v atomic : bf16, tensor<4x?xbf16>, tensor<?xbf16> -> tensor<?xbf16>
  %1 = tile.dot %v, %v : tensor<?xbf16>, tensor<?xbf16> -> f32
  %2 = tile.sum %a : tensor<4x?xbf16> -> f32
  %3 = tile.matmul %a, %b, %c : tensor<4x?xbf16>, tensor<?x4xbf16>, tensor<4xf32> -> tensor<4x4xf32>
  tile.store %3, %m[%i, %i] : tensor<4x4xf32>, memref<?x?xf32, strided<[?, 1]>>
  %4 = tile.load %m : memref<?x?xf32, strided<[?, 1]>> -> tensor<?x?xf32>
  return %0, %1, %2, %4 : tensor<?xbf16>, f32, f32, tensor<?x?xf32>
}
