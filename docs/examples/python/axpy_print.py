"""2 + 5 * 3 in each of four elements."""

import tile


@tile.jit
def seventeen():
    tile.print(tile.axpy(5.0, tile.full(4, 3.0), tile.full(4, 2.0)))


if __name__ == "__main__":
    seventeen()
