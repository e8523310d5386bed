// Ops that move tiles to and from memory.

#ifndef TILE_DIALECT_TILE_TILEMEMORYOPS_TD
#define TILE_DIALECT_TILE_TILEMEMORYOPS_TD

include "tile/Dialect/Tile/TileBase.td"

def Tile_LoadOp : Tile_Op<"load"> {
  let summary = "Takes a snapshot of a window of a buffer";
  let description = [{
    With offsets, the result is the window of its own static shape that starts
    there, and elements outside the buffer, on either side, read as zero,
    or with `pad %value` as that. Without offsets it is the whole buffer. A later store does not change it.

    ```mlir
    func.func @window(%m: memref<?x?xf32>, %i: index, %j: index) -> tensor<15x21xf32> {
      %t = tile.load %m[%i, %j] : memref<?x?xf32> -> tensor<15x21xf32>
      return %t : tensor<15x21xf32>
    }
    ```
  }];
  // The padding follows the offsets in their list, since a second optional
  // operand would change the op's bytecode.
  let arguments = (ins Arg<Tile_StoredBuffer, "", [MemRead]>:$buffer,
                       Variadic<AnyTypeOf<[Index, Tile_Element]>>:$offsets);
  let results = (outs Tile_StoredTile:$tile);
  let builders = [OpBuilder<(ins "Value":$buffer)>];
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// Null unless the last of `getOffsets` is a padding value.
    Value getPadding() {
      return getOffsets().empty() || getOffsets().back().getType().isIndex()
                 ? Value() : Value(getOffsets().back());
    }
  }];
  let hasVerifier = 1;
}

class Tile_WriteOp<string mnemonic, Type tile, Type buffer,
                   list<OpVariableDecorator> effects>
    : Tile_Op<mnemonic> {
  let arguments = (ins tile:$tile, Arg<buffer, "", effects>:$buffer,
                       Variadic<Index>:$offsets);
  let assemblyFormat = [{
    $tile `,` $buffer (`[` $offsets^ `]`)? attr-dict `:`
    type($tile) `,` type($buffer)
  }];
  let hasVerifier = 1;
}

def Tile_StoreOp : Tile_WriteOp<"store", Tile_StoredTile, Tile_StoredBuffer,
                                [MemWrite]> {
  let summary = "Writes a tile into a window of a buffer";
  let description = [{
    The inverse of `tile.load`: elements outside the buffer are dropped. Without
    offsets, the shapes must agree. Where strides make elements of the buffer
    coincide, the last in row-major order stays.

    ```mlir
    func.func @put(%t: tensor<15x21xf32>, %m: memref<?x?xf32>, %i: index, %j: index) {
      tile.store %t, %m[%i, %j] : tensor<15x21xf32>, memref<?x?xf32>
      return
    }
    ```
  }];
}

def Tile_AtomicAddOp : Tile_WriteOp<"atomic_add", Tile_Tile, Tile_Buffer,
                                    [MemRead, MemWrite]> {
  let summary = "Adds a tile into a window of a buffer";
  let description = [{
    As `tile.store`, but adding. Iterations of an `scf.forall` may add to the
    same elements, and do so in any order.

    ```mlir
    func.func @accumulate(%t: tensor<50xf32>, %m: memref<50xf32>) {
      tile.atomic_add %t, %m : tensor<50xf32>, memref<50xf32>
      return
    }
    ```
  }];
}

def Tile_SharedOp : Tile_Op<"shared",
    [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "Holds a tile in the block's shared storage";
  let description = [{
    The same values, with `shared` storage; other tiles have `register` storage.
    A CPU has one kind of memory, so there the op costs nothing and shows only
    in `tile.print`.

    ```mlir
    func.func @share(%t: tensor<50xf32>) -> tensor<50xf32> {
      %s = tile.shared %t : tensor<50xf32> -> tensor<50xf32>
      return %s : tensor<50xf32>
    }
    ```
  }];
  let arguments = (ins Tile_Tile:$input);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

def Tile_PrintOp : Tile_Op<"print"> {
  let summary = "Prints a tile, its shape and its storage";
  let description = [{
    Writes `[17 17 17 17] = tile(shape=(4), storage=register)` to standard
    output, one line a row, with floats as C's `%g`. Lowering records the
    tile's storage as `shared` and replaces the tile by its buffer.

    ```mlir
    func.func @show(%t: tensor<2x?xf32>) {
      tile.print %t : tensor<2x?xf32>
      return
    }
    ```
  }];
  let arguments = (ins AnyTypeOf<[Tile_Tile, Tile_Buffer]>:$tile,
                       UnitAttr:$shared);
  let assemblyFormat = "$tile (`shared` $shared^)? attr-dict `:` type($tile)";
}

#endif // TILE_DIALECT_TILE_TILEMEMORYOPS_TD
