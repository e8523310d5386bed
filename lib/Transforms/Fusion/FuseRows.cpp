// Nests that share their rows run a block of rows at a time, so that those stay
// close at hand, and a temporary needs only a block's worth:
//
//   for each block of rows
//     scores = q k'        only if scores is then needed nowhere else
//     high   = max of each row of scores
//     e      = exp(scores - high)
//     total  = sum of each row of e
//     out    = (e / total) v
//
// A chain needs a reduction along its rows; elementwise ops alone have been
// fused already. It may have a product at each end, whose other operand every
// block reads again.

#include "tile/Transforms/Passes.h"

#include "../Support/Slices.h"
#include "RowChain.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Views.h"

namespace tile {
#define GEN_PASS_DEF_FUSEROWSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;
using namespace tile::rows;

/// The chain of `stretch` between two products, if each frees a temporary.
static std::optional<Chain> withProducts(ArrayRef<Member> stretch,
                                         const Member &before,
                                         const Member &after,
                                         const Twins &twins) {
  Chain chain(before, twins);
  for (const Member &member : stretch)
    if (!chain.append(member))
      return std::nullopt;
  if (!chain.append(after))
    return std::nullopt;
  auto isInternal = [&](const Access &access) {
    return access.isArray() && chain.isInternal(access.array);
  };
  if (llvm::none_of(before.nest.finish.writes, isInternal) ||
      llvm::none_of(after.nest.step.reads, isInternal))
    return std::nullopt;
  return chain;
}

/// `run` has no other op with effects among it.
static void fuseChains(ArrayRef<Member> run, const Twins &twins,
                       function_ref<Fused(const Chain &)> fuse) {
  const Member *before = nullptr;
  while (!run.empty()) {
    if (isProduct(run.front())) {
      before = &run.consume_front();
      continue;
    }
    Chain rows(run.front(), twins);
    while (rows.members.size() < run.size() &&
           !isProduct(run[rows.members.size()]) &&
           rows.append(run[rows.members.size()])) {
    }
    ArrayRef<Member> stretch = run.take_front(rows.members.size());
    run = run.drop_front(stretch.size());
    const Member *earlier = std::exchange(before, nullptr);
    if (llvm::none_of(stretch, [](const Member &member) {
          return member.nest.reduces();
        }))
      continue;
    std::optional<Chain> whole;
    if (earlier && !run.empty() && isProduct(run.front()))
      whole = withProducts(stretch, *earlier, run.front(), twins);
    Fused outcome = whole ? fuse(*whole) : Fused::Never;
    if (outcome != Fused::Never)
      run = run.drop_front();
    if (outcome != Fused::Always && stretch.size() > 1)
      fuse(rows);
  }
}

namespace {

struct FuseRows : tile::impl::FuseRowsPassBase<FuseRows> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal())
      return;
    function.walk(resolveDim);
    SmallVector<SmallVector<Member, 0>> runs;
    function.walk<WalkOrder::PreOrder>([&](Block *block) {
      if (isa<DestinationStyleOpInterface>(block->getParentOp()) &&
          !isa<scf::ForallOp>(block->getParentOp()))
        return WalkResult::skip();
      runs.emplace_back();
      for (Operation &op : *block) {
        std::optional<Nest> nest = Nest::read(&op);
        if (nest && canRunInSlices(&op))
          runs.back().push_back({&op, std::move(*nest)});
        else if (!isMemoryEffectFree(&op) &&
                 !isa<memref::AllocOp, memref::AllocaOp>(op))
          runs.emplace_back();
      }
      return WalkResult::advance();
    });
    Twins twins = twinsOf(function);
    for (ArrayRef<Member> run : runs)
      fuseChains(run, twins, [&](const Chain &chain) {
        bool isInGrid =
            chain.members.front()->op->getParentOfType<scf::ForallOp>();
        if (onChip)
          return isInGrid ? Fused::Never : fuseOnChip(chain);
        return fuseInCache(chain, grids && !isInGrid);
      });
    eraseDeadOps(function);
  }
};

} // namespace
