"""Times tile-compile, and how its time and its output grow."""

import resource
import sys
from pathlib import Path
from statistics import median

from .figure import Figure
from .kernels import function, layer
from .programs import run

TARGETS = {
    "rvv": "--target=rvv",
    "nvvm": "--target=nvvm",
    "host, native": "--target=host --march=native",
    "host, default": "--target=host",
    "neon": "--target=neon",
}
MATRIX, ROW = "tensor<?x?xf32>", "tensor<?xf32>"
TILE_EXTENTS = (16, 64, 256)


def layers(count: int) -> str:
    arguments = {"x0": MATRIX}
    ops = []
    for i in range(count):
        arguments |= {f"weights{i}": MATRIX, f"bias{i}": ROW}
        ops += [
            f"%product{i} = tile.matmul %x{i}, %weights{i} : {MATRIX}, {MATRIX} -> {MATRIX}",
            f"%biased{i} = tile.add %product{i}, %bias{i} : {MATRIX}, {ROW} -> {MATRIX}",
            f"%x{i + 1} = tile.relu %biased{i} : {MATRIX} -> {MATRIX}",
        ]
    return function("layers", arguments, MATRIX, *ops[:-1], ops[-1].partition(" = ")[2])


def chain(count: int) -> str:
    ops = [f"tile.{('mul', 'add')[i % 2]} %x{i}, %y : {ROW}, {ROW} -> {ROW}" for i in range(count)]
    named = [f"%x{i + 1} = {op}" for i, op in enumerate(ops[:-1])]
    return function("chain", {"x0": ROW, "y": ROW}, ROW, *named, ops[-1])


def tiled(extent: int) -> str:
    return f"""
    !buffer = memref<?x?xf32>
    !tile = tensor<{extent}x{extent}xf32>
    func.func @tiled(%a: !buffer, %b: !buffer, %out: !buffer, %m: index, %n: index) {{
      %c0 = arith.constant 0 : index
      scf.forall (%i, %j) = (0, 0) to (%m, %n) step ({extent}, {extent}) {{
        %left = tile.load %a[%i, %c0] : !buffer -> !tile
        %right = tile.load %b[%c0, %j] : !buffer -> !tile
        %product = tile.matmul %left, %right : !tile, !tile -> !tile
        %clamped = tile.relu %product : !tile -> !tile
        tile.store %clamped, %out[%i, %j] : !tile, !buffer
      }}
      return
    }}"""


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(source: str, target: str, output: Path) -> float:
    """The median CPU time of five runs, or of those that start within a second. No other child may run."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        start = children_seconds()
        run("tile-compile", "-", *TARGETS[target].split(), "--emit=obj", "-o", output, stdin=source)
        times.append(children_seconds() - start)
    return median(times)


def code_bytes(path: Path) -> int:
    """Code and constants, which hold an nvvm object's PTX."""
    return int(run("llvm-size", "--format=berkeley", path).splitlines()[1].split()[0])


def measure(folder: Path) -> list[Figure]:
    figures = [
        Figure("A layer, source to object", "{:.2f} s", {}),
        Figure("Time of 50 layers over 5", "{:.1f}", {}),
        Figure("Time of 1000 elementwise ops over 100", "{:.1f}", {}),
        Figure("Tiles of 16², 64² and 256²: most time over least", "{:.2f}", {}),
        Figure("The same: most code over least", "{:.2f}", {}),
    ]
    output = folder / "timed.o"
    for target in TARGETS:
        print(f"compile time, {target}", file=sys.stderr)
        times, sizes = zip(*((seconds(tiled(n), target, output), code_bytes(output)) for n in TILE_EXTENTS))
        values = (
            seconds(layer(1, 1, 1).source, target, output),
            seconds(layers(50), target, output) / seconds(layers(5), target, output),
            seconds(chain(1000), target, output) / seconds(chain(100), target, output),
            max(times) / min(times),
            max(sizes) / min(sizes),
        )
        for figure, value in zip(figures, values, strict=True):
            figure.values[target] = value
    return figures
