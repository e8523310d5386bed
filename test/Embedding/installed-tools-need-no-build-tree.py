# RUN: %python %s %root %build
"""Where the system allows a mount namespace, the checkout and the build tree are covered up.

Everywhere, the installed programs must not hold a path into either, other than a source file's name.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

root, build = sys.argv[1:]
COVER = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
hide = ["unshare", "--map-root-user", "--mount", "sh", "-c", COVER, "sh", build, root]
if subprocess.run([*hide, "test", "!", "-e", f"{root}/CMakeLists.txt"], cwd="/").returncode:
    hide = []

with tempfile.TemporaryDirectory() as folder:
    subprocess.run(["cmake", "--install", build, "--strip", "--prefix", f"{folder}/first"], check=True)
    prefix = Path(folder, "first").rename(f"{folder}/moved")
    shutil.copy(f"{root}/docs/examples/linear.mlir", folder)

    programs = list((prefix / "bin").iterdir())
    assert {"tile-compile", "tile-lsp-server", "tile-opt", "tile-run"} <= {p.name for p in programs}
    trees = f"(?:{re.escape(root)}|{re.escape(build)})".encode()
    for program in programs:
        for path in re.findall(trees + rb"/[\w./+-]*", program.read_bytes()):
            assert path == build.encode() or path.endswith((b".c", b".cpp", b".h", b".inc")), (program, path)

    def run(*flags, **variables):
        inputs = ["--input=random:7x5", "--input=random:5x9", "--input=random:9"]
        return subprocess.run(
            [*hide, prefix / "bin/tile-run", "linear.mlir", *inputs, *flags],
            cwd=folder,
            env=os.environ | {"PATH": os.defpath} | variables,
            capture_output=True,
            text=True,
        )

    done = run("--target=all")
    assert done.returncode == 0 and "same bits" in done.stdout and "rvv" in done.stdout, done
    done = run("--stats")
    assert done.returncode == 0 and "bytes" in done.stdout, done
    for variable, package in (("TILE_QEMU", "qemu-user"), ("TILE_RISCV_CC", "gcc-riscv64-linux-gnu")):
        done = run(**{variable: f"{folder}/absent"})
        assert done.returncode == 1 and f"install the package {package}" in done.stderr, done
