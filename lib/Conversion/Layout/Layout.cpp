#include "tile/Conversion/Layout.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Extents.h"

using namespace tile;

namespace {

/// A constant times run-time values, in a form that can be compared.
struct Product {
  int64_t constant = 1;
  SmallVector<Value, 2> factors;

  static Product of(OpFoldResult value) {
    if (std::optional<int64_t> known = getConstantIntValue(value))
      return {*known, {}};
    return {1, {cast<Value>(value)}};
  }

  Product operator*(const Product &other) const {
    Product result{constant * other.constant, factors};
    result.factors.append(other.factors);
    if (result.constant == 0)
      result.factors.clear();
    return result;
  }

  bool operator==(const Product &other) const {
    return constant == other.constant &&
           std::is_permutation(factors.begin(), factors.end(),
                               other.factors.begin(), other.factors.end());
  }

  Value materialize(ScalarBuilder &b) const {
    Value result = b.index(constant);
    for (Value factor : factors)
      result = b.mul(factor, result);
    return result;
  }
};

struct Loop {
  Product extent;
  bool isParallel;
  /// One for each access.
  SmallVector<Product> strides;
};

} // namespace

Type tile::memoryType(Type element) {
  MLIRContext *context = element.getContext();
  if (element.isIndex())
    return IntegerType::get(context, 64);
  if (element.isInteger(1))
    return IntegerType::get(context, 8);
  return isNarrowFloat(element) ? IntegerType::get(context, 16) : element;
}

int64_t tile::bytesOf(Type element) {
  return memoryType(element).getIntOrFloatBitWidth() / 8;
}

Value tile::convertElement(ScalarBuilder &b, Value value, Type to) {
  Type from = value.getType();
  if (from == to)
    return value;
  if (from.isIndex() || to.isIndex())
    return b.fold<arith::IndexCastOp>(to, value);
  if (from.isInteger(1))
    return b.fold<arith::ExtUIOp>(to, value);
  if (to.isInteger(1))
    return b.fold<arith::TruncIOp>(to, value);
  return b.fold<arith::BitcastOp>(to, value);
}

Value tile::loadElement(ScalarBuilder &b, Type element, Value address) {
  return convertElement(b, b.make<LLVM::LoadOp>(memoryType(element), address),
                        element);
}

void tile::storeElement(ScalarBuilder &b, Value value, Value address) {
  b.make<LLVM::StoreOp>(convertElement(b, value, memoryType(value.getType())),
                        address);
}

Value tile::offsetBy(ScalarBuilder &b, Value address, Value offset) {
  if (isConstantIntValue(offset, 0))
    return address;
  if (address.getType().isIndex())
    return b.add(address, offset);
  return b.make<LLVM::GEPOp>(
      address.getType(), b.getI8Type(), address,
      ValueRange(b.fold<arith::IndexCastOp>(b.getI64Type(), offset)));
}

Spacing Stream::spacing(std::optional<unsigned> loop) const {
  if (!loop || isConstantIntValue(strides[*loop], 0))
    return Spacing::Invariant;
  return access->isIndex() ||
                 isConstantIntValue(strides[*loop], bytesOf(elementType()))
             ? Spacing::Unit
             : Spacing::Strided;
}

Value Stream::advance(ScalarBuilder &b, Value address, unsigned loop,
                      Value count) const {
  return offsetBy(b, address, b.mul(count, strides[loop]));
}

Value Stream::addressAt(ScalarBuilder &b, ArrayRef<Value> indices) const {
  Value address = base;
  for (auto [loop, index] : llvm::enumerate(indices))
    if (index)
      address = advance(b, address, loop, index);
  return address;
}

std::optional<int64_t> Layout::staticExtent(unsigned loop) const {
  return getConstantIntValue(extents[loop]);
}

/// The distance between neighbours in each dimension of an access's array. A
/// row-major one is put in terms of the loops' extents, to show what merges.
static SmallVector<Product>
dimensionStrides(ScalarBuilder &b, const Access &access, ArrayRef<Loop> loops) {
  if (!access.isArray())
    return SmallVector<Product>(access.map.getNumResults());
  auto window = access.array.getDefiningOp<WindowOp>();
  Value buffer = window ? window.getBuffer() : access.array;
  auto type = cast<MemRefType>(buffer.getType());
  Product running{bytesOf(type.getElementType()), {}};
  SmallVector<Product> strides(type.getRank());
  if (!type.getLayout().isIdentity()) {
    auto actual = b.make<memref::ExtractStridedMetadataOp>(buffer);
    for (auto [stride, declared, value] : llvm::zip(
             strides, type.getStridesAndOffset().first, actual.getStrides()))
      stride =
          running * (ShapedType::isDynamic(declared) ? Product::of(value)
                                                     : Product{declared, {}});
    return strides;
  }
  for (int64_t dim = type.getRank(); dim-- > 0;) {
    strides[dim] = running;
    auto loop = dyn_cast<AffineDimExpr>(access.map.getResult(dim));
    running =
        running * (loop && !window
                       ? loops[loop.getPosition()].extent
                       : Product::of(createExtent(b, b.getLoc(), buffer, dim)));
  }
  return strides;
}

