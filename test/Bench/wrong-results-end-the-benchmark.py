# RUN: env PYTHONPATH=%root/tools %python %s %t.o
import sys
from pathlib import Path

from bench import cases, cores, programs, rvv

OBJECT = Path(sys.argv[1])
AXPY = """
int axpy(float alpha, float *x, long n, float *y, long n2, float *out) {
  for (long i = 0; i < n; ++i)
    out[i] = VALUE;
  return 0;
}"""


def verdict(value, code):
    compiler = "riscv64-linux-gnu-gcc", "-O1", "-ffp-contract=off", "-c", "-xc", "-"
    programs.run(*compiler, f"-DVALUE={value}", "-o", OBJECT, stdin=AXPY)
    try:
        return rvv.measure(rvv.Job(cases.AXPY, cores.CORES[0], code, OBJECT)).same_bits
    except programs.Failure as failure:
        assert str(failure).endswith("gives a wrong result"), failure
        return "wrong"


assert verdict("__builtin_fmaf(alpha, x[i], y[i])", rvv.UNTUNED) is True
# A second rounding is allowed in a baseline, and not in Tile's own object.
assert verdict("alpha * x[i] + y[i]", rvv.PLAIN_C) is False
assert verdict("alpha * x[i] + y[i]", rvv.UNTUNED) == "wrong"
assert verdict('i == n - 1 ? __builtin_nanf("") : alpha * x[i] + y[i]', rvv.PLAIN_C) == "wrong"
assert verdict("i == n - 1 ? y[i] : alpha * x[i] + y[i]", rvv.PLAIN_C) == "wrong"
