func.func @add(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %sum = tile.add %a, %b : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  return %sum : tensor<?xf32>
}
