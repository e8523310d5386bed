// What the emitters share: launches, threads and the elements that they touch.

#ifndef TILE_LIB_CONVERSION_LINALGTOGPU_KERNEL_H
#define TILE_LIB_CONVERSION_LINALGTOGPU_KERNEL_H

#include "Arrangement.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tile/Conversion/Layout.h"

namespace tile::nvvm {

constexpr int64_t kWarpSize = 32;
constexpr int64_t kBlockSize = 256;
/// For work that may be too little to reach every multiprocessor.
constexpr int64_t kSmallBlockSize = 64;
/// Far more than fill any GPU, and far fewer than CUDA's limit.
constexpr int64_t kMaxBlocks = 1 << 20;
/// The most registers that a thread can have.
constexpr int32_t kAllRegisters = 255;
/// The widest access, in bytes.
constexpr int64_t kVectorBytes = 16;

/// The threads that share some work: a block, or the whole grid.
struct Team {
  Value rank, size;
};

struct Launch {
  Value block, numBlocks, thread;
  int64_t blockSize;

  Team blockTeam(ScalarBuilder &b) const {
    return {thread, b.index(blockSize)};
  }
  Team gridTeam(ScalarBuilder &b) const;
};

/// Launches about `blocks` blocks: at least one and at most `kMaxBlocks`, so
/// `body` or the caller must stride over the work.
gpu::LaunchOp createLaunch(ScalarBuilder &b, Value blocks, int64_t blockSize,
                           int64_t sharedBytes,
                           function_ref<void(const Launch &)> body);

/// A limit, and also a licence: without one the assembler saves registers by
/// keeping few loads in flight.
void setRegisterBudget(gpu::LaunchOp launch, int32_t registers);

/// A buffer at `offset` bytes into the block's shared memory.
Value createSharedBuffer(ScalarBuilder &b, MemRefType type, int64_t offset);

/// These two decide for the loop that was just built.
void unrollFully(ScalarBuilder &b);
void keepRolled(ScalarBuilder &b);

/// How many steps of a reduction to unroll, so that their loads overlap: a
/// power of two, and at least two.
int64_t stepsInFlight(const Layout &layout);

/// `count` elements, with accesses as wide as their size, up to 16 bytes.
Values loadElements(ScalarBuilder &b, Type element, Value address,
                    int64_t count);
void storeElements(ScalarBuilder &b, ValueRange values, Value address);

/// An address as an index.
Value numberOf(ScalarBuilder &b, Value address);
Value castToSpace(ScalarBuilder &b, Value address, NVVM::NVVMMemorySpace space);

/// The `value` of another lane of the warp, which `mode` and `lane` pick.
Value shuffle(ScalarBuilder &b, Value value, gpu::ShuffleMode mode, Value lane);

/// Deals `count` items out to the warps of `team`.
void forEachWarp(ScalarBuilder &b, Team team, Value count,
                 function_ref<void(Value item, Value lane)> body);
gpu::LaunchOp launchWarps(ScalarBuilder &b, Value count,
                          function_ref<void(Value item, Value lane)> body);

/// A tile that is spread over the registers of a block's threads.
struct RegisterTile {
  /// The array that holds a thread's share.
  Value share;
  /// That of the products of its shape. Without one, thread t of n has the
  /// row-major positions t, t + n, ...
  std::optional<Arrangement> arrangement;
};

using Registers = DenseMap<Value, RegisterTile>;

/// The block that runs one iteration of a grid.
struct GridBlock {
  gpu::LaunchOp kernel;
  Launch launch;
  Registers registers;
  /// The shared memory that its tiles take. An op may use what follows.
  int64_t sharedBytes;
};

/// One of the nest's register tiles, which all have one shape, or null.
const Registers::value_type *findRegisterTile(const Layout &layout,
                                              const Registers &registers);

/// One iteration of a nest, as one thread runs it.
struct Point {
  ScalarBuilder &b;
  const Layout &layout;
  /// One for each loop; null stands for zero.
  Values indices;
  const Registers *registers = nullptr;
  /// Which of this thread's elements it is, in a register tile.
  Value turn = {};

  Value address(const Stream &stream) const;
  /// Whether the element is in its window's buffer.
  Value isInside(const Stream &stream) const;
  Value load(const Stream &stream) const;
  Values run(const Stage &stage, ArrayRef<Stream> reads,
             ValueRange accumulators = {}) const;
  Values start() const { return run(layout.nest.start, layout.start); }
  Values step(ValueRange accumulators) const {
    return run(layout.nest.step, layout.step, accumulators);
  }
  /// Runs the epilogue, and stores its results.
  void finish(ValueRange accumulators) const;
};

} // namespace tile::nvvm

#endif // TILE_LIB_CONVERSION_LINALGTOGPU_KERNEL_H
