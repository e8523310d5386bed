"""Builds the baselines for one core, as objects that have the kernels' C interface."""

from pathlib import Path
from string import Template

from .cores import Core
from .programs import run

SOURCES = Path(__file__).resolve().with_name("baselines")


def clang(core: Core, *arguments: str | Path) -> None:
    """Unlike Tile, a baseline may count on the core's VLEN."""
    target = "--target=riscv64-linux-gnu", f"-march=rv64gcv_zvl{core.vlen}b", f"-mtune={core.name}"
    run("clang", "-O3", *target, *arguments)


def plain_c(core: Core, folder: Path) -> Path:
    output = folder / f"plain-{core.name}.o"
    clang(core, "-c", SOURCES / "plain.c", "-o", output)
    return output


def upstream_mlir(core: Core, folder: Path) -> Path:
    output = folder / f"upstream-{core.name}.o"
    schedule, ir = output.with_suffix(".mlir"), output.with_suffix(".ll")
    # Of 4 or 6 rows at LMUL 4 and 8 rows at LMUL 2, the first is the fastest on both cores at 64³.
    lanes = core.vlen // 32
    template = Template((SOURCES / "schedule.mlir").read_text())
    schedule.write_text(template.substitute(strip=8 * lanes, rows=4, columns=4 * lanes))
    plain_layouts = "function-boundary-type-conversion=identity-layout-map"
    lowered = run(
        "mlir-opt",
        SOURCES / "upstream.mlir",
        # A full path might hold a comma, which would split it.
        f"--transform-preload-library=transform-library-paths={schedule.name}",
        "--transform-interpreter=entry-point=on_tensors",
        f"--one-shot-bufferize=bufferize-function-boundaries {plain_layouts}",
        "--canonicalize",
        "--cse",
        "--canonicalize",
        "--promote-buffers-to-stack",
        "--convert-linalg-to-loops",
        "--convert-vector-to-scf=full-unroll",
        "--canonicalize",
        "--transform-interpreter=entry-point=on_buffers",
        "--arith-emulate-unsupported-floats=source-types=bf16 target-type=f32",
        "--arith-expand=include-bf16",
        "--canonicalize",
        "--expand-strided-metadata",
        "--lower-affine",
        "--convert-scf-to-cf",
        "--convert-vector-to-llvm=reassociate-fp-reductions",
        "--convert-to-llvm",
        "--reconcile-unrealized-casts",
        folder=folder,
    )
    run("mlir-translate", "--mlir-to-llvmir", "-o", ir, stdin=lowered)
    clang(core, "-Wno-override-module", "-fuse-ld=lld", "-r", ir, SOURCES / "upstream.c", "-o", output)
    return output
