#include "Unroll.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <map>

using namespace tile;
using namespace tile::cpu;

/// Enough for a product of 3x3 matrices; more would not fit in the registers.
static constexpr int64_t kMaxIterations = 32;

namespace {

class Unroller {
public:
  Unroller(ScalarBuilder &b, const Layout &source, unsigned kept,
           Unrolled &result)
      : b(b), inBody(b.getContext()), source(source), kept(kept),
        result(result) {
    inBody.setInsertionPointToEnd(&result.body);
  }

  void run(ArrayRef<int64_t> extents);

private:
  using Point = SmallVector<int64_t>;

  Stream streamAt(const Stream &stream, const Point &point);
  void dropRepeats(MutableArrayRef<Value> results);
  Values runStage(const Stage &stage, ArrayRef<Stream> reads,
                  const Point &point, ValueRange acc);

  ScalarBuilder &b;
  OpBuilder inBody;
  const Layout &source;
  unsigned kept;
  Unrolled &result;
  std::map<std::pair<const Stream *, Point>, Value> elements;
  size_t numDistinct = 0;
};

} // namespace

Stream Unroller::streamAt(const Stream &stream, const Point &point) {
  Values indices =
      llvm::map_to_vector(point, [&](int64_t i) { return b.index(i); });
  return {nullptr, stream.addressAt(b, indices), {stream.strides[kept]}, {}};
}

/// LLVM would share equal ops anyway, and the registers must be counted so.
void Unroller::dropRepeats(MutableArrayRef<Value> results) {
  for (Operation &op :
       llvm::make_early_inc_range(llvm::drop_begin(result.body, numDistinct))) {
    Operation &same = *llvm::find_if(result.body, [&](Operation &earlier) {
      return &earlier == &op ||
             (isMemoryEffectFree(&op) &&
              OperationEquivalence::isEquivalentTo(
                  &earlier, &op, OperationEquivalence::exactValueMatch, nullptr,
                  OperationEquivalence::IgnoreLocations));
    });
    if (&same == &op) {
      ++numDistinct;
      continue;
    }
    for (auto [repeat, first] : llvm::zip(op.getResults(), same.getResults()))
      std::replace(results.begin(), results.end(), Value(repeat), Value(first));
    op.replaceAllUsesWith(&same);
    op.erase();
  }
}

Values Unroller::runStage(const Stage &stage, ArrayRef<Stream> reads,
                          const Point &point, ValueRange acc) {
  Values values;
  for (const Stream &read : reads) {
    Point own = point;
    for (auto [loop, index] : llvm::enumerate(own))
      if (read.spacing(loop) == Spacing::Invariant)
        index = 0;
    Value &element = elements[{&read, own}];
    if (!element) {
      element = result.body.addArgument(read.elementType(), b.getLoc());
      result.nest.finish.reads.push_back(
          {read.access->array, read.access->map, element});
      result.layout.finish.push_back(streamAt(read, own));
    }
    values.push_back(element);
  }
  Values results = stage.instantiate(inBody, values, acc);
  dropRepeats(results);
  return results;
}

void Unroller::run(ArrayRef<int64_t> extents) {
  const Nest &nest = source.nest;
  Stage &all = result.nest.finish;
  Point strides = computeStrides(extents);
  int64_t steps = strides[source.numParallel - 1];
  for (int64_t first = 0; first < computeProduct(extents); first += steps) {
    Point point = delinearize(first, strides);
    Values acc = runStage(nest.start, source.start, point, {});
    for (int64_t step : llvm::seq(first, first + steps))
      acc = runStage(nest.step, source.step, delinearize(step, strides), acc);
    for (auto [write, value] : llvm::zip(
             source.writes, runStage(nest.finish, source.finish, point, acc))) {
      all.writes.push_back({write.access->array, write.access->map, value});
      result.layout.writes.push_back(streamAt(write, point));
    }
  }
  all.body = &result.body;
  for (auto [stream, access] : llvm::zip(result.layout.finish, all.reads))
    stream.access = &access;
  for (auto [stream, access] : llvm::zip(result.layout.writes, all.writes))
    stream.access = &access;
  result.layout.extents = {source.extents[kept]};
  result.layout.numParallel = result.nest.numParallel = 1;
}

std::unique_ptr<Unrolled> Unrolled::of(ScalarBuilder &b, const Layout &source,
                                       unsigned kept) {
  SmallVector<int64_t> extents;
  for (unsigned loop : llvm::seq(source.numLoops())) {
    extents.push_back(loop == kept ? 1 : source.staticExtent(loop).value_or(0));
    if (extents.back() == 0 || extents.back() > kMaxIterations ||
        computeProduct(extents) > kMaxIterations)
      return nullptr;
  }
  auto result = std::make_unique<Unrolled>();
  Unroller(b, source, kept, *result).run(extents);
  return result;
}
