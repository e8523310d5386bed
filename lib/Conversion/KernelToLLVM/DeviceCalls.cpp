#include "DeviceCalls.h"

#include "ScratchRuntime.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Conversion/Layout.h"

using namespace tile;

/// As in tile/Runtime/Gpu.h.
static constexpr llvm::StringLiteral kDeclarations = R"mlir(
  llvm.func @tileGpuLaunch(!llvm.ptr, !llvm.ptr, i64, i64, i64, !llvm.ptr, !llvm.ptr) -> i32
  llvm.func @tileGpuFindConstant(!llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  llvm.func @tileGpuRead(!llvm.ptr, !llvm.ptr, i64, !llvm.ptr) -> i32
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
      pointer(stream.getType()) {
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
  if (!module.lookupSymbol(name)) {
    auto top = OpBuilder::atBlockBegin(module.getBody());
    LLVM::GlobalOp::create(
        top, b.getLoc(),
        LLVM::LLVMArrayType::get(b.getI8Type(), contents.size() + 1),
        /*isConstant=*/true, LLVM::Linkage::Private, name,
        b.getStringAttr(contents.str() + '\0'));
  }
  return b.make<LLVM::AddressOfOp>(pointer, name);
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
  // One word holds each value, and a second points to it.
  Type word = b.getI64Type();
  Value table =
      frameSlot(b, LLVM::LLVMArrayType::get(word, 2 * values.size() + 1));
  auto at = [&](size_t i) -> Value {
    return b.make<LLVM::GEPOp>(pointer, word, table,
                               ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(i)});
  };
  for (auto [i, value] : llvm::enumerate(values)) {
    Value address = at(values.size() + i);
    b.make<LLVM::StoreOp>(
        value.getType().isInteger(1)
            ? b.make<LLVM::ZExtOp>(b.getI8Type(), value).getResult()
            : value,
        address);
    b.make<LLVM::StoreOp>(address, at(i));
  }
  return call(
      b, "tileGpuLaunch",
      {b.make<LLVM::AddressOfOp>(pointer, kDeviceModuleSymbol),
       text(b, launch.getKernelName()),
       castUnrealized(b, launch.getGridSizeX(), word),
       castUnrealized(b, launch.getBlockSizeX(), word),
       b.make<arith::ExtUIOp>(word, launch.getDynamicSharedMemorySize()), table,
       stream});
}

std::pair<Value, Value> DeviceCalls::lower(ScalarBuilder &b, Operation *op) {
  if (auto kernel = dyn_cast<gpu::LaunchFuncOp>(op))
    return {launch(b, kernel), Value()};
  if (isa<gpu::WaitOp>(op))
    return {call(b, "tileGpuWait", stream), Value()};
  Value slot = frameSlot(b, b.getI64Type());
  if (auto constant = dyn_cast<memref::GetGlobalOp>(op)) {
    Value status =
        call(b, "tileGpuFindConstant",
             {b.make<LLVM::AddressOfOp>(pointer, kDeviceModuleSymbol),
              text(b, constant.getName()), slot});
    return {status, b.make<LLVM::LoadOp>(pointer, slot)};
  }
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
