// Cache blocking around the register blocks. A long sum is cut into panels that
// fit the cache. Between two panels the accumulator is stored and reloaded, so
// each output is still one chain in loop order.
//
//   for each group of rows
//     for each band of columns
//       for each piece of the steps
//         pack the band's panels            they stay in the second cache
//         for each chunk of rows
//           pack the chunk                  it stays in the first cache
//           for each panel of the band
//             run its register blocks
//       if the outputs are transposed, run the epilogue

#include "Emitters.h"
#include "Loops.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"
#include "tile/Dialect/Tile/TileOps.h"

using namespace tile;
using namespace tile::cpu;

namespace {

/// A matrix in scratch memory.
struct Area {
  Value offset, pitch;
  /// The bytes from one panel of a band to the next.
  Value panelBytes;
};

/// An operand as the register blocks read it.
struct Fetched {
  Stream stream{};
  /// The bytes from one panel of the band to the next.
  Value panelBytes;
};

/// The lines that are packed across a whole band before the next ones, so that
/// the source is read in long runs.
constexpr int64_t kPackedTogether = 8;

class PanelEmitter {
public:
  PanelEmitter(ScalarBuilder &b, const Variant &variant,
               const Blocking &blocking, unsigned rowLoop)
      : b(b), variant(variant), blocking(blocking), rowLoop(rowLoop),
        columnLoop(variant.schedule.vectors.loop),
        stepLoop(variant.layout.numParallel) {
    waiting.element = variant.layout.nest.step.accumulatorOut;
    layOutScratch();
  }

  Value reserveScratch(unsigned slot);
  void emit(const Layout &matrix, Value reserved);

private:
  bool hasBands() const {
    return !isConstantIntValue(blocking.bandWidth, variant.panelWidth);
  }
  Value limitOf(unsigned loop) const;
  void layOutScratch();
  void forPieces(const Layout &whole, unsigned loop, Value size,
                 function_ref<void(const Layout &, Value first)> body);
  void forPanels(const Layout &band,
                 function_ref<void(const Layout &, Value number)> body);
  void forBands(const Layout &whole,
                function_ref<void(const Layout &, Value first)> body);
  void pack(const Layout &piece, size_t operand, const Stream &copy);
  void fetch(const Layout &piece, std::optional<unsigned> loop,
             MutableArrayRef<Fetched> reads);
  Prefetch upcomingLines(const Layout &panel, Value row, Value rows);
  Stream waitingSums();
  void crossBand(const Layout &band, Value isFirst, Value isLast);

  ScalarBuilder &b;
  const Variant &variant;
  const Blocking &blocking;
  unsigned rowLoop, columnLoop, stepLoop;
  Value scratch, scratchBytes;
  SmallVector<Area> copies;
  Area accumulators;
  Access waiting = variant.layout.nest.finish.writes[0];
};

} // namespace

/// The most iterations of `loop` that a panel or a chunk holds.
Value PanelEmitter::limitOf(unsigned loop) const {
  return loop == stepLoop     ? blocking.depth
         : loop == columnLoop ? b.index(variant.panelWidth)
                              : blocking.chunkRows;
}

void PanelEmitter::layOutScratch() {
  const Layout &layout = variant.layout;
  auto capped = [&](unsigned loop) {
    return b.min(layout.extents[loop], limitOf(loop));
  };
  Value size = b.index(0), line = b.index(kCacheLine), one = b.index(1);
  Value bandWidth = b.min(layout.extents[columnLoop], blocking.bandWidth);
  auto allot = [&](Value when, Value lines, Value length, Type element,
                   bool isBand) {
    Value used =
        divideUp(b, b.mul(length, b.index(bytesOf(element))), kCacheLine);
    // An odd number of cache lines spreads a column over all of the sets. A
    // band's panels are read from end to end, and a gap would only be fetched.
    Area area{size, b.mul(isBand ? used : b.either(used, one), line), nullptr};
    area.panelBytes = b.mul(lines, area.pitch);
    Value panels = isBand ? divideUp(b, bandWidth, variant.panelWidth) : one;
    size =
        b.add(size, b.select(when, b.mul(area.panelBytes, panels), b.index(0)));
    return area;
  };
  bool packsBands = variant.schedule.vectors.machine().panels.bandBytes != 0;
  for (auto [operand, packing] :
       llvm::zip(blocking.split->operands, blocking.packings)) {
    Area &area = copies.emplace_back();
    if (!packing)
      continue;
    unsigned across = packing->unitLoop == stepLoop ? rowLoop : stepLoop;
    area = allot(packing->when, capped(across), capped(packing->unitLoop),
                 operand.type(), packsBands && operand.loop == columnLoop);
  }
  accumulators = allot(
      blocking.epilogue ? b.integer(b.getI1Type(), 1)
                        : b.less(blocking.depth, layout.extents[stepLoop]),
      b.min(layout.extents[rowLoop], b.index(blocking.groupRows)), bandWidth,
      layout.nest.accumulatorType(), /*isBand=*/false);
  scratchBytes = size;
}

