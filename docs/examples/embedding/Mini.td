// The little compiler's dialect, which borrows Tile's type constraints.

include "tile/Dialect/Tile/TileBase.td"

def Mini_Dialect : Dialect {
  let name = "mini";
  let cppNamespace = "::mini";
}

def Mini_DenseOp : Op<Mini_Dialect, "dense", [Pure]> {
  let summary = "A fully connected layer: relu(input * weights + bias)";
  let arguments = (ins Tile_Tile:$input, Tile_Tile:$weights, Tile_Tile:$bias);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "operands attr-dict `:` type(operands) `->` type($result)";
}
