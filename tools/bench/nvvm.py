"""The GPU figures that need no GPU: from NVIDIA's assembler, and from the emulator."""

import re
import sys
from pathlib import Path

from .compile_time import chain
from .figure import Figure
from .kernels import Kernel, Tensor, add, axpy, layer
from .outputs import check, execute
from .programs import Failure, run

CHIPS = ("sm_80", "sm_90")
VECTOR = Tensor((8192,))
# Large enough to take the kernel with the largest blocks.
LAYER = layer(1024, 1024, 32)
STREAMS = (axpy(VECTOR.size), add(VECTOR))
CHAIN = Kernel(chain(6), (VECTOR.input, VECTOR.input), 6 * VECTOR.size, 2 * VECTOR.bytes, VECTOR.bytes)


def ffma_share(sass: str) -> float:
    """Of the innermost loop that has the most FFMAs."""
    instructions: list[str] = []
    labels: dict[str, int] = {}
    loops: list[range] = []
    for line in sass.splitlines():
        if label := re.match(r"(\.L_\w+):", line):
            labels[label[1]] = len(instructions)
        elif re.match(r"\s+/\*\w+\*/", line):
            instructions.append(line)
            if (branch := re.search(r"\bBRA\b.*(\.L_\w+)", line)) and branch[1] in labels:
                loops.append(range(labels[branch[1]], len(instructions)))
    innermost = [loop for loop in loops if not any(other != loop and other[-1] in loop for other in loops)]
    if not innermost:
        raise Failure("the layer's SASS has no loop")
    ffmas, length = max((sum(" FFMA" in instructions[i] for i in loop), len(loop)) for loop in innermost)
    return ffmas / length


def emulate(kernel: Kernel, chip: str) -> dict[str, int]:
    outcome = execute(kernel, "--target=nvvm", f"--chip={chip}", "--stats")
    check(kernel, outcome, f"nvvm: a kernel for {chip}")
    return outcome.counts


def measure(folder: Path) -> list[Figure]:
    figures = [
        Figure("Layer: FFMA share of the inner loop", "{:.1%}", {}),
        Figure("Layer: registers", "{}", {}),
        Figure("Layer: bytes spilled", "{}", {}),
        Figure("Layer: shared-memory bank conflicts", "{}", {}),
        Figure("Launches of a layer or an elementwise chain", "{}", {}),
        Figure("axpy and add: bytes in 16-byte accesses", "{:.0%}", {}),
        Figure("axpy and add: bytes used of the sectors touched", "{:.0%}", {}),
    ]
    ptx, cubin = folder / "layer.ptx", folder / "layer.cubin"
    for chip in CHIPS:
        print(f"nvvm, {chip}", file=sys.stderr)
        run("tile-compile", "-", "--target=nvvm", f"--chip={chip}", "-o", ptx, stdin=LAYER.source)
        usage = run("ptxas", "--verbose", f"-arch={chip}", ptx, "-o", cubin)
        layer_counts = emulate(LAYER, chip)
        streams = [emulate(kernel, chip) for kernel in STREAMS]
        moved = sum(counts["global bytes loaded"] + counts["global bytes stored"] for counts in streams)
        values = (
            ffma_share(run("nvdisasm", "--print-code", cubin)),
            max(map(int, re.findall(r"Used (\d+) registers", usage))),
            max(map(int, re.findall(r"(\d+) bytes spill stores", usage))),
            layer_counts["bank conflicts"],
            max(layer_counts["launches"], emulate(CHAIN, chip)["launches"]),
            sum(counts["global bytes in wide accesses"] for counts in streams) / moved,
            moved / sum(32 * counts["global sectors"] for counts in streams),
        )
        for figure, value in zip(figures, values, strict=True):
            figure.values[chip] = value
    return figures
