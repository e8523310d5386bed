#include "tile/Transforms/Passes.h"

#include "Weights.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/CNames.h"
#include "tile/Transforms/FrontEnds.h"
#include "tile/Transforms/Interface.h"
#include "tile/Transforms/Limits.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/MathExtras.h"

namespace tile {
#define GEN_PASS_DEF_CHECKINPUTPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

static bool isElement(Type type) {
  if (type.isInteger())
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                              type.getIntOrFloatBitWidth());
  return isNarrowFloat(type) || type.isF32() || type.isF64() || type.isIndex();
}

static bool fitsInMemory(ArrayRef<int64_t> shape) {
  std::optional<int64_t> count = 1;
  for (int64_t extent : shape)
    if (count && extent > 0)
      count = llvm::checkedMul(*count, extent);
  return count && *count <= kMaxElements;
}

/// Whether what is static in the layout keeps the elements within the limit of
/// each other.
static bool hasModestLayout(MemRefType buffer) {
  auto magnitude = [](int64_t number) {
    return ShapedType::isDynamic(number) ? 0 : llvm::AbsoluteValue(number);
  };
  auto [strides, offset] = buffer.getStridesAndOffset();
  uint64_t reach = magnitude(offset);
  for (auto [extent, stride] : llvm::zip(buffer.getShape(), strides))
    reach = llvm::SaturatingMultiplyAdd<uint64_t>(
        magnitude(stride),
        ShapedType::isDynamic(extent) ? 1 : std::max<int64_t>(extent, 1) - 1,
        reach);
  return reach <= kMaxElements;
}

/// Why no target can hold a value of this type, or an empty string.
static StringRef objectionTo(Type type) {
  if (isa<UnrankedTensorType, UnrankedMemRefType>(type))
    return "an array needs a rank";
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto buffer = dyn_cast<MemRefType>(type);
  if (!isElement(tensor || buffer ? getElementTypeOrSelf(type) : type))
    return "elements are f16, bf16, f32, f64, index, or integers of 1, 8, 16, "
           "32 or 64 bits";
  if (tensor && tensor.getEncoding())
    return "a tile has no encoding";
  if (buffer && (!buffer.isStrided() || buffer.getMemorySpace()))
    return "a buffer is strided and has no memory space";
  if (static_cast<int64_t>(shapeOf(type).size()) > kMaxRank)
    return "the rank is at most 32";
  if (llvm::any_of(shapeOf(type), isNegativeExtent))
    return "an extent is not negative";
  if (!fitsInMemory(shapeOf(type)))
    return "an array has at most 2^48 elements";
  if (buffer && !hasModestLayout(buffer))
    return "a buffer's strides and offset reach over at most 2^48 elements";
  return "";
}

static bool onlyChangesSign(Operation *op) {
  return isa<UnrealizedConversionCastOp>(op) &&
         llvm::equal(llvm::map_range(op->getOperandTypes(), withoutSign),
                     llvm::map_range(op->getResultTypes(), withoutSign));
}

/// Tile's own checks look at strides and compare addresses. No result can
/// depend on where a buffer is.
static bool onlyInspectsBuffer(Operation *op) {
  if (auto layout = dyn_cast<memref::ExtractStridedMetadataOp>(op))
    return layout.getBaseBuffer().use_empty();
  return isa<memref::ExtractAlignedPointerAsIndexOp>(op) &&
         llvm::all_of(op->getUsers(), [](Operation *user) {
           auto test = dyn_cast<arith::CmpIOp>(user);
           return test && test.getPredicate() == arith::CmpIPredicate::eq &&
                  llvm::all_of(user->getOperands(), [](Value address) {
                    return address.getDefiningOp<
                        memref::ExtractAlignedPointerAsIndexOp>();
                  });
         });
}