Value PanelEmitter::reserveScratch(unsigned slot) {
  Value size = scratchBytes, line = b.index(kCacheLine);
  auto none = [&] {
    return Values{
        b.make<LLVM::ZeroOp>(LLVM::LLVMPointerType::get(b.getContext()))};
  };
  auto reserve = [&] {
    Value block = variant.schedule.vectors.backEnd->addressOf(
        b,
        b.make<ScratchOp>(MemRefType::get(ShapedType::kDynamic, b.getI8Type()),
                          slot, b.add(size, line)));
    Value address = convertElement(
        b, b.make<LLVM::PtrToIntOp>(b.getI64Type(), block), b.getIndexType());
    return Values{offsetBy(b, block, b.sub(line, b.rem(address, line)))};
  };
  return b.ifElse(b.both(blocking.when, b.less(b.index(0), size)), reserve,
                  none)[0];
}

void PanelEmitter::forPieces(const Layout &whole, unsigned loop, Value size,
                             function_ref<void(const Layout &, Value)> body) {
  bool isPanelled = loop == columnLoop && !variant.panelled.empty();
  Value extent = whole.extents[loop];
  if (!isPanelled && !matchPattern(b.lessEqual(extent, size), m_One()))
    size = b.select(blocking.when, size, extent);
  forEachPiece(b, extent, size, [&](Value first, Value count) {
    body(isPanelled
             ? selectPanel(b, whole, variant.panelled, loop, first, count)
             : slice(b, whole, loop, first, count),
         first);
  });
}

void PanelEmitter::forBands(const Layout &whole,
                            function_ref<void(const Layout &, Value)> body) {
  const Operand *columns =
      llvm::find_if(blocking.split->operands, [&](const Operand &each) {
        return each.loop == columnLoop;
      });
  if (!blocking.alignsBands)
    return forPieces(whole, columnLoop, blocking.bandWidth, body);
  const Stream &source = whole.step[columns->sources.front()];
  Value zero = b.index(0), line = b.index(kCacheLine),
        all = whole.extents[columnLoop];
  Value address =
      convertElement(b, b.make<LLVM::PtrToIntOp>(b.getI64Type(), source.base),
                     b.getIndexType());
  Value head =
      b.div(b.rem(b.sub(zero, address), line), source.strides[columnLoop]);
  Value helps = b.both(b.equal(b.rem(source.strides.back(), line), zero),
                       b.less(zero, head));
  head =
      b.select(b.both(blocking.alignsBands, helps), head, blocking.bandWidth);
  repeatUntilBelow(b, b.index(1), {all, head}, [&](ValueRange state) {
    Value first = b.sub(all, state[0]), count = b.min(state[0], state[1]);
    body(slice(b, whole, columnLoop, first, count), first);
    return Values{b.sub(state[0], count), blocking.bandWidth};
  });
}

void PanelEmitter::forPanels(const Layout &band,
                             function_ref<void(const Layout &, Value)> body) {
  if (!hasBands())
    return body(band, b.index(0));
  Value width = b.index(variant.panelWidth);
  // Columns that are read where they lie need no cutting.
  Value size = blocking.alignsBands
                   ? b.select(blocking.alignsBands, blocking.bandWidth, width)
                   : width;
  forPieces(band, columnLoop, size, [&](const Layout &panel, Value first) {
    body(panel, b.div(first, width));
  });
}

void PanelEmitter::pack(const Layout &piece, size_t i, const Stream &copy) {
  const Operand &operand = blocking.split->operands[i];
  auto packLines = [&](const Layout &lines, Value first, Value panel) {
    Stream target = copy;
    target.base = offsetBy(b, copy.advance(b, copy.base, stepLoop, first),
                           b.mul(panel, copies[i].panelBytes));
    emitElementwise(b, packingLayout(lines, operand, target),
                    blocking.packings[i]->schedule);
  };
  if (operand.loop != columnLoop || !hasBands())
    return packLines(piece, b.index(0), b.index(0));
  bool isUnit =
      piece.step[operand.sources.front()].spacing(columnLoop) == Spacing::Unit;
  forPieces(piece, stepLoop,
            isUnit ? b.index(kPackedTogether) : piece.extents[stepLoop],
            [&](const Layout &lines, Value first) {
              forPanels(lines, [&](const Layout &panel, Value number) {
                packLines(panel, first, number);
              });
            });
}

