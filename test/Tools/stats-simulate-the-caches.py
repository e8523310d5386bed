# RUN: %python %s %t.o
"""Walks whose misses can be counted by hand. L1 has 64 sets and L2 has 1024, of eight 64-byte lines."""

import re
import sys

import kernels
import numpy as np

OBJECT = sys.argv[1]
SIGNATURE = """
func.func @walk(%data: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i8
  memref.store %zero, %data[%c0] : memref<?xi8>
  return
}"""
WALKS = {
    # 32 KiB, twice: all of it stays in L1.
    "sweep(512, 64); sweep(512, 64);": (512, 512),
    # A ninth line in one set drives out each of that set's lines before its next use.
    "sweep(513, 64); sweep(513, 64);": (513 + 9, 513),
    "sweep(8192, 64); sweep(8192, 64);": (2 * 8192, 8192),
    "sweep(8193, 64); sweep(8193, 64);": (2 * 8193, 8193 + 9),
    # Using the oldest line again saves it, where first-in first-out would not.
    "sweep(8, 4096); data[0]; data[8 * 4096]; data[0];": (9, 9),
    # A store allocates its line, and a word across two lines takes both.
    'data[0] = 1; data[640]; data[1]; asm volatile("ld t0, 316(%0)" :: "r"(data) : "t0");': (4, 4),
}
DATA = np.zeros(1 << 20, "i1")


def run(body, flags):
    source = f"""
    #define sweep(count, step) for (long i = 0; i < count; ++i) data[i * step]
    int walk(volatile char *data) {{ {body} return 0; }}"""
    kernels.tool("riscv64-linux-gnu-gcc", "-O2", "-c", "-xc", "-", "-o", OBJECT, source=source)
    return kernels.run(SIGNATURE, [DATA], 0, f"--object={OBJECT} {flags}")[1]


for body, misses in WALKS.items():
    printed = run(body, "--stats")
    assert tuple(map(int, re.findall(r"^L[12] misses: (\d+)$", printed, re.M))) == misses, (body, printed)

printed = run("sweep(6000000, 0);", "--stats --mtune=sifive-x280")
assert "bytes loaded: 6000000\n" in printed and "modelled cycles" not in printed, printed
assert "cycles are not modelled past 10000000 instructions" in printed, printed

run("return data[0];", "")
kernels.refuses(SIGNATURE, [DATA + 77], "'.*' returned 77", f"--object={OBJECT}", ["--target=rvv"])
kernels.refuses(SIGNATURE, [DATA], "--object needs --target=rvv", f"--object={OBJECT}", ["--target=all"])
kernels.refuses(SIGNATURE, [DATA], "'-v': No such file", "--object=-v", ["--target=rvv"])
