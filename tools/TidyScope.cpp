// A clang plugin that keeps clang-tidy to the project's own declarations. Its
// checks would otherwise load all of the precompiled header, which takes
// several times as long as checking a file.

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {

struct OwnDeclarations : ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    std::vector<Decl *> own;
    for (Decl *each : context.getTranslationUnitDecl()->noload_decls())
      if (!context.getSourceManager().isInSystemHeader(each->getLocation()))
        own.push_back(each);
    context.setTraversalScope(own);
  }
};

struct TidyScope : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<OwnDeclarations>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

} // namespace

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
static FrontendPluginRegistry::Add<TidyScope> registration("tidy-scope", "");
