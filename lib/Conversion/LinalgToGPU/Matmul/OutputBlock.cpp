// The start and the epilogue of a block of a product's outputs.

#include "Product.h"

#include "../Emitters.h"

using namespace tile;
using namespace tile::nvvm;

/// The blocks along each loop of the batch, then the rows and the columns.
static Values countsOf(ScalarBuilder &b, const Product &product,
                       const Arrangement &arrangement) {
  Values counts = llvm::map_to_vector(product.batch, [&](unsigned loop) {
    return product.layout.extents[loop];
  });
  for (auto [factor, size] : llvm::zip(product.factors, arrangement.perBlock))
    counts.push_back(divideUp(b, product.extentOf(b, factor.axis), size));
  return counts;
}

Value OutputBlock::countAll(ScalarBuilder &b, const Product &product,
                            const Arrangement &arrangement) {
  return productOf(b, countsOf(b, product, arrangement));
}

OutputBlock::OutputBlock(ScalarBuilder &b, const Product &product,
                         const Arrangement &arrangement, Value thread,
                         Value number, const Registers &registers)
    : b(b), product(product), arrangement(arrangement), thread(thread),
      origin(product.layout.numLoops()),
      depth(product.extentOf(b, product.depth)), registers(registers),
      place(arrangement.placeOf(b, thread)) {
  Values digits = delinearize(b, number, countsOf(b, product, arrangement));
  for (auto [loop, index] : llvm::zip(product.batch, digits))
    origin[loop] = index;
  for (unsigned side : {0, 1}) {
    first[side] = b.mul(digits[product.batch.size() + side],
                        b.index(arrangement.perBlock[side]));
    extent[side] = product.extentOf(b, product.factors[side].axis);
  }
}

OutputBlock::Output OutputBlock::outputAt(Value row, int64_t column) const {
  Value turn =
      b.add(b.mul(row, b.index(arrangement.perThread[1])), b.index(column));
  Output output{{b, product.layout, origin, &registers, turn},
                b.integer(b.getI1Type(), 1)};
  for (auto [side, i] : llvm::enumerate(Values{row, b.index(column)})) {
    Value position = b.add(first[side], positionOf(side, i));
    output.isInside = b.both(b.less(position, extent[side]), output.isInside);
    ArrayRef<unsigned> axis = product.factors[side].axis;
    Values extents = llvm::map_to_vector(
        axis, [&](unsigned loop) { return product.layout.extents[loop]; });
    for (auto [loop, index] :
         llvm::zip(axis, delinearize(b, position, extents)))
      output.point.indices[loop] = index;
  }
  return output;
}

bool OutputBlock::holdsInRegisters(ArrayRef<Stream> streams) const {
  return llvm::any_of(streams, [&](const Stream &stream) {
    return registers.contains(stream.access->array);
  });
}

Values OutputBlock::startRow(Value row) const {
  Values sums;
  for (int64_t column : llvm::seq(arrangement.perThread[1])) {
    Output output = outputAt(row, column);
    sums.append(b.ifElse(
        output.isInside, [&] { return output.point.start(); },
        [&] { return Values{b.zero(product.layout.nest.accumulatorType())}; }));
  }
  return sums;
}

/// A loop cannot index registers, so here and in `finish` each turn shifts the
/// accumulators by a row. A register tile needs the loop written out.
Values OutputBlock::start() const {
  const Layout &layout = product.layout;
  auto [rows, columns] = arrangement.perThread;
  if (layout.start.empty())
    return Values(rows * columns, Point{b, layout, origin}.start()[0]);
  Values sums;
  if (holdsInRegisters(layout.start)) {
    for (int64_t row : llvm::seq(rows))
      sums.append(startRow(b.index(row)));
    return sums;
  }
  sums.assign(rows * columns, b.zero(layout.nest.accumulatorType()));
  return b.forLoop(b.index(0), b.index(rows), b.index(1), sums,
                   [&](Value row, ValueRange held) {
                     Values next(held.drop_front(arrangement.perThread[1]));
                     next.append(startRow(row));
                     return next;
                   });
}

Values OutputBlock::takeStep(const Stage &step, ValueRange rows,
                             ValueRange columns, ValueRange sums) const {
  bool rowsFirst = product.factors[0].stream == product.layout.step.data();
  Values next;
  for (Value row : rows)
    for (Value column : columns)
      next.push_back(step.instantiate(
          b, rowsFirst ? Values{row, column} : Values{column, row},
          sums[next.size()])[0]);
  return next;
}

void OutputBlock::finishRow(Value row, ValueRange sums, int64_t run) const {
  for (int64_t column = 0; column < arrangement.perThread[1]; column += run) {
    Output output = outputAt(row, column);
    b.ifThen(output.isInside, [&] {
      if (run == 1)
        return output.point.finish(sums[column]);
      finishRun(output.point, product.factors[1].axis.back(), run,
                sums.slice(column, run));
    });
  }
}

void OutputBlock::finish(ValueRange accumulators) const {
  const Layout &layout = product.layout;
  int64_t rows = arrangement.perThread[0], columns = arrangement.perThread[1];
  if (holdsInRegisters(layout.finish) || holdsInRegisters(layout.writes)) {
    for (int64_t row : llvm::seq(rows))
      finishRow(b.index(row), accumulators.slice(row * columns, columns), 1);
    return;
  }
  // A run must stay within the last loop of its axis.
  ArrayRef<unsigned> axis = product.factors[1].axis;
  int64_t run = axis.empty() ? 1 : arrangement.group[1];
  if (axis.size() > 1)
    run = std::gcd(run, layout.staticExtent(axis.back()).value_or(1));
  b.forLoop(b.index(0), b.index(rows), b.index(1), accumulators,
            [&](Value row, ValueRange sums) {
              finishRow(row, sums, run);
              Values next(sums.drop_front(columns));
              llvm::append_range(next, sums.take_back(columns));
              return next;
            });
  keepRolled(b);
}
