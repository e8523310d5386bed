// Reductions in the lane order. A register group holds as many of the 64 lanes
// as it can, and a block is passed over once for each such group.

#include "../Vectorize/Lanes.h"
#include "../Vectorize/Loops.h"
#include "BackEnd.h"
#include "Pipeline.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Conversion/LaneOrder.h"
#include "tile/Dialect/RVV/RVVOps.h"
#include "llvm/ADT/StringSwitch.h"

using namespace tile;
using namespace tile::rvv;
using cpu::WholeLanes;

namespace {

/// The lanes that fill a register at the least VLEN.
constexpr int64_t kPiece = 4;

/// The instructions that fold lanes whose order does not show.
SmallVector<StringRef> reductionsFor(const Nest &nest) {
  const Stage &join = nest.combiner.join;
  Values lanes = join.accumulatorsIn(), joined = join.accumulatorsOut();
  SmallVector<StringRef> instructions;
  for (auto [i, result] : llvm::enumerate(joined)) {
    Operation *op = result.getDefiningOp();
    StringRef instruction =
        llvm::StringSwitch<StringRef>(op ? op->getName().getStringRef() : "")
            .Case("arith.maxnumf", "vfredmax")
            .Case("arith.minnumf", "vfredmin")
            .Case("arith.addi", "vredsum")
            .Case("arith.maxsi", "vredmax")
            .Case("arith.minsi", "vredmin")
            .Case("arith.maxui", "vredmaxu")
            .Case("arith.minui", "vredminu")
            .Case("arith.andi", "vredand")
            .Case("arith.ori", "vredor")
            .Case("arith.xori", "vredxor")
            .Default("");
    if (instruction.empty() ||
        result.getType() != memoryType(result.getType()) ||
        bytesOf(result.getType()) != bytesOf(joined.front().getType()) ||
        !llvm::is_contained(op->getOperands(), lanes[i]) ||
        !llvm::is_contained(op->getOperands(), lanes[i + joined.size()]))
      return {};
    instructions.push_back(instruction);
  }
  return instructions;
}

class LaneEmitter final : public cpu::LaneEmitter {
public:
  using cpu::LaneEmitter::LaneEmitter;

  void emitRows(Operation *op, unsigned rowLoop);

private:
  void accumulateRun(ValueRange lanes, Value first, Value length) override;
  Values fold(ValueRange lanes) override;
  Values reduce(Operation *op, Value count) override;
  Values reduceOneOfMany(ValueRange lanes, Value first, Value length) override {
    return reduceInRegistersIfAny(schedule.wholeLanes, lanes, first, length);
  }

  /// In the type of the narrowest accumulator.
  int64_t lanesOfRegister() const {
    return kBitsPerScale / 8 /
           *llvm::min_element(
               llvm::map_to_vector(layout.nest.accumulatorTypes(), bytesOf));
  }
  Values accumulateGroup(const Vectors &vectors, Value lane, Value vl,
                         Value first, Value length);
  Values foldAtOnce(const Vectors &vectors, ValueRange sums, int64_t count);
  Values foldPiece(Strip &strip, ValueRange piece, ValueRange lanes);
  Values reduceToRegister(Vectors &vectors, WholeLanes whole, ValueRange lanes,
                          Value first, Value length);
  Values reduceInRegisters(WholeLanes whole, ValueRange lanes, Value first,
                           Value length);
  Values reduceInRegistersIfAny(ArrayRef<WholeLanes> wholeLanes,
                                ValueRange lanes, Value first, Value length);
  Values foldRows(Strip &strip, unsigned rowLoop, ValueRange lanes,
                  int64_t count);

  const Combiner &combiner = layout.nest.combiner;
  /// One for each accumulator, or none unless all have one.
  SmallVector<StringRef> reductions = reductionsFor(layout.nest);
};

} // namespace

