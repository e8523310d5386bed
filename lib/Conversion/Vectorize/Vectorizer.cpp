#include "Vectorizer.h"

#include "Emitters.h"
#include "Loops.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Conversion/Outline.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Views.h"

using namespace tile;
using namespace tile::cpu;

namespace {

/// What adds symbols, and so needs the pass to run on the module.
struct ModuleTools {
  explicit ModuleTools(ModuleOp module) : symbols(module) {}

  SymbolTable symbols;
  WeightPacker weights{symbols};
  Outliner outliner{symbols};
};

/// Vectorizes the nests of one function.
class Vectorizer {
public:
  Vectorizer(const Vectorization &how, ModuleTools *tools)
      : how(how), tools(tools) {}

  void run(func::FuncOp function);

private:
  bool remarkScalar(Operation *op, const Twine &why) const;
  void report(Operation *op, const Plan &plan, StringRef machine) const;
  void emit(ScalarBuilder &b, Operation *op, const Variant &variant,
            const Choice &choice);
  void emitFrom(size_t first, ScalarBuilder &b, Operation *op, const Plan &plan,
                const Choice &choice);
  void emitScan(ScanOp scan, const Choice &choice);
  bool vectorize(Operation *op, const Choice &choice);
  void dispatch(Operation *op, Value position);

  const Vectorization &how;
  ModuleTools *tools;
  SmallVector<Operation *> nests;
  SmallVector<std::pair<scf::ExecuteRegionOp, StringRef>> toOutline;
  /// A scratch slot that nothing else uses. The nests take turns in it.
  unsigned slot = 0;
};

} // namespace

bool Vectorizer::remarkScalar(Operation *op, const Twine &why) const {
  if (how.reportScalar)
    emitRemark(op->getLoc())
        << "'" << op->getName() << "' runs in scalar loops: " << why;
  return false;
}

void Vectorizer::report(Operation *op, const Plan &plan,
                        StringRef machine) const {
  std::string label = machine.empty() ? "" : (machine + ": ").str();
  if (how.printSchedule) {
    InFlightDiagnostic remark =
        emitRemark(op->getLoc(), label + describe(plan.variants.back()));
    for (const Variant &variant : llvm::drop_end(plan.variants))
      if (!variant.purpose.empty())
        remark << "; " << variant.purpose << ", " << describe(variant);
  }
  if (how.explain)
    for (auto [i, reason] : llvm::enumerate(plan.declined))
      if (!llvm::is_contained(ArrayRef(plan.declined).take_front(i), reason))
        emitRemark(op->getLoc(), label + reason);
}

void Vectorizer::emit(ScalarBuilder &b, Operation *op, const Variant &variant,
                      const Choice &choice) {
  const Layout &layout = variant.layout;
  const Schedule &schedule = variant.schedule;
  Value scratch = reserveScratch(b, variant, slot);
  auto emitLoops = [&] {
    if (variant.repetition)
      emitRepeatedRows(b, op, variant, *variant.repetition);
    else if (!layout.nest.reduces())
      emitElementwise(b, layout, schedule);
    else if (!layout.nest.laneOrder)
      emitPanels(b, variant, scratch);
    else if (schedule.vectors.loop < layout.numParallel)
      emitShortRows(b, op, layout, schedule);
    else
      forOuterLoops(b, layout, {schedule.rowLoop}, [&](const Values &indices) {
        choice.backEnd->emitLaneOrder(b, op, layout, schedule, indices);
      });
  };
  // In place, a fallback would make every call save the registers that it uses.
  if (!tools || (nests.size() <= kFewNests && !variant.isFallback &&
                 choice.features.empty()))
    return emitLoops();
  toOutline.emplace_back(createScope(b, emitLoops), choice.features);
}

void Vectorizer::emitFrom(size_t first, ScalarBuilder &b, Operation *op,
                          const Plan &plan, const Choice &choice) {
  b.ifElse(
      plan.variants[first].when,
      [&] {
        emit(b, op, plan.variants[first], choice);
        return Values();
      },
      [&] {
        emitFrom(first + 1, b, op, plan, choice);
        return Values();
      });
}

void Vectorizer::emitScan(ScanOp scan, const Choice &choice) {
  const BackEnd &backEnd = *choice.backEnd;
  ScalarBuilder b(scan);
  StageBuilder step(b.getContext(), b.getLoc());
  Nest nest = createScanNest(scan, step);
  Layout layout(b, nest,
                [&](Value buffer) { return backEnd.addressOf(b, buffer); });
  auto emitLoops = [&] { cpu::emitScan(b, scan, layout, backEnd); };
  if (!tools)
    return emitLoops();
  toOutline.emplace_back(createScope(b, emitLoops), choice.features);
}

