// A layer, and a schedule that computes it in blocks of 32 by 64.
!m = tensor<128x128xf32>
module attributes {transform.with_named_sequence} {
  func.func @layer(%x: !m, %weights: !m, %bias: tensor<128xf32>) -> !m {
    %product = tile.matmul %x, %weights : !m, !m -> !m
    %biased = tile.add %product, %bias : !m, tensor<128xf32> -> !m
    %y = tile.relu %biased : !m -> !m
    return %y : !m
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %last = transform.structured.match ops{["tile.relu"]} in %root : (!transform.any_op) -> !transform.any_op
    %block, %loops:2 = transform.structured.fuse %last tile_sizes [32, 64]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}
