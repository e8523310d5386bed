// A thin dialect over RISC-V Vector instructions.

include "mlir/Dialect/LLVMIR/LLVMOpBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def RVV_Dialect : Dialect {
  let name = "rvv";
  let cppNamespace = "::tile::rvv";
  let summary = "RISC-V Vector instructions that carry their vector length";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def RVV_Vector : Type<CPred<"::tile::rvv::isRegisterGroup($_self)">,
                      "a scalable vector that fits a register group",
                      "::mlir::VectorType">;

class RVV_Op<string mnemonic, list<Trait> traits = []>
    : Op<RVV_Dialect, mnemonic, traits>;

def RVV_AddressOp : RVV_Op<"address", [Pure]> {
  let summary = "The address of a buffer's first element";
  let arguments = (ins AnyStridedMemRef:$buffer);
  let results = (outs LLVM_AnyPointer:$address);
  let builders = [OpBuilder<(ins "Value":$buffer), [{
    build($_builder, $_state,
          LLVM::LLVMPointerType::get($_builder.getContext()), buffer);
  }]>];
  let assemblyFormat = "$buffer attr-dict `:` type($buffer) `->` type($address)";
}

def RVV_SetVLOp : RVV_Op<"setvl", [Pure]> {
  let summary = "How many of the remaining elements the next strip takes";
  let description = [{
    `vsetvli`, or VLMAX without an operand. `vector<[2]xf32>` is LMUL 1. The
    result is the operand if that is at most VLMAX, and VLMAX if it is at least
    twice that. In between, hardware may choose as little as half the operand.
  }];
  let arguments = (ins Optional<Index>:$remaining,
                       TypeAttrOf<RVV_Vector>:$vector);
  let results = (outs Index:$vl);
  let assemblyFormat = "($remaining^)? `for` $vector attr-dict";
}

def RVV_LoadOp : RVV_Op<"load", [AttrSizedOperandSegments,
    OptionalTypesMatchWith<"the tail has the result's type", "result", "tail",
                           "$_self">]> {
  let summary = "`vle`, or `vlse` with a stride in bytes";
  let description = [{
    Lanes past `vl` are undefined, or with `tail` are that vector's.
  }];
  let arguments = (ins Arg<LLVM_AnyPointer, "", [MemRead]>:$address,
                       Optional<Index>:$stride, Index:$vl,
                       Optional<RVV_Vector>:$tail);
  let results = (outs RVV_Vector:$result);
  let assemblyFormat = [{
    $address (`stride` $stride^)? `vl` $vl (`tail` $tail^)? attr-dict `:`
    type($address) `->` type($result)
  }];
}

def RVV_LoadSegmentsOp : RVV_Op<"load_segments"> {
  let summary = "`vlsseg`: result i holds the i-th neighbour of each strided element";
  let arguments = (ins Arg<LLVM_AnyPointer, "", [MemRead]>:$address,
                       Index:$stride, Index:$vl);
  let results = (outs Variadic<RVV_Vector>:$fields);
  let assemblyFormat = [{
    $address `stride` $stride `vl` $vl attr-dict `:` type($address) `->` type($fields)
  }];
  let hasVerifier = 1;
}

def RVV_GatherOp : RVV_Op<"gather"> {
  let summary = "`vluxei`: each lane loads at its own offset in bytes";
  let arguments = (ins Arg<LLVM_AnyPointer, "", [MemRead]>:$address,
                       RVV_Vector:$offsets, Index:$vl);
  let results = (outs RVV_Vector:$result);
  let assemblyFormat = [{
    $address `[` $offsets `]` `vl` $vl attr-dict `:` type($address) `,` type($offsets) `->` type($result)
  }];
  let hasVerifier = 1;
}

def RVV_StoreOp : RVV_Op<"store"> {
  let summary = "`vse`, or `vsse` with a stride in bytes";
  let arguments = (ins RVV_Vector:$value,
                       Arg<LLVM_AnyPointer, "", [MemWrite]>:$address,
                       Optional<Index>:$stride, Index:$vl);
  let assemblyFormat = [{
    $value `,` $address (`stride` $stride^)? `vl` $vl attr-dict `:`
    type($value) `,` type($address)
  }];
}

def RVV_ComputeOp : RVV_Op<"compute", [Pure, AttrSizedOperandSegments]> {
  let summary = "An arithmetic instruction on the first `vl` lanes";
  let description = [{
    The instruction is named as in the `llvm.riscv.*` intrinsics, and its
    operands come in their order. A scalar operand selects the `.vx` or `.vf`
    form. Lanes past `vl` are undefined, or with `tail` are that vector's.
    Floats round to nearest even, except that they become integers by rounding down.

    ```mlir
    func.func private @add(%a: vector<[8]xf32>, %b: f32, %vl: index) -> vector<[8]xf32> {
      %r = rvv.compute "vfadd"(%a, %b) vl %vl : (vector<[8]xf32>, f32) -> vector<[8]xf32>
      return %r : vector<[8]xf32>
    }
    ```
  }];
  let arguments = (ins StrAttr:$instruction, Variadic<AnyType>:$inputs,
                       Index:$vl, Optional<RVV_Vector>:$tail);
  let results = (outs RVV_Vector:$result);
  let assemblyFormat = [{
    $instruction `(` $inputs `)` `vl` $vl (`tail` `(` $tail^ `:` type($tail) `)`)?
    attr-dict `:` functional-type($inputs, $result)
  }];
  let hasVerifier = 1;
}

def RVV_BitcastOp : RVV_Op<"bitcast", [Pure]> {
  let summary = "The same register group with another element type";
  let arguments = (ins RVV_Vector:$input);
  let results = (outs RVV_Vector:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
  let hasVerifier = 1;
}
