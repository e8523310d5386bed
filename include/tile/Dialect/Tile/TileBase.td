// The tile dialect and the types of its operands.

#ifndef TILE_DIALECT_TILE_TILEBASE_TD
#define TILE_DIALECT_TILE_TILEBASE_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::tile";
  let summary = "Dense tile kernels with the same bits on every target";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::tensor::TensorDialect"];
  let hasConstantMaterializer = 1;
  // Marks.h declares the attributes that these verify.
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
}

class Tile_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, traits>;

defvar Tile_ElementNames = "f16, bf16, f32, f64, i8, i16, i32 or i64";
defvar Tile_TileName =
    !strconcat("a tile (a ranked tensor of ", Tile_ElementNames, ")");

def Tile_Element : AnyTypeOf<[F16, BF16, F32, F64, I8, I16, I32, I64],
                             Tile_ElementNames>;
def Tile_Tile : Type<
    And<[RankedTensorOf<[Tile_Element]>.predicate,
         CPred<"!::llvm::cast<::mlir::RankedTensorType>($_self).getEncoding()">]>,
    Tile_TileName, "::mlir::RankedTensorType">;
def Tile_TileOrScalar : AnyTypeOf<[Tile_Tile, Tile_Element],
    !strconcat(Tile_TileName, " or one such element")>;
def Tile_Buffer : MemRefOf<[Tile_Element]>;

// Masks and indices can be loaded and stored, though no tile op computes on them.
def Tile_StoredTile : Type<
    And<[RankedTensorOf<[Tile_Element, I1, Index]>.predicate,
         CPred<"!::llvm::cast<::mlir::RankedTensorType>($_self).getEncoding()">]>,
    !strconcat(Tile_TileName, " or a tensor of i1 or index"),
    "::mlir::RankedTensorType">;
def Tile_StoredBuffer : MemRefOf<[Tile_Element, I1, Index]>;

#endif // TILE_DIALECT_TILE_TILEBASE_TD
