// Ops that compute a tile from tiles.

#ifndef TILE_DIALECT_TILE_TILEVALUEOPS_TD
#define TILE_DIALECT_TILE_TILEVALUEOPS_TD

include "tile/Dialect/Tile/TileBase.td"

// Not speculatable: an op fails the call if its dynamic extents disagree.
class Tile_ValueOp<string mnemonic> : Tile_Op<mnemonic, [NoMemoryEffect]> {
  let results = (outs Tile_TileOrScalar:$result);
  let hasVerifier = 1;
}

def Tile_AxpyOp : Tile_ValueOp<"axpy"> {
  let summary = "Scales a tile and adds it to another, rounding once";
  let description = [{
    `result = fma(alpha, src, dest)` in each element. The result has `dest`'s
    shape and storage. Along a dimension where `dest` is the one that
    broadcasts, each of its elements takes all of `src`'s terms, in row-major
    order; with `atomic`, in any order.

    ```mlir
    func.func @axpy(%alpha: f32, %x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
      %r = tile.axpy %alpha, %x, %y : f32, tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
      return %r : tensor<?xf32>
    }
    ```
  }];
  let arguments = (ins Tile_Element:$alpha, Tile_Tile:$src, Tile_Tile:$dest,
                       UnitAttr:$atomic);
  let results = (outs Tile_Tile:$result);
  let builders = [OpBuilder<(ins "Value":$alpha, "Value":$src, "Value":$dest,
                                 CArg<"bool", "false">:$atomic)>];
  let assemblyFormat = [{
    $alpha `,` $src `,` $dest (`atomic` $atomic^)? attr-dict `:`
    type($alpha) `,` type($src) `,` type($dest) `->` type($result)
  }];
}

// With `axis N keep` the axis stays, as a static 1. Only the result's rank records
// that, since another attribute would change the ops' bytecode.
class Tile_ReductionOp<string mnemonic> : Tile_ValueOp<mnemonic> {
  let hasCustomAssemblyFormat = 1;
}

def Tile_DotOp : Tile_ReductionOp<"dot"> {
  let summary = "Inner product over all elements, or along one axis";
  let description = [{
    The sum of `lhs * rhs` over the operands' broadcast shape, one FMA a term.
    It accumulates in the result's type: f32 for f16 and bf16, i32 for i8 and
    i16, and otherwise the operands' own. Over everything or along the last
    axis the terms are added in the lane order; along another axis, ascending.
    With `axis N keep` the axis stays, as a static 1.

    ```mlir
    func.func @matvec(%a: tensor<8x?xbf16>, %x: tensor<?xbf16>) -> tensor<8xf32> {
      %r = tile.dot %a, %x axis 1 : tensor<8x?xbf16>, tensor<?xbf16> -> tensor<8xf32>
      return %r : tensor<8xf32>
    }
    ```
  }];
  let arguments = (ins Tile_Tile:$lhs, Tile_Tile:$rhs,
                       OptionalAttr<I64Attr>:$axis);
  let builders = [OpBuilder<(ins "Value":$lhs, "Value":$rhs,
      CArg<"std::optional<int64_t>", "std::nullopt">:$axis)>];
}

def Tile_SumOp : Tile_ReductionOp<"sum"> {
  let summary = "Sum of all elements, or along one axis";
  let description = [{
    `tile.dot` with a tile of ones: the same order and the same result type.

    ```mlir
    func.func @total(%a: tensor<?x3xi8>) -> i32 {
      %r = tile.sum %a : tensor<?x3xi8> -> i32
      return %r : i32
    }
    ```
  }];
  let arguments = (ins Tile_Tile:$input, OptionalAttr<I64Attr>:$axis);
  let builders = [OpBuilder<(ins "Value":$input,
      CArg<"std::optional<int64_t>", "std::nullopt">:$axis)>];
}

class Tile_ExtremeOp<string mnemonic, string meaning, string result>
    : Tile_ReductionOp<mnemonic> {
  let description = meaning # [{

```mlir
func.func @each_row(%a: tensor<4x?xf32>) -> tensor<4x1x}] # result # [{> {
  %r = tile.}] # mnemonic # [{ %a axis 1 keep : tensor<4x?xf32> -> tensor<4x1x}] # result # [{>
  return %r : tensor<4x1x}] # result # [{>
}
```
}];
  let arguments = (ins Tile_Tile:$input, OptionalAttr<I64Attr>:$axis);
}

