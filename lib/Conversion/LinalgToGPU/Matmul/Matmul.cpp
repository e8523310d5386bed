// The choice of a blocking for a product, and the kernels that run one. No
// blocking splits a sum, so few outputs get small blocks that fetch far ahead.

#include "Product.h"

#include "../Emitters.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "tile/Conversion/TypeConverter.h"

using namespace tile;
using namespace tile::nvvm;

/// Large blocks pay once there are enough to fill a GPU.
static constexpr int64_t kEnoughBlocks = 96;
static constexpr Both<int64_t> kTensorCoreLanes{8, 4};

namespace {

struct Choice {
  Blocking blocking;
  /// It suits a product with more rows and columns than these, and with that
  /// many outputs.
  Both<int64_t> over;
  int64_t fewestOutputs;
};

} // namespace

/// A thread's neighbours along a side are what one load gives it.
static Arrangement arrange(const Product &product, Both<int64_t> perBlock,
                           Both<int64_t> perThread,
                           Both<int64_t> lanes = kScalarLanes) {
  Arrangement arrangement{perBlock, perThread, lanes, {1, 1}};
  if (product.usesTensorCores) {
    arrangement.lanes = kTensorCoreLanes;
    arrangement.group = {1, 2};
  }
  for (unsigned side : {0, 1}) {
    int64_t bytes = product.factors[side].bytes();
    if (product.liesAlongDepth(side))
      continue;
    if (!product.usesTensorCores)
      arrangement.group[side] =
          std::min({kVectorBytes / bytes, perThread[side], int64_t{4}});
    else if (bytes == 1)
      arrangement.group[side] *= 2;
  }
  return arrangement;
}

static int64_t stepsIn(const Product &product, int64_t bytes) {
  return bytes /
         std::max(product.factors[0].bytes(), product.factors[1].bytes());
}

static bool hasWideSums(const Product &product) {
  return bytesOf(product.layout.nest.accumulatorType()) > 4;
}

static bool canPrefetch(const Product &product) {
  int64_t bytes = bytesOf(product.factors[0].widestType());
  return product.depth.size() == 1 && bytes >= 4 &&
         llvm::all_of(product.factors, [&](const Factor &factor) {
           return factor.axis.size() == 1 && factor.stream->bounds.empty() &&
                  bytesOf(factor.widestType()) == bytes;
         });
}

/// From the largest to the smallest.
static SmallVector<Choice> choicesFor(const Product &product) {
  SmallVector<Choice> choices;
  auto addLarge = [&](const Blocking &blocking) {
    auto [rows, columns] = blocking.arrangement.perBlock;
    choices.push_back(
        {blocking, {rows / 2, columns / 2}, kEnoughBlocks * rows * columns});
  };
  auto ring = [&](const Arrangement &arrangement, int64_t lineBytes) {
    return Blocking{arrangement, stepsIn(product, lineBytes), /*stages=*/4};
  };
  if (product.usesTensorCores) {
    addLarge(ring(arrange(product, {128, 128}, {8, 16}), 64));
    addLarge(ring(arrange(product, {64, 64}, {4, 8}), 128));
    choices.push_back({ring(arrange(product, {16, 32}, {2, 4}), 256), {}, 0});
    return choices;
  }
  if (!canPrefetch(product)) {
    addLarge(ring(arrange(product, {64, 64}, {4, 4}), 64));
  } else if (bytesOf(product.factors[0].widestType()) > 4) {
    addLarge(
        {{{64, 64}, {4, 4}, kScalarLanes, {2, 2}}, 8, 2, Staging::Prefetch});
  } else {
    for (Staging staging : {Staging::WidePrefetch, Staging::Prefetch})
      addLarge({{{128, 128}, {8, 8}, kScalarLanes, {4, 4}}, 8, 2, staging});
    addLarge(
        {{{64, 64}, {4, 4}, kScalarLanes, {4, 4}}, 16, 2, Staging::Prefetch});
  }
  choices.push_back({ring(arrange(product, {32, 32}, {4, 4}), 128), {8, 0}, 0});
  choices.push_back(
      {ring(arrange(product, {4, 32}, {1, 1}, {1, kWarpSize}), 256), {}, 0});
  return choices;
}

static Value claimShared(ScalarBuilder &b, int64_t bytes, int64_t offset) {
  return createAddress(
      b, createSharedBuffer(b, MemRefType::get(bytes, b.getI8Type()), offset));
}

