# RUN: %python %s %t
"""Each fault is planted in what the compiler emits. The fuzzer must find it, and shrink the program."""

import re
import sys
from pathlib import Path

import kernels
from fuzzer.builds import Build
from fuzzer.generator import generate
from fuzzer.job import Case
from fuzzer.shrink import shrink

CACHE = Path(sys.argv[1])
GROUP, MOST_PROGRAMS = 5, 50


class EditedBuild(Build):
    def compile(self, source, path):
        text = kernels.tool("tile-compile", "-", f"--target={self.target}", "--emit=llvm", source=source)
        text = "\ndefine ".join(map(self.edit, text.split("\ndefine ")))
        kernels.tool("llc", "-O1", "--relocation-model=pic", "--filetype=obj", "-o", path, source=text)


class Contracted(EditedBuild):
    def edit(self, function):
        for product, a, b in re.findall(r"(%\w+) = fmul float (\S+), (\S+)$", function, re.M):
            fused = rf"call float @llvm.fma.f32(float {a}, float {b}, float \1\2)"
            function = re.sub(
                rf"fadd float (?:{product}, (\S+)|(\S+), {product})$", fused, function, flags=re.M
            )
        return function


class TailAgnostic(EditedBuild):
    def edit(self, function):
        function = re.sub(r"(call .*@llvm\.riscv\.vmv\.v\.v\.\S+\(<[^>]*>) %\w+", r"\1 poison", function)
        return re.sub(r"(call .*@llvm\.riscv\.vfmacc\..*, i64) 2\)", r"\1 3)", function)


class BarrierDropped(Build):
    def libraries(self):
        wraps = "-Wl,--wrap=tileEmulatorBarrier,--wrap=tileGpuWait"
        return [wraps, Path(__file__).parent / "Inputs/drop-a-barrier.c", *super().libraries()]


class Unfused(EditedBuild):
    """Rounds twice in the steps of a polynomial, which is still accurate."""

    def edit(self, function):
        step = r"%(\w+) = .*call (float|double) @llvm\.fma\.f\d+\(\2 (\S+), \2 (\S+), \2 ([^%\s]+)\).*"
        return re.sub(step, r"%product\1 = fmul \2 \3, \4\n%\1 = fadd \2 %product\1, \5", function)


def first_failure(build, kinds, peers, symptom):
    for first in range(0, MOST_PROGRAMS, GROUP):
        seeds = {Case(generate(seed, kinds), f"f{seed}"): seed for seed in range(first, first + GROUP)}
        for peer in peers:
            assert not peer.failures(list(seeds), CACHE)
        found = build.failures(list(seeds), CACHE)
        if cases := [case for case, (_, how) in found.items() if symptom in f"{how.kind} {how.detail}"]:
            case = min(cases, key=seeds.get)
            print(f"{type(build).__name__}: found by program {seeds[case] + 1}")
            return case, *found[case]
    raise AssertionError(f"{type(build).__name__} is not found")


CACHE.mkdir(exist_ok=True)
for stale in CACHE.glob("*.o"):
    stale.unlink()
for faulty, kinds, peers, symptom in [
    (Contracted("reference"), ["multiply_add"], [], "the bits differ"),
    (Unfused("reference"), ["math_function"], [Build("reference")], "two builds differ"),
    (BarrierDropped("nvvm"), ["reduce", "matmul"], [], "races with thread"),
    (TailAgnostic("rvv", vlens=(128,)), ["reduce"], [], "the bits differ"),
]:
    case, build, failure = first_failure(faulty, kinds, peers, symptom)
    assert not Build(build.target, vlens=build.vlens).failures([case], CACHE)

# The last fault needs nothing but one short reduction.
small, _ = shrink(case, build, failure, CACHE)
print(small.text)
assert re.findall(r"= (\w+\.\w+)", small.text) in (["tile.sum"], ["tile.dot"])
assert all(array.size < 130 for _, array in small.arguments)
