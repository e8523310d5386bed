#include "tile/Conversion/Passes.h"

#include "Schedule.h"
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

static void vectorize(Operation *op,
                      const ConvertLinalgToRVVPassOptions &options) {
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
  std::optional<rvv::Schedule> schedule =
      rvv::chooseSchedule(layout, options, objection);
  if (!schedule)
    return remarkScalar(op, objection);
  if (options.printSchedule)
    emitRemark(op->getLoc(), rvv::describe(*schedule, layout));

  if (!nest->reduces())
    rvv::emitElementwise(b, layout, *schedule);
  else if (nest->laneOrder)
    rvv::emitLaneReduction(b, op, layout, *schedule);
  else
    rvv::emitRegisterBlocks(b, layout, *schedule);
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
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isa<linalg::LinalgOp, FusedOp>(op))
        return WalkResult::advance();
      if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
        vectorize(op, options);
      return WalkResult::skip();
    });
    eraseDeadOps(getOperation());
  }
};

} // namespace