/// The host strides over the blocks. In the kernel that loop would keep values
/// alive in registers that the accumulators need.
static void launch(ScalarBuilder &b, const Product &product,
                   const Blocking &blocking) {
  bool prefetches = blocking.staging != Staging::Ring;
  const Arrangement &arrangement = blocking.arrangement;
  Value blocks = OutputBlock::countAll(b, product, arrangement);
  int64_t bytes =
      (prefetches ? bytesOfPrefetching : bytesOfRing)(product, blocking);
  // The largest block has no registers to spare for its epilogue's addresses,
  // so a thread's place waits in shared memory.
  int64_t parkedBytes = prefetches && arrangement.elementsOfThread() >= 64
                            ? arrangement.threads() * kVectorBytes
                            : 0;
  b.forLoop(b.index(0), blocks, b.index(kMaxBlocks), [&](Value first) {
    gpu::LaunchOp kernel = createLaunch(
        b, b.sub(blocks, first), arrangement.threads(), bytes + parkedBytes,
        [&](const Launch &launch) {
          Registers none;
          Value shared = claimShared(b, bytes + parkedBytes, 0);
          Values place{launch.thread, b.add(first, launch.block)};
          Value parked =
              offsetBy(b, shared,
                       b.add(b.mul(launch.thread, b.index(kVectorBytes)),
                             b.index(bytes)));
          if (parkedBytes != 0)
            storeElements(b, place, parked);
          OutputBlock block(b, product, arrangement, place[0], place[1], none);
          Values sums =
              (prefetches ? multiplyPrefetching : multiplyThroughRing)(
                  block, blocking, shared, block.start());
          if (parkedBytes != 0)
            place = loadElements(b, b.getIndexType(), parked, 2);
          OutputBlock(b, product, arrangement, place[0], place[1], none)
              .finish(sums);
        });
    // Two blocks then fit on a multiprocessor.
    setRegisterBudget(
        kernel, arrangement.threads() == kBlockSize ? 128 : kAllRegisters);
  });
}

static void launchFirstThatSuits(ScalarBuilder &b, const Product &product,
                                 ArrayRef<Choice> choices) {
  const Layout &layout = product.layout;
  const Choice &first = choices.front();
  Value suits = b.integer(b.getI1Type(), 1);
  if (choices.size() > 1) {
    if (first.fewestOutputs != 0)
      suits = b.lessEqual(
          b.index(first.fewestOutputs),
          productOf(b,
                    ValueRange(layout.extents).take_front(layout.numParallel)));
    if (first.blocking.staging == Staging::WidePrefetch)
      suits = b.both(allowsWidePrefetch(b, product), suits);
    for (auto [factor, size] : llvm::zip(product.factors, first.over))
      if (size != 0)
        suits = b.both(suits,
                       b.less(b.index(size), product.extentOf(b, factor.axis)));
  }
  b.ifElse(
      suits,
      [&] {
        launch(b, product, first.blocking);
        return Values();
      },
      [&] {
        launchFirstThatSuits(b, product, choices.drop_front());
        return Values();
      });
}

static std::optional<int64_t> mostAlong(const Product &product,
                                        ArrayRef<unsigned> axis) {
  uint64_t most = 1;
  for (unsigned loop : axis) {
    std::optional<int64_t> bound = upperBoundOf(product.layout.extents[loop]);
    if (!bound)
      return std::nullopt;
    most = llvm::SaturatingMultiply<uint64_t>(most, *bound);
  }
  return std::min<uint64_t>(most, INT32_MAX);
}

/// Covers as much of the product as a block can, with the fewest elements a
/// thread, and among those the fewest loads.
static Arrangement arrangeInGrid(const Product &product) {
  bool isTensor = product.usesTensorCores;
  Both<int64_t> lanes = isTensor ? kTensorCoreLanes : kScalarLanes;
  Both<int64_t> fewest = isTensor ? Both<int64_t>{2, 4} : Both<int64_t>{1, 1};
  int64_t longest = hasWideSums(product) ? 64 : 128;
  std::optional<Arrangement> best;
  auto costOf = [](const Arrangement &each) {
    return std::pair(each.elementsOfThread(),
                     each.perThread[0] + each.perThread[1]);
  };
  constexpr int64_t kWarps = kBlockSize / kWarpSize;
  for (int64_t down = 1; down <= kWarps; down *= 2) {
    Both<int64_t> warps{down, kWarps / down}, perBlock{}, perThread{};
    for (unsigned side : {0, 1}) {
      int64_t threads = warps[side] * lanes[side];
      uint64_t wanted = std::min(
          mostAlong(product, product.factors[side].axis).value_or(64), longest);
      perBlock[side] = std::max(static_cast<int64_t>(llvm::bit_ceil(wanted)),
                                threads * fewest[side]);
      perThread[side] = perBlock[side] / threads;
    }
    Arrangement next = arrange(product, perBlock, perThread);
    if (!best || costOf(next) < costOf(*best))
      best = next;
  }
  return *best;
}

