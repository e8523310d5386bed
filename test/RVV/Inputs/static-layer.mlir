!y = tensor<14x96xf32>
func.func @layer(%x: tensor<14x45xf32>, %weights: tensor<45x96xf32>, %bias: tensor<96xf32>) -> !y {
  %product = tile.matmul %x, %weights : tensor<14x45xf32>, tensor<45x96xf32> -> !y
  %biased = tile.add %product, %bias : !y, tensor<96xf32> -> !y
  %y = tile.relu %biased : !y -> !y
  return %y : !y
}
