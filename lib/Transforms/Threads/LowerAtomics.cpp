#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Dialect/Tile/Shapes.h"
#include "tile/Transforms/Aliases.h"

#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Scalars.h"
#include "tile/Transforms/Threads.h"

namespace tile {
#define GEN_PASS_DEF_LOWERATOMICSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

static void addAtomically(ScalarBuilder &b, Value term, Value sums,
                          ValueRange indices) {
  if (!isNarrowFloat(term.getType())) {
    b.make<memref::AtomicRMWOp>(isa<FloatType>(term.getType())
                                    ? arith::AtomicRMWKind::addf
                                    : arith::AtomicRMWKind::addi,
                                term, sums, indices);
    return;
  }
  // The sum goes through f32, and LLVM exchanges only integers.
  Type bits = b.getI16Type();
  auto words = b.make<UnrealizedConversionCastOp>(
      cast<MemRefType>(sums.getType()).clone(bits), sums);
  auto update = b.make<memref::GenericAtomicRMWOp>(words.getResult(0), indices);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(update.getBody());
  Value old =
      b.make<arith::BitcastOp>(term.getType(), update.getCurrentValue());
  b.make<memref::AtomicYieldOp>(
      b.make<arith::BitcastOp>(bits, b.add(old, term)));
}

static bool isSharedSum(linalg::GenericOp add) {
  return add->hasAttr(kAtomicAttr) &&
         !isa_and_present<memref::AllocOp, memref::AllocaOp>(
             rootOf(add.getOperand(1)).getDefiningOp());
}

static void lower(linalg::GenericOp add, Value tasks) {
  ScalarBuilder b(add);
  Value terms = add.getOperand(0), sums = add.getOperand(1);
  auto shared = [&] {
    Values extents;
    for (unsigned dim : llvm::seq(add.getNumLoops()))
      extents.push_back(createExtent(b, b.getLoc(), sums, dim));
    b.forEach(extents, [&](ValueRange indices) {
      addAtomically(b, b.make<memref::LoadOp>(terms, indices), sums, indices);
    });
    return Values();
  };
  auto alone = [&] {
    b.clone(*add)->removeAttr(kAtomicAttr);
    return Values();
  };
  b.ifElse(b.less(b.index(1), tasks), shared, alone);
  add.erase();
}

namespace {

struct LowerAtomics : tile::impl::LowerAtomicsPassBase<LowerAtomics> {
  void runOnOperation() override {
    func::FuncOp task = getOperation();
    if (!isTask(task))
      return;
    task.walk([&](linalg::GenericOp add) {
      if (isSharedSum(add))
        lower(add, task.getArgument(TaskCount));
      else
        add->removeAttr(kAtomicAttr);
    });
  }
};

} // namespace
