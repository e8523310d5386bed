// Passes from one dialect to a lower one.

include "mlir/Pass/PassBase.td"

def ConvertTileToLinalgPass : Pass<"convert-tile-to-linalg"> {
  let summary = "Lower the tile ops that compute to linalg.generic";
  let description = [{
    A broadcast or transpose becomes an indexing map of the op that reads it.
    Dynamic extents that must agree get a `tile.require`. A dot or sum in the
    lane order is wrapped in `tile.fused lanes`, since a plain reduction means
    loop order.
  }];
  let dependentDialects = ["tile::TileDialect"];
  let options = [
    Option<"tensorCores", "tensor-cores", "std::string", [{""}],
           "Give f16 and bf16 matmuls the arithmetic of ampere or hopper">,
    Option<"keepScans", "keep-scans", "bool", "false", "Make a tile.scan of each tile.cumsum">];
}

def ConvertTileToUpstreamPass : Pass<"convert-tile-to-upstream", "ModuleOp"> {
  let summary = "Spell out the tile ops that outlive --convert-tile-to-linalg";
  let description = [{
    It takes tensors or buffers. A `tile.fused` becomes its three `linalg.generic`
    ops, or in the lane order `scf` loops. Loads and stores become copies, checks
    `cf.assert`, and prints calls of `printf`. A grid with atomics or prints runs in
    order. Freeing the new buffers is left to `--buffer-deallocation-pipeline`.
  }];
  let dependentDialects = ["tile::TileDialect", "scf::SCFDialect", "cf::ControlFlowDialect",
                           "bufferization::BufferizationDialect", "LLVM::LLVMDialect"];
}

def ConvertLinalgToRVVPass : Pass<"convert-linalg-to-rvv"> {
  let summary = "Vectorize linalg.generic and tile.fused on buffers";
  let description = [{
    Emits strip-mined loops of `rvv` ops that are right at every vector length.
    An op that it cannot vectorize stays as it is, with a remark that says why.
    Run on a module rather than a function, it also packs constant weights, and
    moves the loops of a large kernel into private functions.
  }];
  let dependentDialects = ["tile::rvv::RVVDialect", "scf::SCFDialect",
                           "tile::TileDialect"];
  let options = [
    Option<"tune", "mtune", "std::string", [{""}], "The core to schedule for">,
    Option<"zvfh", "zvfh", "bool", "false", "Convert f16 with Zvfhmin">,
    Option<"zvfbfmin", "zvfbfmin", "bool", "false",
           "Convert bf16 with Zvfbfmin">,
    Option<"lmul", "lmul", "unsigned", "0",
           "Override the LMUL of each op's widest type">,
    Option<"rows", "rows", "unsigned", "0",
           "Override the rows of a register block">,
    Option<"unroll", "unroll", "unsigned", "0",
           "Override the unrolling of inner loops">,
    Option<"printSchedule", "print-schedule", "bool", "false",
           "Report each op's schedule as a remark">,
    Option<"explain", "explain", "bool", "false",
           "Say in a remark why each form that an op lacks was turned down">];
}

def ConvertLinalgToSIMDPass : Pass<"convert-linalg-to-simd", "ModuleOp"> {
  let summary = "Vectorize linalg.generic and tile.fused for x86-64 or AArch64";
  let description = [{
    Emits loops of `vector`, `arith` and `math` ops on vectors of a fixed length,
    from the same plans as `--convert-linalg-to-rvv`. With `isa=x86-64` each op
    gets code for every x86 instruction set, and a call picks the best that its
    processor has. An op with no vector form stays as it is.
  }];
  let dependentDialects = ["vector::VectorDialect", "scf::SCFDialect",
                           "LLVM::LLVMDialect", "tile::TileDialect"];
  let options = [
    Option<"isa", "isa", "std::string", [{"x86-64"}],
           "sse2, avx2, avx512, neon, or x86-64 for the first three">,
    Option<"printSchedule", "print-schedule", "bool", "false",
           "Report each op's schedule as a remark">,
    Option<"explain", "explain", "bool", "false",
           "Say in a remark why an op stays scalar, or lacks a form">];
}

