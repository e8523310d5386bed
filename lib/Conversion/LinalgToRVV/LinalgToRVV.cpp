#include "tile/Conversion/Passes.h"

#include "Emitters.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "tile/Transforms/Views.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTLINALGTORVVPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

static void remarkScalar(Operation *op, const Twine &why) {
  emitRemark(op->getLoc()) << "'" << op->getName()
                           << "' runs in scalar loops: " << why;
}

namespace {

/// Vectorizes the nests of one function.
class Vectorizer {
public:
  Vectorizer(func::FuncOp function,
             const ConvertLinalgToRVVPassOptions &options,
             rvv::WeightPacker *weights)
      : options(options), weights(weights) {
    function.walk(
        [&](ScratchOp op) { slot = std::max(slot, op.getSlot() + 1); });
  }

  void vectorize(Operation *op);

private:
  void emit(ScalarBuilder &b, Operation *op, const rvv::Variant &variant) const;
  void emitFrom(size_t first, ScalarBuilder &b, Operation *op,
                const std::deque<rvv::Variant> &variants) const;

  const ConvertLinalgToRVVPassOptions &options;
  rvv::WeightPacker *weights;
  /// A scratch slot that nothing else uses. The nests take turns in it.
  unsigned slot = 0;
};

} // namespace

void Vectorizer::emit(ScalarBuilder &b, Operation *op,
                      const rvv::Variant &variant) const {
  const Layout &layout = variant.layout;
  if (!layout.nest.reduces())
    rvv::emitElementwise(b, layout, variant.schedule);
  else if (!layout.nest.laneOrder)
    rvv::emitPanels(b, variant, slot);
  else if (variant.schedule.vectors.loop < layout.numParallel)
    rvv::emitShortRows(b, op, layout, variant.schedule);
  else
    rvv::emitLaneReduction(b, op, layout, variant.schedule);
}

void Vectorizer::emitFrom(size_t first, ScalarBuilder &b, Operation *op,
                          const std::deque<rvv::Variant> &variants) const {
  b.ifElse(
      variants[first].when,
      [&] {
        emit(b, op, variants[first]);
        return Values();
      },
      [&] {
        emitFrom(first + 1, b, op, variants);
        return Values();
      });
}

void Vectorizer::vectorize(Operation *op) {
  rvv::exposeWideningProducts(op);
  std::optional<Nest> nest = Nest::read(op);
  if (!nest)
    return remarkScalar(op, "it needs linear indexing maps, one write for each "
                            "output element, and at most one accumulator");
  ScalarBuilder b(op);
  Layout layout(b, *nest, [&](Value buffer) -> Value {
    return b.make<rvv::AddressOp>(buffer);
  });
  // One element is no work for vectors, and one chain in loop order has none.
  if (!nest->laneOrder && layout.staticExtent(0) == 1) {
    if (nest->reduces() && nest->numParallel == 0)
      remarkScalar(op, "a reduction of everything in loop order is one chain");
    return;
  }
  std::string objection;
  std::deque<rvv::Variant> variants =
      rvv::plan(b, layout, options, weights, objection);
  if (variants.empty())
    return remarkScalar(op, objection);
  if (options.printSchedule) {
    InFlightDiagnostic remark =
        emitRemark(op->getLoc(), rvv::describe(variants.back()));
    for (const rvv::Variant &variant : llvm::drop_end(variants))
      if (!variant.purpose.empty())
        remark << "; " << variant.purpose << ", " << rvv::describe(variant);
  }
  emitFrom(0, b, op, variants);
  op->erase();
}

namespace {

struct ConvertLinalgToRVV
    : tile::impl::ConvertLinalgToRVVPassBase<ConvertLinalgToRVV> {
  using Base::Base;

  LogicalResult initialize(MLIRContext *context) override {
    Location nowhere = UnknownLoc::get(context);
    if (!isKnownCore(tune))
      return emitError(nowhere, "unknown core '")
             << tune << "'; the known ones are " << listKnownCores();
    if (!llvm::is_contained({0U, 1U, 2U, 4U, 8U}, lmul) || rows > 16 ||
        unroll > 16)
      return emitError(nowhere, "a schedule has an lmul of 1, 2, 4 or 8, at "
                                "most 16 rows and an unroll of at most 16");
    return success();
  }

  void runOnOperation() override {
    ConvertLinalgToRVVPassOptions options{tune, zvfh,   zvfbfmin,     lmul,
                                          rows, unroll, printSchedule};
    std::optional<rvv::WeightPacker> weights;
    if (auto module = dyn_cast<ModuleOp>(getOperation()))
      weights.emplace(module);
    getOperation()->walk([&](func::FuncOp function) {
      // The symbols of a nested module are not the packer's.
      bool packs = weights && function->getParentOp() == getOperation();
      Vectorizer vectorizer(function, options, packs ? &*weights : nullptr);
      function.walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (!isa<linalg::LinalgOp, FusedOp>(op))
          return WalkResult::advance();
        if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
          vectorizer.vectorize(op);
        return WalkResult::skip();
      });
      eraseDeadOps(function);
    });
    if (weights)
      weights->eraseOriginals();
  }
};

} // namespace
