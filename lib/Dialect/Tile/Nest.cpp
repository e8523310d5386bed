#include "tile/Dialect/Tile/Nest.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/TileOps.h"

using namespace tile;

AffineMap tile::leadingLoops(MLIRContext *context, unsigned count,
                             unsigned numLoops) {
  return AffineMap::getMultiDimMapWithTargets(
      numLoops, llvm::to_vector(llvm::seq(count)), context);
}

bool tile::coversOnce(AffineMap map, ArrayRef<int64_t> shape) {
  unsigned loops = 0;
  for (auto [i, expr] : llvm::enumerate(map.getResults())) {
    if (expr == 0 && shape[i] == 1)
      continue;
    if (!isa<AffineDimExpr>(expr) ||
        llvm::is_contained(map.getResults().take_front(i), expr))
      return false;
    ++loops;
  }
  return loops == map.getNumDims();
}

std::optional<SmallVector<int64_t>>
tile::linearCoefficients(AffineExpr expr, unsigned numLoops) {
  SmallVector<int64_t> result(numLoops + 1);
  if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
    result[dim.getPosition()] = 1;
    return result;
  }
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    result.back() = constant.getValue();
    return result;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return std::nullopt;
  auto lhs = linearCoefficients(binary.getLHS(), numLoops);
  auto rhs = linearCoefficients(binary.getRHS(), numLoops);
  bool adds = expr.getKind() == AffineExprKind::Add;
  bool scales = expr.getKind() == AffineExprKind::Mul &&
                isa<AffineConstantExpr>(binary.getRHS());
  if (!lhs || !rhs || !(adds || scales))
    return std::nullopt;
  for (auto [term, a, b] : llvm::zip(result, *lhs, *rhs))
    term = adds ? a + b : a * rhs->back();
  return result;
}

SmallVector<Type> Nest::accumulatorTypes() const {
  return llvm::to_vector(ValueRange(step.accumulatorsOut()).getTypes());
}

SmallVector<const Access *> Nest::accesses() const {
  SmallVector<const Access *> all;
  for (const Stage *stage : {&start, &step, &finish})
    for (const Access &read : stage->reads)
      all.push_back(&read);
  for (const Access &write : finish.writes)
    all.push_back(&write);
  return all;
}

std::pair<Value, unsigned> Nest::extentSource(unsigned loop) const {
  std::pair<Value, unsigned> source;
  for (const Access *access : accesses()) {
    if (!access->isArray())
      continue;
    for (auto [dim, expr] : llvm::enumerate(access->map.getResults())) {
      if (expr != getAffineDimExpr(loop, expr.getContext()))
        continue;
      if (ShapedType::isStatic(shapeOf(access->array.getType())[dim]))
        return {access->array, dim};
      if (!source.first)
        source = {access->array, dim};
    }
  }
  return source;
}

