#include "Weights.h"

#include "BackEnd.h"
#include "Loops.h"
#include "tile/Transforms/Constants.h"

using namespace tile;
using namespace tile::cpu;

/// A smaller constant is packed even if the object must then hold it twice.
static constexpr size_t kMaxDuplicateBytes = 64 * 1024;

namespace {

/// Where a view lies in a buffer: it is one of `count` pieces that are `pitch`
/// elements apart, from element `first`.
struct Pieces {
  Value buffer;
  int64_t first = 0, pitch = 0, count = 1;
  /// Which one; null if there is only one.
  Value number = nullptr;
};

} // namespace

/// A buffer is its own only piece, and so is any view of no known form.
static Pieces piecesOf(Value array) {
  auto view = array.getDefiningOp<memref::SubViewOp>();
  if (!view || !view.getType().hasStaticShape() ||
      !view.getSourceType().hasStaticShape() ||
      !view.getSourceType().getLayout().isIdentity() || !view.hasUnitStride())
    return {array};
  Pieces pieces{view.getSource()};
  for (auto [offset, size, extent, stride] :
       llvm::zip(view.getMixedOffsets(), view.getStaticSizes(),
                 view.getSourceType().getShape(),
                 view.getSourceType().getStridesAndOffset().first)) {
    if (std::optional<int64_t> known = getConstantIntValue(offset)) {
      pieces.first += *known * stride;
      continue;
    }
    auto product = cast<Value>(offset).getDefiningOp<arith::MulIOp>();
    if (pieces.number || size <= 0 || !product ||
        !product.hasNoUnsignedWrap() ||
        !isConstantIntValue(product.getRhs(), size))
      return {array};
    pieces.pitch = size * stride;
    pieces.count = extent / size;
    pieces.number = product.getLhs();
  }
  return pieces;
}

/// The map and the loops at which a reduction reads a buffer, or nulls.
static std::pair<AffineMap, unsigned> wayOfReading(OpOperand &use) {
  if (auto view = dyn_cast<memref::SubViewOp>(use.getOwner());
      view && view->hasOneUse() && piecesOf(view).buffer != view)
    return wayOfReading(*view->use_begin());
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
          ? piecesOf(access.array).buffer.getDefiningOp<memref::GetGlobalOp>()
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
  Pieces pieces = piecesOf(read.access->array);
  auto startOf = [&](int64_t piece) {
    return (pieces.first + piece * pieces.pitch) * size;
  };
  // Upstream verifies the bounds only if every shape of the op is static.
  if (pieces.count < 1 || pieces.first < 0 ||
      startOf(pieces.count - 1) + (depth - 1) * down + (columns - 1) * across >=
          static_cast<int64_t>(source.size()))
    return nullptr;
  auto type = RankedTensorType::get(pieces.count * depth * columns,
                                    weights.getElementType());
  AsmResourceBlob data = allocateArray(type);
  char *next = data.getMutableData().data();
  for (int64_t piece : llvm::seq(pieces.count))
    for (int64_t first = 0; first < columns; first += width)
      next = copyStrided(next, &source[startOf(piece) + first * across], size,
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
        (columns <= width && read.spacing(loop) == Spacing::Unit &&
         piecesOf(read.access->array).buffer == read.access->array))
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
    if (Value number = piecesOf(read.access->array).number)
      read.base = offsetBy(
          b, read.base,
          b.mul(number, b.mul(layout.extents.back(), b.index(columns * size))));
    read.strides[loop] = b.index(size);
    read.strides.back() = b.index(std::min(columns, width) * size);
    if (columns > width || piecesOf(read.access->array).number)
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
