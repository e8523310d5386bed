// Targets differ in the sign and payload of a NaN that arithmetic gives. Only
// copysign and a bitcast can turn those into a number, so such an op is shown
// one NaN in place of any that may have been computed. A value that has only
// been moved from an argument, a constant or an integer keeps its bits.

#include "Rules.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Channels.h"
#include "tile/Transforms/Scalars.h"

using namespace tile;

namespace {

/// Follows floats back through the ops that only move them.
class Provenance {
public:
  bool isOnlyMoved(Value value) {
    add(value);
    for (size_t i = 0; i < found.size(); ++i)
      if (!addSources(found[i]))
        return false;
    return true;
  }

private:
  void add(ValueRange values) {
    for (Value value : values)
      if (isa<FloatType>(getElementTypeOrSelf(value)))
        found.insert(value);
  }
  /// These return false if the value may be computed where it stands.
  bool addSources(Value value);
  bool addWrites(Value buffer);
  bool addWrite(OpOperand &output);

  SetVector<Value> found;
};

} // namespace

static bool onlyMoves(Operation *op) {
  return isa<tensor::TensorDialect>(op->getDialect()) ||
         isa<arith::ConstantOp, arith::SelectOp, arith::BitcastOp,
             memref::LoadOp, LoadOp, SelectOp, SharedOp, BroadcastOp>(op) ||
         (isa<TransposeOp>(op) &&
          !isNarrowFloat(getElementTypeOrSelf(op->getResult(0))));
}

bool Provenance::addWrite(OpOperand &output) {
  Operation *op = output.getOwner();
  if (auto nest = dyn_cast<linalg::LinalgOp>(op))
    add(nest.getMatchingYieldValue(&output)->get());
  else if (isa<StoreOp, memref::StoreOp, memref::CopyOp>(op))
    add(op->getOperand(0));
  else
    return false;
  return true;
}

bool Provenance::addWrites(Value buffer) {
  Value root = rootOf(buffer);
  return isOrigin(root) &&
         llvm::all_of(BufferUses::of(root).accesses, [&](BufferUse use) {
           return !use.writes || addWrite(*use.operand);
         });
}

bool Provenance::addSources(Value value) {
  if (isa<MemRefType>(value.getType()))
    return addWrites(value);
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  if (auto nest = dyn_cast<linalg::LinalgOp>(op)) {
    OpOperand *operand = argument
                             ? nest.getMatchingOpOperand(argument)
                             : nest.getTiedOpOperand(cast<OpResult>(value));
    if (argument || !nest.getMatchingIndexingMap(operand).isPermutation())
      add(operand->get());
    return nest.isDpsInput(operand) || addWrite(*operand);
  }
  for (const Channel &channel : findChannels(op))
    if (llvm::is_contained(channel.sinks, value)) {
      for (OpOperand *source : channel.sources)
        add(source->get());
      return true;
    }
  if (argument || !onlyMoves(op) || op->getNumRegions() != 0)
    return isa<FunctionOpInterface>(op);
  add(op->getOperands());
  return true;
}

void tile::hideNaNBits(Operation *op) {
  if (!isa<math::CopySignOp, arith::BitcastOp>(op))
    return;
  OpOperand &seen = op->getOpOperands().back();
  auto type = dyn_cast<FloatType>(seen.get().getType());
  if (!type || Provenance().isOnlyMoved(seen.get()))
    return;
  // The choice is between integers, where no compiler takes one NaN for
  // another.
  ScalarBuilder b(op);
  Type word = b.getIntegerType(type.getWidth());
  Value nan = b.make<arith::ConstantIntOp>(
      word, APFloat::getQNaN(type.getFloatSemantics()).bitcastToAPInt());
  Value bits = b.select(b.isNaN(seen.get()), nan,
                        b.make<arith::BitcastOp>(word, seen.get()));
  seen.set(b.make<arith::BitcastOp>(type, bits));
}
