# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root
"""In the docs, `mlir` blocks must verify, and `console` blocks must print what they show.

In shown output, `...` stands for any text.
"""

import re
import subprocess
import sys
from pathlib import Path

import kernels

root = Path(sys.argv[1])
Path("docs").symlink_to(root / "docs")


def squeeze(text):
    return " ".join(text.split())


def run_session(page, block):
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        done = subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True)
        printed = squeeze(done.stderr + done.stdout)
        assert (done.returncode == 0) == ("error:" not in shown), (page, command, printed)
        pattern = ".*?".join(re.escape(squeeze(part)) for part in shown.split("..."))
        assert re.fullmatch(pattern, printed), (page, command, printed)


checked = 0
for page in [root / "README.md", *sorted((root / "docs").glob("*.md"))]:
    text = page.read_text()
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
        if language == "mlir":
            kernels.tool("tile-opt", source=block)
        if language == "console":
            run_session(page, block)
        checked += language in ("mlir", "console")
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), (page, link)
assert checked > 25, checked
