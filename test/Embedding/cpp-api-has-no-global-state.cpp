// RUN: %build/test/cpp-api-test %examples/linear.mlir | FileCheck %s

#include "mlir/Parser/Parser.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Runner/Jit.h"
#include "tile/Transforms/Passes.h"

#include <future>

using namespace tile;

namespace {

struct Session {
  Session() {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.getDiagEngine().registerHandler(
        [this](Diagnostic &diagnostic) { log += diagnostic.str() + "\n"; });
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::string log;
};

} // namespace

/// Everything that one of four sets of options gives, in a context of its own.
static std::string compile(const char *path, int variant) {
  Session session;
  auto module = parseSourceFile<ModuleOp>(path, &session.context);
  CompileOptions options;
  options.fuse = variant != 1;
  options.mtune = variant == 2 ? "sifive-x280" : variant == 3 ? "abacus" : "";
  auto compilation = Compilation::create(*module, options);
  if (!compilation)
    return session.log;
  using Linear =
      int(const float *, int64_t, int64_t, const float *, int64_t, int64_t,
          const float *, int64_t, float *, int64_t, int64_t);
  float x[] = {1, 2}, weights[] = {3, 4}, bias = 0.5, y = 0;
  int code = Jit::compile(*module, options)
                 ->lookup<Linear>("linear")(x, 1, 2, weights, 2, 1, &bias, 1,
                                            &y, 1, 1);
  return session.log + std::to_string(code) + " " + std::to_string(y) + "\n" +
         compilation->emit(Output::Assembly).value_or("");
}

static void fuseOnly() {
  Session session;
  auto module = parseSourceString<ModuleOp>(R"(
    #id = affine_map<(i) -> (i)>
    func.func @f(%a: tensor<3x5xf32>, %x: tensor<5xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
      %p = linalg.matvec ins(%a, %x : tensor<3x5xf32>, tensor<5xf32>)
                         outs(%y : tensor<3xf32>) -> tensor<3xf32>
      %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
          ins(%p : tensor<3xf32>) outs(%y : tensor<3xf32>) {
      ^bb0(%in: f32, %out: f32):
        %n = arith.negf %in : f32
        linalg.yield %n : f32
      } -> tensor<3xf32>
      return %r : tensor<3xf32>
    })",
                                            &session.context);
  PassManager passes(&session.context);
  passes.addNestedPass<func::FuncOp>(createFuseEpiloguePass());
  if (succeeded(passes.run(*module)))
    module->print(llvm::outs());
}

int main(int argc, char **argv) {
  // The threads go first, so that they also race to set LLVM up.
  std::vector<std::future<std::string>> parallel(8);
  for (size_t i = 0; i < parallel.size(); ++i)
    parallel[i] = std::async(std::launch::async, compile, argv[1], i % 4);
  std::string previous;
  for (int variant = 0; variant < 4; ++variant) {
    std::string first = parallel[variant].get();
    std::string second = parallel[variant + 4].get();
    std::string alone = compile(argv[1], variant);
    llvm::outs() << (first == alone && second == alone ? "same" : "differs")
                 << (alone != previous ? ", own: " : ", stale: ")
                 << StringRef(alone).split('\n').first << '\n';
    previous = alone;
  }
  // CHECK-COUNT-3: same, own: 0 11.5
  // CHECK-NEXT: same, own: unknown core in --mtune=abacus

  // CHECK: %[[R:.*]] = tile.fused
  // CHECK: arith.mulf
  // CHECK: arith.negf
  // CHECK-NOT: linalg.generic
  // CHECK: return %[[R]]
  fuseOnly();
}