def Tile_AmaxOp : Tile_ExtremeOp<"amax",
    "By `tile.max`, so only NaNs give NaN. Nothing gives -inf, or the lowest integer.", "f32"> {
  let summary = "Greatest of all elements, or along one axis";
}
def Tile_AminOp : Tile_ExtremeOp<"amin",
    "By `tile.min`, so only NaNs give NaN. Nothing gives +inf, or the highest integer.", "f32"> {
  let summary = "Least of all elements, or along one axis";
}
def Tile_ArgmaxOp : Tile_ExtremeOp<"argmax",
    "The first place of `tile.amax`'s element, in row-major order; 0 if all are NaN. An empty axis fails the call.",
    "i64"> {
  let summary = "Place of the greatest element";
}
def Tile_ArgminOp : Tile_ExtremeOp<"argmin",
    "The first place of `tile.amin`'s element, in row-major order; 0 if all are NaN. An empty axis fails the call.",
    "i64"> {
  let summary = "Place of the least element";
}

def Tile_CumsumOp : Tile_ValueOp<"cumsum"> {
  let summary = "Inclusive sums along one axis";
  let description = [{
    The result's element type is that of `tile.sum`. Along the last axis the
    terms are added in the scan order; along another axis, ascending.

    ```mlir
    func.func @running(%a: tensor<?x?xf16>) -> tensor<?x?xf32> {
      %r = tile.cumsum %a axis 1 : tensor<?x?xf16> -> tensor<?x?xf32>
      return %r : tensor<?x?xf32>
    }
    ```
  }];
  let arguments = (ins Tile_Tile:$input, I64Attr:$axis);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $input `axis` $axis attr-dict `:` type($input) `->` type($result)
  }];
}

def Tile_GatherOp : Tile_ValueOp<"gather"> {
  let summary = "Takes the slices of a table that the indices name";
  let description = [{
    NumPy's `take`: the indices' dimensions take the place of `axis`. An index
    that is negative or too large fails the call.

    ```mlir
    func.func @embed(%table: tensor<?x64xf32>, %ids: tensor<?xi64>) -> tensor<?x64xf32> {
      %r = tile.gather %table, %ids axis 0 : tensor<?x64xf32>, tensor<?xi64> -> tensor<?x64xf32>
      return %r : tensor<?x64xf32>
    }
    ```
  }];
  let arguments = (ins Tile_Tile:$table, Tile_Tile:$indices, I64Attr:$axis);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $table `,` $indices `axis` $axis attr-dict `:`
    type($table) `,` type($indices) `->` type($result)
  }];
}

class Tile_BinaryOp<string mnemonic, string formula> : Tile_ValueOp<mnemonic> {
  let description = formula # [{ The operands broadcast, and either may be a scalar.

```mlir
func.func @example(%a: tensor<4x?xf32>, %b: tensor<?xf32>) -> tensor<4x?xf32> {
  %r = tile.}] # mnemonic # [{ %a, %b : tensor<4x?xf32>, tensor<?xf32> -> tensor<4x?xf32>
  return %r : tensor<4x?xf32>
}
```
}];
  let arguments = (ins Tile_TileOrScalar:$lhs, Tile_TileOrScalar:$rhs);
  let builders = [OpBuilder<(ins "Value":$lhs, "Value":$rhs), [{
    build($_builder, $_state,
          inferElementwiseType({lhs.getType(), rhs.getType()}), lhs, rhs);
  }]>];
  let assemblyFormat = [{
    $lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)
  }];
  let hasFolder = 1;
}

