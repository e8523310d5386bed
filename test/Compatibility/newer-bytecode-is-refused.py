# RUN: %python %s %t
import subprocess
import sys
from pathlib import Path

import kernels

path = Path(sys.argv[1])
kernels.tool("tile-opt", "--emit-bytecode", "--strip-debuginfo", "-o", path, source=kernels.example("linear"))


def version_section(number):
    """The section's id, then its length and the version as one-byte varints."""
    return bytes([7, 1 << 1 | 1, number << 1 | 1])


written = path.read_bytes()
assert written.count(version_section(1)) == 1
path.write_bytes(written.replace(version_section(1), version_section(2)))
done = subprocess.run(["tile-compile", path], capture_output=True, text=True)
assert done.returncode == 1 and "has version 2 of the tile dialect" in done.stderr, done
