# RUN: %python %s %root
# END.
"""Each pass is the last one in some RUN line of this folder: preparing another's input is no test."""

import re
import sys
from pathlib import Path

ROOT = Path(sys.argv[1])

# This one needs the JIT, so it is declared in C++.
passes = {"tile-fold-constants"}
tables = list(ROOT.glob("include/**/Passes.td"))
assert tables, f"no Passes.td under {ROOT}"
for table in tables:
    text = table.read_text()
    flags = re.findall(r'(?m)^def \w+\s*:\s*\w+<\s*"([\w-]+)"', text)
    assert len(flags) == len(re.findall(r"(?m)^def ", text)), f"cannot read a pass's flag in {table}"
    passes.update(flags)

tested = set()
for test in Path(__file__).parent.glob("*.mlir"):
    script = "\n".join(re.findall(r"(?m)^// RUN:(.*)", test.read_text())).replace("\\\n", " ")
    for arguments in re.findall(r"tile-opt ([^|\n]*)", script):
        tested.update([flag for flag in re.findall(r"--([\w-]+)", arguments) if flag in passes][-1:])

assert passes == tested, f"these passes need a test: {', '.join(sorted(passes - tested))}"