def Tile_AddOp : Tile_BinaryOp<"add", "`lhs + rhs`; integers wrap."> {
  let summary = "Elementwise sum";
}
def Tile_SubOp : Tile_BinaryOp<"sub", "`lhs - rhs`; integers wrap."> {
  let summary = "Elementwise difference";
}
def Tile_MulOp : Tile_BinaryOp<"mul",
    "`lhs * rhs`; integers wrap. It never contracts with a later add."> {
  let summary = "Elementwise product";
}
def Tile_DivOp : Tile_BinaryOp<"div", "`lhs / rhs`, for floats only."> {
  let summary = "Elementwise quotient";
}
def Tile_MaxOp : Tile_BinaryOp<"max",
    "The larger operand: a NaN loses, -0 < +0, and integers are signed."> {
  let summary = "Elementwise maximum";
}
def Tile_MinOp : Tile_BinaryOp<"min",
    "The smaller operand: a NaN loses, -0 < +0, and integers are signed."> {
  let summary = "Elementwise minimum";
}

class Tile_UnaryOp<string mnemonic> : Tile_ValueOp<mnemonic> {
  let arguments = (ins Tile_TileOrScalar:$input);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
  let hasFolder = 1;
}

def Tile_ReluOp : Tile_UnaryOp<"relu"> {
  let summary = "Clamps each element at zero from below";
  let description = [{
    `max(input, +0)`, so a NaN and -0 both give +0.

    ```mlir
    func.func @relu(%a: tensor<?xf32>) -> tensor<?xf32> {
      %r = tile.relu %a : tensor<?xf32> -> tensor<?xf32>
      return %r : tensor<?xf32>
    }
    ```
  }];
  let builders = [OpBuilder<(ins "Value":$input), [{
    build($_builder, $_state, input.getType(), input);
  }]>];
}

def Tile_TransposeOp : Tile_UnaryOp<"transpose"> {
  let summary = "Swaps the last two dimensions";
  let description = [{
    `result[..., i, j] = input[..., j, i]`. An op that reads the result reads
    the input through an indexing map; no copy is made for it.

    ```mlir
    func.func @transpose(%a: tensor<2x3x?xf32>) -> tensor<2x?x3xf32> {
      %r = tile.transpose %a : tensor<2x3x?xf32> -> tensor<2x?x3xf32>
      return %r : tensor<2x?x3xf32>
    }
    ```
  }];
  let arguments = (ins Tile_Tile:$input);
  let results = (outs Tile_Tile:$result);
  let builders = [OpBuilder<(ins "Value":$input)>];
}

def Tile_CastOp : Tile_UnaryOp<"cast"> {
  let summary = "Changes the element type";
  let description = [{
    Rounds to nearest even, once; to or from f16 and bf16 it goes through f32.
    Integers are signed and wrap when narrowed. A float becomes an integer by
    truncating and saturating, and a NaN becomes 0.

    ```mlir
    func.func @narrow(%a: tensor<?xf32>) -> tensor<?xbf16> {
      %r = tile.cast %a : tensor<?xf32> -> tensor<?xbf16>
      return %r : tensor<?xbf16>
    }
    ```
  }];
  let builders = [OpBuilder<(ins "Value":$input, "Type":$elementType)>];
}

def Tile_Mask : AnyTypeOf<[I1, Type<And<[RankedTensorOf<[I1]>.predicate,
        CPred<"!::llvm::cast<::mlir::RankedTensorType>($_self).getEncoding()">]>>],
    "a mask (a ranked tensor of i1) or one i1">;

def Tile_CompareOp : Tile_ValueOp<"compare"> {
  let summary = "Elementwise comparison";
  let description = [{
    A mask for `tile.select`: whether `lhs` is `"eq"`, `"ne"`, `"lt"`, `"le"`,
    `"gt"` or `"ge"` to `rhs`. Integers are signed, -0 equals +0, and only
    `"ne"` holds for a NaN. The operands broadcast, and either may be a scalar.
    A mask cannot be stored, or be the result of a loop, a branch or a public
    function.

    ```mlir
    func.func private @above(%a: tensor<4x?xf32>, %limit: f32) -> tensor<4x?xi1> {
      %m = tile.compare "gt" %a, %limit : tensor<4x?xf32>, f32 -> tensor<4x?xi1>
      return %m : tensor<4x?xi1>
    }
    ```
  }];
  let arguments = (ins StrAttr:$relation, Tile_TileOrScalar:$lhs,
                       Tile_TileOrScalar:$rhs);
  let results = (outs Tile_Mask:$result);
  let builders = [OpBuilder<(ins "StringRef":$relation, "Value":$lhs,
                                 "Value":$rhs)>];
  let assemblyFormat = [{
    $relation $lhs `,` $rhs attr-dict `:`
    type($lhs) `,` type($rhs) `->` type($result)
  }];
}

