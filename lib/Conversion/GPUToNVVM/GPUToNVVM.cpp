#include "tile/Conversion/Passes.h"

#include "LongParameters.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "tile/Conversion/TypeConverter.h"
#include "llvm/ADT/StringExtras.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTKERNELSTONVVMPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

static constexpr std::array<Chip, 7> kChips{{
    {"sm_80", "+ptx80", 163 * 1024, 80},
    {"sm_86", "+ptx80", 99 * 1024, 86},
    {"sm_87", "+ptx80", 163 * 1024, 87},
    {"sm_89", "+ptx80", 99 * 1024, 89},
    {"sm_90", "+ptx80", 227 * 1024, 90},
    {"sm_100", "+ptx86", 227 * 1024, 100},
    {"sm_120", "+ptx87", 99 * 1024, 120},
}};

const Chip *tile::findChip(StringRef name) {
  const auto *chip =
      llvm::find_if(kChips, [&](const Chip &c) { return c.name == name; });
  return chip == kChips.end() ? nullptr : chip;
}

std::string tile::listKnownChips() {
  return llvm::join(
      llvm::map_range(kChips, [](const Chip &chip) { return chip.name; }),
      ", ");
}

/// The status word is set already, and a barrier does not wait for a thread
/// that has exited.
static void exitUnlessHolds(cf::AssertOp check) {
  Block *before = check->getBlock();
  Block *after = before->splitBlock(check);
  ImplicitLocOpBuilder b(check.getLoc(), check.getContext());
  Block *failure =
      b.createBlock(before->getParent(), before->getParent()->end());
  NVVM::Exit::create(b);
  gpu::ReturnOp::create(b);
  b.setInsertionPointToEnd(before);
  cf::CondBranchOp::create(b, check.getArg(), after, failure);
  check.erase();
}

namespace {

struct ConvertKernelsToNVVM
    : tile::impl::ConvertKernelsToNVVMPassBase<ConvertKernelsToNVVM> {
  void runOnOperation() override {
    SmallVector<cf::AssertOp> checks;
    getOperation().walk([&](cf::AssertOp check) { checks.push_back(check); });
    llvm::for_each(checks, exitUnlessHolds);

    KernelTypeConverter converter(&getContext());
    configureGpuToNVVMTypeConverter(converter);
    RewritePatternSet patterns(&getContext());
    // Below the plain patterns, so that those for libdevice never apply.
    populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/0);
    if (failed(convertToLLVM(getOperation(), converter, std::move(patterns))))
      return signalPassFailure();
    shortenParameterLists(getOperation());
    // Upstream defines the dynamic shared memory, as an array of no bytes. Only
    // a declaration gets the memory that a launch asks for.
    for (auto global : getOperation().getOps<LLVM::GlobalOp>())
      if (global.getAddrSpace() ==
          static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared)) {
        global.setLinkage(LLVM::Linkage::External);
        global.setAlignment(16);
      }
  }
};

} // namespace
