!table = tensor<?xi32>
!ids = tensor<?xi32>

// Each lookup's result is the next one's indices.
func.func @follow(%table: !table, %ids: !ids) -> !ids {
  %once = tile.gather %table, %ids axis 0 : !table, !ids -> !ids
  %twice = tile.gather %table, %once axis 0 : !table, !ids -> !ids
  %thrice = tile.gather %table, %twice axis 0 : !table, !ids -> !ids
  return %thrice : !ids
}

func.func @multiply(%a: tensor<2x16xf16>, %b: tensor<16x2xf16>) -> tensor<2x2xf32> {
  %r = tile.matmul %a, %b : tensor<2x16xf16>, tensor<16x2xf16> -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}
