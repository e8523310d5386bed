!m = tensor<?x64xf32>
!w = tensor<64x64xf32>

func.func private @layer(%x: !m, %w: !w) -> !m {
  %turned = tile.transpose %w : !w -> !w
  %hidden = tile.matmul %x, %turned : !m, !w -> !m
  %mixed = tile.matmul %hidden, %w : !m, !w -> !m
  %y = tile.add %mixed, %x : !m, !m -> !m
  return %y : !m
}

func.func @layers(%x: !m, %w: !w) -> !m {
  %a = func.call @layer(%x, %w) : (!m, !w) -> !m
  %b = func.call @layer(%a, %w) : (!m, !w) -> !m
  %c = func.call @layer(%b, %w) : (!m, !w) -> !m
  %d = func.call @layer(%c, %w) : (!m, !w) -> !m
  %e = func.call @layer(%d, %w) : (!m, !w) -> !m
  return %e : !m
}