static bool isSupported(Operation *op) {
  StringRef name = op->getName().stripDialect();
  auto oneOf = [&](std::initializer_list<StringRef> names) {
    return llvm::is_contained(names, name);
  };
  return llvm::StringSwitch<bool>(op->getName().getDialectNamespace())
      .Case("tile", !oneOf({"error_code", "read_status", "scan", "scratch",
                            "tensor_core_step"}))
      .Case("builtin", onlyChangesSign(op))
      .Case("arith", !oneOf({"scaling_extf", "scaling_truncf"}) &&
                         llvm::none_of(op->getOperandTypes(),
                                       [&](Type type) {
                                         return isa<MemRefType>(type) &&
                                                name != "select";
                                       }))
      .Case("linalg",
            isa<linalg::LinalgOp>(op) ||
                oneOf({"yield", "index", "softmax", "pack", "unpack"}))
      .Cases({"index", "math"}, true)
      .Case("func", oneOf({"func", "call", "return"}))
      .Case("cf", oneOf({"assert"}))
      .Case("scf", true)
      .Case("affine", !oneOf({"dma_start", "dma_wait", "prefetch"}))
      .Case("ml_program", oneOf({"global", "global_load", "global_load_const"}))
      .Case("bufferization",
            oneOf({"alloc_tensor", "materialize_in_destination", "to_buffer",
                   "to_tensor"}))
      .Case("tensor", !oneOf({"gather", "scatter"}))
      .Case("memref", oneOf({"alloc",
                             "alloca",
                             "assume_alignment",
                             "atomic_rmw",
                             "atomic_yield",
                             "cast",
                             "collapse_shape",
                             "copy",
                             "dealloc",
                             "dim",
                             "expand_shape",
                             "generic_atomic_rmw",
                             "get_global",
                             "global",
                             "load",
                             "rank",
                             "reinterpret_cast",
                             "store",
                             "subview",
                             "transpose"}))
      .Default(false);
}

/// Hand-written vector code is the back end's business to accept or refuse.
static bool isTargetCode(Operation *op) {
  return op->getName().getDialectNamespace() == "rvv" ||
         op->getName().getStringRef() == "llvm.getelementptr";
}

static LogicalResult checkTypes(Operation *op, TypeRange types) {
  for (Type type : types)
    if (StringRef objection = objectionTo(type); !objection.empty())
      return op->emitOpError("cannot use ") << type << ": " << objection;
  return success();
}

static LogicalResult checkFunction(func::FuncOp function) {
  if (failed(checkTypes(function, function.getArgumentTypes())) ||
      failed(checkTypes(function, function.getResultTypes())) ||
      failed(verifyInterfaceAttributes(function)))
    return failure();
  if (!function.isPublic())
    return success();
  if (!isFreeCName(function.getName()))
    return function.emitError("a public function cannot be named '")
           << function.getName()
           << "': that is not an identifier, or C or C++ reserves it";
  for (Type type : function.getResultTypes())
    if (isa<MemRefType>(type))
      return function.emitError("a public function cannot return ")
             << type << "; return a tile, or take the buffer as an argument";
  return success();
}

static LogicalResult checkGlobal(memref::GlobalOp global) {
  ElementsAttr value = global.getConstantInitValue();
  if (!value)
    return global.emitOpError("must be a constant with a value");
  if (failed(checkTypes(global, global.getType())))
    return failure();
  if (isa<SplatElementsAttr>(value) && value.getNumElements() > kMaxRepeats)
    return global.emitOpError("repeats one value more than 2^26 times; an "
                              "'arith.constant' tile would take no space");
  return checkWeights(global);
}

static LogicalResult checkAllocation(Operation *op) {
  if (isa<memref::AllocOp, memref::AllocaOp>(op) &&
      !cast<MemRefType>(op->getResultTypes()[0]).getLayout().isIdentity())
    return op->emitOpError("must allocate a row-major buffer");
  for (Operation *escape : BufferUses::of(op->getResult(0)).escapes)
    if (escape == op->getBlock()->getTerminator())
      return op->emitOpError("makes a buffer that outlives its block; allocate "
                             "it further out, or carry a tile");
  return success();
}

