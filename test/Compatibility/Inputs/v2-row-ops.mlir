!m = tensor<2x3xf32>

func.func @main() {
  %x = arith.constant dense<[[3.0, -1.0, 4.0], [1.0, 5.0, -9.0]]> : !m
  %high = tile.amax %x axis 1 keep : !m -> tensor<2x1xf32>
  %low = tile.amin %x axis 0 : !m -> tensor<3xf32>
  %first = tile.argmax %x axis 1 : !m -> tensor<2xi64>
  %last = tile.argmin %x : !m -> i64
  %total = tile.sum %x axis 0 keep : !m -> tensor<1x3xf32>
  %squares = tile.dot %x, %x axis 1 keep : !m, !m -> tensor<2x1xf32>
  %running = tile.cumsum %x axis 1 : !m -> !m
  %taken = tile.gather %low, %first axis 0 : tensor<3xf32>, tensor<2xi64> -> tensor<2xf32>
  %buffer = memref.alloca() : memref<3xf32>
  tile.store %low, %buffer : tensor<3xf32>, memref<3xf32>
  %from = arith.constant -1 : index
  %seven = arith.constant 7.0 : f32
  %padded = tile.load %buffer[%from] pad %seven : memref<3xf32> -> tensor<5xf32>
  %places = tile.add %first, %last : tensor<2xi64>, i64 -> tensor<2xi64>
  tile.print %high : tensor<2x1xf32>
  tile.print %places : tensor<2xi64>
  tile.print %total : tensor<1x3xf32>
  tile.print %squares : tensor<2x1xf32>
  tile.print %running : !m
  tile.print %taken : tensor<2xf32>
  tile.print %padded : tensor<5xf32>
  return
}
