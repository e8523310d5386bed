# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
import os
import resource
import subprocess
from pathlib import Path

from commands import accepts, refuses

SOURCE = "!t = tensor<99xf32>\nfunc.func @f(%x: !t) -> (!t, !t) { return %x, %x : !t, !t }"
RUN = ["tile-run", "-", "--target=host", "--input=1"]
old = Path("old")


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))


for command in (
    ["tile-opt", "-o", "old"],
    ["tile-compile", "-", "-o", "old"],
    [*RUN, "--output=/dev/null", "--output=old"],
):
    old.write_text("before")
    old.chmod(0o600)
    refuses("error: ", *command, source=SOURCE[:-1])
    refuses("cannot write 'old': File too large", *command, source=SOURCE, preexec_fn=limit_file_size)
    assert os.listdir() == ["old"] and old.read_text() == "before"
    accepts(*command, source=SOURCE)
    assert os.listdir() == ["old"] and old.stat().st_size > 64 and old.stat().st_mode & 0o777 == 0o600

# One output that cannot be written keeps the other from appearing.
for second, why in (
    ("absent/b", "No such file"),
    (".", "folder"),
    ("./a", "two outputs"),
    ("/dev/full", "No space"),
):
    refuses(why, *RUN, "--output=a", f"--output={second}", source=SOURCE)
    assert os.listdir() == ["old"]

Path("link").symlink_to("old")
accepts("tile-opt", "-o", "link", source=SOURCE)
assert Path("link").is_symlink() and old.read_text().startswith("module")
accepts("tile-opt", "old", "-o", "x" * 255)

old.write_text("before\n")
with old.open("a") as log:
    subprocess.run(["tile-opt", "x" * 255, "-o", "/dev/stdout"], stdout=log, check=True)
assert old.read_text().startswith("before\nmodule")
