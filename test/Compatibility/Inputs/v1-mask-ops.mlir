func.func @masks(%a: tensor<?xf32>, %limit: f32, %rows: index) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : tensor<?xf32>
  %m = tile.compare "gt" %a, %limit : tensor<?xf32>, f32 -> tensor<?xi1>
  %s = tile.select %m, %limit, %a : tensor<?xi1>, f32, tensor<?xf32> -> tensor<?xf32>
  %r = tile.broadcast %s [%rows, %n] : tensor<?xf32> -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
