// Multiplies a stage with `mma.sync`. In a warp, lane 4g + t gives it, for
// row or column g of an octet, the t-th four bytes of a 16-byte chunk of steps.
// One instruction takes two octets of rows, one of columns and two chunks, and
// that lane holds the sums of rows g with columns 2t and 2t + 1.

#include "Ring.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace tile;
using namespace tile::nvvm;

static constexpr int64_t kOctet = 8;

namespace {

/// Two octets of rows or columns: for each of two chunks, a register for each.
using Fragment = Both<Both<Value>>;

class TensorCore {
public:
  explicit TensorCore(const RingStage &stage)
      : b(stage.block.b), stage(stage), product(stage.block.product),
        arrangement(stage.block.arrangement),
        warp(arrangement.warpOf(b, stage.block.thread)) {}

  /// Takes the two chunks from `step` on.
  Values takeChunks(Value step, Values sums) const;

private:
  Fragment loadFragment(unsigned side, int64_t pair, Value step) const;
  NVVM::MMATypes typeOf(unsigned side) const;
  Values multiplyTile(Values rows, Values columns, ValueRange sums) const;
  Values multiplyAll(const Both<SmallVector<Fragment>> &fragments,
                     ArrayRef<unsigned> chunks, Values sums) const;

  ScalarBuilder &b;
  const RingStage &stage;
  const Product &product;
  const Arrangement &arrangement;
  Both<Value> warp;
};

} // namespace

/// The four results of an instruction, which come as one struct.
template <typename Op, typename... Operands>
static Values makeFour(ScalarBuilder &b, Type element, Operands... operands) {
  Type type = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                               SmallVector<Type>(4, element));
  Value packed = b.make<Op>(type, operands...);
  return llvm::map_to_vector(llvm::seq<int64_t>(4), [&](int64_t i) -> Value {
    return b.make<LLVM::ExtractValueOp>(packed, i);
  });
}

/// Each eight lanes give the addresses of a matrix's lines.
static Values loadMatrices(ScalarBuilder &b, Value address, bool transposes) {
  return makeFour<NVVM::LdMatrixOp>(
      b, b.getI32Type(), castToSpace(b, address, NVVM::NVVMMemorySpace::Shared),
      4U, transposes ? NVVM::MMALayout::col : NVVM::MMALayout::row,
      NVVM::LdStMatrixShapeAttr::get(b.getContext(), kOctet, kOctet),
      NVVM::LdStMatrixEltType::B16);
}

/// The even or the odd bytes of two words.
static Value everyOtherByte(ScalarBuilder &b, Value low, Value high,
                            int32_t first) {
  auto bytes = VectorType::get(4, b.getI8Type());
  Value chosen = b.make<LLVM::ShuffleVectorOp>(
      b.make<LLVM::BitcastOp>(bytes, low), b.make<LLVM::BitcastOp>(bytes, high),
      ArrayRef<int32_t>{first, first + 2, first + 4, first + 6});
  return b.make<LLVM::BitcastOp>(b.getI32Type(), chosen);
}

Fragment TensorCore::loadFragment(unsigned side, int64_t pair,
                                  Value step) const {
  const Panel &panel = stage.panels[side];
  Value thread = stage.block.thread;
  auto load = [&](Value line, Value element) {
    Value byte = b.mul(element, b.index(panel.bytes));
    return loadMatrices(
        b, offsetBy(b, stage.address, panel.offsetOf(b, line, byte)),
        !panel.liesAlongDepth);
  };
  auto startOf = [&](Value number, int64_t size) {
    return b.mul(
        b.add(b.mul(number, b.index(arrangement.warpsAlong(side))), warp[side]),
        b.index(size));
  };
  // The even ones of sixteen rows or columns make one octet, the odd the other.
  if (panel.isInterleaved) {
    Values m = load(b.add(step, digitOf(b, thread, 1, kWarpSize)),
                    startOf(b.index(pair), 2 * kOctet));
    return {
        {{everyOtherByte(b, m[0], m[1], 0), everyOtherByte(b, m[0], m[1], 1)},
         {everyOtherByte(b, m[2], m[3], 0), everyOtherByte(b, m[2], m[3], 1)}}};
  }
  Value lane = digitOf(b, thread, 1, kOctet);
  Value position =
      startOf(b.add(b.index(2 * pair), digitOf(b, thread, kOctet, 2)), kOctet);
  step = b.add(step, b.mul(digitOf(b, thread, 2 * kOctet, 2),
                           b.index(kVectorBytes / panel.bytes)));
  Values m = panel.liesAlongDepth ? load(b.add(position, lane), step)
                                  : load(b.add(step, lane), position);
  return {{{m[0], m[1]}, {m[2], m[3]}}};
}