/// Whether `next` is `sum` plus something that does not depend on it.
static bool isSum(Value sum, Value next) {
  Operation *op = next.getDefiningOp();
  if (!op || !sum.hasOneUse() || *sum.user_begin() != op)
    return false;
  return isa<arith::AddFOp, arith::AddIOp>(op) ||
         (isa<arith::SubFOp, arith::SubIOp>(op) && op->getOperand(0) == sum) ||
         (isa<math::FmaOp>(op) && op->getOperand(2) == sum);
}

/// This is no part of the verifier, since folding may leave a sum in any form.
static LogicalResult checkImpliedSums(Operation *op) {
  std::optional<Nest> nest = isa<FusedOp>(op) ? Nest::read(op) : std::nullopt;
  if (!nest || !nest->laneOrder || !nest->combiner.isSum() ||
      llvm::equal(nest->step.accumulatorsIn(), nest->step.accumulatorsOut(),
                  isSum))
    return success();
  return op->emitOpError("adds its lanes together, so its step must add a term "
                         "to the accumulator; or else give it a combiner");
}

static bool isNestedTooDeeply(Operation *op) {
  size_t depth = 0;
  while ((op = op->getParentOp()) && !isa<func::FuncOp, ModuleOp>(op))
    ++depth;
  return depth > kMaxRegionDepth;
}

static LogicalResult checkOp(Operation *op) {
  if (isNestedTooDeeply(op))
    return op->emitOpError("is inside more than ")
           << kMaxRegionDepth << " loops, branches and other regions";
  if (isTargetCode(op))
    return success();
  if (!isSupported(op) && !onlyInspectsBuffer(op)) {
    StringRef cure = explainLeftover(op->getName().getDialectNamespace());
    return op->emitOpError(cure.empty() ? "is not supported in a kernel"
                                        : cure);
  }
  if (isa<func::FuncOp, memref::GlobalOp, ml_program::GlobalOp>(op) &&
      !isa<ModuleOp>(op->getParentOp()))
    return op->emitOpError("must be at the top of the module");
  if (auto function = dyn_cast<func::FuncOp>(op))
    return checkFunction(function);
  if (auto global = dyn_cast<memref::GlobalOp>(op))
    return checkGlobal(global);
  if (isa<ml_program::GlobalOp>(op))
    return checkWeights(op);
  if (isa<ModuleOp>(op->getParentOp()))
    return op->emitOpError("must be inside a function");
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op);
      narrowing && narrowing.getRoundingmode().value_or(
                       arith::RoundingMode::to_nearest_even) !=
                       arith::RoundingMode::to_nearest_even)
    return op->emitOpError("must round to nearest even");
  if (isa<memref::AllocOp, memref::AllocaOp, bufferization::ToBufferOp>(op) &&
      failed(checkAllocation(op)))
    return failure();
  if (llvm::any_of(op->getRegions(),
                   [](Region &r) { return r.getBlocks().size() > 1; }))
    return op->emitOpError("must have one block a region");
  if (failed(checkTypes(op, op->getResultTypes())) ||
      failed(checkImpliedSums(op)))
    return failure();
  return isa<arith::ConstantOp>(op) ? checkWeights(op) : success();
}

namespace {

struct CheckInput : tile::impl::CheckInputPassBase<CheckInput> {
  void runOnOperation() override {
    if (getOperation()->hasAttr("llvm.module_asm")) {
      getOperation().emitError("a module of kernels cannot hold assembly");
      signalPassFailure();
    }
    getOperation().getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (succeeded(checkOp(op)))
        return WalkResult::advance();
      signalPassFailure();
      return WalkResult::skip();
    });
    markAllAnalysesPreserved();
  }
};

} // namespace
