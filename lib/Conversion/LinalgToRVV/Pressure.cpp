#include "Pressure.h"

#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/RVV/RVVOps.h"

using namespace tile;
using namespace tile::rvv;

int64_t rvv::registersOf(unsigned bits, int64_t lanes) {
  return llvm::divideCeilSigned(bits * lanes, kBitsPerScale);
}

Trial::Trial(const Layout &layout, const Stage &stage, ArrayRef<Stream> reads,
             const Vectors &vectors, const Setup &setup) {
  Value anchor = layout.extents.front();
  ScalarBuilder b(anchor.getLoc(), anchor.getContext());
  b.setInsertionPointToEnd(&block);
  Strip strip(b, vectors, anchor);
  auto keepAlive = [&](ValueRange values) {
    b.make<UnrealizedConversionCastOp>(b.getI1Type(), values);
  };
  auto loadAll = [&] {
    return llvm::map_to_vector(
        reads, [&](const Stream &read) { return strip.load(read, read.base); });
  };

  Values accumulators(setup.rowLoop ? 2 : 1), kept;
  if (stage.accumulatorIn)
    for (Value &acc : accumulators)
      acc = strip.broadcast(b.zero(stage.accumulatorIn.getType()));
  Values elements = setup.loadsAhead ? loadAll() : Values(reads.size());
  // A step reloads into the same registers, so they are never free.
  if (stage.accumulatorOut && setup.loadsAhead)
    kept = elements;
  for (Value acc : accumulators) {
    Values results = strip.run(
        stage,
        [&](size_t i) {
          if (!elements[i])
            elements[i] = strip.load(reads[i], reads[i].base);
          return elements[i];
        },
        acc);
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
  unsupported = strip.obstacle();
}

static unsigned bitsOf(Value value) {
  return isVector(value) ? getElementTypeOrSelf(value).getIntOrFloatBitWidth()
                         : 0;
}

unsigned Trial::widestBits() const {
  unsigned widest = 8;
  for (Operation &op : block)
    for (Value result : op.getResults())
      widest = std::max(widest, bitsOf(result));
  return widest;
}

size_t Trial::numInstructions() const {
  return llvm::count_if(block, llvm::IsaPred<ComputeOp, rvv::LoadOp>);
}

int64_t Trial::registers(int64_t lanes) const {
  auto size = [&](Value value) {
    return bitsOf(value) == 1 ? 0 : registersOf(bitsOf(value), lanes);
  };
  auto underlying = [](Value value) {
    while (auto bitcast = value.getDefiningOp<rvv::BitcastOp>())
      value = bitcast.getInput();
    return value;
  };

  DenseSet<Value> live;
  int64_t now = 0, peak = 0;
  bool usesMasks = false;
  for (Operation &op : llvm::reverse(block)) {
    if (isa<rvv::BitcastOp>(op))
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
  // Masks live in v0, which spoils the group that it belongs to.
  return peak + (usesMasks
                     ? std::max<int64_t>(registersOf(widestBits(), lanes), 4)
                     : 0);
}
