# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The source comes through a pipe, so reading it takes as long as the test wants."""

import os
import pty
import re
import subprocess

GOOD = b"func.func @f(%x: f32) -> f32 { return %x : f32 }"


def start(errors, *command):
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=errors)


def screen(written):
    """The lines that a terminal would be left showing."""
    lines = []
    for line in re.sub("\x1b.*?m", "", written.decode()).split("\n"):
        shown = ""
        for piece in line.split("\r"):
            shown = piece + shown[len(piece) :]
        lines.append(shown.rstrip())
    return lines


def on_a_terminal(source, *command):
    terminal, device = pty.openpty()
    process, written = start(device, *command), b""
    os.close(device)
    while b" s] reading the source" not in written:
        written += os.read(terminal, 4096)
    process.communicate(source)
    try:
        while piece := os.read(terminal, 4096):
            written += piece
    except OSError:
        pass
    return process.returncode, screen(written)


piped = start(subprocess.PIPE, "tile-compile", "-")
assert on_a_terminal(GOOD, "tile-run", "-", "--target=host", "--input=1") == (0, [""])
status, lines = on_a_terminal(GOOD.replace(b"n %x", b"n %y"), "tile-compile", "-")
assert status == 1 and lines[0].startswith("<stdin>:1:39: error: ") and lines[-1] == "", lines
assert piped.communicate(GOOD)[1] == b"" and piped.returncode == 0
