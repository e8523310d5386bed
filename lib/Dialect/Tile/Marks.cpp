// The verifier of the attributes in Marks.h.

#include "tile/Dialect/Tile/Marks.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tile/Dialect/Tile/TensorCores.h"
#include "tile/Dialect/Tile/TileOps.h"

using namespace tile;

namespace {

template <typename Subject>
struct Condition {
  bool (*holds)(Subject);
  /// What it holds of, for a message.
  llvm::StringLiteral words;
};

using Place = Condition<Operation *>;
using Form = Condition<Attribute>;

struct Mark {
  llvm::StringLiteral name;
  Place place;
  Form form;
};

} // namespace

template <typename... Kinds, typename Subject>
static constexpr bool isOneOf(Subject subject) {
  return isa<Kinds...>(subject);
}

/// Back ends add the input to the output, without looking at the body.
static bool justAdds(Operation *op) {
  auto add = dyn_cast<linalg::GenericOp>(op);
  if (!add || !add.hasPureBufferSemantics() || op->getNumOperands() != 2 ||
      add.getNumDpsInits() != 1 || add.getNumReductionLoops() != 0 ||
      !llvm::all_of(add.getIndexingMapsArray(),
                    std::mem_fn(&AffineMap::isIdentity)) ||
      !llvm::hasNItems(add.getRegion().getOps(), 2))
    return false;
  Operation &sum = add.getBody()->front();
  return isa<arith::AddFOp, arith::AddIOp>(sum) &&
         llvm::equal(add.getBody()->back().getOperands(), sum.getResults()) &&
         llvm::all_of(add.getBody()->getArguments(), [&](Value term) {
           return llvm::is_contained(sum.getOperands(), term);
         });
}

static bool dropsLayout(Operation *op) {
  if (!isa<UnrealizedConversionCastOp>(op) || op->getNumOperands() != 1 ||
      op->getNumResults() != 1)
    return false;
  auto view = dyn_cast<MemRefType>(op->getOperand(0).getType());
  return view && view.isStrided() &&
         op->getResult(0).getType() ==
             MemRefType::get(view.getShape(), view.getElementType());
}

static bool isPrivateFunction(Operation *op) {
  return isa<FunctionOpInterface>(op) && SymbolTable::getSymbolVisibility(op) !=
                                             SymbolTable::Visibility::Public;
}

static bool isTask(Operation *op) {
  auto task = dyn_cast<FunctionOpInterface>(op);
  return isPrivateFunction(op) && !task.isExternal() &&
         task.getNumResults() == 0 && task.getNumArguments() >= 3 &&
         llvm::all_of(task.getArgumentTypes().take_front(3),
                      llvm::IsaPred<IndexType>);
}

static bool isFunctionType(Attribute value) {
  auto type = dyn_cast<TypeAttr>(value);
  return type && isa<FunctionType>(type.getValue());
}

static bool isCount(Attribute value) {
  auto count = dyn_cast<IntegerAttr>(value);
  return count && !count.getValue().isNegative();
}

static bool isFamily(Attribute value) {
  auto name = dyn_cast<StringAttr>(value);
  return name && findTensorCoreFamily(name);
}

static bool isError(Attribute value) {
  auto parts = dyn_cast<ArrayAttr>(value);
  return parts && parts.size() == 3 && isa<StringAttr>(parts[0]) &&
         isa<LocationAttr>(parts[1]) && isa<BoolAttr>(parts[2]);
}

template <bool (*IsElement)(Attribute)>
static bool isListOf(Attribute value) {
  auto list = dyn_cast<ArrayAttr>(value);
  return list && llvm::all_of(list, IsElement);
}

static constexpr Place kFunction{isOneOf<FunctionOpInterface>, "a function"};
static constexpr Form kUnit{isOneOf<UnitAttr>, "no value"};
static constexpr Form kPositions{isOneOf<DenseI64ArrayAttr>,
                                 "an array<i64> of positions"};

static constexpr std::array<Mark, 17> kMarks{{
    {kSharedAttr,
     {isOneOf<memref::AllocOp, memref::AllocaOp>, "an allocation"},
     kUnit},
    {kAtomicAttr,
     {justAdds, "a 'linalg.generic' that just adds one buffer to another; use "
                "'tile.atomic_add'"},
     kUnit},
    {kLanesAttr,
     {isOneOf<memref::AllocaOp, LLVM::AllocaOp>, "a stack buffer"},
     kUnit},
    {kOwnBufferizationAttr, {isOneOf<ModuleOp>, "a module"}, kUnit},
    {kStoppedAttr,
     {isOneOf<ModuleOp>, "a module"},
     {isOneOf<StringAttr>, "a string"}},
    {kSignatureAttr, kFunction, {isFunctionType, "a function type"}},
    {kNamesAttr,
     kFunction,
     {isListOf<isOneOf<StringAttr>>, "a list of strings"}},
    {kWrittenAttr, kFunction, kPositions},
    {kInPlaceAttr, kFunction, kPositions},
    {kErrorsAttr,
     kFunction,
     {isListOf<isError>, "a list of [message, location, bool]"}},
    {kShapesAttr, kFunction, kUnit},
    {kStreamAttr, kFunction, kUnit},
    {kTensorCoresAttr, kFunction, {isFamily, "'ampere' or 'hopper'"}},
    {kOutlinedAttr, {isPrivateFunction, "a private function"}, kUnit},
    {kThreadsAttr,
     {isOneOf<ModuleOp, FunctionOpInterface>, "a module or a function"},
     {isCount, "a count"}},
    {kTaskAttr,
     {isTask, "a private function that takes three indices first, and returns "
              "nothing"},
     kUnit},
    {kRebaseAttr,
     {dropsLayout, "a cast that drops the layout of a view"},
     kUnit},
}};

static const Mark *findMark(StringRef name) {
  const Mark *mark =
      llvm::find_if(kMarks, [&](const Mark &m) { return m.name == name; });
  return mark == kMarks.end() ? nullptr : mark;
}

static InFlightDiagnostic refuse(Operation *op, NamedAttribute attribute) {
  return op->emitOpError("has the attribute '")
         << attribute.getName().getValue() << "', which ";
}

/// No pass reads any other name, and stored files may hold such names.
LogicalResult TileDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attribute) {
  if (attribute.getName() == kUnsignedAttr)
    return refuse(op, attribute) << "belongs on an argument or a result";
  const Mark *mark = findMark(attribute.getName());
  if (mark && !mark->place.holds(op))
    return refuse(op, attribute) << "belongs on " << mark->place.words;
  if (mark && !mark->form.holds(attribute.getValue()))
    return refuse(op, attribute) << "takes " << mark->form.words;
  return success();
}

static LogicalResult verifyOnValue(Operation *op, NamedAttribute attribute) {
  if (const Mark *mark = findMark(attribute.getName()))
    return refuse(op, attribute) << "belongs on " << mark->place.words;
  if (attribute.getName() == kUnsignedAttr &&
      !kUnit.holds(attribute.getValue()))
    return refuse(op, attribute) << "takes " << kUnit.words;
  return success();
}

LogicalResult TileDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                    unsigned,
                                                    NamedAttribute attribute) {
  return verifyOnValue(op, attribute);
}

LogicalResult
TileDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned,
                                         NamedAttribute attribute) {
  return verifyOnValue(op, attribute);
}
