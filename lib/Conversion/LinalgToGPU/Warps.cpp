// Work that the lanes of a warp do together.

#include "Kernel.h"

using namespace tile;
using namespace tile::nvvm;

Value nvvm::shuffle(ScalarBuilder &b, Value value, gpu::ShuffleMode mode,
                    Value lane) {
  Type type = value.getType();
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  Type bitsType = b.getIntegerType(width), word = b.getI32Type();
  lane = b.fold<arith::IndexCastOp>(word, lane);
  auto exchange = [&](Value part) {
    return b.make<gpu::ShuffleOp>(part, lane, b.integer(word, kWarpSize), mode)
        .getShuffleResult();
  };
  Value bits = convertElement(b, value, bitsType);
  if (width == 32)
    return convertElement(b, exchange(bits), type);
  if (width < 32)
    return convertElement(
        b,
        b.make<arith::TruncIOp>(bitsType,
                                exchange(b.make<arith::ExtUIOp>(word, bits))),
        type);
  Value shift = b.integer(bitsType, 32);
  auto half = [&](Value part) -> Value {
    return b.make<arith::ExtUIOp>(
        bitsType, exchange(b.make<arith::TruncIOp>(word, part)));
  };
  Value low = half(bits), high = half(b.make<arith::ShRUIOp>(bits, shift));
  return convertElement(b, b.either(low, b.make<arith::ShLIOp>(high, shift)),
                        type);
}

void nvvm::forEachWarp(ScalarBuilder &b, Team team, Value count,
                       function_ref<void(Value item, Value lane)> body) {
  Value size = b.index(kWarpSize), lane = b.rem(team.rank, size);
  b.forLoop(b.div(team.rank, size), count, b.div(team.size, size),
            [&](Value item) { body(item, lane); });
}

gpu::LaunchOp
nvvm::launchWarps(ScalarBuilder &b, Value count,
                  function_ref<void(Value item, Value lane)> body) {
  return createLaunch(b, divideUp(b, count, kSmallBlockSize / kWarpSize),
                      kSmallBlockSize, 0, [&](const Launch &launch) {
                        forEachWarp(b, launch.gridTeam(b), count, body);
                      });
}
