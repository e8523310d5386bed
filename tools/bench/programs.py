"""Runs the programs that the benchmark drives."""

import subprocess
from pathlib import Path


class Failure(Exception):
    """Ends the benchmark with a message."""


def run(*command: str | Path, stdin: str = "", folder: Path | None = None) -> str:
    """What the program printed, on either stream."""
    try:
        done = subprocess.run(
            command, input=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, cwd=folder
        )
    except FileNotFoundError:
        raise Failure(f"cannot find {command[0]}; `tools/dev bench` installs what is needed") from None
    if done.returncode:
        raise Failure(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stdout}")
    return done.stdout