/// With one reduction loop, `vl` lanes from `lane` stay in registers.
Values LaneEmitter::accumulateGroup(const Vectors &vectors, Value lane,
                                    Value vl, Value first, Value length) {
  Value turns = b.div(length, b.index(kLanes));
  Value whole = b.mul(turns, b.index(kLanes));
  Values at = indices;
  at[loop] = b.add(first, lane);
  PipelinedReduction pipeline{layout.nest.step, vectors, vl,
                              schedule.unroll,  {},      {{}}};
  for (const Stream &read : layout.step) {
    pipeline.readsOf[0].push_back(pipeline.cursors.size());
    pipeline.cursors.push_back({&read, read.addressAt(b, at),
                                b.mul(read.strides[loop], b.index(kLanes))});
  }
  auto begin = [&] { return Strip(b, vectors, vl).broadcastAll(start); };
  Values sums = b.ifElse(
      b.less(b.index(0), turns),
      [&] { return pipeline.emit(b, turns, begin()); }, begin);

  if (isConstantIntValue(b.sub(length, whole), 0))
    return sums;
  at[loop] = b.add(at[loop], whole);
  Value rest = b.sub(b.sub(length, whole), lane);
  if (!isConstantIntValue(vl, kLanes))
    rest = b.min(rest, vl);
  auto addRest = [&] {
    Strip strip(b, vectors, rest);
    Values next = strip.runAt(layout.nest.step, layout.step, at, sums);
    for (auto [value, before] : llvm::zip(next, sums))
      value = strip.withTail(value, before);
    return next;
  };
  return b.ifElse(b.less(b.index(0), rest), addRest, [&] { return sums; });
}

void LaneEmitter::accumulateRun(ValueRange lanes, Value first, Value length) {
  forEachGroup([&](Value lane, Value vl) {
    Values sums = accumulateGroup(schedule.vectors, lane, vl, first, length);
    Strip strip(b, schedule.vectors, vl);
    storeLanes(strip, sums, lanes, lane);
  });
}

static Values
combineByHalving(SmallVector<Values> parts,
                 function_ref<Values(ValueRange, ValueRange)> combine) {
  for (size_t half = parts.size() / 2; half >= 1; half /= 2)
    for (size_t i : llvm::seq(half))
      parts[i] = combine(parts[i], parts[i + half]);
  return parts.front();
}

/// For vectors of one register.
Values LaneEmitter::foldAtOnce(const Vectors &vectors, ValueRange sums,
                               int64_t count) {
  Values folded;
  Value vl = b.index(count);
  for (auto [instruction, lanes] : llvm::zip(reductions, sums)) {
    // Most may take one of their terms twice, which saves a splat.
    Value first = lanes;
    if (instruction == "vredsum" || instruction == "vredxor")
      first =
          Strip(b, vectors, vl).broadcast(b.zero(getElementTypeOrSelf(lanes)));
    folded.push_back(b.make<ComputeOp>(lanes.getType(), instruction,
                                       ValueRange{lanes, first}, vl, Value()));
  }
  return llvm::map_to_vector(folded, [&](Value result) -> Value {
    return b.make<LLVM::ExtractElementOp>(result, b.zero(b.getI64Type()));
  });
}

/// The last levels are quicker on scalars, whose latency is shorter.
Values LaneEmitter::foldPiece(Strip &strip, ValueRange piece,
                              ValueRange lanes) {
  storeLanes(strip, piece, lanes, b.index(0));
  SmallVector<Values> parts(kPiece);
  for (int64_t lane : llvm::seq(kPiece))
    for (Value buffer : lanes)
      parts[lane].push_back(b.make<memref::LoadOp>(buffer, b.index(lane)));
  return combineByHalving(parts, [&](ValueRange low, ValueRange high) {
    return combiner.combine(b, low, high);
  });
}

