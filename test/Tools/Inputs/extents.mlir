func.func @total(%x: tensor<?xf32>) -> f32 {
  %r = tile.sum %x : tensor<?xf32> -> f32
  return %r : f32
}

func.func @relu(%x: tensor<?x4x?xf32>) -> tensor<?x4x?xf32> {
  %r = tile.relu %x : tensor<?x4x?xf32> -> tensor<?x4x?xf32>
  return %r : tensor<?x4x?xf32>
}

func.func @outer(%x: tensor<?x1xf32>, %y: tensor<?xf32>) -> tensor<?x?xf32> {
  %r = tile.mul %x, %y : tensor<?x1xf32>, tensor<?xf32> -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
