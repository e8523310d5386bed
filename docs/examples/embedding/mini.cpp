// mini MODEL        runs @model on two rows, in this process
// mini MODEL --rvv  prints its RISC-V Vector assembly

#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Runner/Jit.h"
#include "llvm/Support/SourceMgr.h"

#include <cstdio>

#include "MiniDialect.h.inc"
#define GET_OP_CLASSES
#include "MiniOps.h.inc"

#include "MiniDialect.cpp.inc"
#define GET_OP_CLASSES
#include "MiniOps.cpp.inc"

using namespace mlir;

void mini::MiniDialect::initialize() { addOperations<DenseOp>(); }

/// Three ops, which Tile fuses into one loop nest.
static void lower(mini::DenseOp op) {
  IRRewriter rewriter(op);
  Value product =
      tile::MatmulOp::create(rewriter, op.getLoc(), op.getType(), op.getInput(),
                             op.getWeights(), /*acc=*/Value());
  Value biased = tile::AddOp::create(rewriter, op.getLoc(), op.getType(),
                                     product, op.getBias());
  rewriter.replaceOpWithNewOp<tile::ReluOp>(op, op.getType(), biased);
}

static LogicalResult printAssembly(ModuleOp module) {
  tile::CompileOptions options;
  options.target = tile::Target::RVV;
  auto compilation = tile::Compilation::create(module, options);
  if (!compilation)
    return failure();
  FailureOr<std::string> assembly = compilation->emit(tile::Output::Assembly);
  if (failed(assembly))
    return failure();
  llvm::outs() << *assembly;
  return success();
}

static LogicalResult run(ModuleOp module) {
  MLIRContext *context = module.getContext();
  auto rowsOf = [&](int64_t columns) -> Type {
    return RankedTensorType::get({ShapedType::kDynamic, columns},
                                 Float32Type::get(context));
  };
  auto function = module.lookupSymbol<FunctionOpInterface>("model");
  auto expected = FunctionType::get(context, rowsOf(3), rowsOf(2));
  if (!function || function.getFunctionType() != expected ||
      !function.isPublic())
    return emitError(module.getLoc(), "expected a public @model of type ")
           << expected;
  std::unique_ptr<tile::Jit> jit = tile::Jit::compile(module);
  if (!jit)
    return failure();

  // Each array is its data, then its dynamic extents.
  auto *model =
      jit->lookup<int(const float *, int64_t, float *, int64_t)>("model");
  float x[2][3] = {{1, 2, 3}, {4, 5, 6}}, y[2][2];
  if (int code = model(x[0], 2, y[0], 2))
    return emitError(function.getLoc(), "the call failed with code ") << code;
  for (auto &row : y)
    std::printf("%g %g\n", row[0], row[1]);
  return success();
}

int main(int argc, char **argv) {
  if (argc != 2 && (argc != 3 || StringRef(argv[2]) != "--rvv")) {
    llvm::errs() << "usage: mini MODEL [--rvv]\n";
    return 1;
  }
  DialectRegistry registry;
  tile::registerDialects(registry);
  registry.insert<mini::MiniDialect>();
  MLIRContext context(registry);
  context.loadDialect<tile::TileDialect>();
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler diagnostics(sources, &context);

  OwningOpRef<ModuleOp> module = tile::loadSource(argv[1], sources, context);
  if (!module)
    return 1;
  module->walk(lower);
  if (failed(verify(*module)))
    return 1;
  return failed(argc == 2 ? run(*module) : printAssembly(*module)) ? 1 : 0;
}