Values LaneEmitter::fold(ValueRange lanes) {
  Vectors vectors = schedule.vectors;
  vectors.lanes = kPiece / kMinScale;
  Strip strip(b, vectors, b.index(kPiece));
  auto combine = [&](ValueRange low, ValueRange high) {
    return strip.combine(combiner, low, high);
  };
  // Each pair of the first level is combined while the next is loading.
  auto piece = [&](int64_t lane) {
    return loadLanes(strip, lanes, b.index(lane));
  };
  SmallVector<Values> pieces;
  Values low = piece(0), high = piece(kLanes / 2);
  for (int64_t next = kPiece; next <= kLanes / 2; next += kPiece) {
    Values nextLow, nextHigh;
    if (next < kLanes / 2) {
      nextLow = piece(next);
      nextHigh = piece(next + kLanes / 2);
    }
    pieces.push_back(
        combine(std::exchange(low, nextLow), std::exchange(high, nextHigh)));
  }
  return foldPiece(strip, combineByHalving(pieces, combine), lanes);
}

/// The halves of a group are registers, down to LMUL 1. Leaves `vectors` as
/// those of the result.
Values LaneEmitter::reduceToRegister(Vectors &vectors, WholeLanes whole,
                                     ValueRange lanes, Value first,
                                     Value length) {
  vectors.lanes = whole.lanes;
  Value vl = b.index(whole.capacity), zero = b.index(0);
  Values sums;
  if (whole.capacity == kLanes) {
    sums = accumulateGroup(vectors, zero, vl, first, length);
  } else {
    // The higher half goes first, and waits in memory.
    Strip strip(b, vectors, vl);
    Values state{vl};
    for (Type type : layout.nest.accumulatorTypes())
      state.push_back(b.make<LLVM::PoisonOp>(typeOf(vectors, type)));
    state = cpu::repeatUntilBelow(b, zero, state, [&](ValueRange held) {
      Values next = accumulateGroup(vectors, held[0], vl, first, length);
      b.ifThen(b.equal(held[0], vl),
               [&] { storeLanes(strip, next, lanes, zero); });
      next.insert(next.begin(), b.sub(held[0], vl));
      return next;
    });
    sums = strip.combine(combiner, ArrayRef(state).drop_front(),
                         loadLanes(strip, lanes, zero));
  }
  for (int64_t half = whole.capacity / 2; vectors.lanes > lanesOfRegister();
       half /= 2) {
    vectors.lanes /= 2;
    auto part = [&](int64_t from) {
      return llvm::map_to_vector(sums, [&](Value all) -> Value {
        return b.make<LLVM::vector_extract>(
            typeOf(vectors, cast<VectorType>(all.getType()).getElementType()),
            all, from);
      });
    };
    Values low = part(0);
    sums = Strip(b, vectors, b.index(half))
               .combine(combiner, low, part(vectors.lanes));
  }
  return sums;
}

/// From one register on, the halves slide.
Values LaneEmitter::reduceInRegisters(WholeLanes whole, ValueRange lanes,
                                      Value first, Value length) {
  Vectors vectors = schedule.vectors;
  Values sums = reduceToRegister(vectors, whole, lanes, first, length);
  int64_t half = whole.capacity / whole.lanes * vectors.lanes / 2;
  if (!reductions.empty() && vectors.lanes == lanesOfRegister())
    return foldAtOnce(vectors, sums, 2 * half);
  for (Value vl = b.index(half); half >= kPiece; half /= 2) {
    Values high = llvm::map_to_vector(sums, [&](Value all) -> Value {
      return b.make<ComputeOp>(
          all.getType(), "vslidedown",
          ValueRange{b.make<LLVM::PoisonOp>(all.getType()), all, b.index(half)},
          vl, Value());
    });
    sums = Strip(b, vectors, vl).combine(combiner, sums, high);
  }
  Strip strip(b, vectors, b.index(kPiece));
  return foldPiece(strip, sums, lanes);
}

/// In registers if one of `wholeLanes` suits the hardware.
Values LaneEmitter::reduceInRegistersIfAny(ArrayRef<WholeLanes> wholeLanes,
                                           ValueRange lanes, Value first,
                                           Value length) {
  if (wholeLanes.empty())
    return reduceBlock(lanes, first, length);
  WholeLanes whole = wholeLanes.front();
  Vectors vectors = schedule.vectors;
  vectors.lanes = whole.lanes;
  return b.ifElse(
      b.equal(vectors.capacity(b), b.index(whole.capacity)),
      [&] { return reduceInRegisters(whole, lanes, first, length); },
      [&] {
        return reduceInRegistersIfAny(wholeLanes.drop_front(), lanes, first,
                                      length);
      });
}

