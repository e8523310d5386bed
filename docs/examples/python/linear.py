"""A fully connected layer, with one bias a column."""

import tile


@tile.jit
def linear(x, weights, bias):
    return tile.relu(x @ weights + bias)
