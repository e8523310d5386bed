"""Runs a kernel through tile-run, and checks its output against the reference target's."""

import re
import tempfile
from array import array
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .kernels import Kernel
from .programs import Failure, run


@dataclass(frozen=True)
class Outcome:
    counts: dict[str, int]
    # The .npy file.
    output: bytes


def execute(kernel: Kernel, *flags: str) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "output.npy")
        inputs = (f"--input={value}" for value in kernel.inputs)
        printed = run("tile-run", "-", *flags, *inputs, f"--output={output}", stdin=kernel.source)
        counts = re.findall(r"^([\w ]+?)(?: \(.*\))?: (\d+)$", printed, re.M)
        return Outcome({name: int(count) for name, count in counts}, output.read_bytes())


@cache
def expected(kernel: Kernel) -> bytes:
    return execute(kernel, "--target=reference").output


def is_close(got: bytes, want: bytes) -> bool:
    """Whether f32 arrays differ by no more than another order of addition would explain."""
    header, _, got_data = got.partition(b"\n")
    if b"<f4" not in header or len(got) != len(want) or not want.startswith(header):
        return False
    values, wanted = array("f", got_data), array("f", want[len(header) + 1 :])
    tolerance = max(map(abs, wanted)) * 2**-14
    return all(abs(x - y) <= tolerance for x, y in zip(values, wanted))


def check(kernel: Kernel, outcome: Outcome, what: str, may_reorder: bool = False) -> bool:
    """Whether the bits are the reference's. A wrong result is a Failure."""
    if outcome.output == expected(kernel):
        return True
    if may_reorder and is_close(outcome.output, expected(kernel)):
        return False
    raise Failure(f"{what} gives a wrong result")