def Tile_SelectOp : Tile_ValueOp<"select"> {
  let summary = "Elementwise choice between two tiles";
  let description = [{
    `onTrue` where `mask` holds and `onFalse` elsewhere. The other side has no
    effect, even if it is a NaN. All three broadcast, and any may be a scalar.

    ```mlir
    func.func @leaky_relu(%a: tensor<?xf32>, %slope: f32) -> tensor<?xf32> {
      %zero = arith.constant 0.0 : f32
      %m = tile.compare "gt" %a, %zero : tensor<?xf32>, f32 -> tensor<?xi1>
      %leak = tile.mul %a, %slope : tensor<?xf32>, f32 -> tensor<?xf32>
      %r = tile.select %m, %a, %leak : tensor<?xi1>, tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
      return %r : tensor<?xf32>
    }
    ```
  }];
  let arguments = (ins Tile_Mask:$mask, Tile_TileOrScalar:$onTrue,
                       Tile_TileOrScalar:$onFalse);
  let builders = [OpBuilder<(ins "Value":$mask, "Value":$onTrue,
                                 "Value":$onFalse)>];
  let assemblyFormat = [{
    $mask `,` $onTrue `,` $onFalse attr-dict `:`
    type($mask) `,` type($onTrue) `,` type($onFalse) `->` type($result)
  }];
}

def Tile_BroadcastOp : Tile_ValueOp<"broadcast"> {
  let summary = "Stretches a tile or a scalar to a larger shape";
  let description = [{
    Repeats `input` along its missing dimensions and static ones, as an
    elementwise op would. `extents` gives each dynamic extent of the result. An
    op that reads the result reads the input through an indexing map.

    ```mlir
    func.func @rows(%a: tensor<5xf32>, %count: index) -> tensor<?x5xf32> {
      %r = tile.broadcast %a [%count] : tensor<5xf32> -> tensor<?x5xf32>
      return %r : tensor<?x5xf32>
    }
    ```
  }];
  let arguments = (ins Tile_TileOrScalar:$input, Variadic<Index>:$extents);
  let results = (outs Tile_Tile:$result);
  let builders = [OpBuilder<(ins "Value":$input,
                                 "ArrayRef<OpFoldResult>":$shape)>];
  let assemblyFormat = [{
    $input (` ` `[` $extents^ `]`)? attr-dict `:` type($input) `->` type($result)
  }];
}

def Tile_MatmulOp : Tile_ValueOp<"matmul"> {
  let summary = "Matrix product over the last two dimensions";
  let description = [{
    Each element is one chain `acc = fma(lhs[m, k], rhs[k, n], acc)`, with `k`
    ascending, from +0 or from `acc`. Leading dimensions broadcast, and `acc`
    broadcasts to the result. The result's element type is that of `tile.dot`.

    ```mlir
    func.func @batched(%a: tensor<?x4x8xf32>, %b: tensor<8x5xf32>) -> tensor<?x4x5xf32> {
      %r = tile.matmul %a, %b : tensor<?x4x8xf32>, tensor<8x5xf32> -> tensor<?x4x5xf32>
      return %r : tensor<?x4x5xf32>
    }
    ```
  }];
  let arguments = (ins Tile_Tile:$lhs, Tile_Tile:$rhs,
                       Optional<Tile_Tile>:$acc);
  let results = (outs Tile_Tile:$result);
  let builders = [OpBuilder<(ins "Value":$lhs, "Value":$rhs,
                                 CArg<"Value", "Value()">:$acc)>];
  let assemblyFormat = [{
    $lhs `,` $rhs (`,` $acc^)? attr-dict `:`
    type($lhs) `,` type($rhs) (`,` type($acc)^)? `->` type($result)
  }];
}

#endif // TILE_DIALECT_TILE_TILEVALUEOPS_TD
