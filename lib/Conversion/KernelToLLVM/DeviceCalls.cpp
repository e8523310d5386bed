#include "DeviceCalls.h"

#include "ScratchRuntime.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Conversion/Layout.h"
#include "tile/Runtime/Gpu.h"

using namespace tile;

/// As in tile/Runtime/Gpu.h.
static constexpr llvm::StringLiteral kDeclarations = R"mlir(
  llvm.func @tileGpuLaunch(!llvm.ptr, !llvm.ptr, i64, i64, i64, !llvm.ptr, !llvm.ptr) -> i32
  llvm.func @tileGpuLaunchLong(!llvm.ptr, !llvm.ptr, i64, i64, i64, !llvm.ptr, !llvm.ptr, i64) -> i32
  llvm.func @tileGpuPlaceConstants(!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  llvm.func @tileGpuRead(!llvm.ptr, !llvm.ptr, i64, !llvm.ptr) -> i32
  llvm.func @tileGpuReadStatus(!llvm.ptr, !llvm.ptr, i32, !llvm.ptr) -> i32
  llvm.func @tileGpuRequireChip(i32, i32) -> i32
  llvm.func @tileGpuWait(!llvm.ptr) -> i32
  llvm.func @tileGpuReserve(!llvm.ptr, i64, !llvm.ptr) -> !llvm.ptr
  llvm.func @tileGpuFree(!llvm.ptr, !llvm.ptr) -> i32
  llvm.mlir.global external constant @__tile_device_image() : i8
  llvm.mlir.global internal @__tile_device_module() : !llvm.array<2 x ptr> {
    %nothing = llvm.mlir.zero : !llvm.array<2 x ptr>
    %image = llvm.mlir.addressof @__tile_device_image : !llvm.ptr
    %module = llvm.insertvalue %image, %nothing[0] : !llvm.array<2 x ptr>
    llvm.return %module : !llvm.array<2 x ptr>
  }
)mlir";

DeviceCalls::DeviceCalls(ModuleOp module, const KernelTypeConverter &converter,
                         Block *entry, Value stream)
    : module(module), converter(converter), entry(entry), stream(stream),
      pointer(stream.getType()), symbols(module) {
  declareOnce(module, kDeviceModuleSymbol, kDeclarations);
}

bool DeviceCalls::handles(Operation *op) {
  return isa<gpu::LaunchFuncOp, gpu::WaitOp, memref::LoadOp,
             memref::GetGlobalOp>(op);
}

Value DeviceCalls::call(ScalarBuilder &b, StringRef callee,
                        ValueRange arguments) {
  return b.make<LLVM::CallOp>(b.getI32Type(), callee, arguments).getResult();
}

Value DeviceCalls::frameSlot(ScalarBuilder &b, Type type) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(entry);
  return b.make<LLVM::AllocaOp>(pointer, type,
                                b.make<LLVM::ConstantOp>(b.getI64Type(), 1));
}

Value DeviceCalls::text(ScalarBuilder &b, StringRef contents) {
  std::string name = ("__tile_name_" + contents).str();
  if (!symbols.lookup(name)) {
    auto bottom = OpBuilder::atBlockEnd(module.getBody());
    symbols.insert(LLVM::GlobalOp::create(
        bottom, b.getLoc(),
        LLVM::LLVMArrayType::get(b.getI8Type(), contents.size() + 1),
        /*isConstant=*/true, LLVM::Linkage::Private, name,
        b.getStringAttr(contents.str() + '\0')));
  }
  return b.make<LLVM::AddressOfOp>(pointer, name);
}

/// A TileGpuConstant that `next`, a name or an empty string, follows. This is a
/// list because an array of addresses takes quadratic time to translate.
static void describeConstant(memref::GlobalOp array, StringRef name,
                             int64_t bytes, int64_t offset, StringRef next) {
  ScalarBuilder b(array);
  Type pointer = LLVM::LLVMPointerType::get(b.getContext());
  Type word = b.getI64Type();
  Type type = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                               {pointer, word, word, pointer});
  auto global = b.make<LLVM::GlobalOp>(
      type, /*isConstant=*/true, LLVM::Linkage::Private, name, Attribute());
  b.createBlock(&global.getInitializerRegion());
  Values fields{b.make<LLVM::AddressOfOp>(pointer, array.getSymName()),
                b.make<LLVM::ConstantOp>(word, bytes),
                b.make<LLVM::ConstantOp>(word, offset)};
  if (!next.empty())
    fields.push_back(b.make<LLVM::AddressOfOp>(pointer, next));
  Value value = b.make<LLVM::ZeroOp>(type);
  for (auto [i, field] : llvm::enumerate(fields))
    value = b.make<LLVM::InsertValueOp>(value, field, i);
  b.make<LLVM::ReturnOp>(value);
}

