// An assert in a linalg body must fail at its own iteration, which no vector
// loop can do. So the conditions are tested first, each over only the loops
// that it depends on. For an embedding, out[i, j] = table[ids[i], j]:
//
//   if ids[i] < rows for each i, and j < columns for each j
//     the op without its asserts
//   else
//     the op as plain loops, which meet the first failure
//
// A condition on what a checked load or division gives waits for a later round,
// which runs only if the earlier ones hold.

#include "tile/Transforms/Passes.h"

#include "../Input/Outputs.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Scalars.h"
#include "tile/Transforms/Views.h"

namespace tile {
#define GEN_PASS_DEF_SEPARATECHECKSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Fewer iterations are quicker in plain loops.
static constexpr int64_t kFewestIterations = 16;

namespace {

/// Conditions that one reduction tests.
struct Test {
  SmallVector<unsigned> loops;
  Values conditions;
  SetVector<Value> sources;
};

using Round = SmallVector<Test, 2>;

class Separator {
public:
  Separator(linalg::GenericOp op, const Nest &nest)
      : op(op), nest(nest), stage(nest.reduces() ? nest.step : nest.finish),
        b(op) {}

  /// Whether the op has asserts, and all can be tested ahead of it.
  bool read();
  void rewrite();

private:
  bool add(cf::AssertOp check, cf::AssertOp &firstOfRound);
  Value emit(const Test &test, Value flag);

