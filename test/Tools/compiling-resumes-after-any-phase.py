# RUN: %python %s
import subprocess

import kernels

SOURCE = kernels.example("conjugate-gradient") + kernels.example("dynamic-add").replace("!matrix", "!halves")
PHASES = ("input", "linalg", "fusion", "buffers", "target", "llvm")


def compiled(source, *flags):
    return kernels.tool("tile-compile", "-", *flags, source=source)


def stderr_of(source, *flags):
    return subprocess.run(["tile-compile", "-", *flags], input=source, capture_output=True, text=True).stderr


for target in (["--target=rvv", "--threads=2"], ["--target=nvvm"], ["--target=host"]):
    stopped, resume = SOURCE, []
    for phase in PHASES:
        stopped = compiled(stopped, *target, *resume, f"--compile-to={phase}")
        resume = [f"--compile-from={phase}"]
        assert ("= tile.axpy" in stopped) == (phase == "input")
        assert ("tensor.empty" in stopped) <= (phase in PHASES[:3])
        assert ("linalg." in stopped) <= (phase in PHASES[:4])
    # Text spells equal kernels alike, so more of them may share one function.
    for output in ["--emit=header"] + ["--emit=asm"] * (target != ["--target=nvvm"]):
        assert compiled(stopped, *target, *resume, output) == compiled(SOURCE, *target, output), (
            target,
            output,
        )

fused = compiled(SOURCE, "--compile-to=fusion")
for wrong in ([], ["--compile-from=linalg"], ["--compile-from=fusion", "--target=nvvm"]):
    assert "go on with --compile-from=fusion --target=rvv" in stderr_of(fused, *wrong)
assert "'input' comes before 'fusion'" in stderr_of(fused, "--compile-from=fusion", "--compile-to=input")

assert "Total Execution Time" in stderr_of(SOURCE, "--compile-to=input", "--mlir-timing")
assert "IR Dump After GuardAccesses" in stderr_of(SOURCE, "--compile-to=input", "--mlir-print-ir-after-all")
assert "scf.forall (" in kernels.tool("tile-opt", "--tile-to-buffers=target=nvvm", source=SOURCE)
assert "scf.forall (" not in kernels.tool("tile-opt", "--tile-to-buffers", source=SOURCE)
assert "Tile " in kernels.tool("tile-opt", "--version", source="")
