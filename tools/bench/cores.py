"""The modelled cores."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Core:
    name: str
    label: str
    vlen: int
    fmas_a_cycle: int
    bytes_a_cycle: int
    overlaps_loads_and_stores: bool

    def floor(self, fmas: int, loaded: int, stored: int) -> int:
        """The cycles it takes to issue the f32 arithmetic or the memory accesses, whichever is more."""
        moved = max(loaded, stored) if self.overlaps_loads_and_stores else loaded + stored
        return math.ceil(max(fmas / self.fmas_a_cycle, moved / self.bytes_a_cycle))


CORES = (
    Core("spacemit-x60", "X60", vlen=256, fmas_a_cycle=8, bytes_a_cycle=16, overlaps_loads_and_stores=False),
    Core("sifive-x280", "X280", vlen=512, fmas_a_cycle=8, bytes_a_cycle=32, overlaps_loads_and_stores=True),
)