/// The module's functions share one block, so each lays it out the same way.
Value DeviceCalls::placeConstants(ScalarBuilder &b) {
  // As that of an allocation of its own.
  constexpr int64_t kAlignment = 256;
  std::string last;
  int64_t offset = 0;
  for (auto array : module.getOps<memref::GlobalOp>()) {
    MemRefType type = array.getType();
    int64_t bytes = type.getNumElements() * bytesOf(type.getElementType());
    std::string name = ("__tile_upload_" + Twine(offsets.size())).str();
    if (!symbols.lookup(name))
      describeConstant(array, name, bytes, offset, last);
    offsets[array.getSymNameAttr()] = offset;
    offset += llvm::divideCeilSigned(bytes, kAlignment) * kAlignment;
    last = name;
  }
  Value slot = frameSlot(b, pointer);
  Value status = call(b, "tileGpuPlaceConstants",
                      {b.make<LLVM::AddressOfOp>(pointer, kDeviceModuleSymbol),
                       b.make<LLVM::AddressOfOp>(pointer, last), slot, stream});
  constants = b.make<LLVM::LoadOp>(pointer, slot);
  return status;
}

Value DeviceCalls::requireFamily(ScalarBuilder &b,
                                 const TensorCoreFamily &family) {
  return call(b, "tileGpuRequireChip",
              {b.integer(b.getI32Type(), family.oldest),
               b.integer(b.getI32Type(), family.newest)});
}

std::pair<Value, Value> DeviceCalls::readStatus(ScalarBuilder &b,
                                                ReadStatusOp read) {
  Value record = frameSlot(b, LLVM::LLVMArrayType::get(b.getI64Type(), 3));
  return {call(b, "tileGpuReadStatus",
               {record, createAddress(b, read.getStatus()),
                b.integer(b.getI32Type(), read.getLast()), stream}),
          record};
}

/// Returns the table that the driver takes.
Value DeviceCalls::passParameters(ScalarBuilder &b, ValueRange values) {
  Type word = b.getI64Type();
  if (!table) {
    table = frameSlot(b, word).getDefiningOp<LLVM::AllocaOp>();
    words = frameSlot(b, word).getDefiningOp<LLVM::AllocaOp>();
  }
  auto at = [&](ScalarBuilder &builder, Value array, int32_t i) -> Value {
    return builder.make<LLVM::GEPOp>(pointer, word, array,
                                     ArrayRef<LLVM::GEPArg>{i});
  };
  ScalarBuilder top(b.getLoc(), entry, std::next(table->getIterator()));
  for (; numWords < static_cast<int32_t>(values.size()); ++numWords)
    top.make<LLVM::StoreOp>(at(top, words, numWords), at(top, table, numWords));
  for (LLVM::AllocaOp array : {words, table})
    array.setElemType(LLVM::LLVMArrayType::get(word, numWords + 1));

  for (auto [i, value] : llvm::enumerate(values))
    b.make<LLVM::StoreOp>(
        value.getType().isInteger(1)
            ? b.make<LLVM::ZExtOp>(b.getI8Type(), value).getResult()
            : value,
        at(b, words, static_cast<int32_t>(i)));
  return table;
}

Value DeviceCalls::launch(ScalarBuilder &b, gpu::LaunchFuncOp launch) {
  Values values;
  for (Value operand : launch.getKernelOperands()) {
    Value converted =
        castUnrealized(b, operand, converter.convertType(operand.getType()));
    if (auto buffer = dyn_cast<MemRefType>(operand.getType()))
      MemRefDescriptor::unpack(b, b.getLoc(), converted, buffer, values);
    else
      values.push_back(converted);
  }
  Type word = b.getI64Type();
  Values arguments{
      b.make<LLVM::AddressOfOp>(pointer, kDeviceModuleSymbol),
      text(b, launch.getKernelName()),
      castUnrealized(b, launch.getGridSizeX(), word),
      castUnrealized(b, launch.getBlockSizeX(), word),
      b.make<arith::ExtUIOp>(word, launch.getDynamicSharedMemorySize()),
      passParameters(b, values),
      stream};
  if (values.size() <= TileGpuParameterWords)
    return call(b, "tileGpuLaunch", arguments);
  arguments.push_back(b.integer(word, static_cast<int64_t>(values.size())));
  return call(b, "tileGpuLaunchLong", arguments);
}

std::pair<Value, Value> DeviceCalls::lower(ScalarBuilder &b, Operation *op) {
  if (auto kernel = dyn_cast<gpu::LaunchFuncOp>(op))
    return {launch(b, kernel), Value()};
  if (isa<gpu::WaitOp>(op))
    return {call(b, "tileGpuWait", stream), Value()};
  if (auto array = dyn_cast<memref::GetGlobalOp>(op))
    return {Value(),
            offsetBy(b, constants,
                     b.index(offsets.at(array.getNameAttr().getAttr())))};
  Value slot = frameSlot(b, b.getI64Type());
  auto load = cast<memref::LoadOp>(op);
  Values indices = llvm::map_to_vector(load.getIndices(), [&](Value index) {
    return castUnrealized(b, index, b.getI64Type());
  });
  Value address = LLVM::getStridedElementPtr(
      b, b.getLoc(), converter, load.getMemRefType(),
      castUnrealized(b, load.getMemRef(),
                     converter.convertType(load.getMemRefType())),
      indices);
  Value status =
      call(b, "tileGpuRead",
           {slot, address, b.integer(b.getI64Type(), bytesOf(load.getType())),
            stream});
  return {status,
          castUnrealized(
              b,
              b.make<LLVM::LoadOp>(converter.convertType(load.getType()), slot),
              load.getType())};
}
