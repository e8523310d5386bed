#include "ScratchRuntime.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Parser/Parser.h"

using namespace tile;

/// A size that overflowed arrives as all ones, which malloc refuses.
static constexpr llvm::StringLiteral kRuntime = R"mlir(
  llvm.func @malloc(i64) -> !llvm.ptr
  llvm.func @free(!llvm.ptr)
  llvm.func private @__tile_reserve(%slot: !llvm.ptr, %bytes: i64) -> !llvm.ptr
      attributes {no_inline, no_unwind} {
    %size_field = llvm.getelementptr %slot[1] : (!llvm.ptr) -> !llvm.ptr, i64
    %block = llvm.load %slot : !llvm.ptr -> !llvm.ptr
    %size = llvm.load %size_field : !llvm.ptr -> i64
    %one = llvm.mlir.constant(1 : i64) : i64
    %needed = llvm.intr.umax(%bytes, %one) : (i64, i64) -> i64
    %fits = llvm.icmp "ule" %needed, %size : i64
    llvm.cond_br %fits, ^reuse, ^grow
  ^reuse:
    llvm.return %block : !llvm.ptr
  ^grow:
    llvm.call @free(%block) : (!llvm.ptr) -> ()
    %grown = llvm.call @malloc(%needed) : (i64) -> !llvm.ptr
    llvm.store %grown, %slot : !llvm.ptr, !llvm.ptr
    llvm.store %needed, %size_field : i64, !llvm.ptr
    llvm.return %grown : !llvm.ptr
  }
)mlir";

static constexpr llvm::StringLiteral kReserve = "__tile_reserve";
static constexpr unsigned kWordsPerSlot = 2;

static Type pointerType(ScalarBuilder &b) {
  return LLVM::LLVMPointerType::get(b.getContext());
}

void tile::declareOnce(ModuleOp module, StringRef symbol, StringRef source) {
  if (!module.lookupSymbol(symbol) &&
      failed(parseSourceString(
          source, module.getBody(),
          ParserConfig(module.getContext(), /*verifyAfterParse=*/false))))
    llvm::reportFatalInternalError("the runtime's declarations do not parse");
}

Value tile::multiplyWords(ScalarBuilder &b, Value lhs, Value rhs) {
  auto product = b.make<arith::MulUIExtendedOp>(lhs, rhs);
  return b.select(b.equal(product.getHigh(), b.zero(b.getI64Type())),
                  product.getLow(), b.integer(b.getI64Type(), -1));
}

ScratchSlots::ScratchSlots(ScalarBuilder &b, ModuleOp module, unsigned count,
                           Value stream)
    : count(count), stream(stream) {
  if (count == 0)
    return;
  if (!stream)
    declareOnce(module, kReserve, kRuntime);
  auto type =
      LLVM::LLVMArrayType::get(b.getI64Type(), uint64_t{count} * kWordsPerSlot);
  table = b.make<LLVM::AllocaOp>(pointerType(b), type,
                                 b.make<LLVM::ConstantOp>(b.getI64Type(), 1));
  b.make<LLVM::StoreOp>(b.make<LLVM::ZeroOp>(type), table);
}

Value ScratchSlots::address(ScalarBuilder &b, unsigned slot) {
  return b.make<LLVM::GEPOp>(
      pointerType(b), b.getI64Type(), table,
      ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(slot * kWordsPerSlot)});
}

Value ScratchSlots::reserve(ScalarBuilder &b, unsigned slot, Value bytes,
                            ValueRange factors) {
  for (Value factor : factors)
    bytes = multiplyWords(b, bytes, factor);
  Values arguments{address(b, slot), bytes};
  if (stream)
    arguments.push_back(stream);
  return b
      .make<LLVM::CallOp>(
          pointerType(b),
          stream ? StringRef("tileGpuReserve") : StringRef(kReserve), arguments)
      .getResult();
}

void ScratchSlots::releaseAll(ScalarBuilder &b) {
  for (unsigned slot : llvm::seq(count)) {
    Value block = b.make<LLVM::LoadOp>(pointerType(b), address(b, slot));
    if (stream) {
      b.make<LLVM::CallOp>(b.getI32Type(), "tileGpuFree",
                           ValueRange{block, stream});
      continue;
    }
    // Small problems leave many slots unused, and should not pay for a call.
    Block *after = b.getBlock()->splitBlock(b.getInsertionPoint());
    Block *release = b.getBlock()->splitBlock(b.getBlock()->end());
    b.make<LLVM::CondBrOp>(
        b.make<LLVM::ICmpOp>(LLVM::ICmpPredicate::ne, block,
                             b.make<LLVM::ZeroOp>(pointerType(b))),
        release, after);
    b.setInsertionPointToStart(release);
    b.make<LLVM::CallOp>(TypeRange(), "free", block);
    b.make<LLVM::BrOp>(after);
    b.setInsertionPointToStart(after);
  }
}