/// Sets the reads of the operands that vary along `loop`, packing as planned.
void PanelEmitter::fetch(const Layout &piece, std::optional<unsigned> loop,
                         MutableArrayRef<Fetched> reads) {
  for (size_t i : llvm::seq(reads.size())) {
    const Operand &operand = blocking.split->operands[i];
    const std::optional<Packing> &packing = blocking.packings[i];
    if (operand.loop != loop)
      continue;
    const Stream &source = piece.step[operand.sources.front()];
    reads[i] = {source,
                b.mul(source.strides[columnLoop], b.index(variant.panelWidth))};
    if (!packing)
      continue;
    Stream copy =
        packedStream(b, piece, operand, packing->unitLoop,
                     offsetBy(b, scratch, copies[i].offset), copies[i].pitch);
    bool movesOn = loop == columnLoop && hasBands();
    auto where = [&](const Stream &stream, Value panelBytes) {
      Values place{stream.base, stream.strides.back()};
      if (movesOn)
        place.push_back(panelBytes);
      return place;
    };
    Values chosen = b.ifElse(
        b.both(blocking.when, packing->when),
        [&] {
          pack(piece, i, copy);
          return where(copy, copies[i].panelBytes);
        },
        [&] { return where(source, reads[i].panelBytes); });
    reads[i] = {copy, movesOn ? chosen[2] : b.index(0)};
    reads[i].stream.base = chosen[0];
    reads[i].stream.strides.back() = chosen[1];
  }
}

/// A constant's panels follow one another. While this one is in use, each block
/// of rows fetches an equal share of the next, so that memory is never idle.
Prefetch PanelEmitter::upcomingLines(const Layout &panel, Value row,
                                     Value rows) {
  if (variant.panelled.empty() ||
      variant.schedule.vectors.machine().panels.bandBytes == 0)
    return {};
  const Stream &weights = panel.step[variant.panelled.front()];
  Value steps = panel.extents[stepLoop];
  Value blocks = b.max(b.div(rows, blocking.chunkRows), b.index(1));
  Value stride = b.min(
      b.div(b.add(weights.strides.back(), b.sub(blocks, b.index(1))), blocks),
      b.index(kCacheLine));
  return {offsetBy(b, weights.advance(b, weights.base, stepLoop, steps),
                   b.mul(b.mul(b.div(row, blocking.chunkRows), steps), stride)),
          stride};
}

Stream PanelEmitter::waitingSums() {
  Stream sums =
      contiguousStream(b, waiting, offsetBy(b, scratch, accumulators.offset),
                       columnLoop, variant.layout.numLoops());
  sums.strides[rowLoop] = accumulators.pitch;
  return sums;
}

void PanelEmitter::crossBand(const Layout &band, Value isFirst, Value isLast) {
  SmallVector<Fetched> fetched(blocking.split->operands.size());
  fetch(band, std::nullopt, fetched);
  fetch(band, columnLoop, fetched);
  auto crossPanel = [&](const Layout &panel, Value row, Value number) {
    SmallVector<Stream> reads;
    for (const auto &[stream, panelBytes] : fetched)
      reads.emplace_back(stream).base =
          offsetBy(b, stream.base, b.mul(number, panelBytes));
    Stream sums = waitingSums();
    sums.base =
        sums.advance(b, sums.advance(b, sums.base, rowLoop, row), columnLoop,
                     b.mul(number, b.index(variant.panelWidth)));
    Carry carry{isFirst, isLast, sums,
                upcomingLines(panel, row, band.extents[rowLoop])};
    emitRegisterBlocks(b, productLayout(panel, *blocking.split, reads),
                       variant.schedule, &carry);
  };
  forPieces(band, rowLoop, blocking.chunkRows,
            [&](const Layout &chunk, Value row) {
              fetch(chunk, rowLoop, fetched);
              forPanels(chunk, [&](const Layout &panel, Value number) {
                crossPanel(panel, row, number);
              });
            });
}

void PanelEmitter::emit(const Layout &matrix, Value reserved) {
  scratch = reserved;
  auto crossSteps = [&](const Layout &columns, Value) {
    forPieces(columns, stepLoop, blocking.depth,
              [&](const Layout &band, Value first) {
                Value finishes =
                    blocking.epilogue
                        ? b.integer(b.getI1Type(), 0)
                        : b.equal(b.add(first, band.extents[stepLoop]),
                                  matrix.extents[stepLoop]);
                crossBand(band, b.equal(first, b.index(0)), finishes);
              });
    if (blocking.epilogue)
      emitElementwise(b,
                      epilogueLayout(columns, *blocking.split, waitingSums()),
                      *blocking.epilogue);
  };
  forPieces(matrix, rowLoop, b.index(blocking.groupRows),
            [&](const Layout &group, Value) { forBands(group, crossSteps); });
}

Value cpu::reserveScratch(ScalarBuilder &b, const Variant &variant,
                          unsigned slot) {
  if (!variant.blocking || !variant.schedule.rowLoop)
    return nullptr;
  return PanelEmitter(b, variant, *variant.blocking, *variant.schedule.rowLoop)
      .reserveScratch(slot);
}

void cpu::emitPanels(ScalarBuilder &b, const Variant &variant, Value scratch) {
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
