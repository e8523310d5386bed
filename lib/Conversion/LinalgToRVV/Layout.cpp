#include "Layout.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/RVV/RVVOps.h"
#include "tile/Dialect/Tile/Shapes.h"
#include "tile/Transforms/Extents.h"

using namespace tile;
using namespace tile::rvv;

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

Type rvv::memoryType(Type element) {
  MLIRContext *context = element.getContext();
  if (element.isIndex())
    return IntegerType::get(context, 64);
  if (element.isInteger(1))
    return IntegerType::get(context, 8);
  return isNarrowFloat(element) ? IntegerType::get(context, 16) : element;
}

int64_t rvv::bytesOf(Type element) {
  return memoryType(element).getIntOrFloatBitWidth() / 8;
}

Value rvv::offsetBy(ScalarBuilder &b, Value address, Value offset) {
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
  auto type = cast<MemRefType>(access.array.getType());
  Product running{bytesOf(type.getElementType()), {}};
  SmallVector<Product> strides(type.getRank());
  if (!type.getLayout().isIdentity()) {
    auto actual = b.make<memref::ExtractStridedMetadataOp>(access.array);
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
        running *
        (loop ? loops[loop.getPosition()].extent
              : Product::of(createExtent(b, b.getLoc(), access.array, dim)));
  }
  return strides;
}

/// Appends the access's stride to each loop, and returns its first address.
static Value addAccess(ScalarBuilder &b, const Access &access,
                       MutableArrayRef<Loop> loops) {
  SmallVector<Product> sums(loops.size() + 1, Product{0, {}});
  for (auto [expr, stride] :
       llvm::zip(access.map.getResults(), dimensionStrides(b, access, loops)))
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
  Value origin = access.isIndex()   ? b.index(0)
                 : access.isArray() ? b.make<AddressOp>(access.array)
                                    : access.array;
  return offsetBy(b, origin, sums.back().materialize(b));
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

Layout::Layout(ScalarBuilder &b, const Nest &nest) : nest(nest) {
  SmallVector<Loop> loops;
  for (unsigned loop : llvm::seq(nest.numLoops())) {
    auto [array, dim] = nest.extentSource(loop);
    loops.push_back({Product::of(createExtent(b, b.getLoc(), array, dim)),
                     loop < nest.numParallel,
                     {}});
  }
  SmallVector<const Access *> accesses = nest.accesses();
  Values bases = llvm::map_to_vector(accesses, [&](const Access *access) {
    return addAccess(b, *access, loops);
  });

  llvm::erase_if(loops, [](Loop &loop) { return loop.extent == Product(); });
  while (mergeOnce(loops)) {
  }
  Loop once{Product(), true, SmallVector<Product>(accesses.size(), {0, {}})};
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
  for (auto [streams, count] :
       {std::pair(&start, nest.start.reads.size()),
        std::pair(&step, nest.step.reads.size()),
        std::pair(&finish, nest.finish.reads.size()),
        std::pair(&writes, nest.finish.writes.size())}) {
    for (; streams->size() < count; ++next) {
      Stream &stream =
          streams->emplace_back(Stream{accesses[next], bases[next], {}});
      for (const Loop &loop : loops)
        stream.strides.push_back(loop.strides[next].materialize(b));
    }
  }
}