NVVM::MMATypes TensorCore::typeOf(unsigned side) const {
  const Factor &factor = product.factors[side];
  if (product.family)
    return factor.element.getType().isF16() ? NVVM::MMATypes::f16
                                            : NVVM::MMATypes::bf16;
  return isa<arith::ExtSIOp>(factor.widening) ? NVVM::MMATypes::s8
                                              : NVVM::MMATypes::u8;
}

Values TensorCore::multiplyTile(Values rows, Values columns,
                                ValueRange sums) const {
  if (typeOf(0) == NVVM::MMATypes::f16)
    for (Value &halves : llvm::concat<Value>(rows, columns))
      halves =
          b.make<LLVM::BitcastOp>(VectorType::get(2, b.getF16Type()), halves);
  int64_t steps = static_cast<int64_t>(columns.size()) * kVectorBytes /
                  stage.panels[0].bytes;
  std::optional<NVVM::MMAIntOverflow> overflow;
  if (!product.family)
    overflow = NVVM::MMAIntOverflow::wrapped;
  return makeFour<NVVM::MmaOp>(
      b, sums.front().getType(), rows, columns, sums,
      std::array{2 * kOctet, kOctet, steps}, std::nullopt, overflow,
      std::array{typeOf(0), typeOf(1)},
      std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
}

Values TensorCore::multiplyAll(const Both<SmallVector<Fragment>> &fragments,
                               ArrayRef<unsigned> chunks, Values sums) const {
  size_t width = arrangement.perThread[1];
  bool isInterleaved = stage.panels[1].isInterleaved;
  for (auto [i, rows] : llvm::enumerate(fragments[0]))
    for (auto [j, columns] : llvm::enumerate(fragments[1]))
      for (size_t octet : {0, 1}) {
        size_t first = 2 * i * width + 4 * j + (isInterleaved ? 1 : 2) * octet;
        size_t second = first + (isInterleaved ? 2 : 1);
        std::array places{first, second, first + width, second + width};
        Values lhs, rhs, held;
        for (unsigned chunk : chunks) {
          llvm::append_range(lhs, rows[chunk]);
          rhs.push_back(columns[chunk][octet]);
        }
        for (size_t place : places)
          held.push_back(sums[place]);
        for (auto [place, sum] :
             llvm::zip(places, multiplyTile(lhs, rhs, held)))
          sums[place] = sum;
      }
  return sums;
}

Values TensorCore::takeChunks(Value step, Values sums) const {
  Both<SmallVector<Fragment>> fragments;
  for (int64_t pair : llvm::seq(arrangement.perThread[0] / 2))
    fragments[0].push_back(loadFragment(0, pair, step));
  for (int64_t pair : llvm::seq(arrangement.perThread[1] / 4))
    fragments[1].push_back(loadFragment(1, pair, step));
  if (!stage.steps || !product.family || product.family->group != kOctet)
    return multiplyAll(fragments, {0, 1}, sums);
  // A further group of zeros could turn a sum of -0 into +0.
  sums = multiplyAll(fragments, {0}, sums);
  return b.ifElse(
      b.less(b.add(step, b.index(kOctet)), stage.steps),
      [&] { return multiplyAll(fragments, {1}, sums); }, [&] { return sums; });
}

Values nvvm::multiplyWithTensorCores(const RingStage &stage,
                                     Values accumulators) {
  ScalarBuilder &b = stage.block.b;
  TensorCore core(stage);
  int64_t steps = 2 * kVectorBytes / stage.panels[0].bytes;
  if (!stage.steps) {
    for (int64_t step = 0; step < stage.blocking.depth; step += steps)
      accumulators = core.takeChunks(b.index(step), accumulators);
    return accumulators;
  }
  accumulators = b.forLoop(
      b.index(0), stage.steps, b.index(steps), accumulators,
      [&](Value step, ValueRange sums) { return core.takeChunks(step, sums); });
  keepRolled(b);
  return accumulators;
}
