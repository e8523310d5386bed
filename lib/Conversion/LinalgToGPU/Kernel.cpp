#include "Kernel.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace tile;
using namespace tile::nvvm;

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

void nvvm::setRegisterBudget(gpu::LaunchOp launch, int32_t registers) {
  launch->setAttr(NVVM::NVVMDialect::getMaxnregAttrName(),
                  Builder(launch).getI32IntegerAttr(registers));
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

static void setUnrolling(ScalarBuilder &b, BoolAttr disable, BoolAttr full) {
  auto unroll = LLVM::LoopUnrollAttr::get(b.getContext(), disable, {}, {}, full,
                                          {}, {}, {});
  std::prev(b.getInsertionPoint())
      ->setAttr("loop_annotation", LLVM::LoopAnnotationAttr::get(
                                       b.getContext(), {}, {}, {}, unroll, {},
                                       {}, {}, {}, {}, {}, {}, {}, {}, {}, {}));
}

void nvvm::unrollFully(ScalarBuilder &b) {
  setUnrolling(b, {}, b.getBoolAttr(true));
}

void nvvm::keepRolled(ScalarBuilder &b) {
  setUnrolling(b, b.getBoolAttr(true), {});
}

int64_t nvvm::stepsInFlight(const Layout &layout) {
  if (!layout.nest.reduces())
    return 2;
  constexpr size_t kMostLoads = 32, kMostOps = 128;
  size_t loads = llvm::count_if(
      layout.step, [](const Stream &read) { return read.access->isArray(); });
  size_t ops = layout.nest.step.computation().size();
  size_t steps = std::min(kMostLoads / std::max<size_t>(loads, 1),
                          kMostOps / std::max<size_t>(ops, 1));
  return static_cast<int64_t>(llvm::bit_floor(std::max<size_t>(steps, 2)));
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

Value nvvm::numberOf(ScalarBuilder &b, Value address) {
  return b.fold<arith::IndexCastOp>(
      b.getIndexType(), b.make<LLVM::PtrToIntOp>(b.getI64Type(), address));
}

Value nvvm::castToSpace(ScalarBuilder &b, Value address,
                        NVVM::NVVMMemorySpace space) {
  return b.make<LLVM::AddrSpaceCastOp>(
      LLVM::LLVMPointerType::get(b.getContext(), llvm::to_underlying(space)),
      address);
}

const Registers::value_type *
nvvm::findRegisterTile(const Layout &layout, const Registers &registers) {
  for (const Access *access : layout.nest.accesses())
    if (auto found = registers.find(access->array); found != registers.end())
      return &*found;
  return nullptr;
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

Values Point::run(const Stage &stage, ArrayRef<Stream> reads,
                  ValueRange accumulators) const {
  Values elements = llvm::map_to_vector(
      reads, [&](const Stream &read) { return load(read); });
  return stage.instantiate(b, elements, accumulators);
}

void Point::finish(ValueRange accumulators) const {
  Values results = run(layout.nest.finish, layout.finish, accumulators);
  for (size_t i : llvm::seq(results.size()))
    b.ifThen(isInside(layout.writes[i]),
             [&] { storeElement(b, results[i], address(layout.writes[i])); });
}