def PrepareGridPass : Pass<"tile-prepare-grid", "ModuleOp"> {
  let summary = "Keep the grid, its atomics and its shared tiles for a GPU";
  let description = [{
    The GPU's counterpart of `--tile-serialize-grid`, which it follows outside an
    `scf.forall`. It marks the module, so that `--tile-bind-interface` puts
    scalar results in device memory.
  }];
  let dependentDialects = ["tile::TileDialect", "scf::SCFDialect", "gpu::GPUDialect"];
}

def ConvertLinalgToGPUPass : Pass<"convert-linalg-to-gpu", "func::FuncOp"> {
  let summary = "Turn each fused group and each grid into a gpu.launch";
  let description = [{
    A scalar that comes from device memory is computed in the kernels that use
    it. A `memref.load` that remains outside them waits for the stream.
  }];
  let dependentDialects = ["tile::TileDialect", "scf::SCFDialect",
                           "gpu::GPUDialect", "LLVM::LLVMDialect", "NVVM::NVVMDialect"];
  let options = [
    Option<"chip", "chip", "std::string", [{"sm_80"}], "The oldest GPU to run on">,
    Option<"explain", "explain", "bool", "false",
           "Say in a remark why a reduction is not staged in shared memory">];
}

def OutlineKernelsPass : Pass<"tile-outline-kernels", "ModuleOp"> {
  let summary = "Move the launches' bodies into one gpu.module, equal ones only once";
  let dependentDialects = ["gpu::GPUDialect"];
}

def ConvertKernelsToNVVMPass : Pass<"convert-kernels-to-nvvm", "gpu::GPUModuleOp"> {
  let summary = "Lower a gpu.module to the LLVM and NVVM dialects";
  let description = [{
    Unlike `--convert-gpu-to-nvvm`, it calls nothing in libdevice, and a failed
    check ends the thread instead of trapping.
  }];
  let dependentDialects = ["LLVM::LLVMDialect", "NVVM::NVVMDialect",
                           "cf::ControlFlowDialect"];
}

def ConvertToLoopsPass : Pass<"convert-tile-to-loops", "ModuleOp"> {
  let summary = "Lower linalg, tile.fused and tile.print to scalar loops";
  let dependentDialects = ["scf::SCFDialect", "LLVM::LLVMDialect",
                           "tile::TileDialect"];
}

def LowerViewsPass : Pass<"tile-lower-views", "func::FuncOp"> {
  let summary = "Turn subviews and reshapes of buffers into offsets and strides";
  let dependentDialects = ["tile::TileDialect"];
}

def LowerControlFlowPass : Pass<"tile-lower-control-flow", "func::FuncOp"> {
  let summary = "Lower scf loops and branches to blocks, last first";
  let description = [{
    Each splits its block and moves the ops after it, so `--convert-scf-to-cf`
    takes quadratic time in a long block. That pass lowers what this one leaves.
  }];
  let dependentDialects = ["cf::ControlFlowDialect", "arith::ArithDialect"];
}

def ConvertRVVToLLVMPass : Pass<"convert-rvv-to-llvm", "func::FuncOp"> {
  let summary = "Lower rvv ops to llvm.riscv.* intrinsics";
  let dependentDialects = ["LLVM::LLVMDialect", "arith::ArithDialect"];
}

def ConvertKernelToLLVMPass : Pass<"convert-kernel-to-llvm", "ModuleOp"> {
  let summary = "Lower functions to the LLVM dialect, with their C interface";
  let description = [{
    Each function takes the pointers and extents of the C interface and returns
    a status. A failed check returns its code through the same exit that frees
    the scratch memory. f16 and bf16 values become their bits. In a GPU module,
    launches, loads and scratch memory become calls of the runtime library.
  }];
  let dependentDialects = ["LLVM::LLVMDialect", "cf::ControlFlowDialect",
                           "DLTIDialect"];
  let options = [
    Option<"symbolPrefix", "symbol-prefix", "std::string", [{""}],
           "Put this before the name of each C function">,
    Option<"recordExtents", "record-extents", "bool", "false",
           "Leave a failed check's two extents in a global, for tile-run">];
}
