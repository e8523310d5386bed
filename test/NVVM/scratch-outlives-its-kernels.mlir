// The dot's block sums must not take the place of the tile that it reads.
// RUN: tile-run %s --target=all --vlen=256 --no-fuse --input=random:70000

func.func @f(%x: tensor<?xf32>) -> f32 {
  %r = tile.relu %x : tensor<?xf32> -> tensor<?xf32>
  %sum = tile.sum %r : tensor<?xf32> -> f32
  return %sum : f32
}
