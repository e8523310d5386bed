"""out = a + b in the first count * 128 rows. The count is read at run time, so one kernel serves them all."""

import tile

BLOCK = (128, 512)


def same_shape(x, y):
    return (x.shape[0] == y.shape[0]) & (x.shape[1] == y.shape[1])


@tile.jit
def dynamic_add(a, b, count, out):
    tile.check(same_shape(a, b) & same_shape(a, out), "a, b and out must have the same shape")
    end = count[0, 0].astype(tile.int64) * BLOCK[0]
    tile.check((0 <= end) & (end <= a.shape[0]), "count must be between 0 and M / 128")
    for corner in tile.grid(end, a.shape[1], step=BLOCK):
        tile.store(tile.load(a, corner, BLOCK) + tile.load(b, corner, BLOCK), out, corner)