/// Emits the forms before `op`, and returns whether it has any.
bool Vectorizer::vectorize(Operation *op, const Choice &choice) {
  const BackEnd &backEnd = *choice.backEnd;
  if (auto scan = dyn_cast<ScanOp>(op)) {
    emitScan(scan, choice);
    return true;
  }
  backEnd.prepare(op);
  std::optional<Nest> nest = Nest::read(op);
  if (!nest)
    return remarkScalar(op, Nest::kRequirements);
  ScalarBuilder b(op);
  Layout layout(b, *nest,
                [&](Value buffer) { return backEnd.addressOf(b, buffer); });
  // One element is no work for vectors, and one chain in loop order has none.
  if (!nest->laneOrder && layout.staticExtent(0) == 1)
    return nest->reduces() && nest->numParallel == 0 &&
           remarkScalar(op,
                        "a reduction of everything in loop order is one chain");
  // Every form takes a stream that stands still for a read.
  for (const Stream &write : layout.writes)
    for (unsigned loop : llvm::seq(layout.numParallel))
      if (write.spacing(loop) == Spacing::Invariant &&
          layout.staticExtent(loop) != 1 && layout.staticExtent(loop) != 0)
        return remarkScalar(op, "it writes through a stride of zero");
  Plan plan = cpu::plan(b, layout, backEnd, tools ? &tools->weights : nullptr);
  if (plan.variants.empty())
    return remarkScalar(op, plan.objection);
  report(op, plan, backEnd.machine.name);
  emitFrom(0, b, op, plan, choice);
  return true;
}

/// Gives each choice a copy of `op` under its own branch. If the first has no
/// vector form, none has.
void Vectorizer::dispatch(Operation *op, Value position) {
  ScalarBuilder b(op);
  Operation *before = op->getPrevNode();
  for (auto [i, choice] : llvm::enumerate(how.choices)) {
    OpBuilder::InsertPoint others;
    if (i + 1 < how.choices.size()) {
      auto branch = b.make<scf::IfOp>(
          b.equal(position,
                  b.integer(position.getType(), static_cast<int64_t>(i))),
          /*withElseRegion=*/true);
      others = {branch.elseBlock(), branch.elseBlock()->begin()};
      b.setInsertionPoint(branch.thenYield());
    }
    Operation *copy = b.clone(*op);
    if (vectorize(copy, choice)) {
      copy->erase();
    } else if (i == 0) {
      while (op->getPrevNode() != before)
        op->getPrevNode()->erase();
      return;
    }
    b.restoreInsertionPoint(others);
  }
  op->erase();
}

/// In someone else's pipeline, no later pass would know a tile.scratch.
static void allocateInstead(ScratchOp scratch) {
  Operation *position = scratch;
  // A branch may yield its address, which must outlive that.
  if (auto branch = dyn_cast<scf::IfOp>(scratch->getParentOp());
      branch && branch.getNumResults() == 1 &&
      isa<LLVM::LLVMPointerType>(branch.getResultTypes()[0]) &&
      hoistBefore(scratch.getExtents()[0], branch))
    position = branch;
  ScalarBuilder b(position);
  Value buffer =
      b.make<memref::AllocOp>(scratch.getType(), scratch.getExtents());
  b.setInsertionPoint(position->getBlock()->getTerminator());
  b.make<memref::DeallocOp>(buffer);
  scratch.replaceAllUsesWith(buffer);
  scratch.erase();
}

void Vectorizer::run(func::FuncOp function) {
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto scratch = dyn_cast<ScratchOp>(op))
      slot = std::max(slot, scratch.getSlot() + 1);
    if (!isa<linalg::LinalgOp, FusedOp, ScanOp>(op))
      return WalkResult::advance();
    if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
      nests.push_back(op);
    return WalkResult::skip();
  });
  bool isPlanned = slot != 0 || function->hasAttr(kSignatureAttr) ||
                   function->hasAttr(kTaskAttr);
  // Asked first of all, so that the scratch memory's size is known early too.
  Value position;
  if (tools && how.choices.size() > 1 && !nests.empty()) {
    ScalarBuilder b(&function.front().front());
    position = how.choose(b);
  }
  for (Operation *nest : nests) {
    if (position)
      dispatch(nest, position);
    else if (vectorize(nest, how.choices.front()))
      nest->erase();
    for (auto [scope, features] : std::exchange(toOutline, {}))
      tools->outliner.outline(scope, nests.size(), features);
  }
  if (!isPlanned)
    function.walk(allocateInstead);
  eraseDeadOps(function);
}

void cpu::vectorizeAll(Operation *root, const Vectorization &how) {
  std::optional<ModuleTools> tools;
  if (auto module = dyn_cast<ModuleOp>(root))
    tools.emplace(module);
  SmallVector<func::FuncOp> functions;
  root->walk([&](func::FuncOp each) { functions.push_back(each); });
  // A nested module has symbols of its own.
  for (func::FuncOp function : functions)
    Vectorizer(how,
               tools && function->getParentOp() == root ? &*tools : nullptr)
        .run(function);
  if (tools)
    tools->weights.eraseOriginals();
}
