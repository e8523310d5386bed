// A task's share of a nest is known only when it runs, but weights are packed
// while compiling. So they are cut into pieces of one size, each packed alone:
//
//   forall piece, block of rows
//     out[rows, piece's columns] = x[rows, :] times w[:, piece's columns]

#include "tile/Transforms/Passes.h"

#include "../Support/Slices.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/Shapes.h"
#include "tile/Transforms/Constants.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Threads.h"
#include "tile/Transforms/Views.h"

namespace tile {
#define GEN_PASS_DEF_SPLITWEIGHTSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Smaller weights stay in the cache, packed or not.
static constexpr int64_t kFewestBytes = 64 * 1024;
/// A piece has a multiple of these, which fill a register block.
static constexpr int64_t kColumns = 64;
static constexpr int64_t kMostPieces = 64;
/// Fewer rows would not pay for reading a piece again.
static constexpr int64_t kFewestRows = 32;
/// This many static rows are enough to divide, with all of the weights each.
static constexpr int64_t kAmpleRows = 256;
/// For a count of threads that only the call knows.
static constexpr int64_t kAssumedThreads = 8;

namespace {

class Splitter {
public:
  Splitter(Operation *op, const Nest &nest) : op(op), nest(nest), b(op) {}

  bool read();
  void rewrite(int64_t threads);

private:
  bool readDimension();
  void emitPiece(Value number, int64_t length, ArrayRef<LoopRange> rows);

