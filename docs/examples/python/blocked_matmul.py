"""linear.py, blocked by hand. The accumulator is carried over K in order, so the bits are the same."""

import tile


@tile.jit
def blocked_linear(x, weights, bias, y):
    for row, column in tile.grid(y.shape, step=(32, 64)):
        product = tile.zeros((32, 64))
        for depth in tile.range(0, x.shape[1], 16):
            left = tile.load(x, (row, depth), (32, 16))
            right = tile.load(weights, (depth, column), (16, 64))
            product = tile.matmul(left, right, product)
        tile.store(tile.relu(product + tile.load(bias, column, 64)), y, (row, column))
