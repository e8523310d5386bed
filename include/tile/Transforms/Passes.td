// Passes that stay within the tile, linalg and buffer dialects.

include "mlir/Pass/PassBase.td"

// The linalg dialect brings affine, arith, math, memref and tensor with it. A pass
// on "" runs on any op, so that it fits any level of another compiler's pipeline.
class TilePass<string flag, string op = "func::FuncOp"> : Pass<flag, op> {
  let dependentDialects = ["tile::TileDialect", "scf::SCFDialect"];
}

def DropSchedulesPass : TilePass<"tile-drop-schedules", "ModuleOp"> {
  let summary = "Remove the transform dialect's ops from a module";
  let description = [{
    `--transform-interpreter` leaves its schedule beside the kernels. Compiling
    never applies one.
  }];
}

def BindExternalCallsPass : TilePass<"tile-bind-external-calls", "ModuleOp"> {
  let summary = "Turn calls of declared functions into tile.external_call";
  let description = [{
    A tensor is passed as a buffer of its own. The callee may write any buffer,
    unless that is a constant or its argument has `bufferization.access = "read"`.
    It returns nothing, or one scalar.
  }];
}

def CheckInputPass : TilePass<"tile-check-input", "ModuleOp"> {
  let summary = "Refuse what no target can compile";
  let description = [{
    Reports foreign ops, unranked or oversized types, and public functions that
    C cannot name or call, each at its source location.
  }];
}

def InlineCallsPass : TilePass<"tile-inline-calls", "ModuleOp"> {
  let summary = "Inline every call and drop the private functions";
  let description = [{
    Later passes then see which buffers are the same. Recursion is an error, and so
    is a call without a body.
  }];
}

def DropSignsPass : TilePass<"tile-drop-signs", "ModuleOp"> {
  let summary = "Make every integer type signless";
  let description = [{
    Front ends keep `ui8` and its like in their arrays, and cast each element to
    compute on it. The casts go, and an unsigned argument or result is marked
    `tile.unsigned`, which changes only its type in the C interface.
  }];
}

def DecomposeInputPass : TilePass<"tile-decompose-input", "ModuleOp"> {
  let summary = "Rewrite the ops of front ends into those that later passes know";
  let description = [{
    Affine loops and accesses become `scf` and `memref` ops, and `linalg.softmax`,
    `pack` and `unpack` take upstream's decompositions. An `ml_program.global`
    becomes a constant, and `materialize_in_destination` a `tile.store`.
    `scf.parallel` becomes a grid, or with reductions a loop. A grid that holds a
    `memref.atomic_rmw` runs in order. It runs after `--tile-inline-calls`.
  }];
  let options = [
    Option<"keepScans", "keep-scans", "bool", "false",
           "Leave each tile.cumsum, for a back end that takes it whole">,
    Option<"placesInOnePass", "places-in-one-pass", "bool", "false",
           "Find an extreme and its place together, which saves a GPU launches">];
}

def ShareWeightsPass : TilePass<"tile-share-weights", "ModuleOp"> {
  let summary = "Hold each large constant once, as bytes";
  let description = [{
    Large constants with equal contents come to use one `dense_resource`, which no
    upstream fold copies. Small ones and splats become `dense`, so that they fold.
  }];
}

def ZeroUndefinedPass : TilePass<"tile-zero-undefined"> {
  let summary = "Fill with zeros what might be read before it is written";
  let description = [{
    A `tensor.empty`, `memref.alloc` or `memref.alloca` is left alone if it is
    written whole first.
  }];
}

def SeedBiasPass : TilePass<"tile-seed-bias", ""> {
  let summary = "Start a matmul's accumulator from its bias (changes bits)";
  let description = [{
    Rewrites `tile.add` of a `tile.matmul` that has no other use and no
    accumulator into one `tile.matmul`. The bias then takes part in every
    rounding, so results differ from the default, in the same way on every
    target. It runs before `--convert-tile-to-linalg`.
  }];
}

def ExpandTensorCoresPass : TilePass<"tile-expand-tensor-cores"> {
  let summary = "Compute what tensor cores would, with plain arithmetic";
  let description = [{
    A `tile.fused` on buffers whose step is a `tile.tensor_core_step` comes to take
    a whole group of products in each step, in f64, from padded copies of its factors.
  }];
}

def GuardAccessesPass : TilePass<"tile-guard-accesses"> {
  let summary = "Check the indices and extents of upstream ops at run time";
  let description = [{
    Puts a `tile.require` before each tensor, memref, linalg, loop or integer
    division op that could otherwise leave its buffer, hang or trap. In a linalg
    body the check is a `cf.assert`.
  }];
  let dependentDialects = ["tile::TileDialect", "scf::SCFDialect",
                           "cf::ControlFlowDialect"];
}

