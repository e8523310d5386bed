#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "tile/Transforms/Constants.h"

namespace tile {
#define GEN_PASS_DEF_SHAREWEIGHTSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

/// Gives equal arrays one attribute.
class Pool {
public:
  ElementsAttr intern(ElementsAttr array);

private:
  DenseMap<Attribute, ElementsAttr> interned;
  DenseMap<StringRef, DenseResourceElementsHandle> byContents;
};

} // namespace

/// A dense array packs its booleans, and a resource may hold any byte for true.
static ElementsAttr createMask(ElementsAttr array) {
  AsmResourceBlob bytes = allocateArray(array.getType());
  char *first = bytes.getMutableData().data();
  if (auto dense = dyn_cast<DenseElementsAttr>(array))
    llvm::copy(dense.getValues<bool>(), first);
  else
    llvm::transform(dataOf(array), first, [](char c) { return c != 0; });
  return createArray(array.getShapedType(), std::move(bytes));
}

ElementsAttr Pool::intern(ElementsAttr array) {
  if (isa<SplatElementsAttr>(array) || array.empty())
    return isa<DenseElementsAttr>(array)
               ? array
               : createArray(array.getShapedType(), AsmResourceBlob());
  ElementsAttr &result = interned[array];
  if (result)
    return result;
  if (array.getElementType().isInteger(1))
    return result = createMask(array);
  ArrayRef<char> data = dataOf(array);
  if (data.empty())
    return result = array;
  // The context keeps a dense array's bytes for good, so they need no copy.
  size_t width = storedBytes(array.getElementType());
  result = array;
  if (isa<DenseElementsAttr>(array) || data.size() < kLargeConstantBytes ||
      data.drop_front(width) == data.drop_back(width))
    result = createArray(array.getShapedType(),
                         UnmanagedAsmResourceBlob::allocateInferAlign(data));
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(result))
    result = DenseResourceElementsAttr::get(
        resource.getType(),
        byContents
            .try_emplace(StringRef(data.data(), data.size()),
                         resource.getRawHandle())
            .first->second);
  return result;
}

/// Loading all of a constant buffer gives a constant tile.
static void foldLoad(LoadOp load, SymbolTable &symbols) {
  auto use = load.getBuffer().getDefiningOp<memref::GetGlobalOp>();
  auto global = use ? symbols.lookup<memref::GlobalOp>(use.getName()) : nullptr;
  ElementsAttr value = global ? global.getConstantInitValue() : nullptr;
  if (!value || !load.getOffsets().empty() || value.getType() != load.getType())
    return;
  OpBuilder builder(load);
  load->replaceAllUsesWith(
      arith::ConstantOp::create(builder, load.getLoc(), value));
  load.erase();
  if (use->use_empty())
    use.erase();
}

/// With one op for each array, its uses show who else needs it.
static void mergeConstants(func::FuncOp function, Pool &pool) {
  DenseMap<Attribute, arith::ConstantOp> first;
  function.walk([&](arith::ConstantOp constant) {
    auto array = dyn_cast<ElementsAttr>(constant.getValue());
    if (!array)
      return;
    constant.setValueAttr(array = pool.intern(array));
    if (isa<SplatElementsAttr>(array))
      return;
    auto [known, isNew] = first.try_emplace(array, constant);
    if (isNew)
      return;
    known->second->moveBefore(&function.front(), function.front().begin());
    constant->replaceAllUsesWith(known->second);
    constant.erase();
  });
}

namespace {

struct ShareWeights : tile::impl::ShareWeightsPassBase<ShareWeights> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    Pool pool;
    module.walk([&](LoadOp load) { foldLoad(load, symbols); });
    DenseSet<StringRef> used;
    module.walk([&](memref::GetGlobalOp use) { used.insert(use.getName()); });
    for (auto global :
         llvm::make_early_inc_range(module.getOps<memref::GlobalOp>())) {
      if (global.isPrivate() && !used.contains(global.getName()))
        symbols.erase(global);
      else if (ElementsAttr value = global.getConstantInitValue())
        global.setInitialValueAttr(pool.intern(value));
    }
    for (auto function : module.getOps<func::FuncOp>())
      mergeConstants(function, pool);
  }
};

} // namespace