  linalg::GenericOp op;
  const Nest &nest;
  const Stage &stage;
  ScalarBuilder b;
  SmallVector<Round, 0> rounds;
};

} // namespace

bool Separator::add(cf::AssertOp check, cf::AssertOp &firstOfRound) {
  SetVector<Value> sources = sourcesOf(check.getArg(), stage.body);
  if (llvm::any_of(stage.accumulatorsIn(),
                   [&](Value held) { return sources.contains(held); }))
    return false;
  if (!firstOfRound || llvm::any_of(sources, [&](Value source) {
        Operation *producer = source.getDefiningOp();
        return producer && producer->getBlock() == stage.body &&
               !isPure(producer) && firstOfRound->isBeforeInBlock(producer);
      })) {
    firstOfRound = check;
    rounds.emplace_back();
  }
  SmallVector<unsigned> loops =
      llvm::filter_to_vector(llvm::seq(nest.numLoops()), [&](unsigned loop) {
        return llvm::any_of(stage.reads, [&](const Access &read) {
          return sources.contains(read.element) &&
                 read.map.isFunctionOfDim(loop);
        });
      });
  Round &round = rounds.back();
  Test *test =
      llvm::find_if(round, [&](Test &each) { return each.loops == loops; });
  if (test == round.end())
    test = &round.emplace_back(Test{loops, {}, {}});
  test->conditions.push_back(check.getArg());
  test->sources.insert_range(sources);
  return true;
}

bool Separator::read() {
  int64_t iterations = 1;
  for (unsigned loop : llvm::seq(nest.numLoops())) {
    int64_t extent = nest.staticExtent(loop);
    iterations =
        std::min(kFewestIterations,
                 iterations * (ShapedType::isDynamic(extent)
                                   ? kFewestIterations
                                   : std::min(extent, kFewestIterations)));
  }
  if (iterations < kFewestIterations || !op.hasPureBufferSemantics() ||
      op->hasAttr(kAtomicAttr) ||
      llvm::any_of(
          op->getOperands(),
          [](Value each) { return each.getDefiningOp<WindowOp>(); }))
    return false;
  cf::AssertOp firstOfRound;
  return llvm::all_of(stage.computation(),
                      [&](Operation *each) {
                        if (auto check = dyn_cast<cf::AssertOp>(each))
                          return add(check, firstOfRound);
                        return each->getNumRegions() == 0 &&
                               (isMemoryEffectFree(each) ||
                                isa<memref::LoadOp>(each));
                      }) &&
         !rounds.empty();
}

/// Whether the conditions hold in every iteration, of which there are some.
Value Separator::emit(const Test &test, Value flag) {
  MLIRContext *context = b.getContext();
  auto count = static_cast<unsigned>(test.loops.size());
  SmallVector<AffineExpr> own(nest.numLoops(), b.getAffineConstantExpr(0));
  for (auto [position, loop] : llvm::enumerate(test.loops))
    own[loop] = b.getAffineDimExpr(position);
  // A reduction needs a loop, if only one of one iteration.
  AffineMap loops = AffineMap::get(std::max(count, 1U), 0, own, context);

  StageBuilder start(context, b.getLoc()), step(context, b.getLoc()),
      finish(context, b.getLoc());
  ScalarBuilder first(b.getLoc(), start.builder()),
      each(b.getLoc(), step.builder());
  IRMapping mapping;
  for (const Access &read : stage.reads)
    if (test.sources.contains(read.element))
      mapping.map(read.element, step.read(read.array, read.map.compose(loops)));
  for (Operation *source : stage.computation())
    if (llvm::any_of(source->getResults(), [&](Value result) {
          return test.sources.contains(result);
        }))
      each.clone(*source, mapping);
  Value holds = each.integer(b.getI1Type(), 1);
  for (Value condition : test.conditions)
    holds = each.both(mapping.lookupOrDefault(condition), holds);
  Type byte = b.getI8Type();
  start.setAccumulator(first.integer(byte, 1));
  step.setAccumulator(each.make<arith::AndIOp>(
      step.accumulator(byte), each.make<arith::ExtUIOp>(byte, holds)));
  finish.write(flag, AffineMap::get(context), finish.accumulator(byte));

  // A loop that only indices depend on takes its extent from a view of the
  // flag.
  Nest all{0,
           loops.getNumDims(),
           /*laneOrder=*/false,
           start.stage(),
           step.stage(),
           finish.stage()};
  for (unsigned position : llvm::seq(all.numReduction)) {
    if (all.extentSource(position).first)
      continue;
    Value extent =
        count == 0 ? b.index(1) : createExtent(b, nest, test.loops[position]);
    step.read(
        b.make<memref::ReinterpretCastOp>(
            flag, OpFoldResult(b.getIndexAttr(0)),
            ArrayRef{getAsOpFoldResult(extent)},
            ArrayRef{OpFoldResult(b.getIndexAttr(0))}),
        b.getMultiDimIdentityMap(all.numReduction).getSliceMap(position, 1));
  }
  all.step = step.stage();
  all.create(b, b.getLoc());
  return b.make<arith::TruncIOp>(b.getI1Type(), b.make<memref::LoadOp>(flag));
}

void Separator::rewrite() {
  Value holds = b.integer(b.getI1Type(), 1);
  for (Value extent : createExtents(b, nest))
    holds = b.both(b.less(b.index(0), extent), holds);
  Value flag = b.make<memref::AllocOp>(MemRefType::get({}, b.getI8Type()));
  for (const Round &round : rounds)
    for (const Test &test : round)
      holds = b.ifElse(
          holds, [&] { return Values{emit(test, flag)}; },
          [&] { return Values{holds}; })[0];

  auto branch = b.make<scf::IfOp>(holds, /*withElseRegion=*/true);
  b.setInsertionPoint(branch.thenYield());
  b.clone(*op)->walk([](cf::AssertOp check) { check.erase(); });
  op->moveBefore(branch.elseYield());
  IRRewriter rewriter(op);
  if (succeeded(linalg::linalgOpToLoops(rewriter, op)))
    op.erase();
}

namespace {

struct SeparateChecks : tile::impl::SeparateChecksPassBase<SeparateChecks> {
  void runOnOperation() override {
    SmallVector<linalg::GenericOp> ops;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (auto generic = dyn_cast<linalg::GenericOp>(op))
        ops.push_back(generic);
      return isa<linalg::LinalgOp, FusedOp>(op) ? WalkResult::skip()
                                                : WalkResult::advance();
    });
    for (linalg::GenericOp op : ops)
      if (std::optional<Nest> nest = Nest::read(op))
        if (Separator separator(op, *nest); separator.read())
          separator.rewrite();
    eraseDeadOps(getOperation());
  }
};

} // namespace
