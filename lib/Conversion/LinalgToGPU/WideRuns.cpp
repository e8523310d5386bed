// Finishing neighbouring outputs with accesses of up to 16 bytes.

#include "Emitters.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace tile;
using namespace tile::nvvm;

static bool isWide(const Stream &stream, unsigned loop) {
  return stream.access->isArray() && stream.spacing(loop) == Spacing::Unit;
}

/// Loads the aligned 16-byte pieces that hold `count` elements, one more than
/// those fill, and shifts them into place.
static Values loadShifted(ScalarBuilder &b, Type element, Value address,
                          int64_t count) {
  Type word = b.getI32Type();
  int64_t numWords = count * bytesOf(element) / 4;
  Value stray = b.both(numberOf(b, address), b.index(kVectorBytes - 1));
  Values words =
      loadElements(b, word, offsetBy(b, address, b.sub(b.index(0), stray)),
                   numWords + kVectorBytes / 4);
  for (size_t distance : {2, 1}) {
    Value stays = b.equal(
        b.both(stray, b.index(4 * static_cast<int64_t>(distance))), b.index(0));
    for (size_t i : llvm::seq(words.size() - distance))
      words[i] = b.select(stays, words[i], words[i + distance]);
  }
  Value bits = b.fold<arith::IndexCastOp>(word, b.mul(stray, b.index(8)));
  Value packed = b.make<LLVM::PoisonOp>(VectorType::get(numWords, word));
  for (int64_t i : llvm::seq(numWords))
    packed = b.make<LLVM::InsertElementOp>(
        packed,
        bytesOf(element) < 4
            ? b.make<LLVM::FshrOp>(words[i + 1], words[i], bits).getResult()
            : words[i],
        b.integer(word, i));
  packed = b.make<LLVM::BitcastOp>(VectorType::get(count, memoryType(element)),
                                   packed);
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t i) {
    return convertElement(
        b, b.make<LLVM::ExtractElementOp>(packed, b.integer(word, i)), element);
  });
}

static Value isAligned(const Point &point, const Stream &stream,
                       int64_t length) {
  ScalarBuilder &b = point.b;
  int64_t alignment =
      std::min(kVectorBytes, length * bytesOf(stream.elementType()));
  return b.equal(
      b.both(numberOf(b, point.address(stream)), b.index(alignment - 1)),
      b.index(0));
}

static Values loadRun(const Point &first, const Stream &read, int64_t length,
                      bool mayShift) {
  ScalarBuilder &b = first.b;
  Value address = first.address(read);
  return b.ifElse(
      mayShift ? isAligned(first, read, length) : b.integer(b.getI1Type(), 1),
      [&] { return loadElements(b, read.elementType(), address, length); },
      [&] { return loadShifted(b, read.elementType(), address, length); });
}

static void finishWideRun(const Point &first, unsigned loop, int64_t length,
                          ValueRange accumulators, bool isSkewed) {
  ScalarBuilder &b = first.b;
  const Layout &layout = first.layout;
  auto at = [&](int64_t i) {
    Point point = first;
    point.indices[loop] = b.add(first.indices[loop], b.index(i));
    return point;
  };
  SmallVector<Values> inputs(length), outputs(layout.writes.size());
  for (const Stream &read : layout.finish) {
    Values elements;
    if (isWide(read, loop))
      elements = loadRun(first, read, length, isSkewed && read.bounds.empty());
    else if (read.spacing(loop) == Spacing::Invariant)
      elements.assign(length, first.load(read));
    for (int64_t i : llvm::seq(length))
      inputs[i].push_back(elements.empty() ? at(i).load(read) : elements[i]);
  }
  for (int64_t i : llvm::seq(length))
    for (auto [output, result] : llvm::zip(
             outputs, layout.nest.finish.instantiate(
                          b, inputs[i],
                          accumulators.empty() ? accumulators
                                               : accumulators.slice(i, 1))))
      output.push_back(result);
  for (auto [write, results] : llvm::zip(layout.writes, outputs))
    storeElements(b, results, first.address(write));
}

/// Whether a run is whole, aligned and inside its windows. A read that may be
/// shifted needs only a run's room on either side.
static Value canBeWide(const Point &first, unsigned loop, int64_t length,
                       bool isSkewed) {
  ScalarBuilder &b = first.b;
  const Layout &layout = first.layout;
  if (length == 1 || !llvm::all_of(layout.writes, [&](const Stream &write) {
        return isWide(write, loop);
      }))
    return b.integer(b.getI1Type(), 0);
  auto hasRoom = [&](int64_t margin) {
    Value index = first.indices[loop];
    Value fits = b.lessEqual(b.add(index, b.index(length + margin)),
                             layout.extents[loop]);
    return isSkewed ? b.both(b.lessEqual(b.index(margin), index), fits) : fits;
  };
  Point last = first;
  last.indices[loop] = b.add(first.indices[loop], b.index(length - 1));
  Value all = hasRoom(0);
  auto require = [&](const Stream &stream, bool mayShift) {
    Value suits = isAligned(first, stream, length);
    if (mayShift)
      suits = b.either(suits, hasRoom(length));
    all = b.both(b.both(all, suits),
                 b.both(first.isInside(stream), last.isInside(stream)));
  };
  for (const Stream &read : layout.finish)
    if (isWide(read, loop))
      require(read, isSkewed && read.bounds.empty());
  for (const Stream &write : layout.writes)
    require(write, /*mayShift=*/false);
  return all;
}

void nvvm::finishRun(const Point &first, unsigned loop, int64_t length,
                     ValueRange accumulators, bool isSkewed) {
  ScalarBuilder &b = first.b;
  auto finishOne = [&](Value i) {
    Point point = first;
    point.indices[loop] = b.add(first.indices[loop], i);
    Value acc;
    for (auto [place, sum] : llvm::enumerate(accumulators))
      acc = acc ? b.select(b.equal(i, b.index(static_cast<int64_t>(place))),
                           sum, acc)
                : sum;
    point.finish(acc ? Values{acc} : Values());
  };
  b.ifElse(
      canBeWide(first, loop, length, isSkewed),
      [&] {
        finishWideRun(first, loop, length, accumulators, isSkewed);
        return Values();
      },
      [&] {
        Value left = b.sub(first.layout.extents[loop], first.indices[loop]);
        Value before = b.index(0);
        if (isSkewed)
          before = b.max(before, b.sub(before, first.indices[loop]));
        b.forLoop(before, b.min(left, b.index(length)), b.index(1), finishOne);
        if (!accumulators.empty())
          keepRolled(b);
        return Values();
      });
}
