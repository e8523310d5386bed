// Loops for a nest without a reduction: whole strips, then masked ones of one
// register. A read that lies across the writes is loaded in squares, which are
// transposed in registers:
//
//   for each strip along the writes
//     for each square across them
//       load the read's lines, transpose them, and run a strip for each
//     run what is left across with gathers

#include "../Vectorize/Loops.h"
#include "Strip.h"

using namespace tile;
using namespace tile::simd;

namespace {

class ElementwiseEmitter {
public:
  ElementwiseEmitter(ScalarBuilder &b, const Layout &layout,
                     const Schedule &schedule, Values indices)
      : b(b), layout(layout), schedule(schedule), indices(std::move(indices)),
        along(schedule.vectors.loop) {}

  void emitRow();
  void emitSquares(unsigned across);

private:
  void runStrip(const Vectors &vectors, Value vl, ValueRange given);
  void runStrips(const Vectors &vectors, Value from, Value to, bool isWhole,
                 ValueRange given);
  void runSquare(unsigned across, Value first, int64_t width);

  ScalarBuilder &b;
  const Layout &layout;
  const Schedule &schedule;
  Values indices;
  unsigned along;
};

} // namespace

/// `given` has the elements that are loaded already, and null for the others.
void ElementwiseEmitter::runStrip(const Vectors &vectors, Value vl,
                                  ValueRange given) {
  Strip strip(b, vectors, vl);
  Values results = strip.run(layout.nest.finish, [&](size_t i) {
    const Stream &read = layout.finish[i];
    return !given.empty() && given[i]
               ? given[i]
               : strip.load(read, read.addressAt(b, indices));
  });
  for (auto [write, result] : llvm::zip(layout.writes, results))
    strip.store(write, write.addressAt(b, indices), result);
}

void ElementwiseEmitter::runStrips(const Vectors &vectors, Value from, Value to,
                                   bool isWhole, ValueRange given) {
  Value lanes = b.index(vectors.lanes);
  std::optional<int64_t> count = getConstantIntValue(b.sub(to, from));
  auto run = [&](Value first) {
    indices[along] = first;
    bool isEven = isWhole || (count && *count % vectors.lanes == 0);
    runStrip(vectors, isEven ? lanes : b.min(b.sub(to, first), lanes), given);
  };
  if (!count || *count > vectors.lanes)
    b.forLoop(from, to, lanes, run);
  else if (*count != 0)
    run(from);
  indices[along] = nullptr;
}

void ElementwiseEmitter::emitRow() {
  Value length = layout.extents[along], whole = b.index(0);
  // An empty row may have no element to load.
  b.ifThen(b.less(whole, length), [&] {
    Values invariants;
    for (const Stream &read : layout.finish)
      invariants.push_back(
          read.spacing(along) == Spacing::Invariant
              ? cpu::loadScalar(b, read, read.addressAt(b, indices))
              : Value());
    Vectors vectors = schedule.vectors;
    if (schedule.takesWholeStrips) {
      whole = b.both(length, b.index(-vectors.lanes));
      runStrips(vectors, b.index(0), whole, /*isWhole=*/true, invariants);
    }
    vectors.lanes = schedule.edgeLanes.back();
    runStrips(vectors, whole, length, /*isWhole=*/false, invariants);
  });
}

void ElementwiseEmitter::runSquare(unsigned across, Value first,
                                   int64_t width) {
  const Vectors &vectors = schedule.vectors;
  indices[across] = first;
  SmallVector<Values> given(vectors.lanes, Values(layout.finish.size()));
  for (auto [i, read] : llvm::enumerate(layout.finish))
    if (cpu::liesAcross(read, along, across))
      for (auto [elements, line] : llvm::zip(
               given, loadSquare(b, vectors, read, read.addressAt(b, indices),
                                 across, width)))
        elements[i] = line;
  for (const Values &elements : given) {
    runStrip(vectors, b.index(width), elements);
    indices[across] = b.add(indices[across], b.index(1));
  }
}

void ElementwiseEmitter::emitSquares(unsigned across) {
  int64_t side = schedule.vectors.lanes;
  Value zero = b.index(0), step = b.index(side);
  Value length = layout.extents[along], height = layout.extents[across];
  Value wholeLength = b.both(length, b.index(-side));
  Value wholeHeight = b.both(height, b.index(-side));
  // A last strip of a known width has squares too.
  std::optional<int64_t> edge = getConstantIntValue(b.sub(length, wholeLength));
  b.forLoop(zero, length, step, [&](Value first) {
    indices[along] = first;
    auto runSquares = [&](int64_t width) {
      if (width != 0)
        b.forLoop(zero, wholeHeight, step,
                  [&](Value row) { runSquare(across, row, width); });
      return Values{width != 0 ? wholeHeight : zero};
    };
    Value done = b.ifElse(
        edge == 0 ? b.integer(b.getI1Type(), 1) : b.less(first, wholeLength),
        [&] { return runSquares(side); },
        [&] { return runSquares(edge.value_or(0)); })[0];
    b.ifThen(b.less(edge ? wholeHeight : done, height), [&] {
      b.forLoop(done, height, b.index(1), [&](Value row) {
        indices[across] = row;
        runStrip(schedule.vectors, b.min(b.sub(length, first), step), {});
      });
    });
  });
}

void BackEnd::emitElementwise(ScalarBuilder &b, const Layout &layout,
                              const Schedule &schedule) const {
  cpu::forOuterLoops(b, layout, {schedule.vectors.loop, schedule.rowLoop},
                     [&](const Values &indices) {
                       ElementwiseEmitter emitter(b, layout, schedule, indices);
                       if (schedule.rowLoop)
                         emitter.emitSquares(*schedule.rowLoop);
                       else
                         emitter.emitRow();
                     });
}
