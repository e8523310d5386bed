// The scalar programs of a nest: running one, and assembling one.

#include "tile/Dialect/Tile/Nest.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace tile;

static SmallVector<Value> joined(Value first, ValueRange further) {
  SmallVector<Value> all;
  if (first)
    all.push_back(first);
  llvm::append_range(all, further);
  return all;
}

static void split(ValueRange all, Value &first, SmallVectorImpl<Value> &rest) {
  first = all.empty() ? Value() : all.front();
  rest.assign(all.begin() + (all.empty() ? 0 : 1), all.end());
}

SmallVector<Value> Stage::accumulatorsIn() const {
  return joined(accumulatorIn, furtherIn);
}

SmallVector<Value> Stage::accumulatorsOut() const {
  return joined(accumulatorOut, furtherOut);
}

void Stage::setAccumulatorsIn(ValueRange values) {
  split(values, accumulatorIn, furtherIn);
}

void Stage::setAccumulatorsOut(ValueRange values) {
  split(values, accumulatorOut, furtherOut);
}

SmallVector<Operation *> Stage::computation() const {
  SmallVector<Operation *> ops;
  SmallPtrSet<Operation *, 4> standIns;
  for (const Access &read : reads)
    standIns.insert(read.element.getDefiningOp());
  if (body)
    for (Operation &op : *body)
      if (!standIns.contains(&op) && !isa<linalg::YieldOp>(op))
        ops.push_back(&op);
  return ops;
}

SmallVector<Value> Stage::instantiate(OpBuilder &builder, ValueRange elements,
                                      ValueRange accumulators) const {
  IRMapping mapping;
  for (auto [read, element] : llvm::zip_equal(reads, elements))
    mapping.map(read.element, element);
  mapping.map(accumulatorsIn(), accumulators);
  for (Operation *op : computation())
    builder.clone(*op, mapping);
  SmallVector<Value> results = accumulatorsOut();
  for (const Access &write : writes)
    results.push_back(write.element);
  for (Value &result : results)
    result = mapping.lookupOrDefault(result);
  return results;
}

SmallVector<Value> Combiner::createIdentity(ImplicitLocOpBuilder &builder,
                                            TypeRange types) const {
  if (!isSum())
    return identity.instantiate(builder, {});
  return llvm::map_to_vector(types, [&](Type type) -> Value {
    return arith::ConstantOp::create(builder, builder.getZeroAttr(type));
  });
}

SmallVector<Value> Combiner::combine(ImplicitLocOpBuilder &builder,
                                     ValueRange low, ValueRange high) const {
  SmallVector<Value> values;
  if (!isSum()) {
    llvm::append_range(values, high);
    llvm::append_range(values, low);
    return join.instantiate(builder, {}, values);
  }
  for (auto [x, y] : llvm::zip_equal(low, high))
    values.push_back(isa<FloatType>(getElementTypeOrSelf(x))
                         ? arith::AddFOp::create(builder, x, y).getResult()
                         : builder.createOrFold<arith::AddIOp>(x, y));
  return values;
}

StageBuilder::StageBuilder(MLIRContext *context, Location loc)
    : body(std::make_unique<Block>()), bodyBuilder(context), loc(loc) {
  bodyBuilder.setInsertionPointToEnd(body.get());
  result.body = body.get();
}

Value StageBuilder::read(Value array, AffineMap map) {
  if (array && !isa<ShapedType>(array.getType()))
    return array;
  Value &element = known[{array, map}];
  if (!element) {
    element = body->addArgument(
        array ? getElementTypeOrSelf(array) : bodyBuilder.getIndexType(), loc);
    result.reads.push_back({array, map, element});
  }
  return element;
}

SmallVector<Value> StageBuilder::accumulators(TypeRange types) {
  if (!result.accumulatorIn)
    result.setAccumulatorsIn(
        llvm::map_to_vector(types, [&](Type type) -> Value {
          return body->addArgument(type, loc);
        }));
  return result.accumulatorsIn();
}

void StageBuilder::write(Value array, AffineMap map, Value element) {
  result.writes.push_back({array, map, element});
}

SmallVector<Value> StageBuilder::instantiate(const Stage &stage,
                                             ValueRange accumulators) {
  auto elements = llvm::map_to_vector(stage.reads, [&](const Access &access) {
    return read(access.array, access.map);
  });
  return stage.instantiate(bodyBuilder, elements, accumulators);
}

void StageBuilder::append(const Stage &stage, ValueRange accumulators) {
  for (auto [access, element] :
       llvm::zip(stage.writes, instantiate(stage, accumulators)))
    write(access.array, access.map, element);
}
