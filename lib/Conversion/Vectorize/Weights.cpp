#include "Weights.h"

#include "BackEnd.h"
#include "Loops.h"
#include "tile/Transforms/Constants.h"

using namespace tile;
using namespace tile::cpu;

/// A smaller constant is packed even if the object must then hold it twice.
static constexpr size_t kMaxDuplicateBytes = 64 * 1024;

/// The map and the loops at which a reduction reads a buffer, or nulls.
static std::pair<AffineMap, unsigned> wayOfReading(OpOperand &use) {
  if (std::optional<Nest> nest = Nest::read(use.getOwner());
      nest && !nest->laneOrder)
    for (const Access &read : nest->step.reads)
      if (read.array == use.get())
        return {read.map, nest->numParallel};
  return {};
}

WeightPacker::WeightPacker(SymbolTable &symbols) : symbols(symbols) {
  DenseMap<Operation *, std::pair<AffineMap, unsigned>> ways;
  symbols.getOp()->walk([&](memref::GetGlobalOp name) {
    Operation *global = symbols.lookup(name.getName());
    for (OpOperand &use : name->getUses()) {
      auto way = wayOfReading(use);
      if (ways.try_emplace(global, way).first->second != way)
        readInTwoWays.insert(global);
    }
  });
}

memref::GlobalOp WeightPacker::constantBehind(const Stream &read) const {
  const Access &access = *read.access;
  auto startsAtZero = [&](AffineExpr index) {
    auto terms = linearCoefficients(index, access.map.getNumDims());
    return terms && terms->back() == 0;
  };
  auto name =
      access.isArray() && llvm::all_of(access.map.getResults(), startsAtZero)
          ? access.array.getDefiningOp<memref::GetGlobalOp>()
          : nullptr;
  auto global =
      name ? symbols.lookup<memref::GlobalOp>(name.getName()) : nullptr;
  size_t bytes = global ? dataOf(global.getConstantInitValue()).size() : 0;
  bool isNeededAsItIs = bytes > kMaxDuplicateBytes &&
                        (readInTwoWays.contains(global) || global.isPublic());
  return bytes == 0 || isNeededAsItIs ? nullptr : global;
}

bool WeightPacker::canPack(const Layout &layout, const Stream &read,
                           unsigned loop) const {
  memref::GlobalOp global = constantBehind(read);
  if (!global || layout.nest.laneOrder ||
      layout.numLoops() != layout.numParallel + 1)
    return false;
  // Each element is read once, so packing adds nothing to the constant's size.
  int64_t count = 1;
  for (unsigned each : llvm::seq(layout.numLoops())) {
    std::optional<int64_t> stride = getConstantIntValue(read.strides[each]);
    if (each != loop && each != layout.numParallel) {
      if (stride != 0)
        return false;
      continue;
    }
    if (stride.value_or(0) <= 0)
      return false;
    count *= layout.staticExtent(each).value_or(0);
  }
  return count != 0 && count <= global.getType().getNumElements();
}

static ElementsAttr inPanels(ElementsAttr weights, const Layout &layout,
                             const Stream &read, unsigned loop, int64_t width) {
  auto known = [](Value value) {
    return getConstantIntValue(value).value_or(0);
  };
  int64_t depth = known(layout.extents.back()),
          columns = known(layout.extents[loop]);
  int64_t down = known(read.strides.back()), across = known(read.strides[loop]);
  int64_t size = bytesOf(read.elementType());
  ArrayRef<char> source = dataOf(weights);
  // Upstream verifies the bounds only if every shape of the op is static.
  if ((depth - 1) * down + (columns - 1) * across >=
      static_cast<int64_t>(source.size()))
    return nullptr;
  auto type = RankedTensorType::get(depth * columns, weights.getElementType());
  AsmResourceBlob data = allocateArray(type);
  char *next = data.getMutableData().data();
  for (int64_t first = 0; first < columns; first += width)
    next = copyStrided(next, &source[first * across], size,
                       {depth, std::min(width, columns - first)},
                       {down / size, across / size});
  return createArray(type, std::move(data));
}

SmallVector<size_t> WeightPacker::pack(ScalarBuilder &b, Layout &layout,
                                       const Vectors &vectors, int64_t width) {
  unsigned loop = vectors.loop;
  SmallVector<size_t> panelled;
  int64_t columns = layout.staticExtent(loop).value_or(0);
  for (auto [i, read] : llvm::enumerate(layout.step)) {
    if (!canPack(layout, read, loop) ||
        (columns <= width && read.spacing(loop) == Spacing::Unit))
      continue;
    memref::GlobalOp original = constantBehind(read);
    ElementsAttr data =
        inPanels(original.getConstantInitValue(), layout, read, loop, width);
    if (!data)
      continue;
    auto type = MemRefType::get(data.getNumElements(), data.getElementType());
    memref::GlobalOp &global = packed[data];
    if (!global) {
      OpBuilder detached(b.getContext());
      global = memref::GlobalOp::create(
          detached, original.getLoc(), (original.getName() + "_panels").str(),
          b.getStringAttr("private"), type, data, /*constant=*/true,
          b.getI64IntegerAttr(kCacheLine));
      symbols.insert(global, original->getIterator());
    }
    originals.insert(original);
    int64_t size = bytesOf(read.elementType());
    read.base = vectors.backEnd->addressOf(
        b, b.make<memref::GetGlobalOp>(type, global.getName()));
    read.strides[loop] = b.index(size);
    read.strides.back() = b.index(std::min(columns, width) * size);
    if (columns > width)
      panelled.push_back(i);
  }
  return panelled;
}

void WeightPacker::eraseOriginals() {
  symbols.getOp()->walk([&](memref::GetGlobalOp use) {
    originals.remove(symbols.lookup(use.getName()));
  });
  for (Operation *original : originals.takeVector())
    if (cast<memref::GlobalOp>(original).isPrivate())
      symbols.erase(original);
}

Layout cpu::selectPanel(ScalarBuilder &b, const Layout &layout,
                        ArrayRef<size_t> panelled, unsigned loop, Value first,
                        Value count) {
  Layout panel = slice(b, layout, loop, first, count);
  for (size_t i : panelled) {
    const Stream &whole = layout.step[i];
    panel.step[i].base =
        whole.advance(b, whole.base, loop, b.mul(first, layout.extents.back()));
    panel.step[i].strides.back() = b.mul(count, whole.strides[loop]);
  }
  return panel;
}