  Operation *op;
  const Nest &nest;
  ScalarBuilder b;
  const Access *weights = nullptr;
  /// The outermost parallel loop of the weights, and its dimension of them.
  unsigned columnLoop = 0, dim = 0;
  /// That loop's iterations in a piece, and how far each moves.
  int64_t size = 0, pitch = 0;
  /// The longest of the other parallel loops.
  std::optional<unsigned> rowLoop;
};

} // namespace

/// The loop must divide one dimension evenly, as the heads of an attention do.
bool Splitter::readDimension() {
  ArrayRef<AffineExpr> indices = weights->map.getResults();
  auto moves = [&](AffineExpr index) {
    return index.isFunctionOfDim(columnLoop);
  };
  dim = llvm::find_if(indices, moves) - indices.begin();
  SmallVector<int64_t> factors =
      *linearCoefficients(indices[dim], nest.numLoops());
  pitch = factors[columnLoop];
  int64_t extent = shapeOf(weights->array.getType())[dim];
  return llvm::count_if(indices, moves) == 1 && pitch > 0 &&
         *llvm::min_element(factors) >= 0 && extent % pitch == 0 &&
         extent / pitch == nest.staticExtent(columnLoop);
}

bool Splitter::read() {
  weights = llvm::find_if(nest.step.reads, [](const Access &read) {
    return read.isArray() && read.array.getDefiningOp<memref::GetGlobalOp>() &&
           storedBytes(read.array.getType()) > kFewestBytes;
  });
  if (nest.laneOrder || weights == nest.step.reads.end() ||
      !canRunInSlices(op) ||
      llvm::count_if(nest.accesses(), [&](const Access *access) {
        return access->array == weights->array;
      }) != 1)
    return false;
  auto lengthOf = [&](unsigned loop) {
    int64_t extent = nest.staticExtent(loop);
    return ShapedType::isDynamic(extent) ? INT64_MAX : extent;
  };
  // The columns in one iteration of `columnLoop`.
  uint64_t columns = 0;
  for (unsigned loop : llvm::seq(nest.numParallel)) {
    if (lengthOf(loop) == 0)
      return false;
    if (lengthOf(loop) == 1)
      continue;
    if (!weights->map.isFunctionOfDim(loop)) {
      if (!rowLoop || lengthOf(loop) > lengthOf(*rowLoop))
        rowLoop = loop;
    } else if (columns == 0) {
      columnLoop = loop;
      columns = 1;
    } else {
      columns = llvm::SaturatingMultiply<uint64_t>(columns, lengthOf(loop));
    }
  }
  if (columns == 0 || columns > kFewestBytes || !readDimension() ||
      (rowLoop && nest.staticExtent(*rowLoop) >= kAmpleRows))
    return false;
  int64_t unit =
      llvm::divideCeilSigned(kColumns, static_cast<int64_t>(columns));
  size =
      unit * llvm::divideCeilSigned(lengthOf(columnLoop), unit * kMostPieces);
  return size < lengthOf(columnLoop);
}

void Splitter::emitPiece(Value number, int64_t length,
                         ArrayRef<LoopRange> rows) {
  SmallVector<OpFoldResult> sizes =
      mixedExtentsOf(b, b.getLoc(), weights->array);
  SmallVector<OpFoldResult> offsets(sizes.size(), b.getIndexAttr(0)),
      strides(sizes.size(), b.getIndexAttr(1));
  // This form tells the packer that it is one of several equal pieces.
  offsets[dim] = getAsOpFoldResult(b.fold<arith::MulIOp>(
      number, b.index(size * pitch), arith::IntegerOverflowFlags::nuw));
  sizes[dim] = b.getIndexAttr(length * pitch);
  Value piece =
      b.make<memref::SubViewOp>(weights->array, offsets, sizes, strides);
  SmallVector<LoopRange> ranges(rows);
  ranges.push_back({columnLoop, b.mul(number, b.index(size)), b.index(length)});
  createSlice(b, nest, ranges, {{weights->array, piece}});
}

void Splitter::rewrite(int64_t threads) {
  int64_t extent = nest.staticExtent(columnLoop), rest = extent % size,
          pieces = llvm::divideCeilSigned(extent, size);
  Values extents{b.index(pieces)}, sizes{b.index(1)};
  if (int64_t blocks = llvm::divideCeilSigned(2 * threads, pieces);
      rowLoop && blocks > 1) {
    extents.push_back(createExtent(b, nest, *rowLoop));
    std::optional<int64_t> rows = getConstantIntValue(extents.back());
    blocks = rows
                 ? greatestDivisor(*rows, std::min(blocks, *rows / kFewestRows))
                 : blocks;
    sizes.push_back(b.max(divideUp(b, extents.back(), blocks),
                          b.index(rows ? 1 : kFewestRows)));
  }
  auto emitBlock = [&](ValueRange begins, ValueRange lengths) {
    SmallVector<LoopRange, 1> rows;
    if (rowLoop && begins.size() > 1)
      rows.push_back({*rowLoop, begins.back(), lengths.back()});
    Value isWhole = rest == 0 ? b.integer(b.getI1Type(), 1)
                              : b.less(begins.front(), b.index(pieces - 1));
    b.ifElse(
        isWhole,
        [&] {
          emitPiece(begins.front(), size, rows);
          return Values();
        },
        [&] {
          emitPiece(b.index(pieces - 1), rest, rows);
          return Values();
        });
  };
  forEachBlock(b, extents, sizes, /*isGrid=*/true, emitBlock);
  op->erase();
}

namespace {

struct SplitWeights : tile::impl::SplitWeightsPassBase<SplitWeights> {
  void runOnOperation() override {
    auto compiled =
        getOperation()->getParentOp()->getAttrOfType<IntegerAttr>(kThreadsAttr);
    int64_t threads =
        compiled && compiled.getInt() > 0 ? compiled.getInt() : kAssumedThreads;
    getOperation().walk<WalkOrder::PreOrder>(
        [&](DestinationStyleOpInterface op) {
          if (std::optional<Nest> nest = Nest::read(op))
            if (Splitter splitter(op, *nest); splitter.read())
              splitter.rewrite(threads);
          return WalkResult::skip();
        });
    eraseDeadOps(getOperation());
  }
};

} // namespace
