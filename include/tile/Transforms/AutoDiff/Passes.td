// Passes that add a function's derivative to its module.

include "mlir/Pass/PassBase.td"

class DerivativePass<string flag> : Pass<flag, "ModuleOp"> {
  let dependentDialects = ["tile::TileDialect", "scf::SCFDialect", "cf::ControlFlowDialect"];
  list<Option> commonOptions = [
    Option<"function", "func", "std::string", "",
           "The function to differentiate">,
    ListOption<"wrt", "wrt", "int64_t",
               "The positions of the arguments to differentiate by, from 0 "
               "(default: every float argument)">,
    Option<"derivativeName", "name", "std::string", "",
           "Another name for the new function">];
}

def VJPPass : DerivativePass<"tile-vjp"> {
  let summary = "Add a function's reverse-mode derivative";
  let description = [{
    Adds `@f_vjp(arguments..., one cotangent a float result, one gradient buffer
    a float memref) -> one gradient a float tile or scalar argument`. See
    [Differentiation](differentiation.md).
  }];
  let options = commonOptions # [
    Option<"atomic", "atomic", "bool", "false",
           "Keep a grid parallel where its loads overlap, by adding their "
           "gradients atomically, in any order">];
}

def JVPPass : DerivativePass<"tile-jvp"> {
  let summary = "Add a function's forward-mode derivative";
  let description = [{
    Adds `@f_jvp(arguments..., one tangent a float argument) -> results..., one
    tangent a float result`. See [Differentiation](differentiation.md).
  }];
  let options = commonOptions;
}
