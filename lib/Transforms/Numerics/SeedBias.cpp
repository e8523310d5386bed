#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace tile {
#define GEN_PASS_DEF_SEEDBIASPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Whether adding `bias` leaves the product's shape as it is.
static bool fitsProduct(Value bias, RankedTensorType product) {
  ArrayRef<int64_t> shape = shapeOf(bias.getType());
  return shape.size() <= product.getShape().size() &&
         llvm::all_of(
             llvm::zip(llvm::reverse(shape), llvm::reverse(product.getShape())),
             [](auto extents) {
               return std::get<0>(extents) == 1 || std::get<1>(extents) != 1;
             });
}

static void seed(AddOp add) {
  for (unsigned side : {0, 1}) {
    auto matmul = add.getOperand(side).getDefiningOp<MatmulOp>();
    Value bias = add.getOperand(1 - side);
    if (!matmul || matmul.getAcc() || !matmul->hasOneUse() ||
        matmul->getBlock() != add->getBlock() ||
        !fitsProduct(bias, matmul.getType()))
      continue;
    OpBuilder builder(add);
    if (!isa<TensorType>(bias.getType()))
      bias = tensor::SplatOp::create(builder, add.getLoc(), bias,
                                     RankedTensorType::get({}, bias.getType()));
    add.replaceAllUsesWith(MatmulOp::create(builder, matmul.getLoc(),
                                            add.getType(), matmul.getLhs(),
                                            matmul.getRhs(), bias)
                               .getResult());
    add.erase();
    matmul.erase();
    return;
  }
}

namespace {

struct SeedBias : tile::impl::SeedBiasPassBase<SeedBias> {
  void runOnOperation() override { getOperation()->walk(seed); }
};

} // namespace
