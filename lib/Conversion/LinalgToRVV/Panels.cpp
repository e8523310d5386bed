// Cache blocking around the register blocks. A panel of the columns' operand
// stays in cache while a group of rows crosses it. An accumulator waits in
// memory between panels, so it is still one chain in loop order.

#include "Emitters.h"
#include "Loops.h"
#include "tile/Dialect/RVV/RVVOps.h"
#include "tile/Dialect/Tile/TileOps.h"

using namespace tile;
using namespace tile::rvv;

namespace {

/// A matrix in scratch memory.
struct Area {
  Value offset, pitch;
};

class PanelEmitter {
public:
  PanelEmitter(ScalarBuilder &b, const Variant &variant,
               const Blocking &blocking, unsigned rowLoop)
      : b(b), variant(variant), blocking(blocking), rowLoop(rowLoop),
        columnLoop(variant.schedule.vectors.loop),
        stepLoop(variant.layout.numParallel) {
    layOutScratch();
  }

  Value reserveScratch(unsigned slot);
  void emit(const Layout &matrix, Value reserved);

private:
  int64_t limitOf(unsigned loop) const;
  void layOutScratch();
  void forPieces(const Layout &whole, unsigned loop, int64_t size,
                 function_ref<void(const Layout &, Value first)> body);
  void fetch(const Layout &piece, std::optional<unsigned> loop,
             MutableArrayRef<Stream> reads);
  void crossPanel(const Layout &panel, Value isFirst, Value isLast);

  ScalarBuilder &b;
  const Variant &variant;
  const Blocking &blocking;
  unsigned rowLoop, columnLoop, stepLoop;
  Value scratch, scratchBytes;
  SmallVector<Area> copies;
  Area accumulators;
};

} // namespace

/// The most iterations of `loop` that an operand's copy holds.
int64_t PanelEmitter::limitOf(unsigned loop) const {
  return loop == stepLoop     ? blocking.depth
         : loop == columnLoop ? variant.panelWidth
                              : blocking.chunkRows;
}

void PanelEmitter::layOutScratch() {
  const Layout &layout = variant.layout;
  auto capped = [&](unsigned loop) {
    return b.min(layout.extents[loop], b.index(limitOf(loop)));
  };
  Value size = b.index(0), line = b.index(kCacheLine);
  auto allot = [&](Value when, Value lines, Value length, Type element) {
    // An odd number of cache lines spreads a column over all of the sets.
    Value bytes = b.mul(length, b.index(bytesOf(element)));
    Value used = divideUp(b, bytes, kCacheLine);
    Area area{size, b.mul(b.either(used, b.index(1)), line)};
    size = b.add(size, b.select(when, b.mul(lines, area.pitch), b.index(0)));
    return area;
  };
  for (auto [operand, packing] :
       llvm::zip(blocking.split->operands, blocking.packings)) {
    Area &area = copies.emplace_back();
    if (!packing)
      continue;
    unsigned across = packing->unitLoop == stepLoop ? rowLoop : stepLoop;
    area = allot(packing->when, capped(across), capped(packing->unitLoop),
                 operand.type());
  }
  accumulators =
      allot(b.less(b.index(blocking.depth), layout.extents[stepLoop]),
            b.min(layout.extents[rowLoop], b.index(blocking.groupRows)),
            capped(columnLoop), layout.nest.accumulatorType());
  scratchBytes = size;
}

Value PanelEmitter::reserveScratch(unsigned slot) {
  Value size = scratchBytes, line = b.index(kCacheLine);
  auto none = [&] {
    return Values{
        b.make<LLVM::ZeroOp>(LLVM::LLVMPointerType::get(b.getContext()))};
  };
  auto reserve = [&] {
    Value block = b.make<AddressOp>(
        b.make<ScratchOp>(MemRefType::get(ShapedType::kDynamic, b.getI8Type()),
                          slot, b.add(size, line)));
    Value address = convertElement(
        b, b.make<LLVM::PtrToIntOp>(b.getI64Type(), block), b.getIndexType());
    return Values{offsetBy(b, block, b.sub(line, b.rem(address, line)))};
  };
  return b.ifElse(b.both(blocking.when, b.less(b.index(0), size)), reserve,
                  none)[0];
}

