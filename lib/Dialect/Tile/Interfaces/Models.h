// The interfaces that upstream's passes look for. All of them rest on one fact
// about each op: along which dimension of the result an operand's runs.

#ifndef TILE_LIB_DIALECT_TILE_INTERFACES_MODELS_H
#define TILE_LIB_DIALECT_TILE_INTERFACES_MODELS_H

#include "tile/Dialect/Tile/TileOps.h"

namespace tile {

/// The dimension of the result that dimension `dim` of `operand` runs along.
/// There is none if each element of the result needs all of it, as when it is
/// reduced or stretched.
std::optional<int64_t> resultDimOf(OpOperand &operand, int64_t dim);

/// An operand and a dimension of it that have the extent of the result's
/// dimension `dim`. The operand is null if there is none.
std::pair<Value, int64_t> sourceOfResultDim(Operation *op, int64_t dim);

/// An extent of `array`, from as far back among tile ops as it can be followed,
/// so that asking for it keeps none of them alive.
OpFoldResult reifyExtent(OpBuilder &builder, Location loc, Value array,
                         int64_t dim);

/// Those of the result. Static extents are attributes, and only they.
SmallVector<OpFoldResult> reifyExtents(OpBuilder &builder, Operation *op);

/// Attaches a model to each op that computes a tile from tiles, and to `More`.
template <template <typename> class Model, typename... More>
void attachToValueOps(MLIRContext &context) {
  auto attach = [&](auto... ops) {
    (decltype(ops)::template attachInterface<Model<decltype(ops)>>(context),
     ...);
  };
  attach(AddOp(), SubOp(), MulOp(), DivOp(), MaxOp(), MinOp(), ReluOp(),
         CompareOp(), SelectOp(), AxpyOp(), TransposeOp(), MatmulOp(), DotOp(),
         SumOp(), AmaxOp(), AminOp(), ArgmaxOp(), ArgminOp(), CumsumOp(),
         GatherOp(), More()...);
}

/// Reified extents, value bounds and inferred result types.
void attachShapeModels(MLIRContext &context);
void attachTilingModels(MLIRContext &context);

} // namespace tile

#endif // TILE_LIB_DIALECT_TILE_INTERFACES_MODELS_H
