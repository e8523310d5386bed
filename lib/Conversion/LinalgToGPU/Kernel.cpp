#include "Kernel.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace tile;
using namespace tile::nvvm;

/// Far more than fill any GPU, and far fewer than CUDA's limit.
static constexpr int64_t kMaxBlocks = 1 << 20;

Team Launch::gridTeam(ScalarBuilder &b) const {
  return {b.add(b.mul(block, b.index(blockSize)), thread),
          b.mul(numBlocks, b.index(blockSize))};
}

gpu::LaunchOp nvvm::createLaunch(ScalarBuilder &b, Value blocks,
                                 int64_t blockSize, int64_t sharedBytes,
                                 function_ref<void(const Launch &)> body) {
  Value one = b.index(1);
  blocks = b.min(b.max(blocks, one), b.index(kMaxBlocks));
  auto launch =
      b.make<gpu::LaunchOp>(blocks, one, one, b.index(blockSize), one, one,
                            b.integer(b.getI32Type(), sharedBytes));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(&launch.getBody().front());
  b.setInsertionPoint(b.make<gpu::TerminatorOp>());
  body({launch.getBlockIds().x, launch.getGridSize().x, launch.getThreadIds().x,
        blockSize});
  return launch;
}

Value nvvm::createSharedBuffer(ScalarBuilder &b, MemRefType type,
                               int64_t offset) {
  auto space =
      gpu::AddressSpaceAttr::get(b.getContext(), gpu::AddressSpace::Workgroup);
  auto inSpace = [&](ArrayRef<int64_t> shape, Type element) {
    return MemRefType::get(shape, element, MemRefLayoutAttrInterface(), space);
  };
  Value all = b.make<gpu::DynamicSharedMemoryOp>(
      inSpace(ShapedType::kDynamic, b.getI8Type()));
  Value view =
      b.make<memref::ViewOp>(inSpace(type.getShape(), type.getElementType()),
                             all, b.index(offset), ValueRange());
  return b.make<memref::MemorySpaceCastOp>(type, view);
}

Value nvvm::divideUp(ScalarBuilder &b, Value count, int64_t size) {
  return b.div(b.add(count, b.index(size - 1)), b.index(size));
}

Value nvvm::productOf(ScalarBuilder &b, ValueRange extents) {
  Value product = b.index(1);
  for (Value extent : extents)
    product = b.mul(extent, product);
  return product;
}

Value nvvm::loadElement(ScalarBuilder &b, Type element, Value address) {
  return convertElement(b, b.make<LLVM::LoadOp>(memoryType(element), address),
                        element);
}

void nvvm::storeElement(ScalarBuilder &b, Value value, Value address) {
  b.make<LLVM::StoreOp>(convertElement(b, value, memoryType(value.getType())),
                        address);
}

static VectorType pieceType(Type element, int64_t count) {
  return VectorType::get(std::min(count, kVectorBytes / bytesOf(element)),
                         memoryType(element));
}

Values nvvm::loadElements(ScalarBuilder &b, Type element, Value address,
                          int64_t count) {
  VectorType type = pieceType(element, count);
  int64_t size = type.getNumElements(), bytes = bytesOf(element);
  Values values;
  for (int64_t first = 0; first < count; first += size) {
    Value piece = b.make<LLVM::LoadOp>(
        type, offsetBy(b, address, b.index(first * bytes)), size * bytes);
    for (int64_t i : llvm::seq(size))
      values.push_back(convertElement(
          b,
          b.make<LLVM::ExtractElementOp>(piece, b.integer(b.getI32Type(), i)),
          element));
  }
  return values;
}

void nvvm::storeElements(ScalarBuilder &b, ValueRange values, Value address) {
  Type element = values.front().getType();
  auto count = static_cast<int64_t>(values.size());
  VectorType type = pieceType(element, count);
  int64_t size = type.getNumElements(), bytes = bytesOf(element);
  for (int64_t first = 0; first < count; first += size) {
    Value piece = b.make<LLVM::PoisonOp>(type);
    for (int64_t i : llvm::seq(size))
      piece = b.make<LLVM::InsertElementOp>(
          piece, convertElement(b, values[first + i], type.getElementType()),
          b.integer(b.getI32Type(), i));
    b.make<LLVM::StoreOp>(piece, offsetBy(b, address, b.index(first * bytes)),
                          size * bytes);
  }
}

Value Point::address(const Stream &stream) const {
  if (registers && registers->contains(stream.access->array))
    return offsetBy(b, stream.base,
                    b.mul(turn, b.index(bytesOf(stream.elementType()))));
  return stream.addressAt(b, indices);
}

Value Point::isInside(const Stream &stream) const {
  Value inside = b.integer(b.getI1Type(), 1);
  for (const auto &[index, limit] : stream.bounds)
    inside = b.both(b.fold<arith::CmpIOp>(arith::CmpIPredicate::ult,
                                          index.addressAt(b, indices), limit),
                    inside);
  return inside;
}

Value Point::load(const Stream &stream) const {
  if (!stream.access->isArray())
    return address(stream);
  return b.ifElse(
      isInside(stream),
      [&] {
        return Values{loadElement(b, stream.elementType(), address(stream))};
      },
      [&] { return Values{b.zero(stream.elementType())}; })[0];
}

Values Point::run(const Stage &stage, ArrayRef<Stream> reads, Value acc) const {
  Values elements = llvm::map_to_vector(
      reads, [&](const Stream &read) { return load(read); });
  return stage.instantiate(b, elements, acc);
}

void Point::finish(Value acc) const {
  Values results = run(layout.nest.finish, layout.finish, acc);
  for (size_t i : llvm::seq(results.size()))
    b.ifThen(isInside(layout.writes[i]),
             [&] { storeElement(b, results[i], address(layout.writes[i])); });
}
