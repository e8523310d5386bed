#include "Pressure.h"

#include "BackEnd.h"
#include "mlir/IR/TypeUtilities.h"

using namespace tile;
using namespace tile::cpu;

Trial::Trial(const Layout &layout, const Stage &stage, ArrayRef<Stream> reads,
             const Vectors &vectors, const Setup &setup)
    : backEnd(*vectors.backEnd) {
  Value anchor = layout.extents.front();
  ScalarBuilder b(anchor.getLoc(), anchor.getContext());
  b.setInsertionPointToEnd(&block);
  std::unique_ptr<Strip> whole = vectors.strip(b, vectors.capacity(b));
  Strip &strip = *whole;
  auto keepAlive = [&](ValueRange values) {
    b.make<UnrealizedConversionCastOp>(b.getI1Type(), values);
  };
  auto loadAll = [&] {
    return llvm::map_to_vector(
        reads, [&](const Stream &read) { return strip.load(read, read.base); });
  };

  SmallVector<Values> rows(setup.rowLoop ? 2 : 1);
  for (Values &accumulators : rows)
    for (Value accumulator : stage.accumulatorsIn())
      accumulators.push_back(
          b.make<UnrealizedConversionCastOp>(
               strip.broadcast(b.zero(accumulator.getType())).getType(),
               ValueRange())
              .getResult(0));
  Values kept;
  Values elements = setup.loadsAhead ? loadAll() : Values(reads.size());
  // A step reloads into the same registers, so they are never free. An index is
  // computed anew instead.
  for (auto [read, element] : llvm::zip(reads, elements))
    if (stage.accumulatorOut && setup.loadsAhead && !read.access->isIndex())
      kept.push_back(element);
  for (const Values &accumulators : rows) {
    Values results = strip.run(
        stage,
        [&](size_t i) {
          if (!elements[i])
            elements[i] = strip.load(reads[i], reads[i].base);
          return elements[i];
        },
        accumulators);
    // A row's results wait for the next row before they are stored.
    for (Value result : results)
      kept.push_back(strip.broadcast(result));
    for (auto [read, element] : llvm::zip(reads, elements))
      if (read.spacing(setup.rowLoop) != Spacing::Invariant)
        element = nullptr;
  }
  if (!stage.accumulatorOut && setup.loadsAhead)
    kept.append(loadAll());
  // Later rows still need what the rows share.
  if (setup.rowLoop)
    llvm::copy_if(elements, std::back_inserter(kept),
                  [](Value element) { return element; });
  keepAlive(kept);
  // An index may be used only as an address, or in a narrower type.
  for (Operation &op :
       llvm::make_early_inc_range(llvm::drop_begin(llvm::reverse(block))))
    if (op.use_empty() && isPure(&op))
      op.erase();
  unsupported = strip.obstacle();
}

static unsigned bitsOf(Value value) {
  if (!isVector(value))
    return 0;
  Type element = getElementTypeOrSelf(value);
  return element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 64;
}

unsigned Trial::widestBits() const {
  unsigned widest = 8;
  for (Operation &op : block)
    for (Value result : op.getResults())
      widest = std::max(widest, bitsOf(result));
  return widest;
}

size_t Trial::numInstructions() const {
  return llvm::count_if(block, [&](Operation &op) {
    return op.getNumResults() != 0 && isVector(op.getResult(0)) &&
           !isa<UnrealizedConversionCastOp>(op) &&
           backEnd.registersOf(op.getResult(0), 1);
  });
}

int64_t Trial::registers(int64_t lanes) const {
  auto isRenaming = [&](Value value) {
    return isVector(value) && !backEnd.registersOf(value, lanes);
  };
  auto underlying = [&](Value value) {
    while (isRenaming(value))
      value = value.getDefiningOp()->getOperand(0);
    return value;
  };
  auto size = [&](Value value) -> int64_t {
    return bitsOf(value) <= 1
               ? 0
               : backEnd.registersOf(underlying(value), lanes).value_or(0);
  };

  DenseSet<Value> live;
  int64_t now = 0, peak = 0;
  bool usesMasks = false;
  for (Operation &op : llvm::reverse(block)) {
    if (llvm::any_of(op.getResults(), isRenaming))
      continue;
    int64_t written = 0;
    for (Value result : op.getResults()) {
      usesMasks |= bitsOf(result) == 1;
      written += size(result);
      now -= live.erase(result) ? size(result) : 0;
    }
    // A result may take the place of an input that dies, if that is as large.
    int64_t survivors = now;
    bool reuses = false;
    for (Value operand : op.getOperands())
      if (isVector(operand) && live.insert(underlying(operand)).second) {
        now += size(operand);
        reuses |= size(operand) == written;
      }
    peak = std::max({peak, survivors + written, now + (reuses ? 0 : written)});
  }
  // A mask takes a group, or on RVV spoils the one that holds v0.
  int64_t group = backEnd.machine.registersOf(widestBits(), lanes);
  return peak + (usesMasks ? std::max<int64_t>(group, 4) : 0);
}