void PanelEmitter::forPieces(const Layout &whole, unsigned loop, int64_t size,
                             function_ref<void(const Layout &, Value)> body) {
  bool isPanelled = loop == columnLoop && !variant.panelled.empty();
  Value extent = whole.extents[loop], most = b.index(size);
  if (!isPanelled && whole.staticExtent(loop).value_or(INT64_MAX) > size)
    most = b.select(blocking.when, most, extent);
  forEachPiece(b, extent, most, [&](Value first, Value count) {
    body(isPanelled
             ? selectPanel(b, whole, variant.panelled, loop, first, count)
             : slice(b, whole, loop, first, count),
         first);
  });
}

/// Sets the reads of the operands that vary along `loop`, packing as planned.
void PanelEmitter::fetch(const Layout &piece, std::optional<unsigned> loop,
                         MutableArrayRef<Stream> reads) {
  for (size_t i : llvm::seq(reads.size())) {
    const Operand &operand = blocking.split->operands[i];
    const std::optional<Packing> &packing = blocking.packings[i];
    if (operand.loop != loop)
      continue;
    const Stream &source = piece.step[operand.sources.front()];
    if (!packing) {
      reads[i] = source;
      continue;
    }
    Stream copy =
        packedStream(b, piece, operand, packing->unitLoop,
                     offsetBy(b, scratch, copies[i].offset), copies[i].pitch);
    Values chosen = b.ifElse(
        b.both(blocking.when, packing->when),
        [&] {
          emitElementwise(b, packingLayout(piece, operand, copy),
                          packing->schedule);
          return Values{copy.base, copy.strides.back()};
        },
        [&] { return Values{source.base, source.strides.back()}; });
    reads[i] = copy;
    reads[i].base = chosen[0];
    reads[i].strides.back() = chosen[1];
  }
}

void PanelEmitter::crossPanel(const Layout &panel, Value isFirst,
                              Value isLast) {
  SmallVector<Stream> reads(blocking.split->operands.size());
  fetch(panel, std::nullopt, reads);
  fetch(panel, columnLoop, reads);
  Access waiting = panel.nest.finish.writes[0];
  waiting.element = panel.nest.step.accumulatorOut;
  forPieces(panel, rowLoop, blocking.chunkRows,
            [&](const Layout &chunk, Value first) {
              fetch(chunk, rowLoop, reads);
              Stream sums{&waiting,
                          offsetBy(b, scratch, accumulators.offset),
                          Values(panel.numLoops(), b.index(0)),
                          {}};
              sums.strides[rowLoop] = accumulators.pitch;
              sums.strides[columnLoop] = b.index(bytesOf(sums.elementType()));
              sums.base = sums.advance(b, sums.base, rowLoop, first);
              Carry carry{isFirst, isLast, sums};
              emitRegisterBlocks(b,
                                 productLayout(chunk, *blocking.split, reads),
                                 variant.schedule, &carry);
            });
}

void PanelEmitter::emit(const Layout &matrix, Value reserved) {
  scratch = reserved;
  forPieces(
      matrix, rowLoop, blocking.groupRows, [&](const Layout &group, Value) {
        forPieces(group, columnLoop, variant.panelWidth,
                  [&](const Layout &columns, Value) {
                    forPieces(
                        columns, stepLoop, blocking.depth,
                        [&](const Layout &panel, Value first) {
                          crossPanel(
                              panel, b.equal(first, b.index(0)),
                              b.equal(b.add(first, panel.extents[stepLoop]),
                                      matrix.extents[stepLoop]));
                        });
                  });
      });
}

Value rvv::reserveScratch(ScalarBuilder &b, const Variant &variant,
                          unsigned slot) {
  if (!variant.blocking || !variant.schedule.rowLoop)
    return nullptr;
  return PanelEmitter(b, variant, *variant.blocking, *variant.schedule.rowLoop)
      .reserveScratch(slot);
}

void rvv::emitPanels(ScalarBuilder &b, const Variant &variant, Value scratch) {
  const Layout &layout = variant.layout;
  const Schedule &schedule = variant.schedule;
  unsigned columns = schedule.vectors.loop;
  if (variant.blocking && schedule.rowLoop) {
    PanelEmitter emitter(b, variant, *variant.blocking, *schedule.rowLoop);
    forOuterLoops(b, layout, {columns, schedule.rowLoop},
                  [&](const Values &indices) {
                    emitter.emit(fixLoops(b, layout, indices), scratch);
                  });
  } else if (!variant.panelled.empty()) {
    forEachPiece(b, layout.extents[columns], b.index(variant.panelWidth),
                 [&](Value first, Value count) {
                   emitRegisterBlocks(b,
                                      selectPanel(b, layout, variant.panelled,
                                                  columns, first, count),
                                      schedule);
                 });
  } else {
    emitRegisterBlocks(b, layout, schedule);
  }
}
