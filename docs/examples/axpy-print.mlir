// 2 + 5 * 3 in each of four elements.
func.func @seventeen() {
  %five = arith.constant 5.0 : f32
  %threes = arith.constant dense<3.0> : tensor<4xf32>
  %twos = arith.constant dense<2.0> : tensor<4xf32>
  %sum = tile.axpy %five, %threes, %twos : f32, tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  tile.print %sum : tensor<4xf32>
  return
}
