// Scalars that come from device memory stay there: the kernels that need one
// compute it again from that memory. The host waits only if it needs one
// itself.

#include "Emitters.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Channels.h"

using namespace tile;
using namespace tile::nvvm;

/// Visits the ops that the host runs, in order.
static void walkHostOps(func::FuncOp function,
                        function_ref<void(Operation *)> visit) {
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    visit(op);
    return isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op) ? WalkResult::advance()
                                                        : WalkResult::skip();
  });
}

static SetVector<Operation *> findDeviceOps(func::FuncOp function) {
  SetVector<Operation *> ops;
  walkHostOps(function, [&](Operation *op) {
    if (isa<memref::LoadOp>(op) ||
        (op->getNumRegions() == 0 && op->getNumResults() != 0 &&
         isMemoryEffectFree(op) &&
         llvm::any_of(op->getOperands(), [&](Value value) {
           return ops.contains(value.getDefiningOp());
         })))
      ops.insert(op);
  });
  return ops;
}

DenseSet<Value> nvvm::findDeviceScalars(func::FuncOp function) {
  DenseSet<Value> values;
  for (Operation *op : findDeviceOps(function))
    values.insert_range(op->getResults());
  return values;
}

/// Passes a value from `sources` to `sinks` through a buffer, if any source is
/// a device scalar.
static bool carryInMemory(Operation *op, ArrayRef<OpOperand *> sources,
                          ValueRange sinks, const DenseSet<Value> &onDevice) {
  Type type = sinks.front().getType();
  if (!type.isIntOrIndexOrFloat() ||
      llvm::none_of(sources, [&](OpOperand *source) {
        return onDevice.contains(source->get());
      }))
    return false;
  ScalarBuilder b(op);
  Value buffer = b.make<memref::AllocOp>(MemRefType::get({}, type)),
        placeholder = b.zero(type);
  for (OpOperand *source : sources) {
    b.setInsertionPoint(source->getOwner());
    b.make<memref::StoreOp>(source->get(), buffer);
    source->set(placeholder);
  }
  for (Value sink : sinks) {
    b.setInsertionPointAfterValue(sink);
    sink.replaceAllUsesWith(b.make<memref::LoadOp>(buffer));
  }
  return true;
}

static bool carryAllInMemory(Operation *op, const DenseSet<Value> &onDevice) {
  return llvm::count_if(findChannels(op), [&](const Channel &channel) {
           return carryInMemory(op, channel.sources, channel.sinks, onDevice);
         }) != 0;
}

/// Whether what `load` reads is the same wherever its result is in scope.
static bool isStable(memref::LoadOp load) {
  Value root = rootOf(load.getMemRef());
  bool isOrigin = isa<BlockArgument>(root)
                      ? isa<func::FuncOp>(root.getParentBlock()->getParentOp())
                      : root.getDefiningOp()->getNumRegions() == 0 &&
                            !isa<arith::SelectOp>(root.getDefiningOp());
  BufferUses uses = BufferUses::of(root);
  return isOrigin && uses.escapes.empty() &&
         llvm::all_of(uses.accesses, [&](BufferUse use) {
           Operation *writer =
               load->getBlock()->findAncestorOpInBlock(*use.op());
           return !use.writes || !writer || writer->isBeforeInBlock(load);
         });
}

void nvvm::stabilizeDeviceScalars(func::FuncOp function) {
  for (bool changed = true; changed;) {
    DenseSet<Value> onDevice = findDeviceScalars(function);
    SmallVector<Operation *> ops;
    walkHostOps(function, [&](Operation *op) { ops.push_back(op); });
    changed = llvm::count_if(ops, [&](Operation *op) {
                return carryAllInMemory(op, onDevice);
              }) != 0;
  }
  for (Operation *op : findDeviceOps(function)) {
    auto load = dyn_cast<memref::LoadOp>(op);
    if (!load || load->use_empty() || isStable(load))
      continue;
    ScalarBuilder b(op->getNextNode());
    Value snapshot =
        b.make<memref::AllocOp>(MemRefType::get({}, load.getType()));
    auto store = b.make<memref::StoreOp>(load, snapshot);
    load.getResult().replaceAllUsesExcept(b.make<memref::LoadOp>(snapshot),
                                          store);
  }
}

void nvvm::sinkDeviceScalars(func::FuncOp function) {
  SetVector<Operation *> deviceOps = findDeviceOps(function);
  DenseMap<Operation *, size_t> positions;
  for (auto [position, op] : llvm::enumerate(deviceOps))
    positions[op] = position;
  function.walk([&](gpu::LaunchOp launch) {
    SetVector<Value> needed;
    getUsedValuesDefinedAbove(launch.getBody(), needed);
    SetVector<Operation *> found;
    for (size_t i = 0; i < needed.size(); ++i)
      if (Operation *op = needed[i].getDefiningOp();
          deviceOps.contains(op) && found.insert(op))
        needed.insert_range(op->getOperands());
    auto slice = found.takeVector();
    llvm::sort(slice, [&](Operation *a, Operation *b) {
      return positions[a] < positions[b];
    });

    auto builder = OpBuilder::atBlockBegin(&launch.getBody().front());
    IRMapping mapping;
    for (Operation *op : slice)
      for (auto [outer, inner] : llvm::zip(
               op->getResults(), builder.clone(*op, mapping)->getResults()))
        replaceAllUsesInRegionWith(outer, inner, launch.getBody());
  });
}