Values LaneEmitter::reduce(Operation *op, Value count) {
  if (!schedule.staysInRegisters)
    return cpu::LaneEmitter::reduce(op, count);
  return reduceInRegisters(
      schedule.wholeLanes.front(),
      createLaneBuffers(op, kLanes, layout.nest.accumulatorTypes()), b.index(0),
      count);
}

/// Each row has left `count` lanes in the buffers. Segments turn them, so that
/// a vector has one lane of every row.
Values LaneEmitter::foldRows(Strip &strip, unsigned rowLoop, ValueRange lanes,
                             int64_t count) {
  auto combine = [&](ValueRange low, ValueRange high) {
    return strip.combine(combiner, low, high);
  };
  // Depth first, to keep few vectors alive.
  std::function<SmallVector<Values>(int64_t, int64_t)> foldFrom =
      [&](int64_t lane, int64_t distance) {
        SmallVector<Values> piece(kPiece);
        if (distance < count) {
          SmallVector<Values> low = foldFrom(lane, 2 * distance),
                              high = foldFrom(lane + distance, 2 * distance);
          for (auto [both, x, y] : llvm::zip(piece, low, high))
            both = combine(x, y);
          return piece;
        }
        for (size_t i : llvm::seq(lanes.size())) {
          Stream stream = laneStream(lanes, i, b.index(lane));
          stream.strides[rowLoop] = b.mul(stream.strides[loop], b.index(count));
          for (auto [values, field] : llvm::zip(
                   piece, strip.loadSegments(stream, stream.base, kPiece)))
            values.push_back(field);
        }
        return piece;
      };
  return combineByHalving(foldFrom(0, kPiece), combine);
}

void LaneEmitter::emitRows(Operation *op, unsigned rowLoop) {
  WholeLanes whole = schedule.wholeLanes.front();
  Vectors across{rowLoop, lanesOfRegister(), schedule.vectors.backEnd};
  int64_t side = whole.capacity / whole.lanes * across.lanes;
  SmallVector<Type> types = layout.nest.accumulatorTypes();
  size_t count = types.size();
  types.append(SmallVector<Type>(types));
  Values buffers = createLaneBuffers(op, std::max(side * side, kLanes), types);
  ValueRange lanes = ValueRange(buffers).take_front(count),
             square = ValueRange(buffers).take_back(count);
  auto reduceRow = [&](Value first, Value row) {
    indices[rowLoop] = b.add(first, row);
    start = runScalar(layout.nest.start, layout.start);
    Vectors vectors = schedule.vectors;
    Values sums = reduceToRegister(vectors, whole, lanes, b.index(0),
                                   layout.extents.back());
    Strip strip(b, vectors, b.index(side));
    storeLanes(strip, sums, square, b.mul(row, b.index(side)));
  };
  Value height = layout.extents[rowLoop];
  b.ifThen(b.less(b.index(0), height), [&] {
    cpu::forEachPiece(b, height, b.index(side), [&](Value first, Value rows) {
      b.forLoop(b.index(0), rows, b.index(1),
                [&](Value row) { reduceRow(first, row); });
      indices[rowLoop] = first;
      Strip strip(b, across, rows);
      Values results = strip.runAt(layout.nest.finish, layout.finish, indices,
                                   foldRows(strip, rowLoop, square, side));
      for (auto [write, result] : llvm::zip(layout.writes, results))
        strip.store(write, write.addressAt(b, indices), result);
    });
  });
}

void BackEnd::emitLaneOrder(ScalarBuilder &b, Operation *op,
                            const Layout &layout, const Schedule &schedule,
                            const Values &indices) const {
  LaneEmitter emitter(b, layout, schedule, indices);
  if (schedule.rowLoop)
    emitter.emitRows(op, *schedule.rowLoop);
  else
    emitter.emit(op);
}
