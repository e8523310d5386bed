// A short row that is broadcast over a contiguous matrix. With the row repeated
// in a buffer, strips can run across the matrix's rows.

#include "Emitters.h"
#include "Loops.h"
#include "tile/Conversion/LaneOrder.h"

using namespace tile;
using namespace tile::cpu;

/// The buffer of each row, on the stack.
static constexpr int64_t kBufferBytes = 4096;
/// A buffer is worth filling up to this share of the matrix.
static constexpr int64_t kLeastUses = 4;

static void copy(ScalarBuilder &b, const BackEnd &backEnd, const Stream &from,
                 Value to, Value count) {
  // Most of these copies are short.
  constexpr int64_t kMostLanes = 16;
  int64_t lanes =
      2 * backEnd.machine.registerBits / (8 * bytesOf(from.elementType()));
  Vectors vectors{0, std::min(lanes, kMostLanes), &backEnd};
  Stream target{from.access, to, {b.index(bytesOf(from.elementType()))}, {}};
  forEachPiece(b, count, vectors.capacity(b), [&](Value first, Value vl) {
    std::unique_ptr<Strip> strip = vectors.strip(b, vl);
    strip->store(target, target.addressAt(b, first),
                 strip->load(from, from.addressAt(b, first)));
  });
}

void cpu::emitRepeatedRows(ScalarBuilder &b, Operation *op,
                           const Variant &variant, const Repetition &rows) {
  Layout flat = variant.layout;
  auto count = static_cast<int64_t>(rows.reads.size());
  const BackEnd &backEnd = *variant.schedule.vectors.backEnd;
  Value buffer = backEnd.addressOf(
      b, createLaneBuffer(op, count * kBufferBytes / 8, b.getI64Type()));
  int64_t capacity = kBufferBytes;
  for (const auto &[i, row] : rows.reads) {
    copy(b, backEnd, row, buffer, rows.length);
    flat.finish[i].base =
        std::exchange(buffer, offsetBy(b, buffer, b.index(kBufferBytes)));
    capacity = std::min(capacity, kBufferBytes / bytesOf(row.elementType()));
  }

  // Doubling soon makes the length a whole number of strips.
  Value most = b.min(b.index(capacity / 2),
                     b.div(flat.extents[0], b.index(2 * kLeastUses)));
  Value period = b.whileLoop(
      rows.length,
      [&](ValueRange length) { return b.lessEqual(length[0], most); },
      [&](ValueRange length) {
        for (size_t i : llvm::make_first_range(rows.reads))
          copy(b, backEnd, flat.finish[i],
               flat.finish[i].addressAt(b, length[0]), length[0]);
        return Values{b.add(length[0], length[0])};
      })[0];

  forEachPiece(b, flat.extents[0], period, [&](Value first, Value length) {
    Layout piece = slice(b, flat, 0, first, length);
    for (size_t i : llvm::make_first_range(rows.reads))
      piece.finish[i] = flat.finish[i];
    emitElementwise(b, piece, variant.schedule);
  });
}
