// Tiles, peels and vectorizes upstream.mlir. Whole tiles need no masks, and
// accumulators stay in registers. baselines.py fills in the sizes for each core.
!op = !transform.any_op
!loop = !transform.op<"scf.for">
!size = !transform.param<i64>

module attributes {transform.with_named_sequence} {
  transform.named_sequence @clean(%root: !op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %functions {
      transform.apply_patterns.canonicalization
      transform.apply_patterns.linalg.tiling_canonicalization
    } {apply_cse} : !op
    transform.yield
  }

  transform.named_sequence @strips(%root: !op {transform.readonly}) {
    %streams = transform.structured.match attributes {stream} in %root : (!op) -> !op
    %strip, %strips = transform.structured.tile_using_for %streams tile_sizes [$strip] : (!op) -> (!op, !loop)
    %peeled:2 = transform.loop.peel %strips : (!loop) -> (!op, !op)

    %dot = transform.structured.match attributes {dot} in %root : (!op) -> !op
    %start, %step, %combine, %steps = transform.structured.tile_reduction_using_for %dot
      by tile_sizes = [$strip] : (!op) -> (!op, !op, !op, !loop)
    %parts = transform.merge_handles %start, %step, %combine : !op
    transform.annotate %parts "stream" : !op
    %peeled_steps:2 = transform.loop.peel %steps : (!loop) -> (!op, !op)

    transform.include @clean failures(propagate) (%root) : (!op) -> ()
    %tiles = transform.structured.match attributes {stream} in %root : (!op) -> !op
    transform.structured.vectorize %tiles vector_sizes [$strip] : !op
    transform.yield
  }

  // Register blocks, for the part of the layer that is inside `scope`.
  transform.named_sequence @blocks(%root: !op {transform.readonly}, %scope: !op {transform.readonly},
                                   %rows: !size {transform.readonly}) {
    %epilogue = transform.structured.match attributes {epilogue} in %scope : (!op) -> !op
    %block, %down, %across = transform.structured.fuse %epilogue tile_sizes [%rows, $columns]
      : (!op, !size) -> (!op, !loop, !loop)
    %peeled:2 = transform.loop.peel %across : (!loop) -> (!op, !op)
    transform.include @clean failures(propagate) (%root) : (!op) -> ()

    %products = transform.structured.match ops{["linalg.matmul"]} in %scope : (!op) -> !op
    %steps, %depth = transform.structured.tile_using_for %products tile_sizes [0, 0, 1] : (!op) -> (!op, !loop)
    transform.structured.vectorize %steps vector_sizes [%rows, $columns, 1] {create_named_contraction} : !op, !size
    %others = transform.structured.match attributes {block} in %scope : (!op) -> !op
    transform.structured.vectorize %others vector_sizes [%rows, $columns] : !op, !size
    transform.yield
  }

  // The rows that fill no block go one at a time, so that only columns are masked.
  transform.named_sequence @layer(%root: !op {transform.readonly}) {
    %epilogue = transform.structured.match attributes {epilogue} in %root : (!op) -> !op
    %band, %bands = transform.structured.fuse %epilogue tile_sizes [$rows, 0] : (!op) -> (!op, !loop)
    %whole, %rest = transform.loop.peel %bands : (!loop) -> (!op, !op)
    transform.include @clean failures(propagate) (%root) : (!op) -> ()
    %rows = transform.param.constant $rows : i64 -> !size
    %one = transform.param.constant 1 : i64 -> !size
    transform.include @blocks failures(propagate) (%root, %whole, %rows) : (!op, !op, !size) -> ()
    transform.include @blocks failures(propagate) (%root, %rest, %one) : (!op, !op, !size) -> ()
    transform.yield
  }

  transform.named_sequence @on_tensors(%root: !op {transform.readonly}) {
    transform.include @strips failures(propagate) (%root) : (!op) -> ()
    transform.include @layer failures(propagate) (%root) : (!op) -> ()
    %functions = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %functions {
      transform.apply_patterns.vector.transfer_permutation_patterns
      transform.apply_patterns.vector.lower_masked_transfers
      transform.apply_patterns.vector.sink_ops
    } : !op
    transform.include @clean failures(propagate) (%root) : (!op) -> ()

    %loops = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.foreach %loops : !op {
    ^bb0(%loop: !op):
      transform.apply_licm to %loop : !op
      transform.loop.hoist_loop_invariant_subsets %loop : !op
    }
    transform.include @clean failures(propagate) (%root) : (!op) -> ()
    transform.apply_patterns to %functions {
      transform.apply_patterns.vector.lower_contraction lowering_strategy = "outerproduct"
      transform.apply_patterns.vector.lower_outerproduct
      transform.apply_patterns.vector.lower_multi_reduction lowering_strategy = "innerreduction"
    } : !op
    transform.yield
  }

  // Loads the left operand as scalars. LLVM splats a one-lane vector very slowly.
  transform.named_sequence @on_buffers(%root: !op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %functions {
      transform.apply_patterns.vector.lower_transfer max_transfer_rank = 1
      transform.apply_patterns.vector.sink_mem_ops
      transform.apply_patterns.canonicalization
    } : !op
    transform.yield
  }
}