def NormalizeUpstreamPass : TilePass<"tile-normalize-upstream"> {
  let summary = "Bring upstream ops to the forms that the back ends read";
  let description = [{
    Named linalg ops, splats, pads and arithmetic on tensors become
    `linalg.generic`. Fast-math flags are dropped, and each `arith.truncf` gets
    an explicit rounding mode, which keeps canonicalization from merging it with
    the conversion before it. Overflow, long shifts, saturating casts and the sign
    of a computed NaN get their one value, and the math functions are expanded
    into basic arithmetic.

    A constant is transposed at once, and a reshape of a linalg result becomes
    indexing maps where it can, so that fusion sees through it.
  }];
  let options = [
    Option<"fpContract", "fp-contract", "bool", "false",
           "Turn an upstream multiply and the add that uses it into an FMA">,
    Option<"tileSums", "tile-sums", "bool", "false",
           "Give upstream's float sums the lane order, and at least f32">,
    Option<"quickMath", "quick-math", "bool", "false",
           "Take the shorter formulas for exp, erf and tanh, which are less accurate">];
}

def SerializeGridPass : TilePass<"tile-serialize-grid"> {
  let summary = "Run the grid on one CPU thread";
  let description = [{
    `scf.forall` becomes `scf.for`, `tile.atomic_add` a load, an add and a
    store, and `tile.shared` a mark on the `tile.print` ops that it reaches.
  }];
}

def PrepareThreadsPass : TilePass<"tile-prepare-threads", "ModuleOp"> {
  let summary = "Keep the outermost grids and their atomics for CPU threads";
  let description = [{
    Takes the place of `--tile-serialize-grid`, which it follows for a grid that
    prints, has one iteration or is inside another. A grid with `shared_outs`
    comes to store its slices to buffers.
  }];
  let options = [
    Option<"count", "count", "unsigned", "0",
           "The threads to use by default; 0 is one for each processor">];
}

def CarryInBuffersPass : TilePass<"tile-carry-in-buffers"> {
  let summary = "Hold each tile that crosses a loop or branch in one buffer";
  let description = [{
    A region loads its carried tiles first and stores them last, so a swap needs
    no special case and no iteration allocates. A tile whose extents may change
    is carried as a buffer that is resized at each store.
  }];
}

def BindInterfacePass : TilePass<"tile-bind-interface", "ModuleOp"> {
  let summary = "Give each function the buffers of its C interface";
  let description = [{
    A tensor argument becomes a buffer that is loaded, and a tensor result a
    trailing buffer argument that is stored to. A function with dynamic result
    extents gets a companion, `NAME_shapes`, that returns them.
  }];
}

def HoistChecksPass : TilePass<"tile-hoist-checks"> {
  let summary = "Check extents before anything is written";
  let description = [{
    Resolves extents to the arguments that they come from, and moves each
    `tile.require` that depends on nothing else to the top of the function. A
    check under a branch or a counted loop takes that condition along.
  }];
}

def FuseEpiloguePass : TilePass<"tile-fuse-epilogue", ""> {
  let summary = "Fuse elementwise ops with each other and with reductions";
  let description = [{
    Works on linalg ops on tensors. Elementwise ops after a reduction join it in
    a `tile.fused` and run once, on the finished accumulator. Those before a dot
    or sum join its loop. Bodies are concatenated and never simplified, so no
    bit changes. A value with other uses becomes one more output.
  }];
  let options = [
    Option<"explain", "explain", "bool", "false",
           "Say in a remark why an op does not join its consumer">];
}

def BufferizePass : TilePass<"tile-bufferize", "ModuleOp"> {
  let summary = "One-shot bufferization, with every load and store a copy";
  let dependentDialects = ["tile::TileDialect", "scf::SCFDialect",
                           "bufferization::BufferizationDialect"];
}

def ElideCopiesPass : TilePass<"tile-elide-copies"> {
  let summary = "Read and write buffers in place where that is unobservable";
  let description = [{
    Replaces a temporary by the buffer that it is copied from or to, if no
    access in between could tell. Then records, for each result, the arguments
    that the caller may pass in its place.
  }];
}

def OrderOverlapsPass : TilePass<"tile-order-overlaps"> {
  let summary = "Keep loop order in the ops whose operands overlap";
  let description = [{
    Back ends assume that an op's iterations are independent. One that writes
    where it also reads, or through strides that make elements coincide, becomes
    plain loops, behind a run-time test if it may not. A copy goes through a
    temporary.
  }];
}

def CountLoopsPass : TilePass<"tile-count-loops"> {
  let summary = "Count the iterations of each loop whose counter could wrap";
  let description = [{
    Such an `scf.for` or `scf.forall` comes to run from zero by one, and to
    compute its own counter from that.
  }];
}

def ClipWindowsPass : TilePass<"tile-clip-windows", "ModuleOp"> {
  let summary = "Replace windows by views that stay inside their buffers";
  let description = [{
    An elementwise op is cut into boxes in which each window is all inside or
    all outside, and needs no buffer. Any other op reads and writes a window in
    place if it is inside, and through a padded temporary if not.
  }];
}

class TaskPass<string flag> : TilePass<flag, "ModuleOp"> {
  let dependentDialects = ["tile::TileDialect", "scf::SCFDialect",
                           "LLVM::LLVMDialect"];
  let options = [
    Option<"grain", "grain", "uint64_t", "0",
           "The fewest element operations that are worth a task; 0 is the default">];
}

