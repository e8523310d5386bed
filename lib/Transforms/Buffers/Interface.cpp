#include "tile/Transforms/Interface.h"

#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/Shapes.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Attributes.h"

using namespace tile;

MemRefType tile::bufferFor(Type value) {
  return MemRefType::get(shapeOf(value), getElementTypeOrSelf(value));
}

Type tile::withSignedness(Type type,
                          IntegerType::SignednessSemantics signedness) {
  auto integer = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
  if (!integer)
    return type;
  // A boolean is neither signed nor unsigned.
  Type element = IntegerType::get(
      type.getContext(), integer.getWidth(),
      integer.getWidth() == 1 ? IntegerType::Signless : signedness);
  auto array = dyn_cast<ShapedType>(type);
  return array ? array.clone(element) : element;
}

SmallVector<int64_t> tile::writtenArguments(func::FuncOp function) {
  SmallVector<int64_t> written;
  for (BlockArgument argument : function.getArguments())
    if (isa<MemRefType>(argument.getType()) &&
        BufferUses::of(argument).isWritten())
      written.push_back(argument.getArgNumber());
  return written;
}

Twins tile::twinsOf(func::FuncOp function) {
  Twins twins;
  auto pairs = function->getAttrOfType<DenseI64ArrayAttr>(kInPlaceAttr);
  auto signature = function->getAttrOfType<TypeAttr>(kSignatureAttr);
  if (!pairs || !signature)
    return twins;
  // Twins have one type, and each group takes the name of its first argument.
  auto arguments = function.getArguments();
  size_t numInputs = cast<FunctionType>(signature.getValue()).getNumInputs();
  DenseMap<Type, Value> names;
  for (int64_t i = 1; i < pairs.size(); i += 2)
    if (auto input = static_cast<size_t>(pairs[i]); input < arguments.size())
      twins[arguments[input]] =
          names.try_emplace(arguments[input].getType(), arguments[input])
              .first->second;
  for (Value result :
       arguments.drop_front(std::min(numInputs, arguments.size())))
    if (Value name = names.lookup(result.getType()))
      twins[result] = name;
  return twins;
}

static bool isBoundFormOf(FunctionType bound, FunctionType source) {
  SmallVector<Type> inputs, results;
  auto isValue = [](Type type) {
    return (isa<RankedTensorType>(type) ? getElementTypeOrSelf(type) : type)
        .isIntOrIndexOrFloat();
  };
  for (Type type : llvm::map_range(source.getInputs(), withoutSign))
    inputs.push_back(isa<TensorType>(type) && isValue(type) ? bufferFor(type)
                                                            : type);
  for (Type type : llvm::map_range(source.getResults(), withoutSign)) {
    if (!isValue(type))
      return false;
    if (isa<TensorType>(type) || bound.getNumResults() == 0)
      inputs.push_back(bufferFor(type));
    else
      results.push_back(type);
  }
  return llvm::equal(inputs, bound.getInputs()) &&
         llvm::equal(results, bound.getResults());
}

static bool isBelow(int64_t position, unsigned count) {
  return position >= 0 && position < count;
}

static bool listsItsWrites(func::FuncOp function, FunctionType source) {
  auto written = function->getAttrOfType<DenseI64ArrayAttr>(kWrittenAttr);
  unsigned count = source.getNumInputs();
  return written &&
         llvm::all_of(written.asArrayRef(),
                      [&](int64_t i) { return isBelow(i, count); }) &&
         llvm::all_of(writtenArguments(function), [&](int64_t i) {
           return i >= count || llvm::is_contained(written.asArrayRef(), i);
         });
}

static bool arePairsOf(Attribute attribute, FunctionType source) {
  auto pairs = dyn_cast<DenseI64ArrayAttr>(attribute);
  return pairs && pairs.size() % 2 == 0 &&
         llvm::all_of(llvm::seq(pairs.size()), [&](int64_t i) {
           return isBelow(pairs[i], i % 2 == 0 ? source.getNumResults()
                                               : source.getNumInputs());
         });
}

/// The name of an attribute that is wrong or missing, or an empty string.
static StringRef findWrongAttribute(func::FuncOp function) {
  Attribute signature = function->getAttr(kSignatureAttr);
  if (!signature) {
    for (StringRef name : {kInPlaceAttr, kShapesAttr})
      if (function->hasAttr(name))
        return name;
    return "";
  }
  auto type = dyn_cast<TypeAttr>(signature);
  auto source = type ? dyn_cast<FunctionType>(type.getValue()) : nullptr;
  if (!source || function.isExternal() ||
      !isBoundFormOf(function.getFunctionType(), source))
    return kSignatureAttr;
  auto names = function->getAttrOfType<ArrayAttr>(kNamesAttr);
  if (!names || names.size() != source.getNumInputs() ||
      !llvm::all_of(names, llvm::IsaPred<StringAttr>))
    return kNamesAttr;
  if (!listsItsWrites(function, source))
    return kWrittenAttr;
  if (Attribute pairs = function->getAttr(kInPlaceAttr);
      pairs && !arePairsOf(pairs, source))
    return kInPlaceAttr;
  if (function->hasAttr(kShapesAttr) &&
      !function.getName().ends_with(kShapesSuffix))
    return kShapesAttr;
  return "";
}

LogicalResult tile::verifyInterfaceAttributes(func::FuncOp function) {
  StringRef wrong = findWrongAttribute(function);
  if (wrong.empty())
    return success();
  return function.emitError("the attribute '")
         << wrong << "' is missing or does not describe '" << function.getName()
         << "'; leave the 'tile.' attributes to the compiler";
}
