#include "Loops.h"

using namespace tile;
using namespace tile::cpu;

void cpu::forOuterLoops(ScalarBuilder &b, const Layout &layout,
                        ArrayRef<std::optional<unsigned>> skipped,
                        function_ref<void(Values)> body) {
  SmallVector<unsigned> loops;
  Values extents;
  for (unsigned loop : llvm::seq(layout.numParallel))
    if (!llvm::is_contained(skipped, loop) && layout.staticExtent(loop) != 1) {
      loops.push_back(loop);
      extents.push_back(layout.extents[loop]);
    }
  b.forEach(extents, [&](ValueRange values) {
    Values indices(layout.numLoops());
    for (auto [loop, value] : llvm::zip(loops, values))
      indices[loop] = value;
    body(indices);
  });
}

Values cpu::repeatUntilBelow(ScalarBuilder &b, Value least, ValueRange inits,
                             function_ref<Values(ValueRange)> body) {
  return b
      .make<scf::WhileOp>(
          inits.getTypes(), inits,
          [&](OpBuilder &, Location, ValueRange carried) {
            Values next = body(carried);
            b.make<scf::ConditionOp>(b.lessEqual(least, next[0]), next);
          },
          [&](OpBuilder &, Location, ValueRange carried) {
            b.make<scf::YieldOp>(carried);
          })
      .getResults();
}

Values cpu::repeatWhileAtLeast(ScalarBuilder &b, Value least, ValueRange inits,
                               function_ref<Values(ValueRange)> body) {
  return b.ifElse(
      b.lessEqual(least, inits[0]),
      [&] { return repeatUntilBelow(b, least, inits, body); },
      [&] { return Values(inits); });
}

void cpu::forEachPiece(ScalarBuilder &b, Value extent, Value most,
                       function_ref<void(Value, Value)> body) {
  if (getConstantIntValue(b.lessEqual(extent, most)).value_or(0) != 0)
    return body(b.index(0), extent);
  int64_t all = getConstantIntValue(extent).value_or(0),
          each = getConstantIntValue(most).value_or(0);
  bool isEven = all > 0 && each > 0 && all % each == 0;
  repeatUntilBelow(b, b.index(1), extent, [&](ValueRange left) {
    Value count = isEven ? most : b.min(left[0], most);
    body(b.sub(extent, left[0]), count);
    return Values{b.sub(left[0], count)};
  });
}

Layout cpu::fixLoops(ScalarBuilder &b, const Layout &layout,
                     ArrayRef<Value> indices) {
  Layout part = layout;
  for (Stream &stream :
       llvm::concat<Stream>(part.start, part.step, part.finish, part.writes))
    stream.base = stream.addressAt(b, indices);
  for (auto [extent, index] : llvm::zip(part.extents, indices))
    if (index)
      extent = b.index(1);
  return part;
}

Layout cpu::slice(ScalarBuilder &b, const Layout &layout, unsigned loop,
                  Value first, Value count) {
  Values indices(layout.numLoops());
  indices[loop] = first;
  Layout part = fixLoops(b, layout, indices);
  part.extents[loop] = count;
  return part;
}

Stream cpu::contiguousStream(ScalarBuilder &b, const Access &access, Value base,
                             unsigned loop, unsigned numLoops) {
  Stream stream{&access, base, Values(numLoops, b.index(0)), {}};
  stream.strides[loop] = b.index(bytesOf(stream.elementType()));
  return stream;
}
