#include "tile/Conversion/Passes.h"

#include "Emitters.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "tile/Conversion/Outline.h"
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

/// What adds symbols, and so needs the pass to run on the module.
struct ModuleTools {
  explicit ModuleTools(ModuleOp module) : symbols(module) {}

  SymbolTable symbols;
  rvv::WeightPacker weights{symbols};
  Outliner outliner{symbols};
};

/// Vectorizes the nests of one function.
class Vectorizer {
public:
  Vectorizer(const ConvertLinalgToRVVPassOptions &options, ModuleTools *tools)
      : options(options), tools(tools) {}

  void run(func::FuncOp function);

private:
  void vectorize(Operation *op);
  void emit(ScalarBuilder &b, Operation *op, const rvv::Variant &variant);
  void emitFrom(size_t first, ScalarBuilder &b, Operation *op,
                const std::deque<rvv::Variant> &variants);

  const ConvertLinalgToRVVPassOptions &options;
  ModuleTools *tools;
  SmallVector<Operation *> nests;
  SmallVector<scf::ExecuteRegionOp> toOutline;
  /// A scratch slot that nothing else uses. The nests take turns in it.
  unsigned slot = 0;
};

} // namespace

void Vectorizer::emit(ScalarBuilder &b, Operation *op,
                      const rvv::Variant &variant) {
  const Layout &layout = variant.layout;
  Value scratch = rvv::reserveScratch(b, variant, slot);
  auto emitLoops = [&] {
    if (variant.repetition)
      rvv::emitRepeatedRows(b, op, variant, *variant.repetition);
    else if (!layout.nest.reduces())
      rvv::emitElementwise(b, layout, variant.schedule);
    else if (!layout.nest.laneOrder)
      rvv::emitPanels(b, variant, scratch);
    else if (variant.schedule.vectors.loop < layout.numParallel)
      rvv::emitShortRows(b, op, layout, variant.schedule);
    else
      rvv::emitLaneReduction(b, op, layout, variant.schedule);
  };
  // In place, a fallback would make every call save the registers that it uses.
  if (!tools || (nests.size() <= kFewNests && !variant.isFallback))
    return emitLoops();
  toOutline.push_back(createScope(b, emitLoops));
}

void Vectorizer::emitFrom(size_t first, ScalarBuilder &b, Operation *op,
                          const std::deque<rvv::Variant> &variants) {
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
  // Every form takes a stream that stands still for a read.
  for (const Stream &write : layout.writes)
    for (unsigned loop : llvm::seq(layout.numParallel))
      if (write.spacing(loop) == Spacing::Invariant &&
          layout.staticExtent(loop) != 1 && layout.staticExtent(loop) != 0)
        return remarkScalar(op, "it writes through a stride of zero");
  std::string objection;
  std::deque<rvv::Variant> variants = rvv::plan(
      b, layout, options, tools ? &tools->weights : nullptr, objection);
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

void Vectorizer::run(func::FuncOp function) {
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto scratch = dyn_cast<ScratchOp>(op))
      slot = std::max(slot, scratch.getSlot() + 1);
    if (!isa<linalg::LinalgOp, FusedOp>(op))
      return WalkResult::advance();
    if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
      nests.push_back(op);
    return WalkResult::skip();
  });
  for (Operation *nest : nests) {
    vectorize(nest);
    for (scf::ExecuteRegionOp scope : std::exchange(toOutline, {}))
      tools->outliner.outline(scope, nests.size());
  }
  eraseDeadOps(function);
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
    std::optional<ModuleTools> tools;
    if (auto module = dyn_cast<ModuleOp>(getOperation()))
      tools.emplace(module);
    SmallVector<func::FuncOp> functions;
    getOperation()->walk([&](func::FuncOp each) { functions.push_back(each); });
    // A nested module has symbols of its own.
    for (func::FuncOp function : functions)
      Vectorizer(options, tools && function->getParentOp() == getOperation()
                              ? &*tools
                              : nullptr)
          .run(function);
    if (tools)
      tools->weights.eraseOriginals();
  }
};

} // namespace