def SplitWeightsPass : TilePass<"tile-split-weights"> {
  let summary = "Make a grid of each product with large constant weights";
  let description = [{
    An iteration takes a piece of the weights' columns whose size is static, so that back ends
    still pack them while compiling. If the pieces are too few for the threads, rows are divided too.
    It runs before `--tile-outline-grids`.
  }];
}

def OutlineGridsPass : TaskPass<"tile-outline-grids"> {
  let summary = "Move each grid on buffers into a task function";
  let description = [{
    A task function does a range of iterations, and `--convert-kernel-to-llvm`
    divides a call of it among threads. The number of parts follows at run time
    from the work of the middle iteration. A grid that is known to be small
    becomes `scf.for`. It runs before `--tile-clip-windows`.
  }];
}

def SplitNestsPass : TaskPass<"tile-split-nests"> {
  let summary = "Move large linalg and tile.fused ops into task functions";
  let description = [{
    An op outside any task is cut along its outermost parallel loop that is long
    enough at run time. A dot or sum of everything is cut between the blocks of
    the lane order. It runs after `--tile-clip-windows`.
  }];
}

def FreeOrdersPass : TilePass<"tile-free-orders"> {
  let summary = "Give the lane order to the reductions whose order does not show";
  let description = [{
    Maxima and minima with their places, and sums, products and logic on integers,
    become a `tile.fused lanes` with a combiner, if they run along the last
    dimensions of buffers. The bits stay those of loop order.
  }];
  let options = [
    Option<"trackNaNs", "track-nans", "bool", "false",
           "Reduce with maxnumf for maximumf, and notice NaNs in a second accumulator">];
}

def SeparateChecksPass : TilePass<"tile-separate-checks"> {
  let summary = "Check all of a linalg op's iterations before it runs";
  let description = [{
    The asserts in a body, such as a gather's range checks, become reductions over the
    loops that they depend on. If they all hold, the op runs without them, and so in vectors.
    Otherwise it runs as plain loops, which meet the first failure.
  }];
}

def GatherWindowsPass : TilePass<"tile-gather-windows"> {
  let summary = "Turn each convolution into matmuls, a block of pixels at a time";
  let description = [{
    The windows of a block are copied side by side into a temporary that fits the
    cache. Each output stays one chain in loop order.

    A depthwise convolution or a pooling instead runs on a few planes at a time, and pads only those.
    It takes all the rows of a narrow plane as one, and a maximum goes first down and then across.
  }];
  let options = [
    Option<"grids", "grids", "bool", "false", "Let threads share the blocks, as an scf.forall">,
    Option<"scanForNaNs", "scan-for-nans", "bool", "false",
           "Pool with maxnumf for maximumf wherever a block has no NaN">];
}

def FuseRowsPass : TilePass<"tile-fuse-rows"> {
  let summary = "Run the ops that share their rows on one block of rows at a time";
  let description = [{
    A sequence of reductions and elementwise ops on buffers, such as a softmax and
    the matmuls on either side of it, moves into one loop. The temporaries that only
    it uses shrink to a block.
  }];
  let options = [
    Option<"grids", "grids", "bool", "false", "Let threads share the blocks, as an scf.forall">,
    Option<"onChip", "on-chip", "bool", "false",
           "Make a grid for a GPU, with the temporaries in shared memory">];
}

def LowerAtomicsPass : TilePass<"tile-lower-atomics"> {
  let summary = "Make the atomic adds of a task function atomic";
  let description = [{
    A task that runs alone, or adds to a temporary of its own, keeps the plain
    add. It runs after `--tile-clip-windows`.
  }];
}

def PlanMemoryPass : TilePass<"tile-plan-memory"> {
  let summary = "Place temporaries on the stack or in reusable heap slots";
  let description = [{
    Small static buffers go to the top of the function's frame. The others
    become `tile.scratch` ops; those that are never live together share a slot.
  }];
  let options = [
    Option<"stackBytes", "stack-bytes", "int64_t", "16384",
           "The most stack that one function's temporaries take">];
}

def MergeScratchPass : TilePass<"tile-merge-scratch"> {
  let summary = "Lay a function's temporaries out in one block";
  let description = [{
    Each `tile.scratch` whose size is known before the first of them becomes a
    view of one block. Those that are never live together share bytes.
  }];
}

def ExpandArithPass : TilePass<"tile-expand-arith"> {
  let summary = "Spell out the arithmetic on which targets disagree";
  let description = [{
    Arithmetic on f16 and bf16 goes through f32, with conversions in integer
    ops, and float maxima and minima become comparisons. A division that rounds up
    or down becomes one that truncates, which vector units have.
  }];
  let options = [
    Option<"keepBF16", "keep-bf16", "bool", "false",
           "Keep conversions between bf16 and f32">,
    Option<"keepF16", "keep-f16", "bool", "false",
           "Keep conversions between f16 and f32">,
    Option<"keepMaxNum", "keep-maxnum", "bool", "false",
           "Keep arith.maxnumf and arith.minnumf">,
    Option<"compareOnce", "compare-once", "bool", "false",
           "Take a maximum or minimum with a constant in one comparison">];
}
