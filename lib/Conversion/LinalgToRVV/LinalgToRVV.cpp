#include "tile/Conversion/Passes.h"

#include "../Vectorize/Vectorizer.h"
#include "BackEnd.h"
#include "Strip.h"
#include "llvm/ADT/StringExtras.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTLINALGTORVVPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

struct Core {
  llvm::StringLiteral name;
  unsigned vlen;
  /// The LMUL at which a loop runs best if it mostly loads and stores.
  int64_t streamLMUL;
  bool chains, hasQuickSegments, dividesSlowly;
};

/// The first is the default, which is good on all of them.
constexpr std::array<Core, 3> kCores{{
    {"", 256, 8, false, false, true},
    {"spacemit-x60", 256, 4, false, false, false},
    {"sifive-x280", 512, 8, true, true, true},
}};

} // namespace

static const Core *findCore(StringRef name) {
  const auto *core =
      llvm::find_if(kCores, [&](auto &c) { return c.name == name; });
  return core == kCores.end() ? nullptr : core;
}

bool tile::isKnownCore(StringRef core) { return findCore(core); }

unsigned tile::vlenOf(StringRef core) { return findCore(core)->vlen; }

std::string tile::listKnownCores() {
  return llvm::join(llvm::map_range(llvm::drop_begin(kCores),
                                    [](const Core &core) { return core.name; }),
                    ", ");
}

static cpu::VectorMachine describe(const Core &core) {
  cpu::VectorMachine machine;
  machine.registers = 32;
  machine.registerBits = rvv::kBitsPerScale;
  machine.scale = core.vlen / rvv::kBitsPerScale;
  machine.maxGroup = machine.longBodyGroup = rvv::kMaxLMUL;
  // Seven rows and the vector that they share then fill the registers.
  machine.blockGroup = 4;
  machine.streamGroup = core.streamLMUL;
  // Each row takes a pointer and a scalar register.
  machine.maxRows = 8;
  machine.shortRow = 32;
  // A panel takes half of a 512 KiB L2 cache, and leaves the rest to the rows
  // that cross it.
  machine.panels = {/*depth=*/256, /*lineBytes=*/1024};
  machine.hasVectorLength = machine.hasStridedAccess = machine.isInOrder = true;
  machine.chains = core.chains;
  machine.hasSegments = true;
  machine.hasQuickSegments = core.hasQuickSegments;
  machine.dividesSlowly = core.dividesSlowly;
  machine.isScaleKnown = !core.name.empty();
  for (const Core &each : llvm::drop_begin(kCores))
    if (core.name.empty() || &each == &core)
      machine.exactScales.push_back(each.vlen / rvv::kBitsPerScale);
  return machine;
}

void rvv::BackEnd::prepare(Operation *nest) const {
  exposeWideningProducts(nest);
}

bool rvv::BackEnd::isFreeInStep(Operation *op) const {
  return isPartOfWideningProduct(op);
}

std::optional<int64_t> rvv::BackEnd::registersOf(Value vector,
                                                 int64_t lanes) const {
  if (vector.getDefiningOp<BitcastOp>())
    return std::nullopt;
  return machine.registersOf(
      cast<VectorType>(vector.getType()).getElementTypeBitWidth(), lanes);
}

Value rvv::BackEnd::addressOf(ScalarBuilder &b, Value buffer) const {
  return b.make<AddressOp>(buffer);
}

Value rvv::BackEnd::stripLength(ScalarBuilder &b, const Vectors &vectors,
                                Value remaining) const {
  // Only the ratio of SEW to LMUL sets VLMAX, and LLVM picks the SEW it needs.
  return b.make<SetVLOp>(b.getIndexType(), remaining,
                         typeOf(vectors, b.getI8Type()));
}

std::unique_ptr<cpu::Strip> rvv::BackEnd::createStrip(ScalarBuilder &b,
                                                      const Vectors &vectors,
                                                      Value vl) const {
  return std::make_unique<Strip>(b, vectors, vl);
}

namespace {

struct ConvertLinalgToRVV
    : tile::impl::ConvertLinalgToRVVPassBase<ConvertLinalgToRVV> {
  using Base::Base;

  LogicalResult initialize(MLIRContext *context) override {
    Location nowhere = UnknownLoc::get(context);
    if (!isKnownCore(tune))
      return emitError(nowhere, "unknown core '")
             << tune << "'; the known ones are " << listKnownCores();
    if (!llvm::is_contained({0U, 1U, 2U, 4U, 8U}, lmul) || rows > 16 ||
        unroll > 16)
      return emitError(nowhere, "a schedule has an lmul of 1, 2, 4 or 8, at "
                                "most 16 rows and an unroll of at most 16");
    return success();
  }

  void runOnOperation() override {
    cpu::VectorMachine machine = describe(*findCore(tune));
    machine.convertsF16 = zvfh;
    machine.convertsBF16 = zvfbfmin;
    machine.forced = {lmul, rows, unroll};
    rvv::BackEnd backEnd(machine);
    cpu::vectorizeAll(getOperation(),
                      {{{&backEnd}}, nullptr, printSchedule, explain});
  }
};

} // namespace
