#include "Weights.h"

#include "Loops.h"
#include "tile/Dialect/RVV/RVVOps.h"

using namespace tile;
using namespace tile::rvv;

static DenseElementsAttr dataOf(memref::GlobalOp global) {
  return dyn_cast_if_present<DenseElementsAttr>(global.getConstantInitValue());
}

memref::GlobalOp WeightPacker::constantBehind(const Stream &read) const {
  auto address = read.base.getDefiningOp<AddressOp>();
  auto name = address ? address.getBuffer().getDefiningOp<memref::GetGlobalOp>()
                      : nullptr;
  auto global =
      name ? symbols.lookup<memref::GlobalOp>(name.getName()) : nullptr;
  DenseElementsAttr data = global ? dataOf(global) : nullptr;
  return data && !data.isSplat() && !data.getElementType().isInteger(1)
             ? global
             : nullptr;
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
  return count != 0 && count <= dataOf(global).getNumElements();
}

static DenseElementsAttr inPanels(DenseElementsAttr weights,
                                  const Layout &layout, const Stream &read,
                                  unsigned loop, int64_t width) {
  auto known = [](Value value) {
    return getConstantIntValue(value).value_or(0);
  };
  int64_t depth = known(layout.extents.back()),
          columns = known(layout.extents[loop]);
  int64_t down = known(read.strides.back()), across = known(read.strides[loop]);
  int64_t size = bytesOf(read.elementType());
  ArrayRef<char> source = weights.getRawData();
  // Upstream verifies the bounds only if every shape of the op is static.
  if ((depth - 1) * down + (columns - 1) * across >=
      static_cast<int64_t>(source.size()))
    return nullptr;
  std::vector<char> data;
  data.reserve(depth * columns * size);
  for (int64_t first = 0; first < columns; first += width)
    for (int64_t step : llvm::seq(depth))
      for (int64_t column : llvm::seq(first, std::min(first + width, columns)))
        llvm::append_range(data,
                           source.slice(step * down + column * across, size));
  return DenseElementsAttr::getFromRawBuffer(
      RankedTensorType::get(depth * columns, weights.getElementType()), data);
}

SmallVector<size_t> WeightPacker::pack(ScalarBuilder &b, Layout &layout,
                                       unsigned loop, int64_t width) {
  SmallVector<size_t> panelled;
  int64_t columns = layout.staticExtent(loop).value_or(0);
  for (auto [i, read] : llvm::enumerate(layout.step)) {
    if (!canPack(layout, read, loop) ||
        (columns <= width && read.spacing(loop) == Spacing::Unit))
      continue;
    memref::GlobalOp original = constantBehind(read);
    DenseElementsAttr data =
        inPanels(dataOf(original), layout, read, loop, width);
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
    read.base =
        b.make<AddressOp>(b.make<memref::GetGlobalOp>(type, global.getName()));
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

Layout rvv::selectPanel(ScalarBuilder &b, const Layout &layout,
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
