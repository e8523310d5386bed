!m = tensor<?x?xf32>
!column = tensor<?x1xf32>

func.func @softmax(%x: !m) -> !m {
  %high = tile.amax %x axis 1 keep : !m -> !column
  %shifted = tile.sub %x, %high : !m, !column -> !m
  %e = math.exp %shifted : !m
  %total = tile.sum %e axis 1 keep : !m -> !column
  %y = tile.div %e, %total : !m, !column -> !m
  return %y : !m
}
