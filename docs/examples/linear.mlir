// A fully connected layer: relu(x * weights + bias), with one bias a column.
func.func @linear(%x: tensor<?x?xf32>, %weights: tensor<?x?xf32>, %bias: tensor<?xf32>) -> tensor<?x?xf32> {
  %product = tile.matmul %x, %weights : tensor<?x?xf32>, tensor<?x?xf32> -> tensor<?x?xf32>
  %biased = tile.add %product, %bias : tensor<?x?xf32>, tensor<?xf32> -> tensor<?x?xf32>
  %y = tile.relu %biased : tensor<?x?xf32> -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