int64_t Nest::staticExtent(unsigned loop) const {
  auto [array, dim] = extentSource(loop);
  return shapeOf(array.getType())[dim];
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

/// Reads `op` with its loops renumbered by `loops`.
static Stage readStage(linalg::LinalgOp op, AffineMap loops,
                       function_ref<bool(OpOperand &)> isAccumulator,
                       function_ref<Value(Value)> arrayOf) {
  Stage stage;
  stage.body = op.getBlock();
  SmallVector<Value> found, left;
  for (OpOperand &operand : op->getOpOperands()) {
    Value element = op.getMatchingBlockArgument(&operand);
    bool isOutput = op.isDpsInit(&operand);
    Value yielded =
        isOutput ? op.getMatchingYieldValue(&operand)->get() : Value();
    if (isAccumulator(operand)) {
      found.push_back(element);
      if (isOutput)
        left.push_back(yielded);
      continue;
    }
    Value array = arrayOf(operand.get());
    AffineMap map = op.getMatchingIndexingMap(&operand).compose(loops);
    if (!isOutput || !element.use_empty())
      stage.reads.push_back({array, map, element});
    if (isOutput)
      stage.writes.push_back({array, map, yielded});
  }
  stage.setAccumulatorsIn(found);
  stage.setAccumulatorsOut(left);
  for (auto index : stage.body->getOps<linalg::IndexOp>())
    stage.reads.push_back(
        {Value(), loops.getSliceMap(index.getDim(), 1), index.getResult()});
  return stage;
}

static Nest readFused(FusedOp op) {
  Nest nest;
  nest.laneOrder = op.getLanes();
  SmallVector<Stage *> stages{&nest.start, &nest.step};
  if (op.hasCombiner())
    stages.append({&nest.combiner.identity, &nest.combiner.join});
  stages.push_back(&nest.finish);
  for (auto [stage, generic] :
       llvm::zip(stages, op.getBody()->getOps<linalg::GenericOp>())) {
    *stage = readStage(
        generic,
        AffineMap::getMultiDimIdentityMap(generic.getNumLoops(),
                                          op.getContext()),
        [&](OpOperand &operand) {
          return llvm::is_contained(op.getAccumulators(), operand.get());
        },
        [&](Value name) {
          return op.getOperand(cast<BlockArgument>(name).getArgNumber());
        });
    if (stage == &nest.step) {
      nest.numParallel = generic.getNumParallelLoops();
      nest.numReduction = generic.getNumReductionLoops();
    }
  }
  nest.start.setAccumulatorsIn({});
  nest.combiner.identity.setAccumulatorsIn({});
  return nest;
}

static std::optional<Nest> readLinalg(linalg::LinalgOp op) {
  Nest nest;
  nest.numParallel = op.getNumParallelLoops();
  nest.numReduction = op.getNumReductionLoops();
  bool reduces = nest.numReduction != 0;
  if (op.getBlock()->getNumArguments() != op->getNumOperands())
    return std::nullopt;

  SmallVector<unsigned> positions;
  unsigned parallel = 0, reduction = nest.numParallel;
  for (utils::IteratorType kind : op.getIteratorTypesArray())
    positions.push_back(kind == utils::IteratorType::parallel ? parallel++
                                                              : reduction++);
  AffineMap loops = AffineMap::getMultiDimMapWithTargets(
      nest.numLoops(), positions, op.getContext());
  (reduces ? nest.step : nest.finish) = readStage(
      op, loops,
      [&](OpOperand &operand) { return reduces && op.isDpsInit(&operand); },
      [](Value array) { return array; });
  if (!reduces)
    return nest;

  SmallVector<Value> elements = nest.step.accumulatorsIn();
  for (auto [output, element] : llvm::zip(op.getDpsInitsMutable(), elements)) {
    AffineMap map = op.getMatchingIndexingMap(&output).compose(loops);
    for (unsigned loop : llvm::seq(nest.numParallel, nest.numLoops()))
      if (map.isFunctionOfDim(loop))
        return std::nullopt;
    Access access{
        output.get(),
        AffineMap::get(nest.numParallel, 0, map.getResults(), op.getContext()),
        element};
    nest.start.reads.push_back(access);
    nest.finish.writes.push_back(access);
  }
  nest.start.setAccumulatorsOut(elements);
  nest.finish.setAccumulatorsIn(elements);
  return nest;
}

std::optional<Nest> Nest::read(Operation *op) {
  std::optional<Nest> nest;
  if (auto fused = dyn_cast<FusedOp>(op))
    nest = readFused(fused);
  else if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    nest = readLinalg(structured);
  if (!nest || nest->finish.writes.empty())
    return std::nullopt;

  // An index inside a nested region would escape the stage's reads.
  WalkResult nestedIndex = op->walk([](linalg::IndexOp index) {
    return isa<linalg::LinalgOp>(index->getParentOp())
               ? WalkResult::advance()
               : WalkResult::interrupt();
  });
  if (nestedIndex.wasInterrupted())
    return std::nullopt;
  for (const Access *access : nest->accesses())
    for (AffineExpr expr : access->map.getResults())
      if (!linearCoefficients(expr, nest->numLoops()))
        return std::nullopt;
  for (const Access &write : nest->finish.writes)
    if (!coversOnce(write.map, shapeOf(write.array.getType())))
      return std::nullopt;
  for (unsigned loop : llvm::seq(nest->numLoops()))
    if (!nest->extentSource(loop).first)
      return std::nullopt;
  return nest;
}

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

static Value createIndex(OpBuilder &builder, Location loc, AffineMap map) {
  if (auto dim = dyn_cast<AffineDimExpr>(map.getResult(0)))
    return linalg::IndexOp::create(builder, loc, dim.getPosition());
  SmallVector<Value> loops;
  for (unsigned loop : llvm::seq(map.getNumDims()))
    loops.push_back(linalg::IndexOp::create(builder, loc, loop));
  return affine::AffineApplyOp::create(builder, loc, map, loops);
}

/// `nameOf` gives the operand that stands for an access's array. An elementwise
/// nest has no `accumulators`.
static linalg::GenericOp
createStage(OpBuilder &builder, Location loc, const Stage &stage,
            unsigned numParallel, unsigned numLoops, ValueRange accumulators,
            function_ref<Value(const Access &, bool isWrite)> nameOf) {
  SmallVector<Value> inputs, outputs;
  SmallVector<AffineMap> maps;
  SmallVector<Type> results;
  AffineMap own = leadingLoops(builder.getContext(), numParallel, numLoops);
  // The epilogue reads the accumulators, and a join those of another lane.
  if (!stage.accumulatorOut ||
      stage.accumulatorsIn().size() > accumulators.size())
    llvm::append_range(inputs, accumulators);
  size_t numRead = inputs.size();
  maps.append(numRead, own);
  for (const Access &read : stage.reads) {
    if (!read.isArray())
      continue;
    inputs.push_back(nameOf(read, false));
    maps.push_back(read.map);
  }
  if (stage.accumulatorOut) {
    llvm::append_range(outputs, accumulators);
    maps.append(accumulators.size(), own);
  }
  for (const Access &write : stage.writes) {
    outputs.push_back(nameOf(write, true));
    maps.push_back(write.map);
  }
  for (Value output : outputs)
    if (isa<TensorType>(output.getType()))
      results.push_back(output.getType());
  SmallVector<utils::IteratorType> kinds(numParallel,
                                         utils::IteratorType::parallel);
  kinds.resize(numLoops, utils::IteratorType::reduction);

  return linalg::GenericOp::create(
      builder, loc, results, inputs, outputs, maps, kinds,
      [&](OpBuilder &body, Location, ValueRange arguments) {
        size_t next = numRead;
        SmallVector<Value> elements;
        for (const Access &read : stage.reads)
          elements.push_back(read.isArray()   ? arguments[next++]
                             : read.isIndex() ? createIndex(body, loc, read.map)
                                              : read.array);
        SmallVector<Value> found(arguments.take_front(numRead));
        llvm::append_range(found, arguments.drop_front(next));
        linalg::YieldOp::create(body, loc,
                                stage.instantiate(body, elements, found));
      });
}

Nest tile::createScanNest(Operation *op, StageBuilder &step) {
  auto scan = cast<ScanOp>(op);
  auto rank = static_cast<unsigned>(shapeOf(scan.getInput().getType()).size());
  auto loops = llvm::to_vector(llvm::seq(rank - 1));
  loops.insert(loops.begin() + scan.getAxis(), rank - 1);
  AffineMap map =
      AffineMap::getMultiDimMapWithTargets(rank, loops, op->getContext());
  Value element = step.read(scan.getInput(), map);
  step.setAccumulator(element);
  Nest nest{rank - 1, 1, /*laneOrder=*/false, {}, step.stage(), {}};
  nest.finish.writes.push_back({scan.getOutput(), map, element});
  return nest;
}

static Value arrayItself(const Access &access, bool) { return access.array; }

Operation *Nest::createUnfused(OpBuilder &builder, Location loc,
                               Value accumulator) const {
  Operation *last = nullptr;
  for (const Stage *stage : {&start, &step, &finish}) {
    if (stage == &finish && finish.writes.front().array == accumulator &&
        finish.computation().empty())
      break;
    last = createStage(builder, loc, *stage, numParallel,
                       stage == &step ? numLoops() : numParallel,
                       last ? last->getResult(0) : accumulator, arrayItself);
  }
  return last;
}

Operation *Nest::create(OpBuilder &builder, Location loc) const {
  if (!reduces())
    return createStage(builder, loc, finish, numParallel, numParallel, {},
                       arrayItself);

  llvm::MapVector<Value, unsigned> inputs;
  for (const Stage *stage : {&start, &step, &finish})
    for (const Access &read : stage->reads)
      if (read.isArray())
        inputs.try_emplace(read.array, inputs.size());
  SmallVector<Value> outputs;
  SmallVector<Type> results;
  for (const Access &write : finish.writes) {
    outputs.push_back(write.array);
    if (isa<TensorType>(write.array.getType()))
      results.push_back(write.array.getType());
  }
  auto fused =
      FusedOp::create(builder, loc, results, llvm::to_vector(inputs.keys()),
                      outputs, laneOrder);

  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(&fused.getRegion());
  for (Type type : fused.getOperandTypes())
    body->addArgument(
        MemRefType::get(shapeOf(type), getElementTypeOrSelf(type)), loc);
  Shape shape;
  for (unsigned loop : llvm::seq(numParallel))
    shape.push_back(staticExtent(loop));
  for (Type type : accumulatorTypes())
    body->addArgument(MemRefType::get(shape, type), loc);
  auto nameOf = [&](const Access &access, bool isWrite) -> Value {
    return body->getArgument(isWrite ? inputs.size() +
                                           (&access - finish.writes.data())
                                     : inputs.lookup(access.array));
  };
  SmallVector<const Stage *> stages{&start, &step};
  if (!combiner.isSum())
    stages.append({&combiner.identity, &combiner.join});
  stages.push_back(&finish);
  for (const Stage *stage : stages)
    createStage(builder, loc, *stage, numParallel,
                stage == &step ? numLoops() : numParallel,
                fused.getAccumulators(), nameOf);
  return fused;
}