/// Appends the access's stride to each loop, and returns its first address.
static Value addAccess(ScalarBuilder &b, const Access &access,
                       MutableArrayRef<Loop> loops,
                       function_ref<Value(Value)> addressOf) {
  SmallVector<Product> strides = dimensionStrides(b, access, loops);
  SmallVector<Product> sums(loops.size() + 1, Product{0, {}});
  for (auto [expr, stride] : llvm::zip(access.map.getResults(), strides))
    for (auto [sum, coefficient] :
         llvm::zip(sums, linearCoefficients(expr, loops.size())
                             .value_or(SmallVector<int64_t>()))) {
      Product term = stride * Product{coefficient, {}};
      if (coefficient != 0)
        sum = sum.constant == 0
                  ? term
                  : Product::of(b.add(sum.materialize(b), term.materialize(b)));
    }
  for (auto [loop, sum] : llvm::zip(loops, sums))
    loop.strides.push_back(sum);
  Value first = sums.back().materialize(b);
  if (!access.isArray())
    return access.isIndex() ? first : access.array;
  auto window = access.array.getDefiningOp<WindowOp>();
  if (!window)
    return offsetBy(b, addressOf(access.array), first);
  for (auto [offset, stride] : llvm::zip(window.getOffsets(), strides))
    first = b.add(first, b.mul(offset, stride.materialize(b)));
  return offsetBy(b, addressOf(window.getBuffer()), first);
}

/// The access's stream, and one for each bound. Their strides are appended to
/// `loops` in that order.
static Stream addStream(ScalarBuilder &b, const Access &access,
                        MutableArrayRef<Loop> loops,
                        function_ref<Value(Value)> addressOf) {
  Stream stream{&access, addAccess(b, access, loops, addressOf), {}, {}};
  auto window =
      access.isArray() ? access.array.getDefiningOp<WindowOp>() : nullptr;
  if (!window)
    return stream;
  for (auto [dim, offset] : llvm::enumerate(window.getOffsets())) {
    Access index{Value(), access.map.getSliceMap(dim, 1), Value()};
    stream.bounds.emplace_back(
        Stream{nullptr,
               b.add(addAccess(b, index, loops, addressOf), offset),
               {},
               {}},
        createExtent(b, b.getLoc(), window.getBuffer(),
                     static_cast<int64_t>(dim)));
  }
  return stream;
}

static bool continues(const Loop &outer, const Loop &inner) {
  return outer.isParallel == inner.isParallel &&
         llvm::all_of(llvm::seq(outer.strides.size()), [&](size_t i) {
           return outer.strides[i] == inner.strides[i] * inner.extent;
         });
}

/// Merges one pair of loops. Reduction loops must keep their order.
static bool mergeOnce(SmallVectorImpl<Loop> &loops) {
  for (Loop &outer : loops)
    for (Loop &inner : loops)
      if (&outer != &inner && (outer.isParallel || &inner == &outer + 1) &&
          continues(outer, inner)) {
        inner.extent = inner.extent * outer.extent;
        loops.erase(&outer);
        return true;
      }
  return false;
}

Layout::Layout(ScalarBuilder &b, const Nest &nest,
               function_ref<Value(Value)> addressOf)
    : nest(nest) {
  SmallVector<Loop> loops;
  for (unsigned loop : llvm::seq(nest.numLoops()))
    loops.push_back({Product::of(createExtent(b, nest, loop)),
                     loop < nest.numParallel,
                     {}});
  // A nest with no loop still has strides to hold.
  loops.push_back({Product(), true, {}});
  std::array groups{std::pair(&start, &nest.start.reads),
                    std::pair(&step, &nest.step.reads),
                    std::pair(&finish, &nest.finish.reads)};
  for (auto [streams, reads] : groups)
    for (const Access &read : *reads)
      streams->push_back(addStream(b, read, loops, addressOf));
  for (const Access &write : nest.finish.writes)
    writes.push_back(addStream(b, write, loops, addressOf));
  Loop once = loops.back();

  llvm::erase_if(loops, [](Loop &loop) { return loop.extent == Product(); });
  while (mergeOnce(loops)) {
  }

  if (loops.empty() || !loops.front().isParallel)
    loops.insert(loops.begin(), once);
  once.isParallel = false;
  if (nest.reduces() && loops.back().isParallel)
    loops.push_back(once);
  for (const Loop &loop : loops) {
    extents.push_back(loop.extent.materialize(b));
    numParallel += loop.isParallel;
  }

  size_t next = 0;
  auto takeStrides = [&](Stream &stream) {
    for (const Loop &loop : loops)
      stream.strides.push_back(loop.strides[next].materialize(b));
    ++next;
  };
  for (Stream &stream : llvm::concat<Stream>(start, step, finish, writes)) {
    takeStrides(stream);
    for (auto &bound : stream.bounds)
      takeStrides(bound.first);
  }
}
