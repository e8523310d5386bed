#include "tile/Conversion/Passes.h"

#include "../Vectorize/Vectorizer.h"
#include "Strip.h"
#include "tile/Conversion/TypeConverter.h"
#include "tile/Transforms/Passes.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTLINALGTOSIMDPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

void simd::BackEnd::prepare(Operation *nest) const {
  expandArith(nest, {/*keepBF16=*/false, machine.convertsF16,
                     /*keepMaxNum=*/false, /*compareOnce=*/true});
}

std::optional<int64_t> simd::BackEnd::registersOf(Value vector,
                                                  int64_t lanes) const {
  Operation *op = vector.getDefiningOp();
  if (isa_and_present<arith::BitcastOp, LLVM::BitcastOp>(op))
    return std::nullopt;
  // One register serves a whole group, and a constant can stay in memory.
  if (isa_and_present<vector::BroadcastOp>(op))
    return matchPattern(op->getOperand(0), m_Constant()) ? 0 : 1;
  Type element = cast<VectorType>(vector.getType()).getElementType();
  return machine.registersOf(
      element.isIntOrIndexOrFloat() ? 8 * bytesOf(element) : 0, lanes);
}

Value simd::BackEnd::addressOf(ScalarBuilder &b, Value buffer) const {
  return createAddress(b, buffer);
}

Value simd::BackEnd::stripLength(ScalarBuilder &b, const Vectors &vectors,
                                 Value remaining) const {
  Value lanes = b.index(vectors.lanes);
  return remaining ? b.min(remaining, lanes) : lanes;
}

std::unique_ptr<cpu::Strip> simd::BackEnd::createStrip(ScalarBuilder &b,
                                                       const Vectors &vectors,
                                                       Value vl) const {
  return std::make_unique<Strip>(b, vectors, vl);
}

namespace {

struct ConvertLinalgToSIMD
    : tile::impl::ConvertLinalgToSIMDPassBase<ConvertLinalgToSIMD> {
  using Base::Base;

  LogicalResult initialize(MLIRContext *context) override {
    if (const simd::InstructionSet *one = simd::findInstructionSet(isa))
      sets = *one;
    else if (isa == kAnyX86ISA)
      sets = simd::x86InstructionSets();
    else
      return emitError(UnknownLoc::get(context), "unknown instruction set '")
             << isa << "'; the known ones are sse2, avx2, avx512, neon and "
             << kAnyX86ISA;
    return success();
  }

  void runOnOperation() override {
    std::deque<simd::BackEnd> backEnds;
    auto choose = [&](ScalarBuilder &b) { return askProcessor(b); };
    cpu::Vectorization how{{},
                           choose,
                           printSchedule,
                           explain,
                           /*reportScalar=*/explain || printSchedule};
    for (const simd::InstructionSet &set : sets)
      how.choices.push_back({&backEnds.emplace_back(set), set.features});
    cpu::vectorizeAll(getOperation(), how);
  }

private:
  Value askProcessor(ScalarBuilder &b) {
    ModuleOp module = getOperation();
    auto callee = module.lookupSymbol<LLVM::LLVMFuncOp>(kX86LevelSymbol);
    if (!callee) {
      auto top = OpBuilder::atBlockBegin(module.getBody());
      callee = LLVM::LLVMFuncOp::create(
          top, module.getLoc(), kX86LevelSymbol,
          LLVM::LLVMFunctionType::get(b.getI32Type(), {}));
    }
    return b.make<LLVM::CallOp>(callee, ValueRange()).getResult();
  }

  ArrayRef<simd::InstructionSet> sets;
};

} // namespace
