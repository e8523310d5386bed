!m = tensor<?x?xf32>
!column = tensor<?x1xf32>

func.func @attention(%q: !m, %k: !m, %v: !m, %scale: f32) -> !m {
  %keys = tile.transpose %k : !m -> !m
  %products = tile.matmul %q, %keys : !m, !m -> !m
  %scores = tile.mul %products, %scale : !m, f32 -> !m
  %high = tile.amax %scores axis 1 keep : !m -> !column
  %shifted = tile.sub %scores, %high : !m, !column -> !m
  %e = math.exp %shifted : !m
  %total = tile.sum %e axis 1 keep : !m -> !column
  %weights = tile.div %e, %total : !m, !column -> !m
  %y = tile.matmul %weights, %v : !m, !m -> !m
  return %y : !m
}
