// Keeps from LLVM's loop vectorizer the loops that it would not finish.

#ifndef TILE_LIB_COMPILER_CODEGEN_SPAREVECTORIZER_H
#define TILE_LIB_COMPILER_CODEGEN_SPAREVECTORIZER_H

#include "llvm/IR/PassManager.h"

namespace tile {

struct SpareVectorizerPass : llvm::PassInfoMixin<SpareVectorizerPass> {
  static constexpr llvm::StringLiteral kName = "tile-spare-vectorizer";

  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace tile

#endif // TILE_LIB_COMPILER_CODEGEN_SPAREVECTORIZER_H