/// In a grid, rows are rows, so that a register tile looks the same to all.
static std::optional<std::pair<Product, Blocking>>
planInGrid(const Layout &layout, StringRef &whyNot) {
  std::optional<Product> product = Product::read(layout, whyNot);
  if (!product)
    return std::nullopt;
  if (product->factors[0].axis > product->factors[1].axis &&
      !product->factors[1].axis.empty())
    std::swap(product->factors[0], product->factors[1]);
  constexpr int64_t kShortest = 8;
  for (ArrayRef<unsigned> axis :
       {product->factors[0].axis, product->factors[1].axis, product->depth})
    if (!product->family &&
        mostAlong(*product, axis).value_or(kShortest) < kShortest) {
      whyNot = "its tiles are too small to gain from that";
      return std::nullopt;
    }
  Blocking blocking{arrangeInGrid(*product), stepsIn(*product, 64),
                    /*stages=*/2};
  uint64_t steps = mostAlong(*product, product->depth).value_or(INT32_MAX);
  if (static_cast<int64_t>(steps) <= 2 * blocking.depth) {
    blocking.depth = std::max(static_cast<int64_t>(llvm::bit_ceil(steps)),
                              blocking.depth / 2);
    blocking.stages = 1;
  }
  return std::pair(*product, blocking);
}

std::optional<StagingNeeds> nvvm::stagingNeedsOf(Operation *op) {
  std::optional<Nest> nest = Nest::read(op);
  if (!nest || !nest->reduces() || nest->laneOrder)
    return std::nullopt;
  ScalarBuilder b(op);
  // No address is used, and a real one would count as a use of its tile.
  Layout layout(b, *nest, [&](Value) {
    return b.make<LLVM::ZeroOp>(LLVM::LLVMPointerType::get(b.getContext()));
  });
  StringRef whyNot;
  auto plan = planInGrid(layout, whyNot);
  if (!plan)
    return std::nullopt;
  const auto &[product, blocking] = *plan;
  StagingNeeds needs{product.family != nullptr, blocking.arrangement};
  for (unsigned side : {0, 1})
    if (nest->numParallel != 2 || product.factors[side].axis != Axis{side} ||
        layout.staticExtent(side).value_or(INT64_MAX) >
            blocking.arrangement.perBlock[side])
      needs.arrangement.reset();
  return needs;
}

/// The grid's one block takes each block of outputs in turn.
static StringRef addToGrid(ScalarBuilder &b, const Layout &layout,
                           const GridBlock &grid) {
  StringRef whyNot;
  auto plan = planInGrid(layout, whyNot);
  if (!plan)
    return whyNot;
  const Product &product = plan->first;
  const Blocking &blocking = plan->second;
  if (const auto *tile = findRegisterTile(layout, grid.registers);
      tile && !(tile->second.arrangement == blocking.arrangement))
    return "one of its tiles is in other threads' registers";
  int64_t bytes = bytesOfRing(product, blocking),
          needed = grid.sharedBytes + bytes;
  if (needed > kPortableSharedBytes)
    return "the grid's own tiles leave too little of it";
  gpu::LaunchOp kernel = grid.kernel;
  if (getConstantIntValue(kernel.getDynamicSharedMemorySize()) < needed)
    kernel.getDynamicSharedMemorySizeMutable().assign(
        ScalarBuilder(kernel).integer(b.getI32Type(), needed));
  setRegisterBudget(kernel, kAllRegisters);
  Value shared = claimShared(b, bytes, grid.sharedBytes);
  b.forLoop(b.index(0), OutputBlock::countAll(b, product, blocking.arrangement),
            b.index(1), [&](Value number) {
              OutputBlock block(b, product, blocking.arrangement,
                                grid.launch.thread, number, grid.registers);
              block.finish(
                  multiplyThroughRing(block, blocking, shared, block.start()));
              b.make<gpu::BarrierOp>();
            });
  return "";
}

StringRef nvvm::emitMatmul(ScalarBuilder &b, const Layout &layout,
                           const GridBlock *block) {
  if (block)
    return addToGrid(b, layout, *block);
  StringRef whyNot;
  if (std::optional<Product> product = Product::read(layout, whyNot))
    launchFirstThatSuits(b, *product, choicesFor(*product));
  return whyNot;
}
